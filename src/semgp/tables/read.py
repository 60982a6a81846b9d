"""Reading a table from a file as people save it."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from semgp.errors import InputError, check_distinct, check_known
from semgp.files import PathLike
from semgp.tables.cells import Conventions
from semgp.tables.delimited import read_delimited
from semgp.tables.sheet import Sheet
from semgp.tables.text import as_utf8, read_bytes, sniff_delimiter
from semgp.tables.workbook import read_workbook

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Reading:
    """What a user can say about a file. None leaves it to the file to tell."""

    encoding: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    header: bool | None = None
    sheet: str | None = None


def read_table(path: PathLike, categorical: Collection[str] = (), **reading: Any) -> pd.DataFrame:
    """A file as the command line reads it.

    `reading` may give `encoding`, `decimal`, `day_first`, `header` and `sheet`.
    """
    sheet = read_sheet(Path(path), Reading(**reading))
    categorical = [categorical] if isinstance(categorical, str) else categorical
    check_known("column", categorical, sheet.names)
    return sheet.typed(sheet.names, categorical).reset_index(drop=True)


def read_sheet(path: Path, reading: Reading = Reading()) -> Sheet:
    """CSV and its relatives, gzipped or not, a workbook or Parquet. `-` is standard input."""
    data, given = read_bytes(path), Conventions(reading.decimal, reading.day_first)
    try:
        if reading.decimal not in (None, ".", ","):
            raise InputError("--decimal must be . or ,")
        if path.suffix.lower() in (".pla", ".truth"):
            raise InputError("it is a truth table; use semgp synth")
        if data.startswith(b"PAR1"):
            return Sheet(_parquet(data), given._replace(decimal=reading.decimal or "."))
        if data.startswith(_WORKBOOKS):
            return read_workbook(data, reading.sheet, reading.header, given)
        data = as_utf8(data, reading.encoding)
        return read_delimited(data, sniff_delimiter(data), reading.header, given)
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None


def _parquet(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.read_table(pa.BufferReader(data))
        # With a gap, long ids would otherwise be rounded to floats.
        frame = table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"it is a damaged Parquet file: {error}") from None
    frame = frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)
    check_distinct("columns", frame.columns)
    for name in (field.name for field in table.schema if pa.types.is_nested(field.type)):
        frame[name] = frame[name].map(str, "ignore").astype("str")
    return frame
