"""Plots of a search: its front, and its progress by generation."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from semgp.errors import InputError
from semgp.model.scores import loss_measure
from semgp.plots.axes import axes_for, labelled, model_of
from semgp.report.terminal import label


def plot_front(model: Any, ax: Axes | None = None) -> Axes:
    """Error against size, for a model or estimator of the default method."""
    model = model_of(model)
    if not model.front:
        raise InputError("this model has no front; only the default method makes one")
    front, ax = model.front_rows(), axes_for(ax)
    measure, sizes = loss_measure(front.metrics), [member.size for member in model.front]
    for rows in ("train", "validation"):
        if (metric := f"{rows}_{measure}") not in front.metrics:
            continue
        errors = [member.scores.get(metric, math.nan) for member in model.front]
        (line,) = ax.step(sizes, errors, ".-", where="post", label=rows)
        if len(front.models) > len(model.front):  # An average, say, lies off the front.
            ax.plot(model.size, model.scores.get(metric, math.nan), "*", color=line.get_color())
    ax.axvline(model.size, color="0.5", linestyle=":", label="chosen")
    return labelled(ax, "nodes", label(measure), legend=True)


def plot_learning(estimator: Any, ax: Axes | None = None) -> Axes:
    """The best individual's error by generation, from an estimator or its `history_`."""
    history, ax = getattr(estimator, "history_", estimator), axes_for(ax)
    metrics = [name for name in history if name.startswith(("train_", "test_"))]
    for metric in metrics:
        ax.plot(*_runs(history, history[metric]), label=metric.partition("_")[0])
    return labelled(ax, "generation", label(metrics[0].partition("_")[2]), legend=True)


def plot_growth(estimator: Any, ax: Axes | None = None) -> Axes:
    """Sizes by generation. They can pass the largest float, so their logarithms are drawn."""
    history, ax = getattr(estimator, "history_", estimator), axes_for(ax)
    for column, name in (("size", "best"), ("mean_size", "mean")):
        ax.plot(*_runs(history, history[column].map(math.log10)), label=name)
    return labelled(ax, "generation", "log10 of nodes", legend=True)


def _runs(history: pd.DataFrame, values: pd.Series) -> tuple[Any, ...]:
    """Generations and values to plot, with a break wherever another class's search begins."""
    starts = np.flatnonzero(history["generation"] == 0)[1:]
    return tuple(
        np.insert(x.to_numpy(float), starts, np.nan) for x in (history["generation"], values)
    )
