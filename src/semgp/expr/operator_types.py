"""The operators' codes, and what a row of the operator table holds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from semgp.compiled.lanes import Lanes, Number
from semgp.expr import ranges
from semgp.expr.ranges import Range


class Op(IntEnum):
    """Files hold names, not these codes. Searches hash them, so new ones go at the end."""

    CONSTANT = 0
    VARIABLE = 1
    ADD = 2
    SUB = 3
    MUL = 4
    PDIV = 5
    DIV = 6
    POW = 7
    MIN = 8
    MAX = 9
    FILL = 10
    IS = 11
    NEG = 12
    SQUARE = 13
    SQRT = 14
    EXP = 15
    LOG = 16
    TANH = 17
    LOGISTIC = 18
    SIN = 19
    COS = 20
    ABS = 21
    EMPTY = 22
    TAN = 23
    ASIN = 24
    ACOS = 25
    ATAN = 26
    SINH = 27
    COSH = 28
    ERF = 29


class Binding(IntEnum):
    """How tightly a written form holds together. A looser operand needs brackets."""

    SUM = 1
    PRODUCT = 2
    SIGN = 3
    POWER = 4
    ATOM = 5


@dataclass(frozen=True)
class Operator:
    arity: int
    value: Callable[[Lanes, Lanes], Lanes]
    text: str
    sympy: Callable[..., Any]
    """Given the SymPy module and the operands."""
    onnx: Callable[..., Any]
    """Given a builder of ONNX nodes and the operands."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """For each export that differs from `text`. A dialect of SQL falls back on "sql"."""
    slopes: Callable[[Lanes, Lanes, Lanes], tuple[Number, ...]] = lambda a, b, v: ()
    """The derivative by each operand, given the operands and the value."""
    bounds: Callable[[Operator, Range, Range], Range] = ranges.at_corners
    """The values over ranges of operands; NaN if they hold a pole or leave the domain."""
    binding: Binding = Binding.ATOM
    operand_bindings: tuple[int, ...] = (0, 0)
    cost: int = 1
    """Time a row, in additions. Budgets count work with it."""
    price: float = 0.0
    """The nats that it adds to a description besides its node's: the rarer in laws, the more."""
    proposed: bool = False
    """Whether the steered search may bring it into a formula. It always has + - and *."""
    on_request: bool = False
    """Whether it is proposed only if the user names it."""
