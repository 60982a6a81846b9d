"""Plots of how well a classifier's chances foretell one class, the event."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from semgp.compiled.memory import Array
from semgp.errors import InputError
from semgp.plots.axes import axes_for, labelled, model_of, shortened
from semgp.report.metrics import chances_of, event_of, outputs_of

_MOST_BINS, _ROWS_A_BIN = 10, 15
_LIFT_SHARES = np.linspace(0.05, 1, 96)


class _Ranking(NamedTuple):
    """The rows by falling chance of the event. Those of equal chance are merged."""

    event: str
    chances: Array
    shares: Array
    """Of the whole weight."""
    events: Array
    """The part of each share that is of the event."""


def plot_calibration(
    model: Any,
    X: Any,
    y: Any,
    positive: Any = None,
    sample_weight: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """How often the event happens against its predicted chance, in up to ten bins of rows.

    The event is `positive`, or else the rarest class.
    """
    event, chances, shares, events = _ranking(model, X, y, positive, sample_weight)
    count = min(max(len(y) // _ROWS_A_BIN, 2), _MOST_BINS)
    bins = np.unique(((shares.cumsum() - shares / 2) * count).astype(int), return_inverse=True)[1]
    predicted, observed = (
        np.bincount(bins, x) / np.bincount(bins, shares) for x in (chances * shares, events)
    )
    ax = axes_for(ax)
    ax.plot(predicted, observed, "o-", markersize=4)
    ax.axline((0, 0), slope=1, color="0.5", linestyle=":")
    return labelled(ax, f"predicted chance of {event}", "observed share")


def plot_lift(
    model: Any,
    X: Any,
    y: Any,
    positive: Any = None,
    sample_weight: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """How many times as common the event is among the rows of highest chance as among all.

    The event is `positive`, or else the rarest class.
    """
    (event, _, shares, events), ax = _ranking(model, X, y, positive, sample_weight), axes_for(ax)
    caught = np.interp(_LIFT_SHARES, np.r_[0, shares.cumsum()], np.r_[0, events.cumsum()])
    ax.plot(_LIFT_SHARES, caught / events.sum() / _LIFT_SHARES)
    ax.axhline(1, color="0.5", linestyle=":")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_ylim(bottom=0)
    return labelled(ax, f"rows with the highest chance of {event}", "lift")


def _ranking(model: Any, X: Any, y: Any, positive: Any, sample_weight: Any) -> _Ranking:
    model, actual = model_of(model), np.asarray(y).ravel()
    if not model.classes:
        raise InputError("this plot is for classes; use plot_predictions for regression")
    weights = np.ones(len(actual)) if sample_weight is None else np.asarray(sample_weight, float)
    event = event_of(actual, weights, positive)
    chances = chances_of(event, outputs_of(model, X), model.classes)
    counted = np.isfinite(chances) & (weights > 0)
    negated, ranks = np.unique(-chances[counted], return_inverse=True)
    shares = weights[counted] / weights[counted].sum()
    events = np.bincount(ranks, shares * (actual[counted] == event))
    return _Ranking(shortened(str(event)), -negated, np.bincount(ranks, shares), events)
