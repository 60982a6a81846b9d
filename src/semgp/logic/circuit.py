"""The circuit that users get."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from semgp.compiled.memory import Array
from semgp.errors import InputError
from semgp.files import PathLike, write_atomically
from semgp.logic.bits import pack, unpack
from semgp.logic.formats.circuits import default_name, kind_of, write_circuit
from semgp.logic.formats.kinds import kind_in
from semgp.logic.formats.loading import parse_circuit, parse_either
from semgp.logic.record import CircuitRecord
from semgp.logic.rows import DONT_CARE
from semgp.logic.table import TruthTable, as_bits
from semgp.tables.options import Reading
from semgp.tables.read import naming
from semgp.tables.text import read_bytes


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

    def export(self, kind: str, *, name: str | None = None) -> str | bytes:
        """As "blif", "verilog", "aiger" (bytes), "aag", "c", "dot", "python", "text" or "json".

        `name` is that of the BLIF model, the Verilog module or the C function.
        """
        return write_circuit(self, kind, name or "circuit")

    def save(self, path: PathLike, *, name: str | None = None) -> None:
        """The ending picks the format: .blif, .v, .aig, .aag, .c, .dot, .py, .txt or .json.

        Without `name`, a model, module or function is named after the file.
        """
        kind = kind_of(file := Path(path))
        write_atomically(path, self.export(kind, name=name or default_name(file, kind)))

    @staticmethod
    def load(path: PathLike) -> Circuit:
        """From .json, which keeps everything, or any combinational AIGER, BLIF or PLA file."""
        with naming(file := Path(path)):
            data = read_bytes(file)
            return Circuit(**vars(parse_circuit(data, kind_in(file, data))))

    def __str__(self) -> str:
        return str(self.export("text")).rstrip()

    def __repr__(self) -> str:
        return f"<Circuit: {self.gates} gates, depth {self.depth}>"


def read_table_or_circuit(
    path: PathLike, outputs: int | Sequence[str] | None = None, **reading: Any
) -> TruthTable | Circuit:
    """What `TruthTable.read` or `Circuit.load` gives. A PLA is a table if narrow or sampled."""
    with naming(file := Path(path)):
        data = read_bytes(file)
        content = parse_either(data, kind_in(file, data), outputs, Reading(**reading))
        if isinstance(content, CircuitRecord):
            return Circuit(**vars(content))
        return TruthTable(**content._asdict())
