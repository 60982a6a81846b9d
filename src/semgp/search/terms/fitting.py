"""Sums of terms under any loss: one sum, or one for each class, fitted jointly."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp, softmax

from semgp.compiled.memory import Array
from semgp.fitting.measure import newton_model, row_losses
from semgp.fitting.problem import Problem, with_padding
from semgp.search.terms.factors import Factors
from semgp.search.terms.growth import Grower
from semgp.search.terms.regression import Sum, TermRegression

# A term's prior size: in standard deviations of the target, or in log odds.
_TYPICAL_EFFECT, _TYPICAL_LOG_ODDS = 1.0, 3.0
_LONGEST_STEP = 2.5  # In a logarithm. Newton's method overshoots if a row may ask for more.
_FIRST_TERMS = 4  # These may explain so much that the ridge, set by the noise, must fall at once.


class JointFit:
    """With several problems each is a class against the rest, and the link is the softmax.

    A class's sum is then a logistic regression, offset by the others' combined log odds.
    """

    def __init__(
        self,
        factors: Factors,
        problems: Sequence[Problem],
        observations: float,
        most_terms: int,
        rng: np.random.Generator,
        axis_share: float = 1.0,
    ) -> None:
        self.problems, self._observations = problems, observations
        self.regressions = [
            TermRegression(factors, level, most_terms) for level in levels_of(problems)
        ]
        self.growers = [Grower(each, rng, axis_share) for each in self.regressions]
        self.dispersion: float | None = None
        """The noise's variance, if it is not to be estimated from the residuals."""
        self._aimed = False
        self._effect = _TYPICAL_LOG_ODDS**2
        if (first := problems[0]).family.has_scale:
            weights, goals = newton_model(np.full(first.inputs.shape[1], first.level), first)
            spread = np.einsum("i,i", weights, (goals - first.level) ** 2) / weights.sum()
            self._effect = _TYPICAL_EFFECT**2 * max(float(spread), 1e-300)

    @property
    def outputs(self) -> Array:
        """outputs[class, row]"""
        return np.array([each.outputs for each in self.regressions])

    @property
    def sums(self) -> tuple[Sum, ...]:
        return tuple(each.sum for each in self.regressions)

    def refit(self, place: int, ridge: float | None = None) -> float:
        """Take one Newton step for a sum, and return the loss that a nat is worth.

        A given `ridge` is a share of the rows' total weight.
        """
        problem, regression = self.problems[place], self.regressions[place]
        if self._aimed and problem.is_least_squares and ridge is None:
            squares = problem.mean((problem.target - regression.outputs) ** 2)
            nat = self._set_ridge(regression, squares)
            regression.solve()
            return nat
        others = np.delete(self.outputs, place, axis=0)
        offset = logsumexp(others, axis=0) if len(others) else 0.0
        outputs = regression.outputs - offset
        weights, goals = newton_model(with_padding(outputs), problem)
        nat = self._set_ridge(regression, float(np.einsum("i,i", weights, (goals - outputs) ** 2)))
        if problem.family.link != "identity":  # Stiffer rows have the same fixed point.
            stiffening = np.maximum(np.abs(goals - outputs) / _LONGEST_STEP, 1)
            weights, goals = weights * stiffening, outputs + (goals - outputs) / stiffening
        regression.ridge = regression.ridge if ridge is None else ridge * float(weights.sum())
        regression.aim_at(weights, goals + offset)
        self._aimed = True
        return nat

    def settle(self, rounds: int, ridge: float | None = None) -> None:
        for _ in range(rounds):
            for place in range(len(self.problems)):
                self.refit(place, ridge)

    def grow(self, least_nats: float, most_terms: int) -> bool:
        """Add to each sum its best term, if that gains enough. Return whether any did."""
        grew = False
        for place, regression in enumerate(self.regressions):
            nat = self.refit(place)
            best = self.growers[place].best(nat) if len(regression.terms) <= most_terms else None
            if best and best.merit > least_nats * nat:
                regression.add(best.term, best.values)
                grew = True
                if len(regression.terms) <= _FIRST_TERMS:
                    self.refit(place)
                    self.refit(place)
        return grew

    def _set_ridge(self, regression: TermRegression, squares: float) -> float:
        """The ridge of a normal prior that is as wide as the coefficients so far, or wider."""
        problem, count = self.problems[0], len(regression.terms)
        variance = self.dispersion or 1.0
        if problem.family.has_scale and not self.dispersion:
            variance = max(squares, problem.floor) / max(1 - count / self._observations, 0.2)
        effect = (self._effect + np.square(regression.coefficients[1:]).sum()) / count
        effect = max(effect, self._effect / 4) if problem.family.has_scale else self._effect
        regression.ridge = float(variance / self._observations / effect)
        return 2 * variance / self._observations


def levels_of(problems: Sequence[Problem]) -> list[float]:
    """The best constants."""
    if len(problems) == 1:
        return [problems[0].level]
    return [float(np.log(problem.mean(problem.target))) for problem in problems]


def means_of(outputs: Array, problems: Sequence[Problem]) -> Array:
    """Predictions or chances, for outputs[class, row]."""
    return np.asarray(
        problems[0].family.inverse(outputs) if len(outputs) == 1 else softmax(outputs, axis=0)
    )


def losses_at(outputs: Array, problems: Sequence[Problem]) -> Array:
    """Each row's loss, for outputs[class, row]."""
    if len(problems) == 1:
        return row_losses(with_padding(outputs[0]), problems[0])
    targets = np.array([problem.target for problem in problems])
    return np.asarray(2 * (logsumexp(outputs, axis=0) - np.einsum("ci,ci->i", targets, outputs)))
