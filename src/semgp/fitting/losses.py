"""The losses. Each gives its value and the two terms of a Newton step, so one search serves all."""

import math
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from semgp.compiled import elementary
from semgp.compiled.lanes import Lanes
from semgp.compiled.vectorize import Outcome, Row, Sum, cases, steps, vectorized
from semgp.expr.evaluate import Operand


class LossKind(IntEnum):
    SQUARED = 0
    HUBER = 1
    LOGISTIC = 2


class Goal(NamedTuple):
    """A run of rows to be matched: addresses of their targets and weights, and the loss."""

    target: Any
    weights: Any
    kind: Any
    threshold: Any
    """Where the Huber loss turns from square to straight."""


class Loss(NamedTuple):
    value: Callable[[Lanes, Lanes, Lanes], Lanes]
    """Given the output, the target and the threshold."""
    newton: Callable[[Lanes, Lanes, Lanes], tuple[Lanes, Lanes]]
    """Half the downhill slope, and half the curvature or a safe stand-in for it."""
    score_name: str
    score: Callable[[Any], Any] = np.asarray
    """From the mean loss to the score that users see."""
    link: Callable[[float], float] = float
    """From the target's mean to the output that predicts it."""
    has_scale: bool = True
    """Whether outputs are in the target's units, with noise of a size that must be estimated.

    Otherwise the loss is a deviance: twice the negative log likelihood, as it stands.
    """
    is_robust: bool = False
    """Whether it needs a threshold."""


def _huber(output: Lanes, target: Lanes, threshold: Lanes) -> Lanes:
    gap = abs(target - output)
    inside = gap.at_most(threshold)
    return inside * (gap + gap - inside)


def _huber_newton(output: Lanes, target: Lanes, threshold: Lanes) -> tuple[Lanes, Lanes]:
    share = threshold / abs(target - output).at_least(threshold)
    return (target - output) * share, share


def _deviance(output: Lanes, target: Lanes, _: Lanes) -> Lanes:
    softplus = output.at_least(0) + elementary.log(1 + elementary.exp(-abs(output)))
    return 2 * (softplus - target * output)


def _deviance_newton(output: Lanes, target: Lanes, _: Lanes) -> tuple[Lanes, Lanes]:
    chance = elementary.logistic(output)
    # The floor keeps a confidently wrong row from asking for an unbounded step.
    return target - chance, (chance * (1 - chance)).at_least(abs(target - chance) * 0.05 + 1e-9)


LOSSES = {
    LossKind.SQUARED: Loss(
        value=lambda output, target, _: (target - output) * (target - output),
        newton=lambda output, target, _: (target - output, output.like(1)),
        score_name="rmse",
        score=np.sqrt,
    ),
    LossKind.HUBER: Loss(_huber, _huber_newton, score_name="huber_loss", is_robust=True),
    LossKind.LOGISTIC: Loss(
        value=_deviance,
        newton=_deviance_newton,
        score_name="log_loss",
        score=lambda deviance: np.divide(deviance, 2),
        link=lambda chance: math.log(chance / (1 - chance)),
        has_scale=False,
    ),
}


@vectorized(returns=1)
def total_loss(outputs: Operand, goal: Goal, count: Lanes) -> Lanes:
    result = Outcome(count)
    for loss in cases(goal.kind, LOSSES):
        total = Sum(goal.target)
        for i in steps(count):
            total.add(goal.weights[i], loss.value(outputs.at(i), goal.target[i], goal.threshold))
        result.set(total.result())
    return result.get()


@vectorized(returns=2)
def newton_terms(outputs: Row, direction: Row, goal: Goal, count: Lanes) -> list[Lanes]:
    """Two sums whose ratio is the best step from the outputs along the direction."""
    results = Outcome(count), Outcome(count)
    for loss in cases(goal.kind, LOSSES):
        pull, stiffness = Sum(direction), Sum(direction)
        for i in steps(count):
            slope, curvature = loss.newton(outputs[i], goal.target[i], goal.threshold)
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
            point = outputs[i], goal.target[i], goal.threshold
            terms[0][i], terms[1][i], terms[2][i] = loss.value(*point), *loss.newton(*point)
