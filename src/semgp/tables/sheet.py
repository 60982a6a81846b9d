"""A file's cells, before it is known which columns are wanted and as what."""

import re
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from semgp.errors import check_distinct, check_known
from semgp.tables.cells import interpret, present
from semgp.tables.layout import SUBTOTAL, Layout, is_footer, shown
from semgp.tables.numbers import NUMBER, decimal_mark, matches
from semgp.tables.options import Conventions, Parsed, Reading
from semgp.tables.spelling import empty_labels, tidy_name

_EVIDENCE_CELLS = 20_000  # The first so many settle the decimal mark, and what NA means.
_MOST_FOOTERS = 5
_ROWS_FOR_THREADS = 20_000


@dataclass(frozen=True)
class Sheet:
    cells: pd.DataFrame
    """Text, unless the file's format has types. The index counts the file's rows of data."""
    conventions: Conventions
    line_numbers: Callable[[], list[int]] = list
    headers: dict[str, str] = field(default_factory=dict)
    """Each name as it was written. Empty if the file has no header."""
    notes: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    """From a row of units. `typed` adds those in the cells, and its own notes."""

    @classmethod
    def of(
        cls,
        cells: pd.DataFrame,
        layout: Layout,
        reading: Reading,
        line_numbers: Callable[[], list[int]],
        is_european: bool,
    ) -> Self:
        """From the text under a header, less blank rows, footers and nameless empty columns."""
        kept = [
            k
            for k, x in enumerate(layout.names)
            if x.strip() or layout.keeps_empty_columns or _trimmed(cells.iloc[:, k]).count()
        ]
        names = {k: tidy_name(layout.names[k]) or f"x{place}" for place, k in enumerate(kept)}
        check_distinct("columns", names.values())
        cells = _without_blank_rows(cells.iloc[:, kept].set_axis(names.values(), axis=1))
        footers = _footers(cells)
        cells, notes = cells.iloc[: len(cells) - len(footers)], list(layout.notes)
        notes += [f"Skipped under the table: {shown(row)}" for row in footers]
        if footers and (is_subtotal := _subtotals(cells, footers[0])).any():
            cells = cells[~is_subtotal]
            notes.append(f"Skipped {is_subtotal.sum():,} row(s) of subtotals.")
        usual = reading.decimal or usual_decimal(cells, is_european)
        return cls(
            cells,
            Conventions(reading, usual, lambda row: f"line {line_numbers()[row]}"),
            line_numbers,
            {name: layout.names[k] for k, name in names.items() if layout.names[k].strip()},
            notes,
            {name: layout.units[k] for k, name in names.items() if layout.units},
        )

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def renamed(self, names: Sequence[str]) -> Self:
        """The first columns, under other names."""
        units = {new: self.units.get(old, "") for old, new in zip(self.names, names, strict=False)}
        cells = self.cells.iloc[:, : len(names)].set_axis(names, axis=1)
        return replace(self, cells=cells, units=units)

    def as_written(self, names: Sequence[str]) -> pd.DataFrame:
        """The columns' cells, trimmed. Here 007 is not 7."""
        check_known("column", names, self.names)
        return pd.DataFrame({name: _trimmed(self.cells[name]) for name in names}, self.cells.index)

    def typed(self, names: Sequence[str], categorical: Collection[str] = ()) -> pd.DataFrame:
        """The columns as numbers, dates, durations, text or, where asked for, categories."""

        def parse(column: pd.Series) -> Parsed:
            if column.name in categorical:
                return Parsed(_labels(column).astype("category"))
            parsed = (
                interpret(column, self.conventions) if column.dtype == "str" else Parsed(column)
            )
            return Parsed(_labels(column)) if parsed.values is column else parsed

        check_known("column", names, self.names)
        with ThreadPoolExecutor() as pool:
            each = pool.map if len(self.cells) >= _ROWS_FOR_THREADS else map
            columns = dict(zip(names, each(parse, [self.cells[x] for x in names]), strict=True))
        self.units.update({name: x.unit for name, x in columns.items() if x.unit})
        self.notes.extend(x.note for x in columns.values() if x.note and x.note not in self.notes)
        values = {name: parsed.values for name, parsed in columns.items()}
        return pd.DataFrame(values, self.cells.index, copy=len(values) > len(self.cells))


def usual_decimal(text: pd.DataFrame, is_european: bool = False) -> str | None:
    """A point, unless the table gives cause for doubt. Then its numbers settle it, or none does."""
    head = text.iloc[: 2 + _EVIDENCE_CELLS // max(text.shape[1], 1)].to_numpy()
    cells = pd.Series(head.ravel(), np.tile(range(text.shape[1]), len(head)), dtype="str")
    if not (is_european or cells.str.contains(",").any()):
        return "."
    is_number = matches(cells := present(cells), NUMBER)
    cells = cells[is_number & (is_number.groupby(level=0).transform("mean") > 0.5)]
    return decimal_mark(cells) if is_european or cells.str.contains(",").any() else "."


def _trimmed(column: pd.Series) -> pd.Series:
    return column.str.strip().pipe(lambda x: x.mask(x == "")) if column.dtype == "str" else column


def _labels(column: pd.Series) -> pd.Series:
    if (column := _trimmed(column)).dtype != "str":
        return column
    return column.mask(column.isin(empty_labels(column.iloc[:_EVIDENCE_CELLS].dropna().unique())))


def _without_blank_rows(cells: pd.DataFrame) -> pd.DataFrame:
    """In a table of one column, an empty cell is a row."""
    rows = cells.index if cells.shape[1] > 1 else cells.index[:0]
    for name in cells:
        if rows.empty:
            return cells
        column = cells[name] if len(rows) == len(cells) else cells[name][rows]
        rows = rows[column.isna() | column.str.isspace()]
    return cells.drop(rows)


def _subtotals(cells: pd.DataFrame, footer: list[str]) -> pd.Series:
    """The rows, such as North Total, that are labelled in the column of the grand total's label."""
    place = next((k for k, cell in enumerate(footer) if cell), 0)
    is_total = bool(re.fullmatch(SUBTOTAL, footer[place]))
    return cells.iloc[:, place].str.fullmatch(SUBTOTAL) & is_total


def _footers(cells: pd.DataFrame) -> list[list[str]]:
    """The last rows that are no data. A label such as Total that other rows have too is data."""
    footers: list[list[str]] = []
    for row in cells.iloc[1:].tail(_MOST_FOOTERS).to_numpy(na_value="")[::-1]:
        place = int((row != "").argmax())
        texts = [cell.strip() for cell in row]
        if not is_footer(texts) or (cells.iloc[:, place] == row[place]).sum() > 1:
            break
        footers.insert(0, texts)
    return footers
