"""The factors that terms are products of. Each lies between 0 and 1, whatever its input."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import Expr, Graph, apply, chain, shifted, tree_size, variable
from semgp.expr.numbers import shortest_within
from semgp.expr.operators import Op
from semgp.fitting.convert import to_formula
from semgp.fitting.measure import outputs_of
from semgp.fitting.problem import Problem
from semgp.search.terms.scan import MOST_BINS, Bins

MOST_COLUMNS, MOST_NODES = 3, 30  # Of one term: about what fits on a line and in a reader's head.
_MOST_SEGMENTS = 32
_KNOT_LEEWAY = 0.05  # Of the distance to the next knot. A knot moves so far to be a round number.


class Axis(NamedTuple):
    """What factors are cut from: a numeric feature, a category's tests, or a bounded function."""

    expressions: tuple[Expr, ...]
    """One test for each level of a category, and otherwise the one value."""
    knots: tuple[float, ...] = ()
    """None for a category."""
    is_bounded: bool = False
    """Whether the value stays between its two knots by itself."""
    columns: frozenset[int] = frozenset()
    """The table's columns that it reads."""


class Factor(NamedTuple):
    axis: int
    parts: tuple[int, ...]
    """The places of a ramp's two knots, or of a category's levels."""
    falls: bool = False
    """Whether it is 1 less the ramp or the test."""

    @property
    def complement(self) -> Factor:
        return self._replace(falls=not self.falls)


Term = tuple[Factor, ...]
"""A product, with its factors in order. The empty one is the constant."""


class Factors:
    """A problem's rows, binned along every axis."""

    def __init__(self, axes: Sequence[Axis], problem: Problem) -> None:
        self.axes, self.rows = axes, problem.rows
        self._leaf_sizes = problem.leaf_sizes.tolist()
        shape = len(axes), problem.rows
        self.bins = Bins(
            codes=np.zeros(shape, np.uint8),
            fractions=np.zeros(shape, np.float32),
            widths=np.zeros((len(axes), MOST_BINS)),
            counts=np.array(
                [len(x.knots) - 1 if x.knots else len(x.expressions) for x in axes], int
            ),
            is_category=np.array([not axis.knots for axis in axes], bool),
            directions=np.array([_direction(axis, problem) for axis in axes], np.int64),
        )
        self._values = [self._bin(k, axis, problem) for k, axis in enumerate(axes)]

    def values(self, term: Term) -> Array:
        product = np.ones(self.rows)
        for axis, parts, falls in term:
            if knots := self.axes[axis].knots:
                low, high = knots[parts[0]], knots[parts[1]]
                values = ((self._values[axis] - low) / (high - low)).clip(0, 1)
            else:
                is_member = np.zeros(MOST_BINS)
                is_member[list(parts)] = 1
                values = is_member[self.bins.codes[axis]]
            product *= 1 - values if falls else values
        return product

    def sign(self, term: Term) -> int:
        """The sign that monotonic constraints demand of the term's coefficient, or 0 for none."""
        signs = (int(self.bins.directions[x.axis]) * (-1 if x.falls else 1) for x in term)
        return next(filter(None, signs), 0)

    def columns(self, term: Term) -> frozenset[int]:
        return frozenset().union(*(self.axes[factor.axis].columns for factor in term))

    def size(self, term: Term) -> int:
        """Its nodes, with its coefficient."""
        return 1 + sum(1 + tree_size(self.written(factor)[0], self._leaf_sizes) for factor in term)

    def written(self, factor: Factor) -> tuple[Expr, float]:
        """The factor in the feature's own units, and how many times its value that is."""
        axis = self.axes[factor.axis]
        if not axis.knots:
            test = chain(Op.ADD, [axis.expressions[k] for k in factor.parts])
            return apply(Op.SUB, 1, test) if factor.falls else test, 1.0
        (value,), (low, high) = axis.expressions, (axis.knots[k] for k in factor.parts)
        value = value if axis.is_bounded else apply(Op.MIN, apply(Op.MAX, value, low), high)
        return apply(Op.SUB, high, value) if factor.falls else shifted(value, -low), high - low

    def _bin(self, place: int, axis: Axis, problem: Problem) -> Array:
        values = [_values_of(each, problem) for each in axis.expressions]
        if not axis.knots:  # A row that passes no test gets the code after the last.
            self.bins.codes[place] = np.argmax([*values, np.full(self.rows, 0.5)], axis=0)
            return np.empty(0)
        knots, widths = np.array(axis.knots), np.diff(axis.knots)
        codes = self.bins.codes[place] = knots[1:-1].searchsorted(values[0], "right")
        self.bins.fractions[place] = ((values[0] - knots[codes]) / widths[codes]).clip(0, 1)
        self.bins.widths[place, : len(widths)] = widths / widths.sum()
        return values[0]


def axes_of(features: Sequence[Expr], problem: Problem, smooth: Sequence[Expr]) -> list[Axis]:
    """An axis for each number, category and test for gaps, and for each smooth piece.

    `features` are expressions of the columns, and the smooth pieces are waves or tanh of features.
    """
    columns = [frozenset(Graph.of(feature).columns.tolist()) for feature in features]
    axes, tests = [], dict[frozenset[int], list[Expr]]()
    for k, feature in enumerate(features):
        if feature.op is Op.IS:
            tests.setdefault(columns[k], []).append(variable(k))
        elif feature.op is Op.EMPTY:
            axes.append(Axis((variable(k),), columns=columns[k]))
        elif len(knots := _knots(problem.inputs[k, : problem.rows], len(features))) > 1:
            axes.append(Axis((variable(k),), knots, columns=columns[k]))
    axes += [Axis(tuple(each), columns=column) for column, each in tests.items()]
    for piece in smooth:
        used = Graph.of(piece).columns
        read = frozenset().union(*(columns[k] for k in used))
        if len(read) <= MOST_COLUMNS and not problem.directions[used].any():
            axes.append(Axis((piece,), (-1.0, 1.0), is_bounded=True, columns=read))
    return axes


def fewest_rows(rows: int) -> int:
    """How many rows a term must rest on. Tiny tables cannot spare as many."""
    return min(max(rows // 25, 2), 8)


def _knots(values: Array, features: int) -> tuple[float, ...]:
    """Round numbers near evenly spaced quantiles, more closely spaced in the tails."""
    ordered, count = np.sort(values), len(values)
    # With few features to choose among, the rows can support finer knots.
    fineness = max(2 / math.sqrt(features), 0.7)
    segments = min(max(round(fineness * math.sqrt(count)), 2), _MOST_SEGMENTS)
    # A lone extreme value would otherwise set a ramp's slope.
    outer = max(fewest_rows(count) // 4, count // 2000) / count if count >= 50 else 0
    shares = outer + (1 - 2 * outer) * (1 - np.cos(np.linspace(0, math.pi, segments + 1))) / 2
    knots = np.unique(ordered[np.rint(shares * (count - 1)).astype(int)])
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    knots = distinct if len(distinct) <= segments + 1 or len(knots) == 1 else knots
    knots = (
        knots[[0, -1]] if len(knots) > _MOST_SEGMENTS + 1 else knots
    )  # Nearly all are one value.
    gaps = np.diff(knots, prepend=-np.inf, append=np.inf)
    leeways = _KNOT_LEEWAY * np.minimum(gaps[:-1], gaps[1:])
    pairs = zip(knots.tolist(), leeways.tolist(), strict=True)
    return tuple(shortest_within(*pair, fewest_digits=2) for pair in pairs)


def _values_of(expression: Expr, problem: Problem) -> Array:
    if expression.op is Op.VARIABLE:
        return problem.inputs[int(expression.value), : problem.rows]
    return outputs_of(to_formula(expression), problem)[: problem.rows]


def _direction(axis: Axis, problem: Problem) -> int:
    first = axis.expressions[0]
    return int(problem.directions[int(first.value)]) if first.op is Op.VARIABLE else 0
