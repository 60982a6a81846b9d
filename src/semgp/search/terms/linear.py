"""A ridge regression on every axis, mixed into the paths.

Growth picks the few columns that happen to fit best. Where many each say a little, shrinking them
all does better.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from semgp.compiled.memory import Array
from semgp.compiled.team import Team
from semgp.fitting.problem import Problem
from semgp.search.terms.bagging import Bag, Path
from semgp.search.terms.factors import Factor, Factors, Term
from semgp.search.terms.fitting import JointFit
from semgp.search.terms.regression import Sum

_RIDGES = np.geomspace(1, 1e-6, 13)  # Against a variance of about 1/20 for a factor.
_SHARES = (0.3, 0.6, 0.9)
_FEWEST_TERMS, _MOST_TERMS = 5, 250  # Growth needs no help with fewer, and more take too long.
_ROWS_A_TERM = 60  # With more, growth finds any linear term that is worth having.
_TUNING_PATHS = 4


def with_linear_part(bag: Bag, factors: Factors, observations: float, team: Team) -> Bag:
    """The bag, or that of its paths mixed with ridge regressions, whichever validates better."""
    terms, problems = list(_linear_terms(factors)), bag.problems
    is_apt = _FEWEST_TERMS <= len(terms) <= _MOST_TERMS and factors.rows <= _ROWS_A_TERM * len(
        terms
    )
    if not is_apt or factors.bins.directions.any():
        return bag

    def ridge_path(path: Path, ridges: Array) -> Path:
        return _ridge_path(factors, terms, problems, observations, path, ridges)

    tuning = team.map(lambda path: ridge_path(path, _RIDGES), bag.paths[:_TUNING_PATHS])
    step = int(np.argmin(Bag(problems, tuning).losses))
    linear = team.map(lambda path: ridge_path(path, _RIDGES[step].repeat(2)), bag.paths)
    mixed = (
        Bag(problems, [_mixed(*x, share) for x in zip(bag.paths, linear, strict=True)])
        for share in _SHARES
    )
    return min([bag, *mixed], key=lambda each: each.least_loss)


def _linear_terms(factors: Factors) -> Iterator[Term]:
    for axis, count in enumerate(factors.bins.counts.tolist()):
        if factors.bins.is_category[axis]:
            yield from ((Factor(axis, (level,)),) for level in range(count))
        else:
            yield (Factor(axis, (0, count)),)


def _ridge_path(
    factors: Factors,
    terms: Sequence[Term],
    problems: Sequence[Problem],
    observations: float,
    like: Path,
    ridges: Array,
) -> Path:
    """On the rows of another path, with a step for each ridge."""
    own = [x.with_labels(x.target, x.weights * like.seen) for x in problems]
    fit, path = (
        JointFit(factors, own, observations, len(terms), np.random.default_rng(0)),
        like._replace(sums=[], outputs=[]),
    )
    for regression in fit.regressions:
        regression.hold(terms)
    for ridge in ridges.tolist():
        fit.settle(rounds=1 if problems[0].is_least_squares else 2, ridge=ridge)
        path.sums.append(fit.sums)
        path.outputs.append(fit.outputs)
    return path


def _mixed(path: Path, linear: Path, share: float) -> Path:
    """The constant, and then each step of the path with a share of the linear fit."""

    def scaled(total: Sum, factor: float) -> tuple[float, ...]:
        return tuple(factor * x for x in total.coefficients)

    def joined(own: Sum, other: Sum) -> Sum:
        return Sum(own.terms + other.terms, scaled(own, 1 - share) + scaled(other, share))

    sums = [tuple(map(joined, each, linear.sums[-1], strict=True)) for each in path.sums]
    outputs = [(1 - share) * each + share * linear.outputs[-1] for each in path.outputs]
    return path._replace(sums=[path.sums[0], *sums], outputs=[path.outputs[0], *outputs])
