"""The plot of one term over the distribution of its columns."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from semgp.compiled.memory import Array
from semgp.errors import InputError
from semgp.expr.evaluate import Program
from semgp.expr.operators import Op
from semgp.model.inspection import sampled_rows
from semgp.model.links import LINKS, LOG
from semgp.model.model import Model
from semgp.model.notation import date_text
from semgp.model.terms import Term
from semgp.plots.axes import (
    add_legend,
    axes_for,
    label_rows,
    labelled,
    model_of,
    positions,
    shortened,
)

MOST_COLUMNS = 3
_MOST_ROWS, _MOST_DOTS, _PROBED_ROWS = 5_000, 250, 200
_MOST_BARS, _MOST_CURVES = 8, 6
_CURVE_POINTS, _MAP_POINTS, _HISTOGRAM_BINS = 200, 40, 30


class _State(NamedTuple):
    """One of the few values at which a column is shown."""

    column: int
    value: float
    label: str
    rows: Array
    """Which rows of the sample it stands for."""


class _Surface:
    """A term as a function of its columns, with a sample of their values."""

    def __init__(self, model: Model, term: Term, X: Any) -> None:
        self.columns, self.rows = model.columns, sampled_rows(model, X, _MOST_ROWS)
        self.is_factor = model.link == LOG and term.summand.multiplier is None
        self.quantity = "factor" if self.is_factor else _quantity(model, term)
        self._term, self._program = term, Program(term.graph)

    def at(self, values: Mapping[int, Any]) -> Array:
        """The term where its columns have these values, which broadcast together."""
        arrays = np.broadcast_arrays(*values.values())
        rows = np.zeros((arrays[0].size, len(self.columns)))
        rows[:, list(values)] = np.column_stack([array.ravel() for array in arrays])
        outputs = self._term.summand.sign * self._program(rows)[0].reshape(arrays[0].shape)
        with np.errstate(over="ignore"):
            outputs = np.exp(outputs) if self.is_factor else outputs
        return np.where(np.isfinite(outputs), outputs, np.nan)

    def name(self, case: Sequence[_State]) -> str:
        return "\n".join(f"{shortened(self.columns[x.column].name)}: {x.label}" for x in case)

    def span(self, k: int, points: int) -> Array:
        return np.linspace(self.columns[k].low, self.columns[k].high, points)

    def states(self, k: int) -> list[_State]:
        """The cases that the term tells apart in a discrete column, and none for any other."""
        column, cells = self.columns[k], self.rows[:, k]
        if column.kind == "category":
            return self._level_states(k)
        if self._only_tests_for_gaps(k):
            gaps = np.isnan(cells)
            return [_State(k, np.nan, "empty", gaps), _State(k, column.low, "given", ~gaps)]
        ends = dict.fromkeys((column.low, column.high))
        if len(ends) == 1 or np.isin(cells[~np.isnan(cells)], list(ends)).all():
            return [self._number_state(k, end) for end in ends]
        return []

    def quantile_states(self, k: int, shares: Sequence[float]) -> list[_State]:
        """Some quantiles of a continuous column, or its ends if the term is level between those."""
        values = np.nanquantile(self.rows[:, k], shares, method="nearest")
        if len({self._response(k, value) for value in values}) == 1:
            values = self.span(k, 2)
        return [self._number_state(k, value) for value in np.unique(values).tolist()]

    def _number_state(self, k: int, value: float) -> _State:
        date = date_text(round(value)) if self.columns[k].kind == "date" else None
        return _State(k, value, date or f"{value:.4g}", self.rows[:, k] == value)

    def _level_states(self, k: int) -> list[_State]:
        """Levels that the term treats alike make one state, named after the commonest."""
        levels, cells, alike = self.columns[k].levels, self.rows[:, k], defaultdict(list)
        for code in sorted(range(len(levels)), key=lambda code: -np.sum(cells == code)):
            alike[self._response(k, code)].append(code)
        states = []
        for codes in alike.values():
            names = [levels[code] or "(empty)" for code in codes]
            label = ", ".join(names)
            if label != shortened(label):
                label = shortened(names[0]) + (f" +{len(names) - 1} more" if names[1:] else "")
            states.append(_State(k, codes[0], label, np.isin(cells, codes)))
        return states

    def _response(self, k: int, value: float) -> bytes:
        """The term on some rows with one column set, in a form that can be compared."""
        ends = np.array([[column.low, column.high] for column in self.columns]).T
        rows = np.vstack([self.rows[:_PROBED_ROWS], ends])
        rows[:, k] = value
        outputs: Array = self._program(rows) + 0.0
        return outputs.tobytes()

    def _only_tests_for_gaps(self, k: int) -> bool:
        nodes = list(self._term.graph)
        readers = {
            op for op, places, _ in nodes for x in places if nodes[x] == (Op.VARIABLE, (), k)
        }
        return readers == {Op.EMPTY}


def plot_term(model: Any, X: Any, term: int | Term, ax: Axes | None = None) -> Axes:
    """One of `model.terms`, or the one at that place, over the distribution of X.

    One number gives a curve over a histogram, and two a heat map under the rows. Categories give
    bars with their shares of the rows. Any other mix of up to three columns gives a few curves.
    """
    model = model_of(model)
    term = term if isinstance(term, Term) else model.terms[term]
    columns = term.graph.columns.tolist()
    if not 0 < len(columns) <= MOST_COLUMNS:
        raise InputError(f"only a term of 1 to {MOST_COLUMNS} columns can be plotted")
    surface, ax = _Surface(model, term, X), axes_for(ax)
    states = {k: surface.states(k) for k in columns}
    continuous = [k for k in columns if not states[k]]
    if not continuous:
        return _bars(ax, surface, list(states.values()))
    if len(continuous) == len(columns) == 2:
        return _heat_map(ax, surface, *continuous)
    others = [states[k] or surface.quantile_states(k, (0.1, 0.9)) for k in columns]
    del others[columns.index(continuous[0])]
    return _curves(ax, surface, continuous[0], others)


def _bars(ax: Axes, surface: _Surface, states: Sequence[Sequence[_State]]) -> Axes:
    cases = list(itertools.product(*states))
    shares = np.array([np.all([x.rows for x in case], axis=0).mean() for case in cases])
    values = np.array([surface.at({x.column: x.value for x in case}) for case in cases])
    shown = sorted(np.argsort(-shares, kind="stable")[:_MOST_BARS], key=lambda k: -values[k])
    origin = float(surface.is_factor)
    ax.barh(range(len(shown)), values[shown] - origin, 0.3, left=origin)
    ax.plot(values[shown], range(len(shown)), "o", markersize=4)  # A bar may have no length.
    ax.axvline(origin, color="0.8", linewidth=0.8, zorder=0)
    ax.use_sticky_edges = False
    ax.locator_params(axis="x", nbins=5)
    label_rows(ax, ["<1%" if 0 < shares[k] < 0.01 else f"{shares[k]:.0%}" for k in shown])
    # Above their bars, long labels take no width from the plot.
    style: dict[str, Any] = {"fontsize": "small", "va": "bottom", "parse_math": False}
    for height, k in enumerate(shown):
        label = "; ".join(x.label for x in cases[k]) if len(states) > 2 else surface.name(cases[k])
        ax.text(0.06, height - 0.18, label, transform=ax.get_yaxis_transform(), **style)
    ax.set_ylim(top=-0.9)
    return labelled(ax, surface.quantity, "share of rows")


def _curves(ax: Axes, surface: _Surface, k: int, others: Sequence[Sequence[_State]]) -> Axes:
    column, values = surface.columns[k], surface.span(k, _CURVE_POINTS)
    curves: dict[bytes, tuple[Array, list[str]]] = {}
    for case in itertools.product(*others):
        curve = surface.at({k: values} | {x.column: x.value for x in case}) + 0.0
        curves.setdefault(curve.tobytes(), (curve, []))[1].append(surface.name(case))
    for curve, labels in sorted(curves.values(), key=lambda x: len(x[1]))[:_MOST_CURVES]:
        label = labels[0] if len(labels) == 1 else f"{len(labels)} other cases"
        ax.plot(positions(ax.xaxis, column, values), curve, label=f" {label}".replace("\n", "\n "))
    counts, edges = np.histogram(surface.rows[:, k], _HISTOGRAM_BINS, (column.low, column.high))
    heights, edges = 0.3 * counts / counts.max(initial=1), positions(ax.xaxis, column, edges)
    # Heights are shares of the axes, so that the curves alone set the vertical scale.
    style: dict[str, Any] = {"color": "0.87", "linewidth": 0, "zorder": 0, "step": "post"}
    ax.fill_between(edges, np.r_[heights, 0], transform=ax.get_xaxis_transform(), **style)
    if column.kind != "date":
        ax.locator_params(axis="x", nbins=5)
    if others:
        add_legend(ax, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    return labelled(ax, column.name, surface.quantity)


def _heat_map(ax: Axes, surface: _Surface, across: int, up: int) -> Axes:
    x, y = surface.span(across, _MAP_POINTS), surface.span(up, _MAP_POINTS)
    values = surface.at({across: x[None, :], up: y[:, None]})

    def placed(x: Array, y: Array) -> tuple[Array, Array]:
        first, second = surface.columns[across], surface.columns[up]
        return positions(ax.xaxis, first, x), positions(ax.yaxis, second, y)

    # Red is above no effect and blue below it, and equal distances are equally dark.
    origin = float(surface.is_factor)
    reach = np.nanmax(np.abs(values - origin), initial=0) or 1
    low, high = origin - 1.3 * reach, origin + 1.3 * reach
    bands = ax.contourf(*placed(x, y), values, 10, cmap="RdBu_r", vmin=low, vmax=high)
    dots = surface.rows[:_MOST_DOTS]
    ax.plot(*placed(dots[:, across], dots[:, up]), "k.", markersize=2, alpha=0.4, scalex=False)
    bar = ax.figure.colorbar(bands, ax=ax, ticks=MaxNLocator(5))
    bar.set_label(surface.quantity, parse_math=False)
    if surface.columns[across].kind != "date":
        ax.locator_params(axis="x", nbins=4)
    return labelled(ax, surface.columns[across].name, surface.columns[up].name)


def _quantity(model: Model, term: Term) -> str:
    """What the term adds to."""
    name = LINKS[model.link].text.format(
        shortened(str(term.label if model.classes else model.target))
    )
    if (k := term.summand.multiplier) is None:
        return name
    return f"{name} per {shortened(model.columns[k].name)}"
