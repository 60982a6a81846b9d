"""CSV and its relatives."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator

import clevercsv
import pyarrow as pa
import pyarrow.csv

from semgp.errors import InputError
from semgp.tables.layout import HEAD_ROWS, Line, find_layout, is_remark
from semgp.tables.options import DELIMITERS, Reading
from semgp.tables.sheet import Sheet

_SAMPLE_LENGTH, _SAMPLE_LINES = 1 << 17, 30
_BLOCK_BYTES = 1 << 20  # For each 256 columns, so that a block holds many rows.


def read_delimited(data: bytes, reading: Reading, symbols: Collection[str] = ()) -> Sheet:
    """The table in UTF-8 text. A row made of `symbols` is data, whatever it looks like."""
    if b"\0" in data:
        raise InputError("it holds a NUL character, so it is not text, or needs its --encoding")
    delimiter = reading.delimiter or _delimiter(data[:_SAMPLE_LENGTH].decode(errors="ignore"))
    if delimiter == " ":  # Columns lined up by eye.
        data = re.sub(rb'("[^"]*")|^ +| +(?=[ \r]|$)', rb"\1", data, flags=re.MULTILINE)
    head = list(itertools.islice(_lines(data, delimiter), HEAD_ROWS))
    layout = find_layout(head, reading.header, symbols)
    width = len(layout.names)

    def body() -> Iterator[Line]:
        return (line for line in _lines(data, delimiter) if line.number > layout.skipped_lines)

    try:
        cells = _split(data, delimiter, layout.skipped_lines, width)
    except pa.ArrowInvalid as error:
        faults = (
            f"line {number} has {len(cells)} cells, but the table has {width} columns"
            for number, cells in body()
            if len(cells) != width and not is_remark(cells)
        )
        raise InputError(next(faults, str(error))) from None
    # Left open in the last column, a quote swallows the rest of the file without a ragged row.
    last_cell = str(cells.columns[-1][-1]) if len(cells) else ""
    if re.search(r"[\r\n]", last_cell) and not re.search(rb'"\s*$', data[-_SAMPLE_LENGTH:]):
        raise InputError(f"the quote that opens {last_cell!r:.30} is never closed")

    def line_numbers() -> list[int]:
        return [line.number for line in body() if len(line.cells) == width]

    return Sheet.of(cells.to_pandas(), layout, reading, line_numbers, is_european=delimiter == ";")


def _delimiter(text: str) -> str:
    lines = text.splitlines()[:_SAMPLE_LINES]
    if re.fullmatch(r"[^,\n]*(\n-?\d+(,\d+)?)+|\w+(\n-?[\d.]+ [^\d\s,;|]+)+", "\n".join(lines)):
        return "\t"  # One column of numbers with decimal commas or units, under its name.
    # Where no number stands alone, spaces are those within names.
    has_lone_number = any(re.search(r"(^| )[-+.]*\d", line) for line in lines)
    likely = [mark for mark in DELIMITERS if mark != " " or has_lone_number]
    found = clevercsv.Detector().detect("\n".join(lines), delimiters=likely)
    return (found and found.delimiter) or ","


def _split(data: bytes, delimiter: str, skipped_lines: int, width: int) -> pa.Table:
    """Every cell as text, or null if it is empty."""

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        return "skip" if is_remark(row.text.split(delimiter)) else "error"

    kinds = dict.fromkeys(map(str, range(width)), pa.large_string())
    above = re.match(rb"(?:[^\r\n]*(?:\r\n|\r|\n|$)){%d}" % skipped_lines, data)
    return pyarrow.csv.read_csv(
        pa.BufferReader(memoryview(data)[above.end() if above else 0 :] or b"\n"),
        pyarrow.csv.ReadOptions(
            column_names=list(kinds), block_size=_BLOCK_BYTES * (1 + width // 256)
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=b'"' in data, invalid_row_handler=on_ragged
        ),
        pyarrow.csv.ConvertOptions(
            column_types=kinds, null_values=[""], strings_can_be_null=True, check_utf8=False
        ),
    )


def _lines(data: bytes, delimiter: str) -> Iterator[Line]:
    """Rows of any width with their line numbers, for the titles above a table and for messages."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader = csv.reader(text, delimiter=delimiter)
    try:
        yield from (Line(reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not part of a table: {error}") from None
