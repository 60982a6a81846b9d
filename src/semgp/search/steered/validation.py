"""What cross-validation says of a family of formulas: how large, how bold, and whether to clamp."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.fitting.losses import LossKind
from semgp.fitting.measure import outputs_of, row_losses
from semgp.fitting.problem import Problem, with_padding
from semgp.search.steered.folds import Fold

Front = dict[int, Array]
"""Formulas by size, in rising order, from the constant on."""

_BOLDNESS = (1.0, 0.95, 0.9, 0.8, 0.7, 0.55, 0.4)
_WORTH_SHRINKING = 0.99
_SMOOTHING = 0.25  # In the logarithm of the size. The curve of any one run is jagged.
_MOST_ROWS = 16_384
_SURE_LOGIT = 12.0


class Verdict(NamedTuple):
    size: int
    boldness: float
    """The factor by which departures from the best constant should shrink."""
    losses: Array
    """Each row's, when it was unseen."""
    clamp_gain: float
    """The share of the loss that clamping to the target's range removed. Negative if it hurt."""


def holder(front: Front, size: float) -> Array:
    return front[max(held for held in front if held <= max(size, 1))]


def output_range(problem: Problem) -> tuple[float, float]:
    if problem.loss == LossKind.LOGISTIC:
        return -_SURE_LOGIT, _SURE_LOGIT
    return float(problem.target.min()), float(problem.target.max())


class Validation:
    """Each fold's formulas, judged on its unseen rows. Repeated splits are averaged."""

    def __init__(self, problem: Problem, folds: Sequence[Fold], fronts: Sequence[Front]) -> None:
        self.problem = problem.head(_MOST_ROWS)
        largest = max(map(max, fronts))
        # Size 0 stands for the best constant, as size 1 may be a bare variable.
        self.sizes = np.unique([0, *np.geomspace(1, largest, 36).round().astype(int)])
        self._raw, self._clamped = np.zeros((2, len(self.sizes), self.problem.rows))
        visits = np.zeros(self.problem.rows)
        for fold, front in zip(folds, fronts, strict=True):
            rows = fold.unseen[fold.unseen < self.problem.rows]
            if len(rows):
                table = self._outputs_by_size(front, fold.island.level, rows)
                self._raw[:, rows] += table
                self._clamped[:, rows] += table.clip(*output_range(fold.island.problem))
                visits[rows] += 1
        self._raw /= visits
        self._clamped /= visits
        self._constant_losses = self._losses(self._raw[:1])[0]

    def verdict(self, patience: float) -> Verdict:
        """The smallest size within `patience` standard errors of the best."""
        logs = np.log(self.sizes + 3.0)
        kernel = np.exp(-0.5 * ((logs[:, None] - logs) / _SMOOTHING) ** 2)
        kernel[0, 1:] = kernel[1:, 0] = 0
        kernel /= kernel.sum(axis=1, keepdims=True)
        curves = [np.einsum("st,t->s", kernel, self.mean(self._shrunk(b))) for b in _BOLDNESS]
        lows = np.min(curves, axis=1)
        boldness = _BOLDNESS[int(lows.argmin()) if lows.min() < _WORTH_SHRINKING * lows[0] else 0]
        losses = np.einsum("st,ti->si", kernel, self._shrunk(boldness))
        best = losses[self.mean(losses).argmin()]
        chosen = next(k for k, row in enumerate(losses) if self.certainty(row, best) <= patience)
        nearby = slice(np.searchsorted(self.sizes, 1.5 * self.sizes[chosen], "right"))
        raw = self.mean(self._losses(self._raw[nearby]))
        clamped = self.mean(self._losses(self._clamped[nearby]))
        gain = float(np.mean(1 - (clamped + 1e-300) / (raw + 1e-300)))
        return Verdict(int(self.sizes[chosen]), boldness, losses[chosen], gain)

    def beats_constant(self, losses: Array) -> bool:
        """Beyond chance. On few rows the standard error says little, and a wide margin will do."""
        certainty = self.certainty(self._constant_losses, losses)
        ratio = (self.mean(self._constant_losses) + 1e-300) / (self.mean(losses) + 1e-300)
        return certainty > 1.8 or (certainty > 1 and self.problem.rows * math.log(ratio) > 10)

    def loss_at(self, size: int, boldness: float, clamped: bool) -> float:
        k = min(int(np.searchsorted(self.sizes, size)), len(self.sizes) - 1)
        table = self._clamped if clamped else self._raw
        return float(self.mean(self._losses(table[:1] + boldness * (table[k] - table[0])))[0])

    def mean(self, losses: Array) -> Array:
        means: Array = np.einsum("...i,i->...", losses, self.problem.weights)
        return means

    def certainty(self, worse: Array, better: Array) -> float:
        """By how many standard errors the first losses exceed the second."""
        gaps = worse - better
        scale = float(np.abs(gaps).max())
        if not 0 < scale < math.inf:
            return 0.0
        gap = float(self.mean(gaps / scale))
        error = math.sqrt(self.mean((gaps / scale - gap) ** 2 * self.problem.weights))
        return gap / (error + 1e-12)

    def _outputs_by_size(self, front: Front, level: float, rows: Array) -> Array:
        unseen = self.problem.subset(rows)
        outputs = {size: outputs_of(x, unseen)[: len(rows)] for size, x in front.items()}
        table = np.array([holder(outputs, size) for size in self.sizes])
        table[0] = level
        return np.where(np.abs(table) < 1e150, table, 1e150)

    def _shrunk(self, boldness: float) -> Array:
        return self._losses(self._clamped[0] + boldness * (self._clamped - self._clamped[0]))

    def _losses(self, table: Array) -> Array:
        return np.array([row_losses(with_padding(row), self.problem) for row in table])
