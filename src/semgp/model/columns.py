"""The columns that a model reads, and how a user's table becomes their numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semgp.errors import InputError

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Column:
    name: str
    low: float
    """With `high`, the range seen in training."""
    high: float


def is_frame(table: Any) -> bool:
    """Whether it is a pandas or polars frame, or one like them."""
    return hasattr(table, "columns")


def frame_names(table: Any) -> list[str] | None:
    """The column names of a frame, unless they are mere positions."""
    if is_frame(table) and any(isinstance(label, str) for label in table.columns):
        return [str(label) for label in table.columns]
    return None


def to_matrix(
    table: Any, columns: Sequence[Column], needed: Iterable[Any], by_name: bool
) -> Matrix:
    """`matrix[row, column]`. Columns that are not needed may be absent from a frame."""
    names = frame_names(table) if by_name else None
    if names is None:
        return _by_position(table, len(columns))
    labels = dict(zip(names, table.columns, strict=True))
    matrix = np.zeros((len(table), len(columns)), order="F")
    for k in needed:
        name = columns[k].name
        if name not in labels:
            raise InputError(f"the data has no column {name!r}, which the formula needs")
        if len(labels) < len(names) and names.count(name) > 1:
            raise InputError(f"the data has two columns named {name!r}; rename one")
        matrix[:, k] = as_numbers(table[labels[name]], name)
    return matrix


def as_numbers(values: Any, name: str) -> Matrix:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"column {name!r} must hold numbers: {error}") from None


def _by_position(table: Any, width: int) -> Matrix:
    matrix = np.asarray(table, np.float64)
    if matrix.ndim != 2 or matrix.shape[1] != width:
        raise InputError(f"expected rows of {width} columns, but got the shape {matrix.shape}")
    return matrix
