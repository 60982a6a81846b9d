"""The columns that a model reads, and how a user's table becomes their numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from semgp.errors import InputError

Matrix = NDArray[np.float64]
Kind = Literal["number", "date", "category"]


@dataclass(frozen=True)
class Column:
    """To the formula a date is its days since 1970, and a category its place among the levels."""

    name: str
    low: float
    """With `high`, the range seen in training."""
    high: float
    kind: Kind = "number"
    levels: tuple[str | None, ...] = ()
    """None is the empty cell, if training had one."""


def frame_names(table: Any) -> list[str] | None:
    """The column names of a pandas or polars frame, unless they are mere positions."""
    labels = getattr(table, "columns", ())
    return [str(label) for label in labels] if any(isinstance(x, str) for x in labels) else None


def to_matrix(
    table: Any, columns: Sequence[Column], needed: Iterable[Any], by_name: bool
) -> Matrix:
    """`matrix[row, column]`. Columns that are not needed may be absent from a frame."""
    is_plain = isinstance(table, np.ndarray) and table.dtype.kind in "biuf"
    if is_plain and all(columns[k].kind == "number" for k in needed):
        _check_shape(table.shape, columns)
        return np.asarray(table, np.float64)
    from semgp.model import encoding  # pandas is slow to import, and arrays need none of it.

    names = frame_names(table) if by_name else None
    frame = encoding.as_frame(table)
    if names is None:
        _check_shape(np.shape(table), columns)
    places = {name: k for k, name in enumerate(names or [column.name for column in columns])}
    matrix = np.zeros((len(frame), len(columns)), order="F")
    for k in needed:
        name = columns[k].name
        if name not in places:
            raise InputError(f"the data has no column {name!r}, which the formula needs")
        if names and len(places) < len(names) and names.count(name) > 1:
            raise InputError(f"the data has two columns named {name!r}; rename one")
        matrix[:, k] = encoding.encode(frame.iloc[:, places[name]], columns[k])
    return matrix


def _check_shape(shape: tuple[int, ...], columns: Sequence[Column]) -> None:
    if len(shape) != 2 or shape[1] != len(columns):
        raise InputError(f"expected rows of {len(columns)} columns, but got the shape {shape}")
