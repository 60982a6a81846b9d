"""Spreadsheets' own files."""

import csv
import io
import re
from typing import Any

import python_calamine

from semgp.errors import InputError, check_known
from semgp.tables.cells import Conventions
from semgp.tables.delimited import read_delimited
from semgp.tables.numbers import NUMBER_PATTERNS
from semgp.tables.sheet import Sheet


def read_workbook(data: bytes, sheet: str | None, header: bool | None, given: Conventions) -> Sheet:
    """By way of CSV. True numbers are written with the decimal mark of those typed as text."""
    rows = _rows(data, sheet)
    texts = {cell.strip() for row in rows for cell in row if type(cell) is str and "," in cell}
    decimal = given.decimal or ("," if any(map(_has_decimal_comma, texts)) else ".")

    def spell(cell: Any) -> Any:
        return repr(cell).removesuffix(".0").replace(".", decimal) if type(cell) is float else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(spell, row) for row in rows)
    return read_delimited(text.getvalue().encode(), ",", header, given._replace(decimal=decimal))


def _has_decimal_comma(text: str) -> bool:
    return [mark for mark in ".," if re.fullmatch(NUMBER_PATTERNS[mark], text)] == [","]


def _rows(data: bytes, sheet: str | None) -> list[list[Any]]:
    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {x: book.get_sheet_by_name(x, load_merged_cells=False) for x in book.sheet_names}
        filled = [name for name in sheets if sheets[name].width]
        check_known("sheet", filter(None, [sheet]), filled)
        if not sheet and len(filled) != 1:
            raise InputError(f"it has data on the sheets {filled}; choose one with --sheet")
        return sheets[sheet or filled[0]].to_python(skip_empty_area=False)
    except python_calamine.CalamineError as error:
        raise InputError(f"it is not a readable workbook: {error}") from None
