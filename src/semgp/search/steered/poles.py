"""Laws that the guard would reject, and when the rows confirm one.

A resonance has a pole between the rows, and a square root may be defined only where the rows lie.
Interval arithmetic also cannot show that some sound formulas, such as the law of cosines, are
sound. But a pole is a cheap way to fit one odd row as well. So an island of its own looks for such
laws, and its formulas are candidates only if the ordinary rows prefer one of them too.
"""

import math
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import Expr
from semgp.fitting.convert import to_expression
from semgp.fitting.curves import Curve
from semgp.fitting.least_squares import MOVING
from semgp.fitting.measure import is_defined, outputs_of
from semgp.fitting.problem import Problem
from semgp.search.relations.laws import has_all_digits
from semgp.search.standard.curves import curves_with_a_pole
from semgp.search.steered.island import Island
from semgp.search.steered.schedule import LAWLIKE
from semgp.select.prices import LAW_NODES, straying_price
from semgp.select.reach import Straying
from semgp.select.rule import Rule

_FEWEST_ROWS = 10  # Fewer leave too few on each side of a pole to tell it from a peak.
_ODD_SHARE = 0.1  # Of the rows. More outliers than this are no longer outliers.
_FINALISTS = 4  # Their order may change under the noise model, on all the rows.
_FAR_BETTER = 0.4  # As a ratio of scores. On more rows than nodes, fitting noise gains less.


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


def confirmed(unguarded: Island, guarded: Sequence[Island]) -> list[Expr]:
    """Its exact law, or formulas with a pole if the ordinary rows prefer one."""
    last = Curve.of(to_expression(unguarded.front()[-1]))
    # With about as many constants as rows, any formula can be exact.
    if unguarded.is_exact and 2 * len(last.free) <= unguarded.problem.rows:
        is_known = is_defined(last.nodes, unguarded.box) and any(
            x.is_exact and x.archive.losses.argmin() == unguarded.archive.losses.argmin()
            for x in guarded
        )
        return [] if is_known else [last.expression]
    if unguarded.unexplained(LAW_NODES) > LAWLIKE:
        return []
    rivals, box = [x for each in guarded for x in each.front(LAW_NODES)], unguarded.box
    rows = _ordinary_rows(unguarded.problem, rivals)
    rule = Rule.of(rows, box, rows.rows)
    price = straying_price(Straying(is_undefined=True, excess=0), LAWLIKE)

    def judged(expression: Expr) -> tuple[float, bool, Curve]:
        curve = Curve.of(unguarded.simplified(expression))
        has_pole = not is_defined(curve.nodes, box)
        fit = curve.fitted(rows._replace(may_have_poles=has_pole), box, MOVING)
        length = rule.rough_length(fit, is_standard=False) if fit else math.inf
        return length + price * has_pole, has_pole, curve

    formulas = {x.tobytes(): to_expression(x) for x in (*rivals, *unguarded.front(LAW_NODES))}
    ranked = sorted(map(judged, formulas.values()), key=itemgetter(0))[:_FINALISTS]
    # A formula may mimic a pole, with a small constant that keeps its divisor from zero.
    shorter = [judged(x) for _, _, curve in ranked for x in _with_a_zero(curve)]
    ranked = sorted([*ranked, *(x for x in shorter if x[1])], key=itemgetter(0))
    laws = [curve.expression for _, has_pole, curve in ranked[:_FINALISTS] if has_pole]
    return laws if ranked[0][1] else []


def standard_forms(unguarded: Island) -> list[Expr]:
    """The usual ways to write a simple pole. The search's own may be equal, but unfamiliar."""
    rule = Rule.of(unguarded.problem, unguarded.box, unguarded.problem.rows)
    return list(filter(unguarded.may_use, (x.expression for x in curves_with_a_pole(rule))))


def _with_a_zero(curve: Curve) -> list[Expr]:
    """With each constant in turn set to zero."""
    return [curve.with_values(curve.values * x).expression for x in 1 - np.eye(len(curve.free))]


def _ordinary_rows(problem: Problem, formulas: Sequence[Array]) -> Problem:
    """All but the rows that the formula with the least typical error misses most."""
    errors = (np.abs(outputs_of(x, problem)[: problem.rows] - problem.target) for x in formulas)
    order = np.argsort(min(errors, key=np.median), kind="stable")
    return problem.subset(np.sort(order[: round((1 - _ODD_SHARE) * problem.rows)]))
