"""From a user's table to its columns, and their cells as numbers."""

import os
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from semgp.compiled.memory import Array
from semgp.errors import InputError, check_distinct, check_known
from semgp.model import encoding
from semgp.model.columns import Column, frame_labels, frame_names
from semgp.tables.spelling import notes_on_case, tidy_name, usual_spellings

MAX_ROWS, MAX_COLUMNS = 50_000_000, 20_000
MAX_MAGNITUDE = 1e150  # Squares must not overflow.

# So many distinct texts, on over such a share of the rows, leave too few rows for each level.
_NO_CATEGORY = (10, 0.9), (31, 0.5)


class Table(NamedTuple):
    matrix: Array
    columns: tuple[Column, ...]
    notes: list[str]


def read_columns(X: Any, counted: Array) -> Table:
    """Only the counted rows are looked at."""
    is_frame = hasattr(X, "columns") or isinstance(X, str | os.PathLike) or _holds_text(X)
    names, labels = frame_names(X), frame_labels(X) or ()
    X = encoding.as_frame(X) if is_frame else check_array(X, dtype=float, ensure_all_finite=False)
    _check_extent(len(X), X.shape[1], len(counted))
    names = names or [f"x{k}" for k in range(X.shape[1])]
    check_distinct("columns", names)
    X = X if counted.all() else X[counted]
    headers = {
        x: label
        for x, label in zip(names, labels, strict=False)
        if type(label) is str and label != x
    }
    table = Table(X, tuple(Column(x, 0.0, 0.0, header=headers.get(x, "")) for x in names), [])
    return _with_ranges(_from_frame(X, list(table.columns)) if is_frame else table)


def place_among(name: Any, names: list[str]) -> int:
    """Of the column that a setting names, or gives the place of."""
    name = names[name] if isinstance(name, Integral) and 0 <= int(name) < len(names) else str(name)
    check_known("column", [name := tidy_name(name)], names)
    return names.index(name)


def with_category(X: Any, name: Any) -> Any:
    """The table with one column as categories, even if it holds numbers."""
    frame = encoding.as_frame(X).copy(deep=False)
    place = place_among(name, frame_names(frame) or [])
    frame.isetitem(place, frame.iloc[:, place].astype("category"))
    return frame


def _holds_text(X: Any) -> bool:
    cells = np.asarray(X) if isinstance(X, list | tuple | np.ndarray) else np.empty(0)
    may_hold_text = cells.ndim == 2 and cells.dtype.kind in "OU"
    return may_hold_text and any(isinstance(x, str) for x in cells.flat)


def _check_extent(rows: int, columns: int, targets: int) -> None:
    if targets != rows:
        raise InputError(f"X and y have inconsistent numbers of samples: {rows} and {targets}")
    if not (0 < rows <= MAX_ROWS and 0 < columns <= MAX_COLUMNS):
        raise InputError(
            f"the table has {rows:,} rows and {columns:,} columns; the limits are 1 to "
            f"{MAX_ROWS:,} and 1 to {MAX_COLUMNS:,}"
        )


def _from_frame(frame: pd.DataFrame, columns: list[Column]) -> Table:
    numeric, notes = encoding.numeric_places(frame), list[str]()
    matrix = encoding.encode_frame(frame, columns, {k: k for k in sorted(numeric)})
    for k in (k for k in range(len(columns)) if k not in numeric):
        kind, series, unit = encoding.understood(frame.iloc[:, k], columns[k].name)
        levels = _levels(series, columns[k].name, notes) if kind == "category" else ()
        columns[k] = replace(columns[k], kind=kind, levels=levels, unit=unit)
        if levels or kind != "category":
            matrix[:, k] = encoding.encode(series, columns[k])
    return Table(matrix, tuple(columns), notes)


def _levels(series: pd.Series, name: str, notes: list[str]) -> tuple[str | None, ...]:
    """None at all for a column of names or remarks."""
    distinct = series.nunique(dropna=False)
    if any(distinct >= n and distinct > share * series.count() for n, share in _NO_CATEGORY):
        notes.append(f"Column {name!r} was set aside: nearly all its texts differ.")
        return ()
    counts = encoding.label_counts(series)
    empty = [None] if counts.pop("", 0) else []
    usual = usual_spellings(counts)
    notes += notes_on_case(name, usual)
    return (*sorted(set(usual.values()), key=lambda label: (label.lower(), label)), *empty)


def _with_ranges(table: Table) -> Table:
    ends = np.array([np.fmin.reduce(table.matrix), np.fmax.reduce(table.matrix)])
    lows, highs = np.where(np.isnan(ends), 0, ends).tolist()
    columns = []
    for column, low, high in zip(table.columns, lows, highs, strict=True):
        check_range(column.name, low, high)
        columns.append(replace(column, low=low, high=high))
    return table._replace(columns=tuple(columns))


def check_range(name: str, low: float, high: float) -> None:
    if max(-low, high) == np.inf:
        raise InputError(
            f"column {name!r} holds an infinite value (inf); correct or remove the row"
        )
    if max(-low, high) > MAX_MAGNITUDE:
        raise InputError(f"column {name!r} holds a value beyond {MAX_MAGNITUDE:g}; rescale it")
