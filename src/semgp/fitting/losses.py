"""The losses. Each gives its value and the two terms of a Newton step, so one search serves all."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from semgp.compiled import elementary
from semgp.compiled.lanes import Lanes
from semgp.compiled.vectorize import Outcome, Row, Sum, cases, steps, vectorized
from semgp.expr.evaluate import Operand


class LossKind(IntEnum):
    SQUARED = 0
    HUBER = 1
    LOGISTIC = 2
    POISSON = 3
    GAMMA = 4
    QUANTILE = 5


class Goal(NamedTuple):
    """A run of rows to be matched: addresses of their targets and weights, and the loss."""

    target: Any
    weights: Any
    kind: Any
    threshold: Any
    """Where the Huber loss, or the smoothed quantile loss, turns from square to straight."""
    quantile: Any


# For each link: from a prediction to the formula's output, and back.
_LINKS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "identity": (np.asarray, np.asarray),
    "log": (lambda mean: np.log(np.maximum(mean, 1e-300)), lambda x: np.exp(np.minimum(x, 700))),
    "logit": (logit, expit),
}


def relinked(outputs: Any, link: str, new_link: str) -> Any:
    """The outputs that give the same predictions under another link."""
    return outputs if link == new_link else _LINKS[new_link][0](_LINKS[link][1](outputs))


class Loss(NamedTuple):
    value: Callable[[Lanes, Lanes, Goal], Lanes]
    """Given the output and the target."""
    newton: Callable[[Lanes, Lanes, Goal], tuple[Lanes, Lanes]]
    """Half the downhill slope, and half the curvature or a safe stand-in for it."""
    score_name: str
    score: Callable[[Any], Any] = np.asarray
    """From the mean loss to the score that users see."""
    link: str = "identity"
    has_scale: bool = True
    """Whether the noise's size must be estimated. Otherwise the loss is twice a log likelihood."""
    degree: int = 2
    """The power of a factor by which the loss grows, if target and prediction both grow by it."""
    threshold: float = 0.0
    """For a loss that has one, in median absolute errors."""
    has_outliers: bool = False
    """Whether rows far beyond the threshold are to be ignored. Otherwise it only smooths a kink."""

    def forward(self, means: Any) -> Any:
        """The outputs that give these predictions."""
        return _LINKS[self.link][0](means)

    def inverse(self, outputs: Any) -> Any:
        return _LINKS[self.link][1](outputs)


def _huber(output: Lanes, target: Lanes, goal: Goal) -> Lanes:
    gap = abs(target - output)
    inside = gap.at_most(goal.threshold)
    return inside * (gap + gap - inside)


def _huber_newton(output: Lanes, target: Lanes, goal: Goal) -> tuple[Lanes, Lanes]:
    share = goal.threshold / abs(target - output).at_least(goal.threshold)
    return (target - output) * share, share


def _tilt(output: Lanes, target: Lanes, goal: Goal) -> Lanes:
    """The factor that turns the Huber loss into the pinball loss with a rounded kink."""
    side = (output.like(0) + goal.quantile).replace(target < output, 1 - goal.quantile)
    tilt: Lanes = side / (2 * goal.threshold)
    return tilt


def _pinball_newton(output: Lanes, target: Lanes, goal: Goal) -> tuple[Lanes, Lanes]:
    slope, curvature = _huber_newton(output, target, goal)
    return slope * _tilt(output, target, goal), curvature * _tilt(output, target, goal)


def _deviance(output: Lanes, target: Lanes, _: Goal) -> Lanes:
    softplus = output.at_least(0) + elementary.log(1 + elementary.exp(-abs(output)))
    return 2 * (softplus - target * output)


def _deviance_newton(output: Lanes, target: Lanes, _: Goal) -> tuple[Lanes, Lanes]:
    chance = elementary.logistic(output)
    # The floor keeps a confidently wrong row from asking for an unbounded step.
    return target - chance, (chance * (1 - chance)).at_least(abs(target - chance) * 0.05 + 1e-9)


def _poisson(output: Lanes, target: Lanes, _: Goal) -> Lanes:
    surprise = elementary.log(target.at_least(1e-300)) - output
    return 2 * (target * (surprise - 1) + elementary.exp(output))


def _poisson_newton(output: Lanes, target: Lanes, _: Goal) -> tuple[Lanes, Lanes]:
    mean = elementary.exp(output)
    return target - mean, mean.at_least(target * 0.2 + 1e-300)


def _gamma(output: Lanes, target: Lanes, _: Goal) -> Lanes:
    return 2 * (target * elementary.exp(-output) - 1 - elementary.log(target) + output)


def _gamma_newton(output: Lanes, target: Lanes, _: Goal) -> tuple[Lanes, Lanes]:
    ratio = target * elementary.exp(-output)
    return ratio - 1, (ratio * 0.2).at_least(1)


LOSSES = {
    LossKind.SQUARED: Loss(
        value=lambda output, target, _: (target - output) * (target - output),
        newton=lambda output, target, _: (target - output, output.like(1)),
        score_name="rmse",
        score=np.sqrt,
    ),
    # Huber's 1.345 standard deviations of a normal error.
    LossKind.HUBER: Loss(_huber, _huber_newton, "huber_loss", threshold=2.0, has_outliers=True),
    LossKind.LOGISTIC: Loss(
        value=_deviance,
        newton=_deviance_newton,
        score_name="log_loss",
        score=lambda deviance: np.divide(deviance, 2),
        link="logit",
        has_scale=False,
    ),
    LossKind.POISSON: Loss(_poisson, _poisson_newton, "poisson_deviance", link="log", degree=1),
    LossKind.GAMMA: Loss(_gamma, _gamma_newton, "gamma_deviance", link="log", degree=0),
    LossKind.QUANTILE: Loss(
        value=lambda *point: _huber(*point) * _tilt(*point),
        newton=_pinball_newton,
        score_name="pinball_loss",
        degree=1,
        threshold=0.05,
    ),
}


@vectorized(returns=1)
def total_loss(outputs: Operand, goal: Goal, count: Lanes) -> Lanes:
    result = Outcome(count)
    for loss in cases(goal.kind, LOSSES):
        total = Sum(goal.target)
        for i in steps(count):
            total.add(goal.weights[i], loss.value(outputs.at(i), goal.target[i], goal))
        result.set(total.result())
    return result.get()


@vectorized(returns=2)
def newton_terms(outputs: Row, direction: Row, goal: Goal, count: Lanes) -> list[Lanes]:
    """Two sums whose ratio is the best step from the outputs along the direction."""
    results = Outcome(count), Outcome(count)
    for loss in cases(goal.kind, LOSSES):
        pull, stiffness = Sum(direction), Sum(direction)
        for i in steps(count):
            slope, curvature = loss.newton(outputs[i], goal.target[i], goal)
            weighted = goal.weights[i] * direction[i]
            pull.add(weighted, slope)
            stiffness.add(weighted, curvature * direction[i])
        results[0].set(pull.result())
        results[1].set(stiffness.result())
    return [result.get() for result in results]


@vectorized()
def write_terms(outputs: Row, goal: Goal, terms: Sequence[Row], count: Lanes) -> None:
    """Each row's loss, slope and curvature."""
    for loss in cases(goal.kind, LOSSES):
        for i in steps(count):
            point = outputs[i], goal.target[i], goal
            terms[0][i], terms[1][i], terms[2][i] = loss.value(*point), *loss.newton(*point)
