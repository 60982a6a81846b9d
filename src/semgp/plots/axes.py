"""What all the plots share. Users' text is never read as mathematics."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from semgp.compiled.memory import Array
from semgp.model.columns import Column
from semgp.model.model import Model

_LONGEST_LABEL = 24


def model_of(thing: Any) -> Model:
    model: Model = getattr(thing, "model_", thing)
    return model


def axes_for(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def labelled(ax: Axes, x: str, y: str, legend: bool = False) -> Axes:
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)
    if legend:
        add_legend(ax)
    return ax


def unit_of(model: Model, k: int | None) -> str:
    """Of a column, or of the target for None. A pure number and a date have none."""
    given = {str(name): unit for name, unit in (model.settings.get("units") or {}).items()}
    if k is None:
        unit = given.get(model.target) or model.settings.get("target_units") or ""
    elif (column := model.columns[k]).is_time:
        unit = "days" * (column.kind == "duration")
    else:
        unit = given.get(column.name) or given.get(str(k)) or column.unit
    return "" if unit == "1" else str(unit)


def quantity(model: Model, k: int | None) -> str:
    """The label of an axis for a column, or for the target, with its unit."""
    name, unit = model.target if k is None else model.columns[k].name, unit_of(model, k)
    return f"{name} ({unit})" if unit and f"({unit})" not in name else name


def add_legend(ax: Axes, **placement: Any) -> None:
    for text in ax.legend(frameon=False, fontsize="small", **placement).get_texts():
        text.set_parse_math(False)


def label_rows(ax: Axes, labels: Sequence[str]) -> None:
    """Name the heights 0, 1, 2 and so on, from the top down."""
    ax.set_yticks(range(len(labels)), labels, parse_math=False, fontsize="small")
    ax.set_ylim(len(labels) - 0.4, -0.6)


def shortened(text: str) -> str:
    """The text, without its middle if it is long. Similar labels often differ at their ends."""
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def positions(axis: Axis, column: Column, values: Array) -> Any:
    """Where a column's values lie along an axis, which is set up for dates if they are dates."""
    if column.kind != "date":
        return values
    locator = dates.AutoDateLocator(minticks=2, maxticks=6)  # type: ignore[no-untyped-call]
    axis.set_major_locator(locator)
    axis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    return dates.date2num(pd.Timestamp(0)) + values  # type: ignore[no-untyped-call]
