"""What a column of text means: numbers, truth values, dates or categories."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from semgp.errors import InputError
from semgp.tables.numbers import CURRENCY, GROUPING, MINUS, NUMBER_PATTERNS
from semgp.tables.spelling import MISSING_VALUE, TRUTH

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_TIME = r"(?:[t ,]+\d{1,2}:\d\d.*)?"
_YEAR_FIRST = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_TIME}"
_YEAR_LAST = rf"\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{{4}}){_TIME}"
_NAMED_MONTH = (
    rf"(?:\d\d?[-. ]+{_MONTH}[a-z]*\.?|{_MONTH}[a-z]*\.? \d\d?,?)[- ]\d\d(?:\d\d)?{_TIME}"
)
_STRAY_SHARE = 0.5  # A column with more numbers than this is one of numbers.


class Conventions(NamedTuple):
    """None leaves it to the cells to tell."""

    decimal: str | None = None
    day_first: bool | None = None
    place: Callable[[int], str] = lambda row: f"row {row + 1}"


def decimal_marks(text: pd.DataFrame) -> set[str]:
    """The marks that some cell in a column of numbers can only be read with."""
    cells = _present(text.melt(var_name="column").set_index("column")["value"])
    dot, comma = (cells.str.fullmatch(pattern) for pattern in NUMBER_PATTERNS.values())
    counts = (dot | comma).groupby(level=0).transform("mean") > _STRAY_SHARE
    return {mark for mark, x in ((".", dot & ~comma), (",", comma & ~dot)) if (x & counts).any()}


def _plain_numbers(text: pd.Series) -> pd.Series | None:
    """The quick way, for a column that holds nothing but numbers as programs write them."""
    try:
        pc.cast(pa.array(text.iloc[:100]), pa.float64())  # Failing on a long column is slow.
        numbers = pc.cast(pa.array(text), pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return pd.Series(numbers, text.index, name=text.name, copy=False)


def interpret(text: pd.Series, conventions: Conventions) -> pd.Series:
    """Floats, dates or the text itself. A stray word among numbers or dates is an error."""
    if conventions.decimal == "." and (numbers := _plain_numbers(text)) is not None:
        return numbers
    # Each distinct cell is looked at once.
    codes, distinct = pd.factorize(text)
    cells = _present(pd.Series(distinct, name=text.name, dtype="str"))
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct))[cells.index]
    for kind in _KINDS:
        fits = cells.str.fullmatch(f"(?:{kind.pattern})").to_numpy(bool)
        if counts[fits].sum() > kind.share * counts.sum() or fits.all():
            break
    else:
        return text
    values = kind.convert(cells[fits], conventions).reindex(cells.index)
    if values.hasnans:
        code = values.isna().idxmax()
        where = conventions.place(int(text.index[np.argmax(codes == code)]))
        raise InputError(
            f"column {text.name!r} holds {kind.noun}, but {where} has {distinct[code]!r:.40}; "
            "correct that cell, delete its row, or mark the column as categorical"
        )
    by_code = values.reindex(range(len(distinct) + 1)).to_numpy()  # The last is for gaps.
    return pd.Series(by_code[codes], text.index, name=text.name, copy=False)


def _present(text: pd.Series) -> pd.Series:
    cells = text.dropna().str.strip().str.lower()
    return cells[~cells.isin(MISSING_VALUE)]


def _numbers(cells: pd.Series, conventions: Conventions) -> pd.Series:
    marks = decimal_marks(cells.to_frame(0))
    decimal = marks.pop() if len(marks) == 1 else conventions.decimal
    if decimal is None and not marks and len(marked := cells[cells.str.contains("[.,]")]):
        raise InputError(
            f"in column {cells.name!r}, {marked.iloc[0]} could have a decimal mark or a thousands "
            "separator; say which with --decimal . or --decimal ,"
        )
    decimal = decimal or "."
    cells = cells[cells.str.fullmatch(NUMBER_PATTERNS[decimal])]
    cells = cells.str.replace(r"^(.*)\((.*)\)$|^(.*)-$", r"-\1\2\3", regex=True)  # As in accounts.
    separator = "," if decimal == "." else "."
    bare = cells.str.replace(f"[{GROUPING}%{separator}]|{CURRENCY}", "", regex=True)
    bare = bare.str.replace(MINUS, "-").str.replace(",", ".")
    is_share = cells.str.endswith("%") & ~bare.str.contains("e|inf")
    return bare.where(~is_share, bare + "e-2").astype(float)


def _dates(cells: pd.Series, conventions: Conventions) -> pd.Series:
    day_first, is_year_last = conventions.day_first, cells.str.fullmatch(_YEAR_LAST)
    parts = cells[is_year_last].str.extract(r"(\d+)([-/.])(\d+)")
    first, second = parts[0].astype(int), parts[2].astype(int)
    if day_first is None and (first != second).any():
        if max(first.max(), second.max()) <= 12 and (parts[1] != ".").any():
            example = cells[is_year_last][first != second].iloc[0]
            raise InputError(
                f"in column {cells.name!r}, {example} could be "
                "day first or month first; say which with --day-first or --month-first"
            )
        day_first = second.max() <= 12
    fits_order = (second if day_first else first) <= 12
    year_last = _parsed_dates(cells[is_year_last][fits_order], bool(day_first))
    return pd.concat([_parsed_dates(cells[~is_year_last], False), year_last])


def _parsed_dates(cells: pd.Series, day_first: bool) -> pd.Series:
    dates = pd.to_datetime(
        cells.str.upper(), format="mixed", dayfirst=day_first, utc=True, errors="coerce"
    )
    return dates.dt.as_unit("us").dt.tz_localize(None)


class _Kind(NamedTuple):
    noun: str
    pattern: str
    convert: Callable[[pd.Series, Conventions], pd.Series]
    share: float
    """A column is of this kind if more of its cells than this fit, or all do."""


_KINDS = (
    _Kind("numbers", "|".join(NUMBER_PATTERNS.values()), _numbers, _STRAY_SHARE),
    _Kind("dates", f"{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED_MONTH}", _dates, _STRAY_SHARE),
    _Kind("true and false", "|".join(TRUTH), lambda cells, _: cells.map(TRUTH), 1),
)
