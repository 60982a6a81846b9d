"""What TDFComp builds with: gates over bits, or arithmetic over whole numbers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.errors import InputError
from semgp.expr.graph import Graph, apply, variable
from semgp.expr.operators import Op
from semgp.logic.circuit import Circuit
from semgp.logic.netlist import Builder
from semgp.logic.rows import DONT_CARE
from semgp.logic.table import TruthTable
from semgp.model.columns import Column
from semgp.model.model import Model

# Bit 2*a + b of a function's place in this list is its value for a and b.
BOOLEAN_FUNCTIONS = (
    *("false", "nor", "less", "not_first", "greater", "not_second", "xor", "nand"),
    *("and", "xnor", "second", "implies", "first", "implied", "or", "true"),
)
ARITHMETIC = {"+": (Op.ADD, np.add), "-": (Op.SUB, np.subtract), "*": (Op.MUL, np.multiply)}
_LARGEST_INTEGER = 2**31  # A product of two then fits in 64 bits.


class IntegerTable:
    """Rows of whole numbers, and one whole number that each must give."""

    def __init__(self, inputs: Any, outputs: Any, input_names: Sequence[str] | None = None) -> None:
        cells = np.column_stack([np.asarray(inputs, float), np.asarray(outputs, float)])
        is_whole = (cells % 1 == 0) & (abs(cells) < _LARGEST_INTEGER)
        if np.size(outputs) != len(cells) or not is_whole.all():
            raise InputError("an integer table needs one output, and whole numbers below 2^31")
        self.inputs, self.outputs = np.hsplit(cells.astype(np.int64), [-1])
        numbered = [f"x{k}" for k in range(self.inputs.shape[1])]
        names = input_names or getattr(inputs, "columns", numbered)
        self.input_names, self.output_names = tuple(map(str, names)), ("y",)


class Member(NamedTuple):
    values: Array
    text: str
    program: Any
    """A literal for bits, and an expression for integers."""


class Bits:
    def __init__(self, table: TruthTable, functions: Sequence[str]) -> None:
        self.table, self.builder = table, Builder(len(table.input_names))
        self.programs: list[Any] = self.builder.inputs
        self.is_closed = set(functions) == set(BOOLEAN_FUNCTIONS)

    def cases(self, target: Array) -> Array:
        return np.flatnonzero(target != DONT_CARE)

    def values(self, function: str, a: Array, b: Array) -> Array | None:
        return np.asarray(np.int32(BOOLEAN_FUNCTIONS.index(function)) >> 2 * a + b & 1, np.int8)

    def program(self, function: str, a: Any, b: Any) -> Any:
        values = [BOOLEAN_FUNCTIONS.index(function) >> k & 1 for k in range(4)]
        if_one, if_zero = (self.builder.mux(b, values[k + 1], values[k]) for k in (2, 0))
        return self.builder.mux(a, if_one, if_zero)

    def difference(self, values: Array, target: Array) -> Array:
        return np.asarray(values ^ target)

    def forms(self, member: Member) -> list[Member]:
        """Inverters are free, so a complement is as good an answer."""
        return [member, Member(1 - member.values, f"(NOT {member.text})", member.program ^ 1)]

    def result(self, programs: list[Any]) -> dict[str, Any]:
        names = self.table.input_names, self.table.output_names
        return {"circuit": Circuit(self.builder.finish(programs), *names)}


class Integers:
    is_closed = False

    def __init__(self, table: IntegerTable) -> None:
        self.table = table
        self.programs: list[Any] = [variable(k) for k in range(len(table.input_names))]

    def cases(self, target: Array) -> Array:
        return np.arange(len(target))

    def values(self, function: str, a: Array, b: Array) -> Array | None:
        values = ARITHMETIC[function][1](a, b)
        return values if np.abs(values).max() < _LARGEST_INTEGER else None

    def program(self, function: str, a: Any, b: Any) -> Any:
        return apply(ARITHMETIC[function][0], a, b)

    def difference(self, values: Array, target: Array) -> Array:
        return np.asarray(target - values)

    def forms(self, member: Member) -> list[Member]:
        return [member]

    def result(self, programs: list[Any]) -> dict[str, Any]:
        inputs = self.table.inputs.astype(float)
        columns = map(
            Column, self.table.input_names, inputs.min(axis=0), inputs.max(axis=0), strict=True
        )
        return {"circuit": None, "model": Model(Graph.of(*programs), tuple(columns))}
