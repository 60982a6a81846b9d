"""Laws that the guard would reject, and when the rows confirm one.

A resonance has a pole between the rows, and a square root may be defined only where the rows lie.
Interval arithmetic also cannot show that some sound formulas, such as the law of cosines, are
sound. But a pole is a cheap way to fit one odd row as well. So an island of its own looks for such
laws, and its formulas are candidates only if they are far better on the ordinary rows too.
"""

from collections.abc import Sequence

import numpy as np

from semgp.compiled.memory import Array
from semgp.fitting.measure import outputs_of
from semgp.fitting.problem import Problem
from semgp.search.relations.laws import has_all_digits
from semgp.search.steered.island import Island
from semgp.search.steered.schedule import LAWLIKE
from semgp.select.forms import LAW_NODES

_FEWEST_ROWS = 16  # Fewer leave too few on each side of a pole to tell it from a peak.
_ODD_SHARE = 0.1  # Of the rows. More outliers than this are no longer outliers.
# As a ratio of scores. Chance gives less than this even on the fewest rows, once size is paid for.
_FAR_BETTER = 0.4


def can_be_confirmed(problem: Problem) -> bool:
    return (
        problem.is_least_squares and problem.rows >= _FEWEST_ROWS and not problem.directions.any()
    )


def unguarded_rows(problem: Problem) -> Problem:
    """With poles allowed, and weights under which rows beside a pole count no more than others."""
    squares = (problem.target - np.median(problem.target)) ** 2
    usual = np.median(squares) or squares.mean() or 1.0
    weights = problem.weights * (usual / (squares + usual))
    return problem.with_labels(problem.target, weights)._replace(may_have_poles=True)


def is_worth_searching(island: Island) -> bool:
    """Whether more than noise is left: long formulas still do far better than short ones.

    Among measured values, one with more nodes than there are rows only fits the noise.
    """
    problem, scores = island.problem, island.archive.scores
    scores = scores if has_all_digits(problem.target) else scores[: problem.rows]
    return bool(scores.min() < _FAR_BETTER * scores[: LAW_NODES // 2].min())


def confirmed(unguarded: Island, guarded: Sequence[Island]) -> list[Array]:
    """The island's formulas up to the best law, if that is exact or beats all guarded ones."""
    if unguarded.is_exact:
        return unguarded.front()
    if unguarded.unexplained(LAW_NODES) > LAWLIKE:
        return []
    laws, rivals = (
        unguarded.front(LAW_NODES),
        [x for each in guarded for x in each.front(LAW_NODES)],
    )
    rows = _ordinary_rows(unguarded.problem, rivals)
    scores = []
    for formulas, may_have_poles in ((laws, True), (rivals, False)):
        island = unguarded.emptied(rows._replace(may_have_poles=may_have_poles), unguarded.box)
        island.adopt(formulas)
        scores.append(island.archive.scores.min())
    return laws if scores[0] < _FAR_BETTER * scores[1] else []


def _ordinary_rows(problem: Problem, formulas: Sequence[Array]) -> Problem:
    """All but the rows that the formula with the least typical error misses most."""
    errors = (np.abs(outputs_of(x, problem)[: problem.rows] - problem.target) for x in formulas)
    order = np.argsort(min(errors, key=np.median), kind="stable")
    return problem.subset(np.sort(order[: round((1 - _ODD_SHARE) * problem.rows)]))
