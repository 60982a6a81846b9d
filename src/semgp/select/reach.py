"""Where new rows may lie, and how a formula behaves there."""

import math
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros
from semgp.fitting.measure import is_admissible, outputs_of
from semgp.fitting.problem import Problem

_NEW_ROWS = 3000  # The least number of new rows that a formula should survive.
_LEAST_STRETCH = 0.4
_SAMPLE_ROWS, _PROBE_ROWS = 4096, 1024


def reach_of(problem: Problem, box: Array) -> Array:
    """Each feature's range, stretched away from its median as far as new rows may go.

    The extreme of n draws grows about as sqrt(ln n). A feature of one sign stretches by ratios,
    which follows a long tail and never crosses zero. It reaches zero if its steps are as large
    as its distance from there, as a count's are.
    """
    ordered = np.sort(problem.inputs[:, : min(problem.rows, _SAMPLE_ROWS)], axis=1)
    middles = ordered[:, ordered.shape[1] // 2, None]
    stretch = max(math.sqrt(math.log(_NEW_ROWS) / math.log(problem.rows + 1)) - 1, _LEAST_STRETCH)
    by_sums = box + 2 * stretch * np.maximum(
        abs(box - middles), np.ptp(box, axis=1)[:, None] / 4
    ) * [-1, 1]
    steps = np.diff(ordered, axis=1)
    step = np.where(steps > 0, steps, np.inf).min(axis=1, initial=np.inf)
    has_one_sign = np.sign(box).prod(axis=1) >= 0
    nearest, farthest = np.sort(np.abs(box), axis=1).T
    middle = np.maximum(np.abs(middles[:, 0]), farthest / 30) + 1e-300
    near = np.where(nearest <= 2 * step, 0, nearest * np.minimum(nearest / middle, 1) ** stretch)
    far = np.maximum(farthest * (farthest / middle) ** stretch, np.abs(by_sums).max(axis=1))
    by_ratios = np.sort(np.column_stack([near, far]) * np.sign(box.sum(axis=1))[:, None], axis=1)
    return np.where(has_one_sign[:, None], by_ratios, by_sums)


class Straying(NamedTuple):
    is_undefined: bool
    """Whether it has a pole, or leaves its domain, anywhere within reach."""
    excess: float
    """How far it leaves the target's range, in units of what a straight line might."""


class Probes:
    """Rows like the table's, with the same correlations, but reaching further."""

    def __init__(self, problem: Problem, box: Array) -> None:
        self._reach = reach = reach_of(problem, box)
        rng = np.random.default_rng(0)
        own, plus, minus = rng.integers(problem.rows, size=(3, _PROBE_ROWS))
        inputs, strides = aligned_zeros(len(box), _PROBE_ROWS), rng.random(_PROBE_ROWS)
        inputs[:] = problem.inputs[:, own]
        inputs += strides * (problem.inputs[:, plus] - problem.inputs[:, minus])
        # Half of them instead have one feature beyond an end of its range.
        edge = np.arange(_PROBE_ROWS // 2)
        inputs[:, edge] = problem.inputs[:, own[edge]]
        features, sides = edge // 2 % len(box), edge % 2
        ends = box[features, sides]
        inputs[features, edge] = ends + np.sqrt(strides[edge]) * (reach[features, sides] - ends)
        inputs.clip(reach[:, :1], reach[:, 1:], out=inputs)
        beyond = np.maximum(box[:, :1] - inputs, inputs - box[:, 1:]).clip(0)
        self._beyond = (beyond / (np.ptp(box, axis=1)[:, None] + 1e-300)).max(axis=0)
        self._rows = problem._replace(inputs=inputs)
        self._low, self._high = _plausible_outputs(problem)

    def straying(self, formula: Array) -> Straying:
        outputs = outputs_of(formula, self._rows)
        with np.errstate(all="ignore"):
            excess = np.maximum(self._low - outputs, outputs - self._high)
            shares = excess / (self._high - self._low + 1e-300) / (1 + self._beyond)
        worst = float(np.where(np.isfinite(outputs), shares, 0).max())
        return Straying(not is_admissible(formula, self._reach), min(max(worst, 0.0), 1e3))


def _plausible_outputs(problem: Problem) -> tuple[float, float]:
    link = problem.family.link
    return link(problem.target.min()), link(problem.target.max())
