"""Reading a table from a file as people save it."""

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from semgp.errors import InputError, check_distinct, check_known
from semgp.files import PathLike
from semgp.tables.delimited import read_delimited
from semgp.tables.options import Conventions, Reading
from semgp.tables.sheet import Sheet
from semgp.tables.spelling import tidy_name
from semgp.tables.text import as_utf8, check_unpacked_size, read_bytes
from semgp.tables.workbook import WORKBOOK_STARTS, read_workbook

_PARQUET_START = b"PAR1"


def read_table(path: PathLike, categorical: Collection[str] = (), **reading: Any) -> pd.DataFrame:
    """A file as the command line reads it.

    `reading` may give `encoding`, `delimiter`, `decimal`, `day_first`, `header` and `sheet`.
    """
    sheet = read_sheet(Path(path), Reading(**reading))
    categorical = [categorical] if isinstance(categorical, str) else categorical
    check_known("column", categorical, sheet.names)
    return sheet.typed(sheet.names, categorical).reset_index(drop=True)


def read_sheet(path: Path, reading: Reading) -> Sheet:
    """CSV and its relatives, gzipped or not, a workbook or Parquet. `-` is standard input."""
    with naming(path):
        if path.suffix.lower() in (".pla", ".truth"):
            raise InputError("it is a truth table; use semgp synth")
        return sheet_of(read_bytes(path), reading)


def sheet_of(data: bytes, reading: Reading, symbols: Collection[str] = ()) -> Sheet:
    """The table in a file's content. A row made of `symbols` is never taken for a header."""
    if data.startswith(_PARQUET_START):
        return _read_parquet(data, reading)
    if data.startswith(WORKBOOK_STARTS):
        return read_workbook(data, reading, symbols)
    return read_delimited(as_utf8(data, reading.encoding), reading, symbols)


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Add the file's name to any complaint about its content."""
    try:
        yield
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None


def _read_parquet(data: bytes, reading: Reading) -> Sheet:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        check_unpacked_size(file.metadata.num_rows * file.metadata.num_columns, data)
        # With a gap, long ids would otherwise be rounded to floats.
        frame = file.read().to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"it is a damaged Parquet file: {error}") from None
    frame = frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)
    for name in (field.name for field in file.schema_arrow if pa.types.is_nested(field.type)):
        frame[name] = frame[name].map(str, "ignore").astype("str")
    check_distinct("columns", names := list(map(tidy_name, frame.columns)))
    headers = dict(zip(names, frame.columns, strict=True))
    return Sheet(frame.set_axis(names, axis=1), Conventions(reading), headers=headers)
