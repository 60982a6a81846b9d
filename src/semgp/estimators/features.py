"""From a user's table to columns, and from columns to what a search may build on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import check_array

from semgp.compiled.memory import Array
from semgp.errors import InputError, check_distinct
from semgp.expr.graph import Expr, apply, constant, variable
from semgp.expr.operators import Op
from semgp.model import encoding
from semgp.model.columns import Column, frame_names

MAX_ROWS, MAX_COLUMNS = 50_000_000, 20_000
MAX_MAGNITUDE = 1e150  # Squares must not overflow.
_MOST_LEVELS = 64
_FEWEST_ROWS_A_LEVEL = 3


def read_columns(X: Any, counted: Array | None) -> tuple[Array, tuple[Column, ...], list[str]]:
    """The table as numbers, its columns, and notes. Only the counted rows are looked at."""
    if not hasattr(X, "columns") and not _holds_text(X):
        matrix = check_array(X, dtype=np.float64, ensure_all_finite=False)
        _check_extent(matrix.shape, counted)
        columns = [Column(f"x{k}", 0.0, 0.0) for k in range(matrix.shape[1])]
        return _measured(
            matrix if counted is None or counted.all() else matrix[counted], columns, []
        )
    frame = encoding.as_frame(X)
    _check_extent(frame.shape, counted)
    names = frame_names(frame) or [f"x{k}" for k in range(frame.shape[1])]
    check_distinct("columns", names)
    frame = frame if counted is None or counted.all() else frame[counted]
    matrix, columns, notes = np.empty(frame.shape, order="F"), [], []
    for k, name in enumerate(names):
        kind, series = encoding.understood(frame.iloc[:, k], name)
        levels = encoding.labels_in(series)[1] if kind == "category" else []
        if len(levels) >= 10 and len(levels) > (0.5 if len(levels) > 30 else 0.9) * series.count():
            notes.append(f"Column {name!r} was set aside: nearly all its texts differ.")
            levels = []
        columns.append(
            Column(
                name, 0.0, 0.0, kind, tuple(sorted(set(levels), key=lambda x: (x is None, x or "")))
            )
        )
        matrix[:, k] = encoding.encode(series, columns[-1]) if levels or kind != "category" else 0
    return _measured(matrix, columns, notes)


def _holds_text(X: Any) -> bool:
    cells = np.asarray(X) if isinstance(X, list | tuple | np.ndarray) else np.empty(0)
    return (
        cells.ndim == 2 and cells.dtype.kind in "OU" and any(isinstance(x, str) for x in cells.flat)
    )


def _check_extent(shape: tuple[int, ...], counted: Array | None) -> None:
    if counted is not None and len(counted) != shape[0]:
        raise InputError(
            f"X and y have inconsistent numbers of samples: {shape[0]} and {len(counted)}"
        )
    if not (0 < shape[0] <= MAX_ROWS and 0 < shape[1] <= MAX_COLUMNS):
        raise InputError(
            f"the table has {shape[0]:,} rows and {shape[1]:,} columns; the limits are 1 to "
            f"{MAX_ROWS:,} and 1 to {MAX_COLUMNS:,}"
        )


def _measured(
    matrix: Array, columns: list[Column], notes: list[str]
) -> tuple[Array, tuple[Column, ...], list[str]]:
    lows, highs = (
        np.nan_to_num(ends.reduce(matrix), posinf=np.inf, neginf=-np.inf).tolist()
        for ends in (np.fmin, np.fmax)
    )
    for column, low, high in zip(columns, lows, highs, strict=True):
        check_range(column.name, low, high)
    return (
        matrix,
        tuple(
            replace(c, low=low, high=high)
            for c, low, high in zip(columns, lows, highs, strict=True)
        ),
        notes,
    )


def check_range(name: str, low: float, high: float) -> None:
    if max(-low, high) == np.inf:
        raise InputError(
            f"column {name!r} holds an infinite value (inf); correct or remove the row"
        )
    if max(-low, high) > MAX_MAGNITUDE:
        raise InputError(f"column {name!r} holds a value beyond {MAX_MAGNITUDE:g}; rescale it")


def features_of(
    matrix: Array, columns: Sequence[Column], places: Array, weights: Array
) -> list[Expr]:
    """Numbers, with any gaps filled; a test for such gaps; and one for each common category."""
    features, has_gaps = [], np.isnan(matrix.min(axis=0))
    for k, column in enumerate(columns):
        if column.kind == "category":
            features += [
                apply(Op.IS, variable(k), code)
                for code in _tested_levels(matrix[places, k], column)
            ]
        elif not has_gaps[k]:
            features.append(variable(k))
        elif (present := ~np.isnan(values := matrix[places, k])).any():
            median = np.quantile(
                values[present], 0.5, weights=weights[present], method="inverted_cdf"
            )
            features += [apply(Op.FILL, variable(k), median), apply(Op.EMPTY, variable(k))]
    return features or [constant(0)]


def _tested_levels(codes: Array, column: Column) -> list[int]:
    """Of two levels, only the rarer is tested, so an unseen one counts as the commoner."""
    counts = np.bincount(codes.astype(int), minlength=len(column.levels))[: len(column.levels)]
    ranked = np.argsort(-counts, kind="stable")[int(len(counts) <= 2) : _MOST_LEVELS]
    return sorted(ranked[counts[ranked] >= min(_FEWEST_ROWS_A_LEVEL, len(codes) // 10)].tolist())
