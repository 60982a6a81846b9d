"""The circuit that users get."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from semgp.compiled.memory import Array
from semgp.errors import InputError
from semgp.files import PathLike, write_atomically
from semgp.logic.bits import pack, unpack
from semgp.logic.formats.circuits import kind_of, write_circuit
from semgp.logic.formats.loading import read_circuit
from semgp.logic.record import CircuitRecord
from semgp.logic.rows import DONT_CARE
from semgp.logic.table import TruthTable, as_bits


@dataclass(frozen=True, eq=False, repr=False)
class Circuit(CircuitRecord):
    """A network of two-input gates, with named inputs and outputs."""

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
        return write_circuit(self, kind)

    def save(self, path: PathLike) -> None:
        """The ending picks the format: .blif, .v, .aig, .dot, .py, .txt or .json."""
        write_atomically(path, self.export(kind_of(Path(path))))

    @staticmethod
    def load(path: PathLike) -> Circuit:
        """From .json, which keeps everything, or from any combinational .blif."""
        return Circuit(**vars(read_circuit(Path(path))))

    def __str__(self) -> str:
        return str(self.export("text")).rstrip()

    def __repr__(self) -> str:
        return f"<Circuit: {self.gates} gates, depth {self.depth}>"
