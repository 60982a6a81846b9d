"""Reading a table from a file as people save it."""

import csv
import io
import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from semgp.errors import InputError, unknown
from semgp.tables.cells import MISSING_TEXT, Conventions, decimal_marks, interpret
from semgp.tables.layout import Layout, find_layout
from semgp.tables.text import decode, delimited_rows, read_bytes, sniff

_HEAD_ROWS = 100
_EVIDENCE_ROWS, _EVIDENCE_CHARACTERS = 2000, 1 << 18
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Reading:
    """What a user can say about a file. None leaves it to the file to tell."""

    encoding: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    header: bool | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Sheet:
    """A file's cells. Those of a text file stay text until they are asked for."""

    cells: pd.DataFrame
    conventions: Conventions
    notes: list[str]
    has_header: bool = True

    def typed(self, names: Collection[str], categorical: Collection[str] = ()) -> pd.DataFrame:
        for name in {*names, *categorical} - {*self.cells.columns}:
            raise unknown("column", name, self.cells.columns)
        columns = {name: self._column(name, name in categorical) for name in names}
        return pd.DataFrame(columns, self.cells.index, copy=False)

    def _column(self, name: str, is_categorical: bool) -> pd.Series:
        column = self.cells[name]
        if column.dtype != "str":
            return column.astype("category") if is_categorical else column
        column = column if is_categorical else interpret(column, self.conventions)
        if column.dtype != "str":
            return column
        return column.mask(column.isin(MISSING_TEXT)).astype(
            "category" if is_categorical else "str"
        )


def read_sheet(path: Path, reading: Reading = Reading()) -> Sheet:
    """CSV and its relatives, gzipped or not, a workbook or Parquet. `-` is standard input."""
    data = read_bytes(path)
    try:
        if reading.decimal not in (None, ".", ","):
            raise InputError("--decimal must be . or ,")
        if data.startswith(b"PAR1"):
            return Sheet(_parquet(data), Conventions(reading.decimal or ".", reading.day_first), [])
        if data.startswith(_WORKBOOKS):
            return _delimited(_workbook_as_csv(data, reading.sheet), csv.excel(), reading)
        text = decode(data, reading.encoding)
        dialect = sniff(text)
        if dialect.delimiter == " ":  # Columns lined up by eye.
            text = re.sub(
                r'("[^"]*")| +', lambda m: m[1] or " ", re.sub(r"(?m)^ +| +(?=\r?$)", "", text)
            )
        return _delimited(text, dialect, reading)
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None


def _parquet(data: bytes) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(io.BytesIO(data))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"it is a damaged Parquet file: {error}") from None
    return frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)


def _workbook_as_csv(data: bytes, sheet: str | None) -> str:
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
        filled = [name for name in sheets if sheets[name].width]
        if sheet is not None and sheet not in filled:
            raise unknown("sheet", sheet, filled)
        if sheet is None and len(filled) != 1:
            raise InputError(f"it has data on the sheets {filled}; choose one with --sheet")
        rows = sheets[sheet or filled[0]].to_python(skip_empty_area=False)
    except python_calamine.CalamineError as error:
        raise InputError(f"it is not a readable workbook: {error}") from None
    text = io.StringIO()
    csv.writer(text).writerows(
        [repr(x).removesuffix(".0") if type(x) is float else x for x in row] for row in rows
    )
    return text.getvalue()


def _delimited(text: str, dialect: csv.Dialect, reading: Reading) -> Sheet:
    layout = find_layout(
        list(itertools.islice(delimited_rows(text, dialect), _HEAD_ROWS)), reading.header
    )
    cells = _body(text, dialect, layout)

    def place(row: int) -> str:
        lines = (
            line
            for line, found in delimited_rows(text, dialect)
            if line > layout.skipped_lines and len(found) == len(layout.names)
        )
        return f"line {next(itertools.islice(lines, row, None))}"

    decimal = reading.decimal or _decimal_mark(cells.iloc[:_EVIDENCE_ROWS], text, dialect.delimiter)
    notes = [f"Skipped above the table: {title!r:.60}" for title in layout.titles]
    if not any(layout.names):
        notes.append("There is no header, so the columns are named x0, x1 and so on.")
    return Sheet(
        _named(cells, layout.names),
        Conventions(decimal, reading.day_first, place),
        notes,
        any(layout.names),
    )


def _decimal_mark(cells: pd.DataFrame, text: str, delimiter: str) -> str | None:
    """A point, unless the file gives cause for doubt. Then one clear column settles the others."""
    comma_in_a_number = re.compile(r'"[^",]*\d,\d' if delimiter == "," else r"\d,\d")
    if delimiter != ";" and not comma_in_a_number.search(text, endpos=_EVIDENCE_CHARACTERS):
        return "."
    marks = set().union(*(decimal_marks(cells[k]) for k in cells))
    return marks.pop() if len(marks) == 1 else None


def _body(text: str, dialect: csv.Dialect, layout: Layout) -> pd.DataFrame:
    """Trimmed text, with no blank rows. The index counts the rows that the file has."""
    ragged: list[str] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(dialect.delimiter + " \t\x1a") and not row.text.startswith("#"):
            ragged.append(row.text)
        return "error" if ragged else "skip"

    names = [str(k) for k in range(len(layout.names))]
    start = re.match(rf"(?:[^\r\n]*(?:\r\n|\r|\n|$)){{{layout.skipped_lines}}}", text)
    content = text[start.end() if start else 0 :].encode() or b"\n"
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(1 << 20, 256 * len(names))),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                newlines_in_values=b'"' in content,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(str(error)) from None
        rows = delimited_rows(text, dialect)
        line, found = next(
            (
                (n, x)
                for n, x in rows
                if n > layout.skipped_lines and len(x) != len(names) and any(x)
            ),
            (0, []),
        )
        raise InputError(
            f"line {line} has {len(found)} cells, but the table has {len(names)} columns"
        ) from None
    frame = pa.table(list(map(_trimmed, table.columns)), names).to_pandas()
    may_be_blank = len(names) > 1 and all(frame[name].hasnans for name in names)
    return frame.dropna(how="all") if may_be_blank else frame


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    raw = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks)
    if not any(b" " in part or b"\t" in part or b"\xa0" in part for part in raw):
        return column
    trimmed = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def _named(cells: pd.DataFrame, given: list[str]) -> pd.DataFrame:
    kept = {
        k: " ".join(name.split())
        for k, name in zip(cells, given, strict=True)
        if name or cells[k].notna().any()
    }
    names = [name or f"x{place}" for place, name in enumerate(kept.values())]
    if len(set(names)) < len(names):
        raise InputError(
            f"two columns are named {next(x for x in names if names.count(x) > 1)!r}; rename one"
        )
    return cells[list(kept)].set_axis(names, axis=1)
