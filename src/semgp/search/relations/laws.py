"""Formulas for the target, solved from the polynomial relations that hold among the columns.

Every rational function is such a relation, and so is a square root of one with anything rational
around it. They show only where the target is known to a dozen digits, as when it was computed.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros
from semgp.compiled.team import Team
from semgp.expr.graph import Expr, apply, constant, substituted, variable
from semgp.expr.operators import Op
from semgp.fitting.convert import to_formula
from semgp.fitting.measure import outputs_of
from semgp.fitting.problem import Problem
from semgp.search.relations.nullspace import MOST_MONOMIALS, simplest_relation
from semgp.search.relations.polynomials import (
    Polynomial,
    common_factor,
    divided,
    expanded,
    nested,
    product,
)

_MOST_COLUMNS = 12  # With more, the monomials end before the third degree.
_ROWS = MOST_MONOMIALS * 8 // 7 + 1
_LARGEST_EXPONENT = 50  # The logarithm of a rational function seldom gets larger.


def implied_laws(problem: Problem, likely_columns: Sequence[int], team: Team) -> list[Expr]:
    """Formulas that may be exact. `likely_columns` are tried alone, which allows higher degrees."""
    rows, everything = problem.head(_ROWS), range(len(problem.inputs))
    for columns in dict.fromkeys([tuple(likely_columns), tuple(everything)]):
        is_possible = 0 < len(columns) <= _MOST_COLUMNS and has_all_digits(rows.target)
        if is_possible and (laws := _laws_of(rows, columns, team)):
            return laws
    return []


def has_all_digits(target: Array) -> bool:
    """Whether most values have more digits than any instrument gives."""
    return bool(np.mean([float(f"{x:.10g}") != x for x in target[:_ROWS].tolist()]) > 0.5)


def _laws_of(rows: Problem, columns: Sequence[int], team: Team) -> list[Expr]:
    inputs = aligned_zeros(len(columns), rows.inputs.shape[1])
    inputs[:] = rows.inputs[list(columns)]
    part = rows._replace(inputs=inputs)
    for solvers in ([_polynomial, _rational], [_with_root, _logarithm, _exponential]):
        found = team.map(lambda solve: list(solve(part, part.target)), solvers)
        if laws := [law for each in found for law in each]:
            return [substituted(law, lambda k: variable(columns[k])) for law in laws]
    return []


def _coefficients(rows: Problem, target: Array, degree: int) -> list[Polynomial]:
    """Of each power of the target in the simplest relation. With none, they are all empty."""
    relation = simplest_relation(rows.inputs[:, : rows.rows], target, degree)
    powers = range(max(degree, 1) + 1)
    return [{m[:-1]: c for m, c in relation.items() if m[-1] == power} for power in powers]


def _polynomial(rows: Problem, target: Array) -> Iterator[Expr]:
    return _quotients(*_coefficients(rows, target, 0))


def _rational(rows: Problem, target: Array) -> Iterator[Expr]:
    return _quotients(*_coefficients(rows, target, 1))


def _quotients(above: Polynomial, below: Polynomial) -> Iterator[Expr]:
    """Ways to write -above/below."""
    if not (above and below):
        return
    lead, common = next(iter(below.values())), common_factor(below)
    above, below = (
        divided(above, (0,) * len(common), -lead),
        divided(below, (0,) * len(common), lead),
    )
    for write in (nested, expanded):
        yield apply(Op.DIV, write(above), write(below))
        if len(below) == 1:
            yield write(divided(above, common))


def _logarithm(rows: Problem, target: Array) -> Iterator[Expr]:
    if np.abs(target).max() < _LARGEST_EXPONENT:
        yield from (apply(Op.LOG, x) for x in _rational(rows, np.exp(target)))


def _exponential(rows: Problem, target: Array) -> Iterator[Expr]:
    if (sign := np.sign(target[0])) and (sign * target > 0).all():
        for exponent in _rational(rows, np.log(sign * target)):
            yield apply(Op.MUL, float(sign), apply(Op.EXP, exponent))


def _with_root(rows: Problem, target: Array) -> Iterator[Expr]:
    """a*y^2 + b*y + c = 0 gives y = -b/(2a) + m*sqrt(d), where the monomial m carries the sign."""
    _, linear, square = _coefficients(rows, target, 2)
    if not square:
        return
    doubled = {monomial: 2 * c for monomial, c in square.items()}
    centres = list(_quotients(linear, doubled)) or [constant(0)]
    if (
        linear and len(square) > 1
    ):  # The two may share a factor, which a relation of their own drops.
        centres = list(_rational(rows, _values(centres[0], rows))) or centres
    gaps = target - _values(centres[0], rows)
    above, below = _coefficients(rows, gaps**2, 1)
    if not (above and below):
        return
    tops, bottoms = (tuple(e // 2 for e in common_factor(x)) for x in (above, below))
    outside = product(tuple(a - b for a, b in zip(tops, bottoms, strict=True)), constant(1))
    inside = (divided(x, tuple(2 * e for e in m)) for x, m in ((above, tops), (below, bottoms)))
    sign = float(np.sign(np.median(np.sign(gaps * _values(outside, rows))))) or 1.0
    for centre, radicand in itertools.product(centres, _quotients(*inside)):
        root = apply(Op.MUL, apply(Op.MUL, sign, outside), apply(Op.SQRT, radicand))
        yield apply(Op.ADD, centre, root)


def _values(expression: Expr, rows: Problem) -> Array:
    return outputs_of(to_formula(expression), rows)[: rows.rows]
