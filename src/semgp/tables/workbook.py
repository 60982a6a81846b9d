"""Spreadsheets' own files."""

import contextlib
import csv
import dataclasses
import io
import zipfile
from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from semgp.errors import InputError, check_known
from semgp.tables.delimited import read_delimited
from semgp.tables.options import Reading
from semgp.tables.sheet import Sheet, usual_decimal
from semgp.tables.text import as_utf8, check_unpacked_size

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_workbook(data: bytes, reading: Reading, symbols: Collection[str]) -> Sheet:
    """By way of CSV. True numbers are written with the decimal mark of those typed as text."""
    rows = _rows(data, reading.sheet)
    typed_as_text = pd.DataFrame(rows, dtype=object).map(lambda x: x if type(x) is str else "0")
    decimal = reading.decimal or usual_decimal(typed_as_text)

    def spell(cell: Any) -> Any:
        is_number = type(cell) is float
        return repr(cell).removesuffix(".0").replace(".", decimal or ".") if is_number else cell

    csv.writer(text := io.StringIO()).writerows(map(spell, row) for row in rows)
    content = as_utf8(text.getvalue().encode(), None)
    sheet = read_delimited(content, dataclasses.replace(reading, delimiter=","), symbols)
    return dataclasses.replace(sheet, conventions=sheet.conventions._replace(usual_decimal=decimal))


def _rows(data: bytes, sheet: str | None) -> list[list[Any]]:
    import python_calamine

    try:
        if zipfile.is_zipfile(file := io.BytesIO(data)):
            check_unpacked_size(sum(x.file_size for x in zipfile.ZipFile(file).infolist()), data)
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {x: book.get_sheet_by_name(x, load_merged_cells=False) for x in book.sheet_names}
        filled = [name for name in sheets if sheets[name].width]
        check_known("sheet", filter(None, [sheet]), filled)
        tables = [x for x in filled if min(sheets[x].width, sheets[x].height) > 1] or filled
        if not sheet and len(tables) != 1:
            raise InputError(f"it has data on the sheets {filled}; choose one with --sheet")
        rows = sheets[name := sheet or tables[0]].to_python(skip_empty_area=False)
        if any("" in row for row in rows):
            with contextlib.suppress(python_calamine.MergedCellsNotSupported):
                merged = book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges
                _fill_down(rows, merged)
        return rows
    except (python_calamine.CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"it is not a readable workbook: {error}") from None


def _fill_down(rows: list[list[Any]], merged: Iterable[tuple[tuple[int, int], ...]]) -> None:
    """A cell that is merged down one column holds for each of its rows."""
    for (top, left), (bottom, right) in merged:
        for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0]) else ():
            row[left] = rows[top][left]
