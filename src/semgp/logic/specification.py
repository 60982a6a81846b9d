"""A truth table as the kernels see it."""

from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.logic.bits import pack, unpack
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

    def wrong_rows(self, netlist: Netlist) -> Array:
        outputs = netlist.simulate(self.inputs)
        wrong = np.bitwise_or.reduce((self.on & ~outputs) | (self.off & outputs))
        return np.flatnonzero(unpack(wrong, self.rows)) if wrong.any() else np.empty(0, np.int64)
