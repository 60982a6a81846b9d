"""Standard forms that linear regression finds: sums of simple terms, and products of factors."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import Expr, apply, chain, constant, variable
from semgp.expr.operators import Op
from semgp.fitting.measure import newton_model
from semgp.fitting.problem import Problem

_NODES_A_TERM = 4  # Its feature, its constant, their product and a plus.
# Fractional polynomials (Royston and Altman, 1994). A power of 0 stands for the logarithm.
_POWERS = (1.0, 2.0, 0.5, 0.0, -1.0, -2.0)
_POWERS_OF_FACTORS = (0.0, 1.0, -1.0)  # In the logarithm: x^k, exp(k*x) and exp(k/x).
_FEW_FEATURES = 6  # Up to so many, each is tried under every power.
_EXHAUSTIVE_TERMS = 3  # Up to so many, every subset is tried.
_MOST_FACTORS, _SURFACE_TERMS = 8, 9  # Few experiments vary more factors, or find more effects.
_LONGEST_PRODUCT = 40  # In nodes.


class Term(NamedTuple):
    feature: int
    power: float
    partner: int | None = None
    """A feature that multiplies it."""

    def values(self, problem: Problem) -> Array:
        x = problem.inputs[self.feature, : problem.rows]
        factor = 1 if self.partner is None else problem.inputs[self.partner, : problem.rows]
        return np.asarray(factor * x**self.power if self.power else np.log(x))

    def times(self, slope: float) -> Expr:
        x = variable(self.feature)
        base = apply(Op.LOG, x) if self.power == 0 else _power(x, abs(self.power))
        term = apply(Op.DIV if self.power < 0 else Op.MUL, slope, base)
        return term if self.partner is None else apply(Op.MUL, term, variable(self.partner))


class Regression(NamedTuple):
    terms: list[Term]
    slopes: list[float]
    intercept: float


def sums_of_terms(problem: Problem, box: Array, max_size: int) -> Iterator[Expr]:
    """For each number of terms, the best that is linear, has simple powers, or is quadratic."""
    weights, goals = newton_model(np.full(problem.inputs.shape[1], problem.level), problem)
    for terms, most in (*_term_sets(box, max_size, 1.0, _POWERS), *_response_surface(box)):
        for fit in _regressions(terms, problem, goals, weights, most):
            total = chain(Op.ADD, map(Term.times, fit.terms, fit.slopes, strict=True))
            yield apply(Op.ADD, total, fit.intercept)
            if 1 < len(fit.terms) <= _SURFACE_TERMS:  # Laws often have no constant term.
                yield total


def products_of_factors(problem: Problem, box: Array, max_size: int) -> Iterator[Expr]:
    """The same for the target's logarithm, with exponents as fitted and rounded."""
    signed = (sign := np.sign(np.median(problem.target))) * problem.target
    if not (signed > 0).any():
        return
    heights = np.log(np.where(signed > 0, signed, signed.max()))
    weights = problem.weights * (signed > 0) * np.exp(2 * (heights - heights.max()))
    for terms, most in _term_sets(box, min(max_size, _LONGEST_PRODUCT), 0.0, _POWERS_OF_FACTORS):
        for fit in _regressions(terms, problem, heights, weights, most):
            means = [np.average(term.values(problem), weights=weights) for term in fit.terms]
            for slopes in dict.fromkeys(_rounded_exponents(fit, k) for k in (0, 1, 2)):
                level = fit.intercept + np.dot(np.subtract(fit.slopes, slopes), means)
                scale = constant(sign * math.exp(min(level, 600)))
                yield chain(Op.MUL, [scale, *map(_factor, fit.terms, slopes, strict=True)])


def _rounded_exponents(fit: Regression, parts: int) -> tuple[float, ...]:
    """The slopes, with exponents rounded to so many parts of 1. With 0 parts, as they are."""
    pairs = zip(fit.terms, fit.slopes, strict=True)
    return tuple(round(k * parts) / parts or k if parts and not x.power else k for x, k in pairs)


def _factor(term: Term, slope: float) -> Expr:
    return apply(Op.EXP, term.times(slope)) if term.power else _power(variable(term.feature), slope)


def _power(base: Expr, exponent: float) -> Expr:
    named = {1: base, 2: apply(Op.SQUARE, base), 0.5: apply(Op.SQRT, base)}
    return named.get(exponent) or apply(Op.POW, base, exponent)


def _term_sets(
    box: Array, max_size: int, usual_power: float, powers: Sequence[float]
) -> Iterator[tuple[list[Term], int]]:
    """Terms, and how many of them a formula may have: any number of usual ones, or a few of any."""
    features = np.flatnonzero(np.abs(box).max(axis=1) < 1e50).tolist()
    is_positive, most = (box[:, 0] > 1e-50).tolist(), max_size // _NODES_A_TERM
    few = min(most, _EXHAUSTIVE_TERMS) if len(box) <= _FEW_FEATURES else 0
    for options, count in (([usual_power], most), (powers, few)):
        pairs = itertools.product(features, options) if count else ()
        if terms := [Term(k, power) for k, power in pairs if power >= 1 or is_positive[k]]:
            yield terms, count


def _response_surface(box: Array) -> Iterator[tuple[list[Term], int]]:
    """Main effects, squares and interactions, as a designed experiment is analysed."""
    features = range(len(box))
    if 1 < len(box) <= _MOST_FACTORS and np.abs(box).max() < 1e50:
        terms = [Term(k, power) for k in features for power in (1.0, 2.0)]
        yield (
            [*terms, *(Term(j, 1.0, k) for j, k in itertools.combinations(features, 2))],
            _SURFACE_TERMS,
        )


def _regressions(
    terms: Sequence[Term], problem: Problem, goals: Array, weights: Array, most: int
) -> Iterator[Regression]:
    """Least-squares fits of ever more terms: the best subset while that is cheap, then greedily."""
    weights = weights / weights.sum()
    inputs = np.array([term.values(problem) for term in terms])
    means, level = np.einsum("ki,i->k", inputs, weights), np.einsum("i,i", goals, weights)
    columns, goal = (inputs - means[:, None]) * np.sqrt(weights), (goals - level) * np.sqrt(weights)
    norms = np.sqrt(np.einsum("ki,ki->k", columns, columns))
    norms[norms <= 1e-12 * np.abs(means) + 1e-150] = np.inf  # A constant explains nothing.
    columns /= norms[:, None]
    most = min(most, max(problem.rows - 2, 1), len(terms))
    for chosen in _subsets(columns, goal, most):
        slopes = np.linalg.lstsq(columns[chosen].T, goal)[0] / norms[chosen]
        intercept = float(level - np.einsum("k,k", slopes, means[chosen]))
        yield Regression([terms[k] for k in chosen], slopes.tolist(), intercept)


def _subsets(columns: Array, goal: Array, most: int) -> Iterator[list[int]]:
    """For each count, the columns of unit length that explain most of the goal."""
    chosen, novel = list[int](), columns.copy()
    if len(columns) <= _FEW_FEATURES * len(_POWERS):
        overlaps, pulls = (
            np.einsum("ji,ki->jk", columns, columns),
            np.einsum("ki,i->k", columns, goal),
        )
        for count in range(1, min(most, _EXHAUSTIVE_TERMS) + 1):
            yield (chosen := _best_subset(overlaps, pulls, count))
    for count in range(most):
        novelty = np.einsum("ki,ki->k", novel, novel).clip(1e-20)
        if count == len(chosen):
            gains = np.where(novelty > 1e-10, np.einsum("ki,i->k", novel, goal) ** 2 / novelty, 0)
            if not gains.any():
                return
            yield (chosen := [*chosen, int(gains.argmax())])
        axis = novel[chosen[count]] / math.sqrt(novelty[chosen[count]])
        novel -= np.einsum("ki,i->k", novel, axis)[:, None] * axis


def _best_subset(overlaps: Array, pulls: Array, count: int) -> list[int]:
    subsets = np.array(list(itertools.combinations(range(len(pulls)), count)))
    grams = overlaps[subsets[:, :, None], subsets[:, None, :]] + 1e-10 * np.eye(count)
    slopes = np.linalg.solve(grams, pulls[subsets, None])[..., 0]
    best: list[int] = subsets[np.einsum("sk,sk->s", slopes, pulls[subsets]).argmax()].tolist()
    return best
