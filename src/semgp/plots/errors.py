"""Plots of a regression model's errors."""

import warnings
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from semgp.errors import InputError, UndefinedWarning
from semgp.model.encoding import as_frame
from semgp.plots.axes import axes_for, labelled, model_of

_MOST_POINTS = 1500


def plot_predictions(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Predicted against actual values."""
    actual, predicted = _pairs(model, X, y)
    ax, target = axes_for(ax), model_of(model).target
    ax.plot(actual, predicted, ".", alpha=0.4, markersize=4)
    ax.axline((actual.mean(), actual.mean()), slope=1, color="0.5", linestyle=":")
    return labelled(ax, f"actual {target}", "predicted")


def plot_residuals(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    actual, predicted = _pairs(model, X, y)
    ax = axes_for(ax)
    ax.plot(predicted, actual - predicted, ".", alpha=0.4, markersize=4)
    ax.axhline(0, color="0.5", linestyle=":")
    return labelled(ax, f"predicted {model_of(model).target}", "actual less predicted")


def _pairs(model: Any, X: Any, y: Any) -> tuple[Any, Any]:
    if model_of(model).classes:
        raise InputError("this plot is for regression; use plot_effect for classes")
    rows = np.unique(np.linspace(0, len(y) - 1, _MOST_POINTS).astype(int))
    with warnings.catch_warnings(action="ignore", category=UndefinedWarning):
        return np.asarray(y, float).ravel()[rows], model_of(model).predict(as_frame(X).iloc[rows])
