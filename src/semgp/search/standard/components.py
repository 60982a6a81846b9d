"""Waves or peaks on a trend, each started from the residuals that the earlier ones leave."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import Expr, apply, variable
from semgp.expr.operators import Op
from semgp.fitting.curves import Curve
from semgp.fitting.least_squares import FROM_AFAR
from semgp.fitting.measure import outputs_of
from semgp.fitting.problem import Problem
from semgp.select.prices import waves_of
from semgp.select.rule import Rule

_MOST_COMPONENTS = 3
_FEWEST_CYCLES = 0.75
_MOST_LEVERAGE = 0.99  # With more, a component is there for one row.
_OVERSAMPLING = 4  # Frequencies tried for each whole cycle over the range.
_CELLS_A_ROW = 8  # Unevenly spaced rows are moved to the nearest of so many cells.
_PEAK_WIDTHS = np.array([0.01, 0.03, 0.08])  # As shares of the range.
_PEAK_PLACES = 64

Component = Callable[[int, Array, Problem], Expr]
"""Given a column and the residuals."""


def with_components(trend: Curve, component: Component, column: int, rule: Rule) -> Iterator[Curve]:
    """The trend with one more component each time, for as long as the rule gains by that."""
    problem, length = rule.problem, rule.rough_length(trend, is_standard=True)
    for count in range(_MOST_COMPONENTS):
        residuals = problem.target - outputs_of(trend.nodes, problem)[: problem.rows]
        if not np.abs(residuals).max() < 1e150:
            return
        start = Curve.of(apply(Op.ADD, trend.expression, component(column, residuals, problem)))
        fit = start.fitted(problem, rule.box, FROM_AFAR)
        if fit is None or not _are_seen(fit, problem):
            return
        if fit.curvature(problem, problem.rows).leverages.max() > _MOST_LEVERAGE:
            return
        before, length = length, rule.rough_length(fit, is_standard=True)
        if count and not length < before:
            return
        yield (trend := fit)


def _are_seen(fit: Curve, problem: Problem) -> bool:
    """Whether the rows show each wave repeat, and each peak's top and foot.

    Anything less is a bend in the trend, and a few of those can mimic any smooth curve.
    """
    ops = fit.nodes["op"]
    for place in np.flatnonzero((ops[:-1] == Op.SQUARE.value) & (ops[1:] == Op.NEG.value)):
        squared_widths = outputs_of(fit.nodes[: place + 1], problem)[: problem.rows]
        if not squared_widths.min() < 1 < squared_widths.max():
            return False
    return all(cycles >= _FEWEST_CYCLES for cycles, *_ in waves_of(fit, problem))


def wave(column: int, residuals: Array, problem: Problem) -> Expr:
    """The sine at the periodogram's peak."""
    x, roots = problem.inputs[column, : problem.rows], np.sqrt(problem.weights)
    frequency = strongest_frequency(x, residuals * problem.weights)
    parts = np.column_stack([np.sin(frequency * x), np.cos(frequency * x)]) * roots[:, None]
    sine, cosine = np.linalg.lstsq(parts, residuals * roots)[0]
    angle = apply(Op.ADD, apply(Op.MUL, frequency, variable(column)), math.atan2(cosine, sine))
    return apply(Op.MUL, math.hypot(sine, cosine), apply(Op.SIN, angle))


def peak(column: int, residuals: Array, problem: Problem) -> Expr:
    """The Gaussian that stands highest out of the residuals, of a grid of places and widths."""
    x = problem.inputs[column, : problem.rows]
    places, widths = np.quantile(x, np.linspace(0, 1, _PEAK_PLACES)), np.ptp(x) * _PEAK_WIDTHS
    shapes = np.exp(-(((x - places[:, None]) / widths[:, None, None]) ** 2).clip(max=50))
    pulls = np.einsum("wpi,i->wp", shapes, residuals * problem.weights)
    heights = pulls / (np.einsum("wpi,wpi,i->wp", shapes, shapes, problem.weights) + 1e-9)
    best = np.unravel_index((heights * np.abs(pulls)).argmax(), pulls.shape)
    distance = apply(Op.DIV, apply(Op.SUB, variable(column), places[best[1]]), widths[best[0]])
    shape = apply(Op.EXP, apply(Op.NEG, apply(Op.SQUARE, distance)))
    return apply(Op.MUL, heights[best], shape)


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
