"""The plot of a column's partial dependence."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from semgp.errors import check_known
from semgp.model.classes import scored_classes
from semgp.model.inspection import effect
from semgp.plots.axes import axes_for, label_rows, labelled, model_of, positions, shortened

_MOST_LEVELS = 30


def plot_effect(model: Any, X: Any, variable: str, ax: Axes | None = None) -> Axes:
    """The mean prediction as one column moves and the others stay as they are in X.

    A category's levels run down the side, sorted. Of very many, those at both ends are shown.
    """
    model, ax = model_of(model), axes_for(ax)
    columns = {column.name: column for column in model.columns}
    check_known("column", [variable], columns)
    column, (values, means) = columns[variable], effect(model, X, variable)
    names = [f" {shortened(str(name))}" for name in model.classes or (model.target,)]
    curves = scored_classes(list(zip(names, means.T, strict=True)))
    quantity, has_legend = "chance" if model.classes else model.target, bool(model.classes)
    if column.kind != "category":
        for name, curve in curves:
            ax.plot(positions(ax.xaxis, column, values), curve, label=name)
        return labelled(ax, variable, quantity, has_legend)
    codes = np.argsort(-curves[0][1], kind="stable")
    if len(codes) > _MOST_LEVELS:
        variable += f", {_MOST_LEVELS} of {len(codes)} levels"
        codes = np.r_[codes[: _MOST_LEVELS // 2], codes[-_MOST_LEVELS // 2 :]]
    for name, curve in curves:
        ax.plot(curve[codes], range(len(codes)), "o", markersize=4, label=name)
    label_rows(ax, [shortened(column.levels[code] or "(empty)") for code in codes])
    ax.grid(axis="y", color="0.92")
    return labelled(ax, quantity, variable, has_legend)
