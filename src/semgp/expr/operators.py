"""The operator table: all that the library knows about each operator.

To add one, give it a code in `Op` and a row in `OPERATORS` or `RARE_OPERATORS`. The arithmetic is
written on `Lanes`, from which the kernels are generated. A unary operator ignores its second
operand.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from semgp.compiled import elementary
from semgp.compiled.lanes import Lanes, Number
from semgp.expr import ranges, substitutes
from semgp.expr.operator_types import Binding, Op, Operator
from semgp.expr.rare_operators import RARE_OPERATORS

__all__ = ["OPERATORS", "Binding", "Op", "Operator", "postgresql_base_guard"]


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


def _opaque(sympy: Any, name: str, numeric: Callable[..., Any]) -> Any:
    """SymPy's own symbols are never NaN, so it would simplify a test for that away."""
    return sympy.Function(name, _imp_=staticmethod(lambda *cells: numeric(*cells)[()]))


def _postgresql_exp(power: str) -> str:
    """PostgreSQL aborts on an overflow or underflow, but takes an infinite operand."""
    return f"EXP({power}*CASE WHEN ABS({power}) > 700 THEN FLOAT8 'Infinity' ELSE 1 END)"


def postgresql_base_guard(exponent: float) -> str:
    """A factor that makes the base {0} zero or infinite where its power would abort the query."""
    low, high = (f"{10 ** (digits / exponent):.3g}" for digits in (-304, 304))
    cases = f"WHEN ABS({{0}}) < {low} THEN 0 WHEN ABS({{0}}) > {high} THEN FLOAT8 'Infinity'"
    return f"CASE {cases} ELSE 1 END"


OPERATORS: dict[Op, Operator] = {
    Op.ADD: Operator(
        arity=2,
        value=lambda a, b: a + b,
        slopes=lambda a, b, v: (1, 1),
        text="{0} + {1}",
        binding=Binding.SUM,
        operand_bindings=(Binding.SUM, Binding.PRODUCT),
        sympy=lambda s, a, b: a + b,
        onnx=lambda g, a, b: g.Add(a, b),
    ),
    Op.SUB: Operator(
        arity=2,
        value=lambda a, b: a - b,
        slopes=lambda a, b, v: (1, -1),
        text="{0} - {1}",
        binding=Binding.SUM,
        operand_bindings=(Binding.SUM, Binding.PRODUCT),
        sympy=lambda s, a, b: a - b,
        onnx=lambda g, a, b: g.Sub(a, b),
    ),
    Op.MUL: Operator(
        arity=2,
        value=lambda a, b: a * b,
        slopes=lambda a, b, v: (b, a),
        text="{0}*{1}",
        binding=Binding.PRODUCT,
        operand_bindings=(Binding.PRODUCT, Binding.SIGN),
        sympy=lambda s, a, b: a * b,
        onnx=lambda g, a, b: g.Mul(a, b),
        spellings={"latex": r"{0} \cdot {1}"},
    ),
    Op.DIV: Operator(
        arity=2,
        proposed=True,
        value=lambda a, b: _divide(a, b, by_zero=math.nan),
        slopes=lambda a, b, v: (1 / b, -v * (1 / b)),
        bounds=ranges.of_quotient,
        cost=3,
        text="{0}/{1}",
        binding=Binding.PRODUCT,
        operand_bindings=(Binding.PRODUCT, Binding.SIGN),
        sympy=lambda s, a, b: a / b,
        onnx=lambda g, a, b: g.Div(a, g.Where(g.Equal(b, 0), math.nan, b)),
        spellings={
            "python": "{0}/nonzero({1})",
            "c": "{0}/nonzero({1})",
            "sql": "{0}/NULLIF({1}, 0)",
            "sqlite": "{0}/{1}",
            "latex": r"\frac{{{0}}}{{{1}}}",
        },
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
        onnx=lambda g, a, b: g.Where(g.And(g.Equal(b, 0), g.Equal(a, a)), 1, g.Div(a, b)),
        spellings={
            "python": "np.where(({1} == 0) & ({0} == {0}), 1, np.divide({0}, {1}))",
            "c": "({1} == 0 && {0} == {0} ? 1 : {0}/{1})",
            "sql": "(CASE WHEN {1} = 0 AND {0} IS NOT NULL THEN 1e0 ELSE ({0})/NULLIF({1}, 0) END)",
            "excel": "IF(({1})=0,1+0*({0}),({0})/({1}))",
            "latex": r"\operatorname{{pdiv}}\left({0}, {1}\right)",
        },
    ),
    Op.POW: Operator(
        arity=2,
        proposed=True,
        price=1.5,
        value=elementary.power,
        slopes=_power_slopes,
        bounds=ranges.of_power,
        cost=22,
        text="{0}^{1}",
        binding=Binding.POWER,
        operand_bindings=(Binding.ATOM, Binding.ATOM),
        sympy=lambda s, a, b: a**b,
        onnx=lambda g, a, b: g.Where(
            g.Or(g.IsNaN(g.Add(a, b)), g.And(g.Equal(a, 0), g.Less(b, 0))), math.nan, g.Pow(a, b)
        ),
        spellings={
            "python": "np.where((({0} != 0) | ({1} >= 0)) & ~np.isnan({0} + {1}), "
            "np.power({0}, {1}), np.nan)",
            "c": "(({0} != 0 || {1} >= 0) && !isnan({0} + {1}) ? pow({0}, {1}) : NAN)",
            "sql": "(CASE WHEN ({0} <> 0 OR {1} >= 0) AND ({0} >= 0 OR {1} = FLOOR({1})) "
            "THEN POWER({0}, {1}) END)",
            "postgresql": "(CASE WHEN {0} = 0 AND {1} < 0 OR {0} < 0 AND {1} <> FLOOR({1}) "
            "THEN NULL WHEN ABS({1}*LN(NULLIF(ABS({0}), 0))) > 700 "
            "THEN POWER(SIGN({0}), {1})*POWER(ABS({0}), {1}*FLOAT8 'Infinity') "
            "ELSE POWER({0}, {1}) END)",
            "excel": "IF(AND({0}<0,{1}<>INT({1})),NA(),POWER({0},{1}))",
            "latex": "{{{0}}}^{{{1}}}",
        },
    ),
    Op.MIN: Operator(
        arity=2,
        proposed=True,
        price=3.0,
        value=lambda a, b: a.replace(~(a <= b) & ~a.is_nan(), b),
        slopes=_either_slopes,
        text="min({0}, {1})",
        sympy=lambda s, a, b: s.Min(a, b, evaluate=False),
        onnx=lambda g, a, b: g.Where(g.Or(g.Less(a, b), g.IsNaN(a)), a, b),
        spellings={
            "python": "np.minimum({0}, {1})",
            "c": "({0} <= {1} || isnan({0}) ? {0} : {1})",
            "sql": "(CASE WHEN {0} <= {1} THEN {0} WHEN {0} > {1} THEN {1} END)",
            "sqlite": "MIN({0}, {1})",
            "excel": "MIN({0},{1})",
            "latex": r"\min\left({0}, {1}\right)",
        },
    ),
    Op.MAX: Operator(
        arity=2,
        proposed=True,
        price=3.0,
        value=lambda a, b: a.replace(~(a >= b) & ~a.is_nan(), b),
        slopes=_either_slopes,
        text="max({0}, {1})",
        sympy=lambda s, a, b: s.Max(a, b, evaluate=False),
        onnx=lambda g, a, b: g.Where(g.Or(g.Less(b, a), g.IsNaN(a)), a, b),
        spellings={
            "python": "np.maximum({0}, {1})",
            "c": "({0} >= {1} || isnan({0}) ? {0} : {1})",
            "sql": "(CASE WHEN {0} >= {1} THEN {0} WHEN {0} < {1} THEN {1} END)",
            "sqlite": "MAX({0}, {1})",
            "excel": "MAX({0},{1})",
            "latex": r"\max\left({0}, {1}\right)",
        },
    ),
    Op.NEG: Operator(
        arity=1,
        value=lambda a, _: -a,
        slopes=lambda a, _, v: (-1,),
        text="-{0}",
        binding=Binding.SIGN,
        operand_bindings=(Binding.POWER,),
        sympy=lambda s, a: -a,
        onnx=lambda g, a: g.Neg(a),
        spellings={"excel": "-({0})"},
    ),
    Op.SQUARE: Operator(
        arity=1,
        proposed=True,
        value=lambda a, _: a * a,
        slopes=lambda a, _, v: (a + a,),
        bounds=ranges.turning_at_zero,
        text="{0}^2",
        binding=Binding.POWER,
        operand_bindings=(Binding.ATOM,),
        sympy=lambda s, a: a**2,
        onnx=lambda g, a: g.Mul(a, a),
        spellings={
            "python": "np.square({0})",
            "c": "square({0})",
            "sql": "POWER({0}, 2)",
            "postgresql": f"POWER({{0}}*{postgresql_base_guard(2)}, 2)",
            "excel": "POWER({0},2)",
            "latex": "{{{0}}}^{{2}}",
        },
    ),
    Op.SQRT: Operator(
        arity=1,
        proposed=True,
        price=0.5,
        value=lambda a, _: a.call("sqrt"),
        slopes=lambda a, _, v: (_divide(v.like(0.5), v, by_zero=0),),
        cost=4,
        text="sqrt({0})",
        sympy=lambda s, a: s.sqrt(a),
        onnx=lambda g, a: g.Sqrt(a),
        spellings={
            "python": "np.sqrt({0})",
            "sql": "SQRT(CASE WHEN {0} >= 0 THEN {0} END)",
            "sqlite": "SQRT({0})",
            "excel": "SQRT({0})",
            "latex": r"\sqrt{{{0}}}",
        },
    ),
    Op.EXP: Operator(
        arity=1,
        proposed=True,
        price=0.5,
        value=lambda a, _: elementary.exp(a),
        slopes=lambda a, _, v: (v,),
        cost=6,
        text="exp({0})",
        sympy=lambda s, a: s.exp(a),
        onnx=lambda g, a: g.Exp(a),
        spellings={
            "python": "np.exp({0})",
            "sql": "EXP({0})",
            "postgresql": _postgresql_exp("({0})"),
            "excel": "EXP({0})",
            "latex": r"\exp\left({0}\right)",
        },
    ),
    Op.LOG: Operator(
        arity=1,
        proposed=True,
        price=1.0,
        value=lambda a, _: elementary.log(a),
        slopes=lambda a, _, v: (1 / a,),
        cost=7,
        text="log({0})",
        sympy=lambda s, a: s.log(a),
        onnx=lambda g, a: g.Log(g.Where(g.Equal(a, 0), math.nan, a)),
        spellings={
            "python": "np.log(nonzero({0}))",
            "c": "log(nonzero({0}))",
            "sql": "LN(CASE WHEN {0} > 0 THEN {0} END)",
            "sqlite": "LN({0})",
            "excel": "LN({0})",
            "latex": r"\ln\left({0}\right)",
        },
    ),
    Op.TANH: Operator(
        arity=1,
        proposed=True,
        price=3.0,
        value=lambda a, _: elementary.tanh(a),
        slopes=lambda a, _, v: (1 - v * v,),
        cost=7,
        text="tanh({0})",
        sympy=lambda s, a: s.tanh(a),
        onnx=lambda g, a: g.Tanh(a),
        spellings={
            "python": "np.tanh({0})",
            "sql": "TANH({0})",
            "excel": "TANH({0})",
            "latex": r"\tanh\left({0}\right)",
        },
    ),
    Op.LOGISTIC: Operator(
        arity=1,
        value=lambda a, _: elementary.logistic(a),
        slopes=lambda a, _, v: (v * (1 - v),),
        cost=7,
        text="logistic({0})",
        sympy=lambda s, a: 1 / (1 + s.exp(-a)),
        onnx=lambda g, a: g.Div(1, g.Add(1, g.Exp(g.Neg(a)))),
        spellings={
            "python": "(1/(1 + np.exp(-({0}))))",
            "c": "(1/(1 + exp(-({0}))))",
            "sql": "(1e0/(1 + EXP(-({0}))))",
            "postgresql": f"(1/(1 + {_postgresql_exp('-({0})')}))",
            "excel": "(1/(1+EXP(MIN(-({0}),700))))",
            "latex": r"\sigma\left({0}\right)",
        },
    ),
    Op.SIN: Operator(
        arity=1,
        proposed=True,
        price=3.0,
        value=lambda a, _: elementary.sin(a),
        slopes=lambda a, _, v: (elementary.cos(a),),
        bounds=ranges.of_wave(peak=math.pi / 2),
        cost=9,
        text="sin({0})",
        sympy=lambda s, a: s.sin(a),
        onnx=lambda g, a: g.Sin(a),
        spellings={
            "python": "np.sin({0})",
            "sql": "SIN(CASE WHEN ABS({0}) < 1e308 THEN {0} END)",
            "sqlite": "SIN({0})",
            "excel": "SIN({0})",
            "latex": r"\sin\left({0}\right)",
        },
    ),
    Op.COS: Operator(
        arity=1,
        proposed=True,
        price=3.0,
        value=lambda a, _: elementary.cos(a),
        slopes=lambda a, _, v: (-elementary.sin(a),),
        bounds=ranges.of_wave(peak=0),
        cost=9,
        text="cos({0})",
        sympy=lambda s, a: s.cos(a),
        onnx=substitutes.onnx_cos,
        spellings={
            "python": "np.cos({0})",
            "sql": "COS(CASE WHEN ABS({0}) < 1e308 THEN {0} END)",
            "sqlite": "COS({0})",
            "excel": "COS({0})",
            "latex": r"\cos\left({0}\right)",
        },
    ),
    Op.ABS: Operator(
        arity=1,
        proposed=True,
        price=3.0,
        value=lambda a, _: abs(a),
        slopes=lambda a, _, v: (a.like(1).replace(a < 0, -1),),
        bounds=ranges.turning_at_zero,
        text="abs({0})",
        sympy=lambda s, a: s.Abs(a),
        onnx=lambda g, a: g.Abs(a),
        spellings={
            "python": "np.abs({0})",
            "c": "fabs({0})",
            "sql": "ABS({0})",
            "excel": "ABS({0})",
            "latex": r"\left|{0}\right|",
        },
    ),
    **RARE_OPERATORS,
    # These three read a column directly, so no search differentiates them.
    Op.FILL: Operator(
        arity=2,
        value=lambda a, b: a.replace(a.is_nan(), b),
        text="fill({0}, {1})",
        sympy=lambda s, a, b: _opaque(s, "fill", lambda x, y: np.where(x != x, y, x))(a, b),
        onnx=lambda g, a, b: g.Where(g.IsNaN(a), b, a),
        spellings={
            "python": "np.where(np.isnan({0}), {1}, {0})",
            "c": "(isnan({0}) ? {1} : {0})",
            "sql": "COALESCE({0}, {1})",
            "excel": "IF(ISNA({0}),{1},{0})",
            "latex": r"\operatorname{{fill}}\left({0}, {1}\right)",
        },
    ),
    Op.EMPTY: Operator(
        arity=1,
        value=lambda a, _: _one_if(a.is_nan(), a),
        text="[{0} is empty]",
        sympy=lambda s, a: _opaque(s, "is_empty", lambda x: np.where(x != x, 1, 0))(a),
        onnx=lambda g, a: g.Where(g.IsNaN(a), 1, 0),
        spellings={
            "python": "(1.0*np.isnan({0}))",
            "c": "(isnan({0}) ? 1.0 : 0.0)",
            "sql": "(CASE WHEN {0} IS NULL THEN 1e0 ELSE 0e0 END)",
            "excel": "IF(ISNA({0}),1,0)",
            "latex": r"\left[{0}\text{{ is empty}}\right]",
        },
    ),
    # The second operand is a category's place among its column's levels.
    Op.IS: Operator(
        arity=2,
        value=lambda a, b: _one_if(a.equals(b), a).replace(a.is_nan(), a),
        text="[{0} = {1}]",
        sympy=lambda s, a, b: s.Piecewise((1, s.Eq(a, b, evaluate=False)), (0, True)),
        onnx=lambda g, a, b: g.Where(g.IsNaN(a), a, g.Where(g.Equal(a, b), 1, 0)),
        spellings={
            "python": "np.where(np.isnan({0}), np.nan, {0} == {1})",
            "c": "(isnan({0}) ? NAN : {0} == {1})",
        },
    ),
}
