"""Where new rows may lie, and how a formula behaves there."""

import math
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros
from semgp.fitting.measure import is_defined, outputs_of
from semgp.fitting.problem import Problem

_NEW_ROWS = 3000  # So many new rows should not find a formula's weak spot.
_LEAST_STRETCH = 0.4  # Even a long table may be followed by rows that lie a little further out.
_TAIL_ROWS = 4
_WILDEST = 1e3  # Beyond this, a spike is as bad as it can be.
_SAMPLE_ROWS, _PROBES_A_KIND = 4096, 512


def reach_of(problem: Problem, box: Array) -> Array:
    """Each feature's range, stretched away from its median as far as new rows may go."""
    sample = problem.inputs[:, : min(problem.rows, _SAMPLE_ROWS)]
    stretch, middles = _stretch(problem.rows), np.median(sample, axis=1, keepdims=True)
    tails = np.maximum(np.abs(box - middles), np.ptp(box, axis=1, keepdims=True) / 4)
    reach = box + 2 * stretch * tails * [-1, 1]
    for k in np.flatnonzero(np.sign(box).prod(axis=1) >= 0):
        sign = 1.0 if box[k, 1] > 0 else -1.0
        least, most = sorted(sign * box[k])
        near, far = _reach_by_ratios(sign * sample[k], least, most, problem.rows)
        reach[k] = sorted((sign * near, sign * max(far, np.abs(reach[k]).max())))
    return np.asarray(reach)


def _stretch(rows: int) -> float:
    """By what share the distance to the farthest row may grow. It goes about as sqrt(ln rows)."""
    return max(math.sqrt(math.log(_NEW_ROWS) / math.log(rows + 1)) - 1, _LEAST_STRETCH)


def _reach_by_ratios(sizes: Array, least: float, most: float, rows: int) -> tuple[float, float]:
    """For a feature of one sign. Ratios follow a long tail, and never cross zero."""
    distinct = np.unique(sizes)
    middle = float(np.median(sizes[sizes > 0])) if distinct[-1] > 0 else 1.0
    near, far = (end * (end / middle) ** _stretch(rows) for end in (least, most))
    if least <= 2 * np.diff(distinct).min(initial=math.inf) and len(distinct) < len(sizes):
        return 0.0, far  # A count, or a rounded value, is a step or two from zero.
    if least < np.ptp(distinct[:_TAIL_ROWS]):  # Its values crowd toward zero.
        near = min(near, least * rows / _NEW_ROWS)
    return near, far


class Straying(NamedTuple):
    is_undefined: bool
    """Whether it has a pole, or leaves its domain, anywhere within reach."""
    excess: float
    """How far it leaves the target's range, in units of what a straight line might."""


class Probes:
    """Rows like the table's, with the same correlations, but reaching further."""

    def __init__(self, problem: Problem, box: Array) -> None:
        self._reach = reach = reach_of(problem, box)
        rng, count = np.random.default_rng(0), _PROBES_A_KIND
        own, plus, minus = (
            problem.inputs[:, k] for k in rng.integers(problem.rows, size=(3, count))
        )
        strides, middles = rng.random(count), np.median(own, axis=1, keepdims=True)
        mixed = own + strides * (plus - minus)
        outward = middles + (own - middles) * (1 + 2 * _stretch(problem.rows))
        # The third kind has one feature beyond an end of its range, and the others as they were.
        features, sides = np.divmod(np.arange(count) % (2 * len(box)), 2)
        ends, beyond_an_end = box[features, sides], own.copy()
        lengths = np.minimum(2 * strides, 1) * (reach[features, sides] - ends)
        beyond_an_end[features, np.arange(count)] = ends + lengths
        inputs = aligned_zeros(len(box), 3 * count)
        np.hstack([mixed, outward, beyond_an_end]).clip(reach[:, :1], reach[:, 1:], out=inputs)
        beyond = np.maximum(box[:, :1] - inputs, inputs - box[:, 1:]).clip(0)
        self._beyond = (beyond / (np.ptp(box, axis=1)[:, None] + 1e-300)).max(axis=0)
        self._rows = problem._replace(inputs=inputs)
        self._low, self._high = problem.target.min(), problem.target.max()

    def straying(self, formula: Array) -> Straying:
        outputs = self._rows.family.inverse(outputs_of(formula, self._rows))
        with np.errstate(all="ignore"):
            excess = np.maximum(self._low - outputs, outputs - self._high)
            shares = excess / (self._high - self._low + 1e-300) / (1 + self._beyond)
        worst = float(np.nan_to_num(shares).max())
        return Straying(not is_defined(formula, self._reach), min(max(worst, 0.0), _WILDEST))
