"""A truth table as the kernels see it."""

from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import kernel
from semgp.compiled.memory import Array, aligned_zeros
from semgp.logic.bits import CHUNK, pack, unpack
from semgp.logic.netlist import Netlist
from semgp.logic.table import TruthTable


class Specification(NamedTuple):
    """Signals of the inputs, and of the rows where each output must be 1, and 0."""

    inputs: Array
    on: Array
    off: Array
    rows: int

    @classmethod
    def of(cls, table: TruthTable, rows: Array | slice = slice(None)) -> Specification:
        inputs, outputs = table.inputs[rows], table.outputs[rows]
        return cls(pack(inputs), pack(outputs == 1), pack(outputs == 0), len(inputs))

    @classmethod
    def of_circuit(
        cls, netlist: Netlist, inputs: Array, dont_cares: Netlist | None = None
    ) -> Specification:
        """What a circuit gives for these signals of its inputs."""
        outputs, cares = (
            netlist.simulate(inputs),
            ~dont_cares.simulate(inputs) if dont_cares else -1,
        )
        return cls(inputs, outputs & cares, ~outputs & cares, 64 * inputs.shape[1])

    def head(self, rows: int) -> Specification:
        inputs, on, off = (each[:, :0] for each in self[:3])
        return Specification(inputs, on, off, 0).joined(self, np.arange(rows))

    def joined(self, other: Specification, rows: Array) -> Specification:
        """With some rows of another after its own."""
        words, parts = CHUNK * -(-(self.rows + len(rows)) // (64 * CHUNK)), []
        for own, source in zip(self[:3], other[:3], strict=True):
            parts.append(signals := aligned_zeros(len(own), words, dtype=np.int64))
            signals[:, : own.shape[1]] = own
            _copy_rows(source, rows, signals, self.rows)
        return Specification(parts[0], parts[1], parts[2], self.rows + len(rows))

    def wrong_rows(self, netlist: Netlist) -> Array:
        outputs = netlist.simulate(self.inputs)
        wrong = np.bitwise_or.reduce((self.on & ~outputs) | (self.off & outputs))
        return np.flatnonzero(unpack(wrong, self.rows)) if wrong.any() else np.empty(0, np.int64)


@kernel
def _copy_rows(source: Array, rows: Array, signals: Array, start: int) -> None:
    for signal in range(len(source)):
        for k in range(len(rows)):
            bit = source[signal, rows[k] >> 6] >> (rows[k] & 63) & 1
            signals[signal, (start + k) >> 6] |= bit << ((start + k) & 63)
