"""Telling a formula that explains a row from one that merely repeats it.

A narrow spike can pass through any wild row, and lowers the loss as much as a law would. Leaving
out each row to first order does not show this, since the spike's own row has no error to spread.
"""

from collections.abc import Iterable

import numpy as np

from semgp.expr.graph import Graph
from semgp.fitting.curves import Curve
from semgp.fitting.least_squares import FROM_AFAR
from semgp.select.rule import Rule
from semgp.select.validation import VALIDATION_ROWS

_LONE_LEVERAGE = 0.9  # The fit follows such a row almost wherever it lies.
_CLEARLY = 3.0  # In nats: odds of 20 to 1.


def is_a_spike(curve: Curve, shorter: Iterable[Curve], rule: Rule) -> bool:
    """Whether a shorter formula is clearly better without the rows that this one simply follows.

    Rows at the end of a column's range do not count, as they are often what shows a bend.
    """
    problem, columns = rule.problem, Graph.of(curve.expression).columns
    inputs, (low, high) = problem.inputs[columns, : problem.rows].T, rule.box[columns].T
    are_lone = curve.curvature(problem, problem.rows).leverages > _LONE_LEVERAGE
    are_lone &= ((low < inputs) & (inputs < high)).all(axis=1)
    if not are_lone.any() or are_lone.all():
        return False
    rest = problem.subset(np.flatnonzero(~are_lone)[:VALIDATION_ROWS])
    without = Rule.of(rest, rule.box, rule.observations * rest.rows / problem.rows)

    def length(each: Curve) -> float:
        return without.rough_length(each.fitted(rest, rule.box, FROM_AFAR) or each, False)

    own = length(curve)
    return any(length(rival) < own - _CLEARLY for rival in shorter)
