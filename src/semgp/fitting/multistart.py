"""Fitting a form without starting values, from thousands of starts at the scales of the data."""

import math
from collections.abc import Callable

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.dimensions import analyse
from semgp.expr.operators import Op
from semgp.fitting.forms import Form
from semgp.fitting.least_squares import Stopping
from semgp.fitting.problem import Problem

_SOLVING = Stopping(4, 1e-3, 1e-12)
_DESCENDING = Stopping(240, 1e-7, 0.1)
_SAMPLE_ROWS = 512
_STARTS, _DESCENTS, _ELITE = 1200, 60, 12  # In each round.
_ROUNDS_A_PARAMETER = 2  # For each that does not enter linearly.
_MOST_ROUNDS = 16
_SPREADS = (0.0, 0.3, 1.0, 2.0, 4.0)  # Of a start's logarithm, round its natural size.
_SAME_LOSS = 1e-4


def best_starts(
    form: Form,
    problem: Problem,
    bounds: Array,
    rng: np.random.Generator,
    is_spent: Callable[[], bool] = bool,
    effort: float = 1.0,
) -> Array:
    """Rows of values at the least losses found, best first. `form.values` is NaN where open.

    Each round draws starts, solves for the linear parameters, and descends from the most
    promising. Later rounds draw only some parameters of a good fit anew.
    """
    linear, sample = form.linear_parameters(), problem.head(_SAMPLE_ROWS)
    order = [*linear, *(k for k in range(len(form.names)) if k not in linear)]
    curve, held, back = form.curve(order), len(order) - len(linear), np.argsort(order)
    point = sample.inputs[:, [0, 0]].copy()  # The user's formula need be defined only at the rows.
    draw = _Draws(form, sample, bounds, rng)

    def fitted(starts: Array, stopping: Stopping, held: int = 0) -> tuple[Array, Array]:
        values, losses = curve.fits_from(starts[:, order], sample, point, stopping, held)
        inside = values[:, back].clip(*bounds)
        if (strayed := (inside != values[:, back]).any(axis=1)).any():
            measured = curve.fits_from(
                inside[strayed][:, order], sample, point, stopping, len(order)
            )
            losses[strayed] = measured[1]
        return inside, losses

    values, losses = np.empty((0, len(order))), np.empty(0)
    for count in range(math.ceil(effort * min(1 + _ROUNDS_A_PARAMETER * held, _MOST_ROUNDS))):
        starts = draw(_STARTS if held else _ELITE)
        if count and len(elite := values[_distinct(losses)[:_ELITE]]):
            parents = elite[(len(elite) * rng.random(len(starts)) ** 2).astype(int)]
            is_kept = rng.random(starts.shape) < rng.choice([0, 0.5, 0.8], (len(starts), 1))
            starts = np.where(is_kept, parents, starts)
        elif not count:
            starts[::2] = np.where(np.isnan(form.values), starts[::2], form.values)
        starts, promise = fitted(starts, _SOLVING, held)
        # A start near a known fit promises most and teaches nothing, so half are picked at random.
        ranked = _distinct(promise)
        later = rng.permutation(ranked[_DESCENTS // 2 : len(ranked) // 2])[: _DESCENTS // 2]
        reached, loss = fitted(starts[[*ranked[: _DESCENTS // 2], *later]], _DESCENDING)
        values, losses = np.concatenate([values, reached]), np.concatenate([losses, loss])
        if is_spent():
            break
    ranked = losses.argsort(kind="stable")
    best: Array = values[ranked[np.isfinite(losses[ranked])]]
    return best


def _distinct(losses: Array) -> Array:
    """The places of the finite losses in rising order, with one of each run of equal ones."""
    ranked = losses.argsort(kind="stable")[: np.count_nonzero(np.isfinite(losses))]
    places: Array = ranked[np.diff(losses[ranked], prepend=-math.inf) > _SAME_LOSS * losses[ranked]]
    return places


class _Draws:
    """Random values of the sizes that dimensional analysis suggests.

    With a dimension for each column, k in exp(-k*t) comes out as 1/t. Each draw takes for t a
    value from the rows, or a share of their range.
    """

    def __init__(self, form: Form, rows: Problem, bounds: Array, rng: np.random.Generator) -> None:
        curve, count = form.curve(), len(form.names)
        used = np.unique(curve.nodes["left"][curve.nodes["op"] == Op.VARIABLE.value])
        bases = np.zeros((form.width + 1, len(used) + 1))
        bases[[*used, -1], range(len(used) + 1)] = 1
        analysis = analyse(form.expression, bases[:-1], bases[-1], np.ones(count))
        self._exponents = analysis.dimensions[:count]
        self._columns = np.vstack([rows.inputs[used, : rows.rows], rows.target])
        self._bounds, self._rng = bounds, rng

    def __call__(self, count: int) -> Array:
        rng, columns, (low, high) = self._rng, self._columns, self._bounds
        shape = count, len(self._exponents)
        cells = columns.T[rng.integers(columns.shape[1], size=shape)]
        shares = np.ptp(columns, axis=1) * np.exp(-4 * rng.random((*shape, 1)))
        sizes = np.where((rng.random((*shape, 1)) < 0.5) & (cells != 0), np.abs(cells), shares)
        logs = (np.log(np.where(sizes > 0, sizes, 1)) * self._exponents).sum(axis=2)
        logs += rng.choice(_SPREADS, (count, 1)) * rng.normal(size=shape)
        is_negative = rng.random(shape) < rng.choice([0, 0.2, 0.5], (count, 1))
        values = np.where(is_negative, -1, 1) * np.exp(logs.clip(-300, 300))
        with np.errstate(invalid="ignore"):
            inward = np.where(np.isfinite(low), low + np.abs(values), high - np.abs(values))
            inside = np.where(
                np.isfinite(high - low), low + (high - low) * rng.random(shape), inward
            )
        return np.where((low <= values) & (values <= high), values, inside)
