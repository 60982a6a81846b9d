"""The operator table: all that the library knows about each operator.

To add one, give it a code in `Op` and a row in `OPERATORS`. The arithmetic here is written on
`Lanes`, from which the kernels are generated. A unary operator ignores its second operand.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from semgp.compiled import elementary
from semgp.compiled.lanes import Lanes, Number
from semgp.expr import ranges
from semgp.expr.ranges import Range


class Op(IntEnum):
    """Files hold names, not these codes, so they can change."""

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
    slopes: Callable[[Lanes, Lanes, Lanes], tuple[Number, ...]] = lambda a, b, v: ()
    """The derivative by each operand, given the operands and the value."""
    bounds: Callable[["Operator", Range, Range], Range] = ranges.at_corners
    """The values over ranges of operands; NaN if they hold a pole or leave the domain."""
    binding: Binding = Binding.ATOM
    operand_bindings: tuple[int, ...] = (0, 0)
    cost: int = 1
    """Time a row, in additions. Budgets count work with it."""


def _divide(a: Lanes, b: Lanes, by_zero: float) -> Lanes:
    return (a / b).replace(b.equals(0), by_zero)


def _one_if(condition: Lanes, like: Lanes) -> Lanes:
    return like.like(0).replace(condition, 1)


def _power_slopes(a: Lanes, b: Lanes, v: Lanes) -> tuple[Number, ...]:
    at_zero = a.equals(0)
    return (b * v / a).replace(at_zero, 0), (v * elementary.log(abs(a))).replace(at_zero, 0)


def _either_slopes(a: Lanes, _: Lanes, v: Lanes) -> tuple[Number, ...]:
    first = _one_if(v.equals(a), a)
    return first, 1 - first


OPERATORS: dict[Op, Operator] = {
    Op.ADD: Operator(
        arity=2,
        value=lambda a, b: a + b,
        slopes=lambda a, b, v: (1, 1),
        text="{0} + {1}",
        binding=Binding.SUM,
        operand_bindings=(Binding.SUM, Binding.PRODUCT),
        sympy=lambda s, a, b: a + b,
    ),
    Op.SUB: Operator(
        arity=2,
        value=lambda a, b: a - b,
        slopes=lambda a, b, v: (1, -1),
        text="{0} - {1}",
        binding=Binding.SUM,
        operand_bindings=(Binding.SUM, Binding.PRODUCT),
        sympy=lambda s, a, b: a - b,
    ),
    Op.MUL: Operator(
        arity=2,
        value=lambda a, b: a * b,
        slopes=lambda a, b, v: (b, a),
        text="{0}*{1}",
        binding=Binding.PRODUCT,
        operand_bindings=(Binding.PRODUCT, Binding.SIGN),
        sympy=lambda s, a, b: a * b,
    ),
    Op.DIV: Operator(
        arity=2,
        value=lambda a, b: _divide(a, b, by_zero=math.nan),
        slopes=lambda a, b, v: (1 / b, -v * (1 / b)),
        bounds=ranges.of_quotient,
        cost=3,
        text="{0}/{1}",
        binding=Binding.PRODUCT,
        operand_bindings=(Binding.PRODUCT, Binding.SIGN),
        sympy=lambda s, a, b: a / b,
    ),
    # The papers' protected division: x/0 is 1.
    Op.PDIV: Operator(
        arity=2,
        value=lambda a, b: _divide(a, b, by_zero=1).replace(a.is_nan(), a),
        slopes=lambda a, b, v: (_divide(b.like(1), b, 0), _divide(-v, b, 0)),
        bounds=ranges.of_quotient,
        cost=3,
        text="pdiv({0}, {1})",
        sympy=lambda s, a, b: s.Piecewise((1, s.Eq(b, 0, evaluate=False)), (a / b, True)),
    ),
    Op.POW: Operator(
        arity=2,
        value=elementary.power,
        slopes=_power_slopes,
        bounds=ranges.of_power,
        cost=22,
        text="{0}^{1}",
        binding=Binding.POWER,
        operand_bindings=(Binding.ATOM, Binding.ATOM),
        sympy=lambda s, a, b: a**b,
    ),
    Op.MIN: Operator(
        arity=2,
        value=lambda a, b: a.replace(~(a <= b) & ~a.is_nan(), b),
        slopes=_either_slopes,
        text="min({0}, {1})",
        sympy=lambda s, a, b: s.Min(a, b, evaluate=False),
    ),
    Op.MAX: Operator(
        arity=2,
        value=lambda a, b: a.replace(~(a >= b) & ~a.is_nan(), b),
        slopes=_either_slopes,
        text="max({0}, {1})",
        sympy=lambda s, a, b: s.Max(a, b, evaluate=False),
    ),
    Op.NEG: Operator(
        arity=1,
        value=lambda a, _: -a,
        slopes=lambda a, _, v: (-1,),
        text="-{0}",
        binding=Binding.SIGN,
        operand_bindings=(Binding.POWER,),
        sympy=lambda s, a: -a,
    ),
    Op.SQUARE: Operator(
        arity=1,
        value=lambda a, _: a * a,
        slopes=lambda a, _, v: (a + a,),
        bounds=ranges.turning_at_zero,
        text="{0}^2",
        binding=Binding.POWER,
        operand_bindings=(Binding.ATOM,),
        sympy=lambda s, a: a**2,
    ),
    Op.SQRT: Operator(
        arity=1,
        value=lambda a, _: a.call("sqrt"),
        slopes=lambda a, _, v: (_divide(v.like(0.5), v, by_zero=0),),
        cost=4,
        text="sqrt({0})",
        sympy=lambda s, a: s.sqrt(a),
    ),
    Op.EXP: Operator(
        arity=1,
        value=lambda a, _: elementary.exp(a),
        slopes=lambda a, _, v: (v,),
        cost=6,
        text="exp({0})",
        sympy=lambda s, a: s.exp(a),
    ),
    Op.LOG: Operator(
        arity=1,
        value=lambda a, _: elementary.log(a),
        slopes=lambda a, _, v: (1 / a,),
        cost=7,
        text="log({0})",
        sympy=lambda s, a: s.log(a),
    ),
    Op.TANH: Operator(
        arity=1,
        value=lambda a, _: elementary.tanh(a),
        slopes=lambda a, _, v: (1 - v * v,),
        cost=7,
        text="tanh({0})",
        sympy=lambda s, a: s.tanh(a),
    ),
    Op.LOGISTIC: Operator(
        arity=1,
        value=lambda a, _: elementary.logistic(a),
        slopes=lambda a, _, v: (v * (1 - v),),
        cost=7,
        text="logistic({0})",
        sympy=lambda s, a: 1 / (1 + s.exp(-a)),
    ),
    Op.SIN: Operator(
        arity=1,
        value=lambda a, _: elementary.sin(a),
        slopes=lambda a, _, v: (elementary.cos(a),),
        bounds=ranges.of_wave(peak=math.pi / 2),
        cost=9,
        text="sin({0})",
        sympy=lambda s, a: s.sin(a),
    ),
    Op.COS: Operator(
        arity=1,
        value=lambda a, _: elementary.cos(a),
        slopes=lambda a, _, v: (-elementary.sin(a),),
        bounds=ranges.of_wave(peak=0),
        cost=9,
        text="cos({0})",
        sympy=lambda s, a: s.cos(a),
    ),
    Op.ABS: Operator(
        arity=1,
        value=lambda a, _: abs(a),
        slopes=lambda a, _, v: (a.like(1).replace(a < 0, -1),),
        bounds=ranges.turning_at_zero,
        text="abs({0})",
        sympy=lambda s, a: s.Abs(a),
    ),
    # These three read a column directly, so no search differentiates them.
    Op.FILL: Operator(
        arity=2,
        value=lambda a, b: a.replace(a.is_nan(), b),
        text="fill({0}, {1})",
        sympy=lambda s, a, b: s.Piecewise((b, s.Ne(a, a, evaluate=False)), (a, True)),
    ),
    Op.EMPTY: Operator(
        arity=1,
        value=lambda a, _: _one_if(a.is_nan(), a),
        text="[{0} is empty]",
        sympy=lambda s, a: s.Piecewise((1, s.Ne(a, a, evaluate=False)), (0, True)),
    ),
    # The second operand is a category's place among its column's levels.
    Op.IS: Operator(
        arity=2,
        value=lambda a, b: _one_if(a.equals(b), a).replace(a.is_nan(), a),
        text="[{0} = {1}]",
        sympy=lambda s, a, b: s.Piecewise((1, s.Eq(a, b, evaluate=False)), (0, True)),
    ),
}
