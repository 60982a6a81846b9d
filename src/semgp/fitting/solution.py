"""A form's least-squares solution to full precision, within bounds, and how well it is determined.

The compiled fitter works with the Gram matrix, which squares the condition number. Here the
slopes themselves are decomposed.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from semgp.compiled.memory import Array
from semgp.expr.slopes import Slopes
from semgp.fitting.forms import Form
from semgp.fitting.problem import Problem

_PRECISION = 1e-15
_MOST_STEPS = 400
_NULL = 1e-9  # As a share of the largest singular value: such a direction changes no output.
_INVOLVED = 1e-4  # Of a null direction's unit length.
_RIVALS = 4  # So many distinct minima get a closer look.
_TIE = 1e-6
_SAMPLE_ROWS = 4096


class Solution(NamedTuple):
    loss: float
    inverse: Array
    """Of the Gram matrix, or its pseudo-inverse."""
    undetermined: Array
    """For each parameter, whether it can change, along with others, and leave the fit as it is."""
    rank: int
    leverages: Array


class Residuals:
    """A form's weighted residuals on a problem, whose squares sum to the loss."""

    def __init__(self, form: Form, problem: Problem) -> None:
        self._slopes = Slopes(form.expression, problem.inputs[:, : problem.rows], len(form.names))
        self._roots, self._target = np.sqrt(problem.weights), problem.target
        self._floor = problem.floor

    def __call__(self, values: Array) -> tuple[Array, Array]:
        """And their `slopes[row, parameter]`."""
        outputs, slopes = self._slopes(values)
        finite = np.nan_to_num(slopes * self._roots, nan=0, posinf=0, neginf=0)
        return (outputs - self._target) * self._roots, finite.T.clip(-1e150, 1e150)

    def loss(self, values: Array) -> float:
        with np.errstate(all="ignore"):
            loss = float(np.square(self(values)[0]).sum())
        return loss if loss < math.inf else math.inf

    def polished(self, start: Array, bounds: Array) -> Array:
        """The nearest minimum, or the start itself if the form is undefined there."""
        if not len(start) or not 0 < (loss := self.loss(start)) < 1e300:
            return start
        unit = math.sqrt(loss)  # SciPy's tolerance on the gradient is not relative.
        with np.errstate(all="ignore"):
            found = least_squares(
                lambda values: self(values)[0] / unit,
                start,
                lambda values: self(values)[1] / unit,
                tuple(bounds),
                x_scale="jac",
                max_nfev=_MOST_STEPS,
                **dict.fromkeys(("ftol", "xtol", "gtol"), _PRECISION),
            )
        ends = np.choose(found.active_mask.astype(int) + 1, [bounds[0], found.x, bounds[1]])
        return min(ends, found.x, start, key=self.rounded_loss)

    def rounded_loss(self, values: Array) -> float:
        """Equal for fits that differ only by rounding error, but for rare bad luck."""
        return float(f"{self.loss(values):.12g}")

    def solution(self, values: Array) -> Solution:
        slopes = self(values)[1]
        norms = np.linalg.norm(slopes, axis=0)
        norms[norms == 0] = 1
        left, singular, right = np.linalg.svd(
            slopes / norms, full_matrices=len(slopes) < len(norms)
        )
        rank = np.count_nonzero(singular > _NULL * singular.max(initial=0))
        with np.errstate(over="ignore"):
            factor = right[:rank] / singular[:rank, None] / norms
            inverse = factor.T @ factor
        undetermined = (np.abs(right[rank:]) > _INVOLVED).any(axis=0)
        leverages = np.square(left[:, :rank]).sum(axis=1)
        return Solution(self.loss(values), inverse, undetermined, int(rank), leverages)

    def is_as_good(self, values: Array, best: Array) -> bool:
        return self.loss(values) <= self._bar(best)

    def _bar(self, best: Array) -> float:
        return self.loss(best) * (1 + _TIE) + self._floor

    def equals_of(self, best: Array, others: Array, bounds: Array) -> list[Array]:
        """The fits as good as the best: with two terms exchanged, a sign flipped, or an alias."""
        bar, fits = self._bar(best), [best]
        for values in others:
            if self.loss(values) > bar:
                break
            fits.append(values)
        signs = 1 - 2 * np.eye(len(best))
        flips = [*signs, *(a * b for k, a in enumerate(signs) for b in signs[:k])]
        mirrored = (x * flip for x in fits[:_RIVALS] for flip in flips if (x[flip < 0] < 0).any())
        return fits + [x for x in mirrored if (x == x.clip(*bounds)).all() and self.loss(x) <= bar]


def least_loss(form: Form, problem: Problem, starts: Array, bounds: Array) -> Array | None:
    """The best values that the starts lead to, or None if the form is undefined at them all.

    `form.values` are the user's own start, or NaN. Of equal fits, that which it leads to is taken.
    """
    sample, given = Residuals(form, problem.head(_SAMPLE_ROWS)), ~np.isnan(form.values)
    losses = np.log(np.array(list(map(sample.loss, starts))) + problem.floor).round(3)
    rivals = starts[np.sort(np.unique(losses, return_index=True)[1])[:_RIVALS]]
    own = [sample.polished(form.values, bounds)] if given.all() else []
    fits = sorted((sample.polished(x, bounds) for x in rivals), key=sample.loss)
    best = min([*own, *fits], key=sample.loss, default=None)
    if best is None or sample.loss(best) == math.inf:
        return None

    if own and sample.is_as_good(own[0], best):
        return Residuals(form, problem).polished(own[0], bounds)

    def oddness(values: Array) -> tuple[float, ...]:
        """A fast alias of a wave, or a phase of many turns, is more sensitive to its digits."""
        gaps = np.abs(values - form.values) / (np.abs(values) + np.abs(form.values) + 1e-300)
        sensitivity = np.log(np.square(sample(values)[1] * values).sum() + 1e-300)
        return gaps[given].sum().round(2), round(2 * sensitivity), int(np.sum(values < 0))

    others = sorted([*own, *starts[: 25 * _RIVALS]], key=sample.loss)
    plainest = min(sample.equals_of(best, np.array(others), bounds), key=oddness)
    return Residuals(form, problem).polished(plainest, bounds)
