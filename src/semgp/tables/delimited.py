"""CSV and its relatives."""

import codecs
import contextlib
import functools
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from semgp.errors import InputError, check_distinct
from semgp.tables.cells import Conventions, decimal_marks
from semgp.tables.layout import HEAD_ROWS, Layout, find_layout
from semgp.tables.sheet import Sheet
from semgp.tables.spelling import MISSING_TEXT, MISSING_VALUE
from semgp.tables.text import delimited_rows

_GUESSING_ROWS = 20
_EVIDENCE_ROWS, _EVIDENCE_BYTES = 2000, 1 << 18
_BLOCK_BYTES = 1 << 20
_GAPS = frozenset((*MISSING_TEXT, *MISSING_VALUE))


def read_delimited(data: bytes, delimiter: str, header: bool | None, given: Conventions) -> Sheet:
    if delimiter == " ":  # Columns lined up by eye.
        data = re.sub(rb"(?m)^ +| +(?=\r?$)", b"", data.removeprefix(codecs.BOM_UTF8))
        data = re.sub(rb'("[^"]*")| +', lambda found: found[1] or b" ", data)
    head = list(itertools.islice(delimited_rows(data, delimiter), HEAD_ROWS))
    body = _Body(data, delimiter, layout := find_layout(head, header))
    decimal = given.decimal or body.decimal_mark()
    table = body.cells(decimal)
    body.check_last_quote(table)
    empty = [column.null_count == len(table) for column in table.columns]
    kept = [k for k, name in enumerate(layout.names) if name or not empty[k]]
    names = [" ".join(layout.names[k].split()) or f"x{place}" for place, k in enumerate(kept)]
    check_distinct("columns", names)
    cells = table.select(kept).to_pandas().set_axis(names, axis=1)
    if len(layout.names) > 1 and _blank_rows(table):
        cells = cells.drop(_blank_rows(body.parse()))  # In text, a row of NA is not blank.

    def reread(places: list[int]) -> pd.DataFrame:
        return body.parse(only=[kept[k] for k in places]).to_pandas()

    conventions = Conventions(decimal, given.day_first, body.place)
    return Sheet(cells, conventions, layout.notes, any(layout.names), reread)


class _Body(NamedTuple):
    data: bytes
    delimiter: str
    layout: Layout

    def place(self, row: int) -> str:
        whole = (line for line, cells in self._rows() if len(cells) == len(self.layout.names))
        return f"line {next(itertools.islice(whole, row, None))}"

    def decimal_mark(self) -> str | None:
        """A point, unless the file gives cause for doubt. Then any clear column settles it."""
        comma_in_a_number = re.compile(rb'"[^",]*\d,\d' if self.delimiter == "," else rb"\d,\d")
        if self.delimiter != ";" and not comma_in_a_number.search(self.data, 0, _EVIDENCE_BYTES):
            return "."
        rows = (cells for _, cells in itertools.islice(self._rows(), _EVIDENCE_ROWS))
        marks = decimal_marks(pd.DataFrame(rows, dtype="str"))
        return marks.pop() if len(marks) == 1 else None

    def cells(self, decimal: str | None) -> pa.Table:
        """Columns that start as plain numbers are parsed as such at once, if they all stay so."""
        columns = zip(*self.layout.first_rows[:_GUESSING_ROWS], strict=True)
        if decimal and (plain := {k for k, x in enumerate(columns) if _are_plain(x, decimal)}):
            with contextlib.suppress(InputError):
                return self.parse(plain, decimal)
        return self.parse()

    def parse(
        self, numbers: Collection[int] = (), decimal: str = ".", only: Sequence[int] = ()
    ) -> pa.Table:
        width = len(self.layout.names)
        kinds = {str(k): pa.float64() if k in numbers else pa.large_string() for k in range(width)}
        above = re.match(
            rb"(?:[^\r\n]*(?:\r\n|\r|\n|$)){%d}" % self.layout.skipped_lines, self.data
        )
        content = memoryview(self.data)[above.end() if above else 0 :] or b"\n"
        block = _BLOCK_BYTES * (1 + width // 256)
        reading = pyarrow.csv.ReadOptions(column_names=list(kinds), block_size=block)
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.delimiter,
            newlines_in_values=b'"' in self.data,
            invalid_row_handler=self._on_ragged,
        )
        converting = pyarrow.csv.ConvertOptions(
            column_types=kinds,
            null_values=list(_GAPS),
            decimal_point=decimal,
            include_columns=list(map(str, only)),
            check_utf8=False,
        )
        try:
            table = pyarrow.csv.read_csv(pa.BufferReader(content), reading, parsing, converting)
        except pa.ArrowInvalid as error:
            raise InputError(str(error) if numbers else self._fault() or str(error)) from None
        return pa.table(list(map(_trimmed, table.columns)), table.column_names)

    def check_last_quote(self, table: pa.Table) -> None:
        """Left open in the last column, it swallows the rest of the file without a ragged row."""
        last_cell = str(table.columns[-1][-1]) if len(table) else ""
        if re.search(r"[\r\n]", last_cell) and not self.data.rstrip().endswith(b'"'):
            raise InputError(f"the quote that opens {last_cell!r:.30} is never closed")

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        rows = delimited_rows(self.data, self.delimiter)
        return (row for row in rows if row[0] > self.layout.skipped_lines)

    def _on_ragged(self, row: pyarrow.csv.InvalidRow) -> str:
        return "skip" if self._says_nothing(row.text) else "error"

    def _says_nothing(self, line: str) -> bool:
        return line.startswith("#") or not line.strip(self.delimiter + " \t\x1a")

    def _fault(self) -> str | None:
        width = len(self.layout.names)
        for line, cells in self._rows():
            if len(cells) != width and not self._says_nothing("".join(cells)):
                return f"line {line} has {len(cells)} cells, but the table has {width} columns"
        return None


def _blank_rows(table: pa.Table) -> list[int]:
    if not all(column.null_count for column in table.columns):
        return []
    is_blank = functools.reduce(pc.and_, (column.is_null() for column in table.columns))
    return list(np.flatnonzero(is_blank))


def _are_plain(cells: Sequence[str], decimal: str) -> bool:
    present = [cell for cell in cells if cell not in _GAPS]
    pattern = rf"(?:-?\d+(?:[{decimal}]\d+)?(?:[eE][+-]?\d+)?\n)+"
    return re.fullmatch(pattern, "\n".join([*present, ""])) is not None


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type == pa.float64():
        return column
    trimmed = pc.utf8_trim_whitespace(column)
    is_blank = pc.equal(trimmed, "")
    return pc.if_else(is_blank, None, trimmed) if pc.any(is_blank).as_py() else trimmed
