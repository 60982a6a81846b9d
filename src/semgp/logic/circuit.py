"""The circuit that users get."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from semgp.compiled.memory import Array
from semgp.errors import InputError
from semgp.files import PathLike, write_atomically
from semgp.logic.bits import pack, unpack
from semgp.logic.netlist import Netlist
from semgp.logic.table import DONT_CARE, TruthTable, as_bits


@dataclass(frozen=True, eq=False, repr=False)
class Circuit:
    netlist: Netlist
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    held_out_accuracy: float | None = None
    """For a sampled table: how a circuit built without some rows did on those."""

    @property
    def gates(self) -> int:
        """Two-input gates of any kind. Inverters are free."""
        return self.netlist.size

    @property
    def depth(self) -> int:
        levels = [0] * (1 + self.netlist.inputs)
        for a, b, _ in self.netlist.gates.tolist():
            levels.append(1 + max(levels[a >> 1], levels[b >> 1]))
        return max(levels[int(output) >> 1] for output in self.netlist.outputs)

    def predict(self, inputs: Any) -> Array:
        """outputs[row, output] as 0 and 1. Arrays are read by position, and frames by name."""
        if set(self.input_names) <= set(getattr(inputs, "columns", ())):
            inputs = inputs[list(self.input_names)]
        bits = as_bits(np.atleast_2d(inputs), "inputs")
        if bits.shape[1] != self.netlist.inputs:
            raise InputError(f"the circuit has {self.netlist.inputs} inputs, not {bits.shape[1]}")
        return unpack(self.netlist.simulate(pack(bits)), len(bits)).astype(np.int8)

    def accuracy(self, table: TruthTable) -> float:
        """The share of the table's rows on which every output that matters is right."""
        is_right = (self.predict(table.inputs) == table.outputs) | (table.outputs == DONT_CARE)
        return float(is_right.all(axis=1).mean())

    def export(self, kind: str) -> str | bytes:
        """As "blif", "verilog", "aiger" (bytes), "dot", "python", "text" or "json"."""
        from semgp.logic.formats.circuits import write_circuit

        return write_circuit(self, kind)

    def save(self, path: PathLike) -> None:
        """The ending picks the format: .blif, .v, .aig, .dot, .py, .txt or .json."""
        from semgp.logic.formats.circuits import kind_of

        write_atomically(path, self.export(kind_of(Path(path))))

    @staticmethod
    def load(path: PathLike) -> "Circuit":
        """From .json, which keeps everything, or from any combinational .blif."""
        from semgp.logic.formats.loading import read_circuit

        return read_circuit(Path(path))

    def __str__(self) -> str:
        return str(self.export("text")).rstrip()

    def __repr__(self) -> str:
        return f"<Circuit: {self.gates} gates, depth {self.depth}>"
