"""Waves on a trend, with their frequencies read off the residuals' periodogram."""

import math
from collections.abc import Iterator

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import apply, variable
from semgp.expr.operators import Op
from semgp.fitting.curves import Curve
from semgp.fitting.least_squares import FROM_AFAR
from semgp.fitting.measure import outputs_of
from semgp.select.prices import waves_of
from semgp.select.rule import Rule

_MOST_WAVES = 3
_FEWEST_CYCLES = 0.75  # With less, it is a bend in the trend.
_OVERSAMPLING = 4  # Frequencies tried for each whole cycle over the range.
_CELLS_A_ROW = 8  # Unevenly spaced rows are moved to the nearest of so many cells.


def with_waves(trend: Curve, column: int, rule: Rule) -> Iterator[Curve]:
    """The trend with one more wave each time, for as long as the rule gains by that."""
    problem, length = rule.problem, math.inf
    x, roots = problem.inputs[column, : problem.rows], np.sqrt(problem.weights)
    for _ in range(_MOST_WAVES):
        residuals = problem.target - outputs_of(trend.nodes, problem)[: problem.rows]
        frequency = strongest_frequency(x, residuals * problem.weights)
        parts = np.column_stack([np.sin(frequency * x), np.cos(frequency * x)]) * roots[:, None]
        sine, cosine = np.linalg.lstsq(parts, residuals * roots)[0]
        angle = apply(Op.ADD, apply(Op.MUL, frequency, variable(column)), math.atan2(cosine, sine))
        wave = apply(Op.MUL, math.hypot(sine, cosine), apply(Op.SIN, angle))
        fit = Curve.of(apply(Op.ADD, trend.expression, wave)).fitted(problem, rule.box, FROM_AFAR)
        if fit is None or any(cycles < _FEWEST_CYCLES for cycles, *_ in waves_of(fit, problem)):
            return
        if not (new_length := rule.rough_length(fit, is_standard=True)) < length:
            return
        yield (trend := fit)
        length = new_length


def strongest_frequency(x: Array, values: Array) -> float:
    """The angular frequency of the periodogram's peak, of at least a cycle over the range."""
    shares, cells = (x - x.min()) / np.ptp(x), _CELLS_A_ROW * len(x)
    # Evenly spaced rows cannot tell a faster wave from a slower one.
    fastest = min(len(x), 0.5 / max(np.diff(np.unique(shares)).min(), 1e-9))
    binned = np.bincount(np.rint(shares * cells).astype(int), values)
    slowest = _OVERSAMPLING
    spectrum = np.fft.rfft(binned, _OVERSAMPLING * cells)[
        slowest : round(_OVERSAMPLING * fastest) + 1
    ]
    return float(math.tau * (slowest + np.abs(spectrum).argmax()) / _OVERSAMPLING / np.ptp(x))
