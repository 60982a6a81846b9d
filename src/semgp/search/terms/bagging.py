"""Sums grown on parts of the rows, and their average. The other rows say how far to grow."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.fitting.problem import Problem
from semgp.search.terms.factors import Factors, Term
from semgp.search.terms.fitting import JointFit, levels_of, losses_at
from semgp.search.terms.regression import Sum

_PATIENCE = 12  # Steps without a gain on the unseen rows, after which a path ends.
_LEAST_NATS = -2.0  # An average gains from terms that no single sum could afford.
_CONVINCING = 1.2  # Standard errors.
_FEW_ROWS = 15  # With so few it takes twice as many, since the standard error is itself a guess.
_HUGE_GAIN = 0.25  # Of the loss. Falling below that needs no such care.
_SHRINKAGES = (1.0, 0.97, 0.93, 0.88, 0.8, 0.7, 0.6, 0.45, 0.3)


class Path(NamedTuple):
    """A sum after each step of its growth, from the constant on."""

    sums: list[tuple[Sum, ...]]
    outputs: list[Array]
    """For each step, outputs[class, row]."""
    seen: Array
    unseen: Array
    """For each row, the share of it that is fitted on, and the share that is validated on."""

    def at(self, step: int) -> int:
        return min(step, len(self.sums) - 1)


def grow_path(
    factors: Factors,
    problems: Sequence[Problem],
    observations: float,
    split: tuple[Array, Array],
    most_terms: int,
    rng: np.random.Generator,
    axis_share: float,
    must_stop: Callable[[], bool],
) -> Path:
    """Grow on the split's first rows, until its second rows stop gaining."""
    seen, unseen = split
    own = [x.with_labels(x.target, x.weights * seen) for x in problems]
    count = observations * problems[0].mean(seen)
    fit = JointFit(factors, own, count, most_terms, rng, axis_share)
    path, losses = Path([], [], seen, unseen), list[float]()
    fit.settle(rounds=2)
    while True:
        path.sums.append(fit.sums)
        path.outputs.append(outputs := fit.outputs)
        losses.append(problems[0].mean(losses_at(outputs, problems) * unseen))
        is_stuck = len(losses) - 1 - np.argmin(losses) >= _PATIENCE
        is_full = len(losses) > min(most_terms, count - 2)
        if is_stuck or is_full or must_stop() or not fit.grow(_LEAST_NATS, most_terms):
            return path


class Bag:
    """Paths under one loss, and what their unseen rows say of the average."""

    def __init__(self, problems: Sequence[Problem], paths: Sequence[Path]) -> None:
        self.problems, self.paths = problems, paths
        self._visits = np.sum([path.unseen for path in paths], axis=0)
        self._levels = np.array(levels_of(problems))[:, None]
        self.losses = [self._loss_of_many(k) for k in range(max(len(x.sums) for x in paths))]
        self.step = int(np.argmin(self.losses))
        shrunk = [self.loss(self._shrunk(self._left_out(self.step), x)) for x in _SHRINKAGES]
        self.shrinkage = _SHRINKAGES[int(np.argmin(shrunk))]
        self.least_loss = self.losses[self.step] + min(shrunk) - shrunk[0]

    def beats_the_constant(self, observations: float) -> bool:
        """By more than picking the best of many steps would by chance."""
        before, after = (losses_at(self.left_out(k), self.problems) for k in (0, self.step))
        gains, problem = (before - after) * (self._visits > 0), self.problems[0]
        is_huge = self.loss(self.left_out(self.step)) < _HUGE_GAIN * self.loss(self.left_out(0))
        gains /= np.abs(gains).max() or 1
        error = math.sqrt(problem.mean((gains - problem.mean(gains)) ** 2) / observations)
        needed = _CONVINCING * (1 if is_huge else 1 + (_FEW_ROWS / observations) ** 2)
        return problem.mean(gains) > needed * error

    def loss(self, outputs: Array, problems: Sequence[Problem] = ()) -> float:
        """Over the rows that were validated on."""
        losses, mean = losses_at(outputs, problems or self.problems), self.problems[0].mean
        loss = mean(np.where(self._visits > 0, losses, 0)) / (mean(self._visits > 0) or 1)
        return math.inf if math.isnan(loss) else loss

    def left_out(self, step: int) -> Array:
        """Each row's outputs from the paths that did not see it, or from all if every one did."""
        return self._shrunk(self._left_out(step), self.shrinkage)

    def fitted(self, step: int, paths: Sequence[Path] = ()) -> Array:
        """The average's outputs."""
        outputs = [path.outputs[path.at(step)] for path in paths or self.paths]
        return self._shrunk(np.mean(outputs, axis=0), self.shrinkage)

    def merged(self, paths: Sequence[Path]) -> tuple[Sum, ...]:
        """The average as sums, in which equal terms are one."""
        merged = []
        for place, level in enumerate(self._levels[:, 0].tolist()):
            totals: dict[Term, float] = {(): (1 - self.shrinkage) * level}
            for path in paths:
                for term, x in zip(*path.sums[path.at(self.step)][place], strict=True):
                    totals[term] = totals.get(term, 0.0) + self.shrinkage * x / len(paths)
            merged.append(Sum(tuple(totals), tuple(totals.values())))
        return tuple(merged)

    def _left_out(self, step: int) -> Array:
        shares = (
            np.where(self._visits, x.unseen / self._visits.clip(1e-9), 1 / len(self.paths))
            for x in self.paths
        )
        return np.asarray(
            sum(x.outputs[x.at(step)] * share for x, share in zip(self.paths, shares, strict=True))
        )

    def _loss_of_many(self, step: int) -> float:
        """The whole average's loss, extrapolated from the few paths that a row is new to."""
        few, mean = self.loss(self._left_out(step)), self.problems[0].mean
        visits = mean(self._visits) / (mean(self._visits > 0) or 1)
        if visits < 2:
            return few
        singles = (losses_at(x.outputs[x.at(step)], self.problems) * x.unseen for x in self.paths)
        variance = (mean(np.sum(list(singles), axis=0)) / mean(self._visits) - few) / (
            1 - 1 / visits
        )
        return few - variance * (1 / visits - 1 / len(self.paths))

    def _shrunk(self, outputs: Array, factor: float) -> Array:
        return np.asarray(self._levels + factor * (outputs - self._levels))
