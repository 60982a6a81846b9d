"""The figure for a paper: the rows, the curve and its bands."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from semgp.errors import InputError
from semgp.model.columns import Column
from semgp.model.intervals import check_level
from semgp.plots.axes import axes_for, labelled, model_of, positions, quantity, shortened
from semgp.plots.slices import Slice, Slices

_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7"  # Apart also to colour-blind readers.
_MARKERS = "os^D"
_MOST_ADJUSTMENTS, _MANY_POINTS = 4, 150
_MARGIN = 0.05


def curve(
    model: Any,
    X: Any,
    y: Any,
    column: str | None = None,
    sigma: Any = None,
    level: float = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """The rows with their error bars, and the model with its bands, against one column.

    The column is by default the one that matters most. Up to four groups get a colour each, and
    more a panel each, in the axes' `child_axes`. Rows are adjusted to a typical value of any
    further column, and the title says so.
    """
    model = model_of(model)
    if model.classes:
        raise InputError("this plot is for regression; use plot_effect for classes")
    check_level(level)
    view = Slices(model, X, y, column, sigma)
    slices = [view.of(group, level) for group in view.groups]
    across, notes = model.columns[view.across], _adjustment_notes(view.adjustments) + view.omissions
    by = "" if view.by is None else shortened(model.columns[view.by].name)
    is_own, ax = ax is None, axes_for(ax)
    if len(slices) > len(_COLOURS):
        panels = _panels(ax, len(slices), across)
        for panel, each in zip(panels, slices, strict=True):
            _draw(panel, across, each, level, size=2.8)
            title = shortened(f"{by} {each.label}")
            panel.set_title(title, fontsize="small", pad=2, parse_math=False)
    else:
        panels = [ax]
        for place, each in enumerate(slices):
            _draw(ax, across, each, level, place=place if slices[1:] else None)
        if slices[1:] and model.noise:
            notes.append(f"bands: {100 * level:g}% prediction")
    _scale(panels, view, slices)
    _legend(ax, panels[0], by if len(slices) > 1 else "")
    if notes:
        title, pad = textwrap.fill("; ".join(notes), 70), 6 if panels == [ax] else 22
        ax.set_title(title, loc="left", fontsize="small", color="0.35", parse_math=False, pad=pad)
    if is_own and (figure := ax.get_figure(root=True)):
        figure.set_size_inches(inches_for(ax))
    return labelled(ax, quantity(model, view.across), quantity(model, None))


def inches_for(ax: Axes) -> tuple[float, float]:
    """A good size for a figure that holds only this plot."""
    if not ax.child_axes:
        return 5.6, 3.9
    rows, columns = _grid(len(ax.child_axes))
    return 0.8 + 1.55 * columns, 1 + 1.35 * rows


def _grid(count: int) -> tuple[int, int]:
    """Rows and columns."""
    columns = math.ceil(math.sqrt(count))
    return math.ceil(count / columns), columns


def _panels(ax: Axes, count: int, across: Column) -> list[Axes]:
    """A grid with shared scales. The given axes keep only their labels."""
    (rows, columns), panels = _grid(count), list[Axes]()
    for place in range(count):
        row, column = divmod(place, columns)
        box = column / columns, 1 - (row + 1) / rows, 0.92 / columns, 0.8 / rows
        first = panels[0] if panels else None
        panels.append(panel := ax.inset_axes(box, sharex=first, sharey=first))
        panel.tick_params(labelsize="small", labelleft=not column)
        panel.tick_params(labelbottom=place + columns >= count)
        panel.tick_params("x", labelrotation=30 * (across.kind == "date"))
    ax.set(xticks=[], yticks=[], frame_on=False)
    ax.xaxis.labelpad, ax.yaxis.labelpad = 20 + 12 * (across.kind == "date"), 34
    return panels


def _draw(
    ax: Axes, across: Column, each: Slice, level: float, place: int | None = None, size: float = 4
) -> None:
    """A slice that shares its axes has a `place` among the others, and only its wider band."""
    colour, is_alone = _COLOURS[place or 0], place is None
    x, grid = (positions(ax.xaxis, across, values) for values in (each.x, each.grid))
    bands = {"prediction": (each.prediction, 0.13), "confidence": (each.confidence, 0.25)}
    ax.plot(grid, each.curve, color=colour, linewidth=1.4, zorder=3, label="fit" * is_alone)
    for name, (band, alpha) in list(bands.items())[: 1 + is_alone]:
        if band is not None:
            label = f"{100 * level:g}% {name}" * is_alone
            ax.fill_between(grid, *band, color=colour, alpha=alpha, linewidth=0, label=label)
    ink, is_crowded = "0.15" if is_alone else colour, len(x) > _MANY_POINTS
    style: dict[str, Any] = {"color": ink, "alpha": 0.45 if is_crowded else 0.9}
    if each.sigma is not None:
        ax.errorbar(x, each.y, each.sigma, fmt="none", elinewidth=0.7, zorder=2, **style)
    style |= {"markersize": size * (0.6 if is_crowded else 1), "markeredgewidth": 0}
    label = "" if is_alone else f" {each.label}"  # A leading underscore would hide it.
    ax.plot(x, each.y, _MARKERS[place or 0], zorder=2 if is_crowded else 4, label=label, **style)


def _scale(panels: Sequence[Axes], view: Slices, slices: Sequence[Slice]) -> None:
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    first = panels[0]
    if limits := _limits(slices, view.is_log_y):
        first.set_ylim(limits)
    for name, axis, is_log in ("x", first.xaxis, view.is_log_x), ("y", first.yaxis, view.is_log_y):
        if name == "x" and view.least_x:
            low, most = math.floor(math.log10(view.least_x)), max(x.grid[-1] for x in slices)
            powers = np.arange(math.floor(math.log10(most)), low - 1, -1.0)
            first.set_xscale("symlog", linthresh=10.0**low)
            first.set_xticks(
                [0, *10 ** powers[: -1 if panels[1:] else None : 3 if panels[1:] else 1]]
            )
            first.set_xticks([], minor=True)
            first.set_xlim(-(10.0**low) / 3, 2 * most)
        elif is_log:
            first.set(**{f"{name}scale": "log"})
            axis.set_major_locator(LogLocator(numticks=5 if panels[1:] else 9))
            axis.set_minor_formatter(NullFormatter())


def _limits(slices: Sequence[Slice], is_log: bool) -> tuple[float, float] | None:
    """Room for the rows, and for the rest as far as it stays near them: a pole must not set it."""

    def scaled(parts: Sequence[Any]) -> Any:
        with np.errstate(all="ignore"):
            values = np.log10(np.concatenate(parts)) if is_log else np.concatenate(parts)
        return values[np.isfinite(values)]

    if not len(rows := scaled([x.y for x in slices])) or not (span := np.ptp(rows)):
        return None
    parts = [part for x in slices for part in (x.y, x.curve, *(x.prediction or ()))]
    parts += [x.y + sign * x.sigma for x in slices if x.sigma is not None for sign in (-1, 1)]
    reach = span * (0.1 if is_log else 0.5)
    values = scaled(parts).clip(rows.min() - reach, rows.max() + reach)
    low, high = values.min() - _MARGIN * span, values.max() + _MARGIN * span
    return (10**low, 10**high) if is_log else (low, high)


def _legend(ax: Axes, source: Axes, by: str) -> None:
    handles, labels = source.get_legend_handles_labels()
    if len(handles) < 2:
        return
    above = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": 3, "borderaxespad": 0}
    style: dict[str, Any] = {"title": by or None} if source is ax else above
    legend = ax.legend(
        handles, labels, frameon=False, fontsize="small", title_fontsize="small", **style
    )
    for text in (*legend.get_texts(), legend.get_title()):
        text.set_parse_math(False)


def _adjustment_notes(held: Sequence[str]) -> list[str]:
    hidden = len(held) - _MOST_ADJUSTMENTS
    rest = f" and {hidden} more" if hidden > 0 else ""
    return [f"rows adjusted to {', '.join(held[:_MOST_ADJUSTMENTS])}{rest}"] if held else []
