"""Expressions as SymPy objects."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy

from semgp.expr.graph import Graph
from semgp.expr.numbers import decimal, exact_numbers
from semgp.expr.operators import OPERATORS, Op


def to_sympy(graph: Graph, names: Sequence[str], given: Mapping[int, str] = {}) -> list[Any]:
    """A node whose text is `given` becomes a symbol of that name."""

    def convert(op: Op, operands: Sequence[Any], value: float) -> Any:
        if op is Op.VARIABLE:
            return sympy.Symbol(names[int(value)])
        if op is Op.CONSTANT:
            return _number(value)
        return OPERATORS[op].sympy(sympy, *operands)

    return graph.fold(convert, {k: sympy.Symbol(text) for k, text in given.items()})


def _number(value: float) -> Any:
    if value.is_integer() and abs(value) < 1e6:
        return sympy.Integer(int(value))
    exact = exact_numbers().get(abs(value))
    if exact and (exact.pi_power or exact.ratio.denominator not in (5, 10)):
        return (1 if value > 0 else -1) * sympy.Rational(exact.ratio) * sympy.pi**exact.pi_power
    # SymPy prints a float to its own precision, so 17 digits are kept where 15 would lose some.
    if float(f"{value:.15g}") == value:
        return sympy.Float(value)
    return sympy.Float(decimal(value), 17)
