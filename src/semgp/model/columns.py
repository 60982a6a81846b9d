"""The columns that a model reads, and how a user's table becomes their numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from semgp.errors import InputError, check_distinct
from semgp.tables.spelling import BLANKS, MISSING_TEXT, bare, tidy_name

Matrix = NDArray[np.float64]
Kind = Literal["number", "date", "duration", "category"]

UNSEEN = -1


@dataclass(frozen=True)
class Column:
    """A column of the training table.

    To the formula a date is its days since 1970 in UTC, a duration its length in days, and a
    category its place among the levels.
    """

    name: str
    low: float
    """With `high`, the range seen in training."""
    high: float
    kind: Kind = "number"
    levels: tuple[str | None, ...] = ()
    """None is the empty cell, if training had one."""
    header: str = ""
    """The name as the table had it, if that had stray spaces or line breaks."""
    unit: str = ""
    """What stood beside its numbers, such as kg."""

    @property
    def label(self) -> str:
        """The name by which a database that holds the training table knows it."""
        return self.header or self.name

    @property
    def is_time(self) -> bool:
        return self.kind in ("date", "duration")

    @cached_property
    def is_cased(self) -> bool:
        """Case counts only where it tells two levels apart. Spaces round a label never count."""
        return len({level and level.lower() for level in self.levels}) < len(self.levels)

    @cached_property
    def empty_texts(self) -> tuple[str, ...]:
        """The labels that stand for an empty cell."""
        if None in self.levels:
            return tuple(text for text in MISSING_TEXT if text not in self.levels)
        return tuple(text for text in MISSING_TEXT if self.key(text) not in self.codes)

    @cached_property
    def codes(self) -> dict[str, int]:
        """Each level's place, under the `key` of each of its spellings."""
        return {self.key(x): k for k in range(len(self.levels)) for x in self.spellings(k)}

    @cached_property
    def empty_code(self) -> int:
        """If training had no empty cell, one passes no test, like any other new value."""
        return self.levels.index(None) if None in self.levels else UNSEEN

    def spellings(self, code: int) -> list[str]:
        if (level := self.levels[code]) is None:
            return []
        return [level, f"{level}.0"] if bare(f"{level}.0") == level else [level]

    def key(self, label: str) -> str:
        return label.strip(BLANKS) if self.is_cased else label.strip(BLANKS).lower()

    def code(self, label: str | None) -> int:
        if label is None or label.strip(BLANKS) in self.empty_texts:
            return self.empty_code
        return self.codes.get(self.key(label), UNSEEN)


def frame_labels(table: Any) -> list[Any] | None:
    """The column labels of a pandas, polars or Arrow table."""
    labels = (
        table.column_names
        if hasattr(type(table), "column_names")
        else getattr(table, "columns", None)
    )
    return None if labels is None else list(labels)


def frame_names(table: Any) -> list[str] | None:
    """A table's column names. Columns labelled 0, 1 and so on are x0, x1, wherever they stand."""
    if (labels := frame_labels(table)) is None:
        return None
    prefix = "x" * all(isinstance(x, Integral) and not isinstance(x, Enum) for x in labels)
    words = (x.name if isinstance(x, Enum) and not isinstance(x, str) else x for x in labels)
    return [prefix + tidy_name(x if isinstance(x, str) else str(x)) for x in words]


def to_matrix(
    table: Any, columns: Sequence[Column], needed: Iterable[Any], by_name: bool
) -> Matrix:
    """`matrix[row, column]`. Columns that are not needed may be absent from a frame."""
    is_plain = isinstance(table, np.ndarray) and table.dtype.kind in "biuf"
    if is_plain and all(columns[k].kind == "number" for k in needed):
        _check_shape(table.shape, columns)
        return np.asarray(table, np.float64)
    from semgp.model import encoding  # pandas is slow to import, and arrays need none of it.

    frame, own = encoding.as_frame(table), [tidy_name(column.name) for column in columns]
    names = frame_names(table) if by_name else None
    is_unlabelled = frame_labels(table) == list(range(frame.shape[1]))
    if names is None or (is_unlabelled and not set(own) <= set(names)):
        _check_shape(np.shape(table), columns)
        names = own
    wanted = {own[k]: k for k in needed}
    check_present(wanted, names)
    check_distinct("columns", (name for name in names if name in wanted))
    places = {name: k for k, name in enumerate(names)}
    return encoding.encode_frame(frame, columns, {k: places[name] for name, k in wanted.items()})


def check_present(needed: Iterable[str], names: Iterable[str]) -> None:
    if absent := set(needed).difference(names):
        raise InputError(f"the data has no column {min(absent)!r}, which the formula needs")


def _check_shape(shape: tuple[int, ...], columns: Sequence[Column]) -> None:
    if len(shape) != 2 or shape[1] != len(columns):
        raise InputError(f"expected rows of {len(columns)} columns, but got the shape {shape}")
