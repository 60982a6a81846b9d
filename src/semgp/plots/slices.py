"""A regression model and its rows along one column, a slice for each group."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from semgp.compiled.memory import Array
from semgp.errors import InputError, check_known
from semgp.expr.evaluate import Program
from semgp.model.columns import UNSEEN, Column, Matrix, to_matrix
from semgp.model.inspection import importance
from semgp.model.intervals import curve_variance, interval
from semgp.model.links import LOG, invert
from semgp.model.model import Model
from semgp.model.notation import date_text
from semgp.model.parameters import natural_key
from semgp.plots.axes import shortened, unit_of

_FEW_VALUES, _ROWS_A_VALUE = 6, 3
_MOST_GROUPS, _MOST_POINTS = 24, 1500
_CURVE_POINTS, _POINTS_IN_ALL = 200, 1000  # A lone curve may have many waves.
_LOG_RATIO, _LOG_CROWDING = 100, 0.15


class Slice(NamedTuple):
    """One group's rows, and the model across their range."""

    label: str
    x: Matrix
    y: Matrix
    sigma: Matrix | None
    grid: Matrix
    curve: Matrix
    prediction: tuple[Matrix, Matrix] | None
    confidence: tuple[Matrix, Matrix] | None


class Slices:
    """Further columns are held at a typical value, and the rows are moved to where that puts them.

    A row keeps its error: as a ratio on a log axis or under the log link, and else as a difference.
    """

    def __init__(self, model: Model, X: Any, y: Any, column: str | None, sigma: Any) -> None:
        self._model, self._program = model, Program(model.graph)
        used = model.graph.columns.tolist()
        choices = _choices(model, X, column)
        rows = to_matrix(X, model.columns, {*used, *choices}, model.by_name)
        self.across = min(choices, key=lambda k: _is_few_valued(rows[:, k]))
        y, sigma = _numbers("y", y, len(rows)), _error_bars(sigma, len(rows))
        if not len(kept := np.flatnonzero(np.isfinite(y) & np.isfinite(rows[:, self.across]))):
            raise InputError("no row has both a target and a value of the column to plot")
        fills = [model.fills.get(k, np.nan) for k in range(len(model.columns))]
        self._rows, self._y = np.where(np.isnan(rows[kept]), fills, rows[kept]), y[kept]
        self._sigma = None if sigma is None else sigma[kept]
        self.by = self._grouping([k for k in used if k != self.across])
        is_date = model.columns[self.across].kind == "date"
        x = self._rows[:, self.across]
        self.is_log_x = not is_date and x.any() and _spans_decades(x[x != 0])
        self.least_x = float(x[x > 0].min()) if self.is_log_x and not x.all() else None
        """If a log axis must also show 0, as for blanks: the value below which it is linear."""
        self.is_log_y = _spans_decades(self._y)
        self.omissions: list[str] = []
        """What is left out, as text."""
        self.groups = self._shown_groups()
        self._held = {
            k: _typical(model.columns[k], self._rows[:, k])
            for k in used
            if k not in (self.across, self.by) and self._varies_in_a_group(k)
        }

    @property
    def adjustments(self) -> list[str]:
        """The values at which further columns are held, as text."""
        columns, held = self._model.columns, self._held.items()
        return [f"{shortened(columns[k].name)} = {self._text(k, value)}" for k, value in held]

    def of(self, group: Array, level: float) -> Slice:
        model, rows = self._model, self._rows[group]
        x, moved = rows[:, self.across], rows.copy()
        moved[:, list(self._held)] = list(self._held.values())
        y, sigma = self._y[group], None if self._sigma is None else self._sigma[group]
        if self._held and (self.is_log_y or model.link == LOG):
            with np.errstate(all="ignore"):
                ratios = self._predict(moved) / self._predict(rows)
                y, sigma = y * ratios, None if sigma is None else sigma * np.abs(ratios)
        elif self._held:
            y = y + self._predict(moved) - self._predict(rows)
        span = x if np.ptp(x) else self._rows[:, self.across]
        spaced: Callable[..., Matrix] = np.geomspace if self.is_log_x else np.linspace
        spaced = spaced if self.least_x is None else partial(_from_zero, self.least_x)
        count = max(_CURVE_POINTS, _POINTS_IN_ALL // len(self.groups))
        line = np.tile(moved[0], (count, 1))
        line[:, self.across] = grid = spaced(span.min(), span.max(), count)
        curve, prediction, confidence = self._predict(line), None, None
        if model.noise:
            prediction = interval(model, line, curve, level)
            quantile = stdtrit(model.noise.freedom or np.inf, (1 + level) / 2)
            if (reach := quantile * np.sqrt(curve_variance(model, line))).any():
                confidence = (curve - reach).clip(*prediction), (curve + reach).clip(*prediction)
        label = "" if self.by is None else self._text(self.by, rows[0, self.by])
        return Slice(label, x, y, sigma, grid, curve, prediction, confidence)

    def _grouping(self, others: Sequence[int]) -> int | None:
        """The column of `per_group`, or else a category, or else a number with few values."""
        if self._model.groups:
            return self._model.groups.column
        categories = [k for k in others if self._model.columns[k].kind == "category"]
        few = [k for k in others if _is_few_valued(self._rows[:, k])]
        return next(iter(categories + few), None)

    def _shown_groups(self) -> list[Array]:
        """The places of each group's rows. Of too many rows, every group keeps its share."""
        keys = np.zeros(len(self._y)) if self.by is None else self._rows[:, self.by]
        distinct = np.unique(keys).tolist()
        if self.by is not None and (levels := self._model.columns[self.by].levels):
            distinct.sort(key=lambda code: (code == UNSEEN, natural_key(levels[int(code)])))
        if len(distinct) > _MOST_GROUPS:
            self.omissions.append(f"the first {_MOST_GROUPS} of {len(distinct):,} groups")
        groups = [np.flatnonzero(keys == key) for key in distinct[:_MOST_GROUPS]]
        if (count := sum(map(len, groups))) <= _MOST_POINTS:
            return groups
        rng = np.random.default_rng(0)
        groups = [rng.permutation(x)[: max(len(x) * _MOST_POINTS // count, 1)] for x in groups]
        self.omissions.append(f"{sum(map(len, groups)):,} of {count:,} rows")
        return groups

    def _varies_in_a_group(self, k: int) -> bool:
        return any(len(np.unique(self._rows[group, k])) > 1 for group in self.groups)

    def _predict(self, rows: Matrix) -> Matrix:
        values = invert(self._model.link, self._program(rows)[0], self._model.output_range)
        return np.where(np.isfinite(values), values, np.nan)

    def _text(self, k: int, value: float) -> str:
        column = self._model.columns[k]
        if column.kind == "category":
            return "(new)" if value == UNSEEN else shortened(column.levels[int(value)] or "(empty)")
        date = date_text(round(value)) if column.kind == "date" else None
        return date or f"{value:.6g} {unit_of(self._model, k)}".rstrip()


def _choices(model: Model, X: Any, column: str | None) -> list[int]:
    """The columns that could run across, the most important first."""
    places = {x.name: k for k, x in enumerate(model.columns)}
    check_known("column", named := [] if column is None else [column], places)
    for names in [named] if named else [list(importance(model, X)), list(places)]:
        if found := [places[x] for x in names if model.columns[places[x]].kind != "category"]:
            return found
    raise InputError("a curve needs a column of numbers or dates; use plot_effect for a category")


def _numbers(name: str, values: Any, count: int) -> Matrix:
    try:
        numbers: Matrix = np.asarray(values, float).ravel()
    except TypeError, ValueError:
        raise InputError(f"{name} must hold a number for each row") from None
    if len(numbers) != count:
        raise InputError(f"X has {count:,} rows, but {name} has {len(numbers):,}")
    return numbers


def _error_bars(sigma: Any, count: int) -> Matrix | None:
    if sigma is None:
        return None
    bars = _numbers("sigma", sigma if np.ndim(sigma) else [sigma] * count, count)
    if (bars < 0).any():
        raise InputError("sigma must not be negative")
    return bars


def _is_few_valued(cells: Matrix) -> bool:
    count = len(np.unique(cells))
    return count <= min(_FEW_VALUES, len(cells) / _ROWS_A_VALUE) and not np.isnan(cells).any()


def _from_zero(least: float, low: float, high: float, count: int) -> Matrix:
    """Evenly spaced below `least`, and by equal factors above it."""
    return least * np.sinh(np.linspace(math.asinh(low / least), math.asinh(high / least), count))


def _spans_decades(values: Matrix) -> bool:
    """Whether a linear axis would crowd half of the values at its low end."""
    low, high = values.min(), values.max()
    return bool(0 < _LOG_RATIO * low <= high and np.median(values) < _LOG_CROWDING * high)


def _typical(column: Column, cells: Matrix) -> float:
    if column.kind == "category":
        codes, counts = np.unique(cells, return_counts=True)
        return float(codes[counts.argmax()])
    return float(np.nanquantile(cells, 0.5, method="nearest"))
