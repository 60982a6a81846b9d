"""Plots. Each draws on the axes that it is given, or on new ones, and returns them."""

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from semgp.errors import InputError, UndefinedWarning, check_known
from semgp.model.classes import scored_classes
from semgp.model.encoding import as_frame
from semgp.model.inspection import effect
from semgp.model.model import Model
from semgp.model.scores import loss_measure
from semgp.report.terminal import label

__all__ = [
    "plot_effect",
    "plot_front",
    "plot_growth",
    "plot_learning",
    "plot_predictions",
    "plot_residuals",
]

_MOST_POINTS = 1500


def plot_front(model: Any, ax: Axes | None = None) -> Axes:
    """Error against size, for a model or estimator of the default method."""
    model = _model_of(model)
    if not model.front:
        raise InputError("this model has no front; only the default method makes one")
    front, ax = model.front_rows(), _axes(ax)
    measure, sizes = loss_measure(front.metrics), [member.size for member in model.front]
    for rows in ("train", "validation"):
        if (metric := f"{rows}_{measure}") not in front.metrics:
            continue
        errors = [member.scores.get(metric, math.nan) for member in model.front]
        (line,) = ax.step(sizes, errors, ".-", where="post", label=rows)
        if len(front.models) > len(model.front):  # An average, say, lies off the front.
            ax.plot(model.size, model.scores.get(metric, math.nan), "*", color=line.get_color())
    ax.axvline(model.size, color="0.5", linestyle=":", label="chosen")
    return _labelled(ax, "nodes", label(measure), legend=True)


def plot_learning(estimator: Any, ax: Axes | None = None) -> Axes:
    """The best individual's error by generation, from an estimator or its `history_`."""
    history, ax = getattr(estimator, "history_", estimator), _axes(ax)
    metrics = [name for name in history if name.startswith(("train_", "test_"))]
    for metric in metrics:
        ax.plot(*_runs(history, history[metric]), label=metric.partition("_")[0])
    return _labelled(ax, "generation", label(metrics[0].partition("_")[2]), legend=True)


def plot_growth(estimator: Any, ax: Axes | None = None) -> Axes:
    """Sizes by generation. They can pass the largest float, so their logarithms are drawn."""
    history, ax = getattr(estimator, "history_", estimator), _axes(ax)
    for column, name in (("size", "best"), ("mean_size", "mean")):
        ax.plot(*_runs(history, history[column].map(math.log10)), label=name)
    return _labelled(ax, "generation", "log10 of nodes", legend=True)


def plot_predictions(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Predicted against actual values."""
    actual, predicted = _pairs(model, X, y)
    ax, target = _axes(ax), _model_of(model).target
    ax.plot(actual, predicted, ".", alpha=0.5)
    ax.axline((actual.mean(), actual.mean()), slope=1, color="0.5", linestyle=":")
    return _labelled(ax, f"actual {target}", "predicted")


def plot_residuals(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    actual, predicted = _pairs(model, X, y)
    ax = _axes(ax)
    ax.plot(predicted, actual - predicted, ".", alpha=0.5)
    ax.axhline(0, color="0.5", linestyle=":")
    return _labelled(ax, f"predicted {_model_of(model).target}", "actual less predicted")


def plot_effect(model: Any, X: Any, variable: str, ax: Axes | None = None) -> Axes:
    """The mean prediction as one column moves and the others stay as they are in X."""
    model, ax = _model_of(model), _axes(ax)
    columns = {column.name: column for column in model.columns}
    check_known("column", [variable], columns)
    column, (values, means) = columns[variable], effect(model, X, variable)
    values = pd.to_datetime(values, unit="D") if column.kind == "date" else values
    names = model.classes or (model.target,)
    for name, curve in scored_classes(list(zip(names, means.T, strict=True))):
        ax.plot(values, curve, "o" if column.kind == "category" else "-", label=f" {name}")
    if column.kind == "category":
        ax.set_xticks(values, [level or "(empty)" for level in column.levels], parse_math=False)
    if column.kind != "number":
        ax.tick_params(axis="x", labelrotation=30 if len(values) > 4 else 0)
    return _labelled(ax, variable, "chance" if model.classes else model.target, bool(model.classes))


def _model_of(thing: Any) -> Model:
    model: Model = getattr(thing, "model_", thing)
    return model


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _labelled(ax: Axes, x: str, y: str, legend: bool = False) -> Axes:
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)
    for text in ax.legend(frameon=False).get_texts() if legend else ():
        text.set_parse_math(False)
    return ax


def _runs(history: pd.DataFrame, values: pd.Series) -> tuple[Any, ...]:
    """Generations and values to plot, with a break wherever another class's search begins."""
    starts = np.flatnonzero(history["generation"] == 0)[1:]
    return tuple(
        np.insert(x.to_numpy(float), starts, np.nan) for x in (history["generation"], values)
    )


def _pairs(model: Any, X: Any, y: Any) -> tuple[Any, Any]:
    if _model_of(model).classes:
        raise InputError("this plot is for regression; use plot_effect for classes")
    rows = np.unique(np.linspace(0, len(y) - 1, _MOST_POINTS).astype(int))
    with warnings.catch_warnings(action="ignore", category=UndefinedWarning):
        return np.asarray(y, float).ravel()[rows], _model_of(model).predict(as_frame(X).iloc[rows])
