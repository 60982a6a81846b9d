"""Dates and durations as people write them. A column's dates share one order of their parts."""

import pandas as pd

from semgp.errors import InputError
from semgp.tables.options import Conventions, Parsed, Reading

_NAME = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLOCK = r"\d+:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?"
_TIME = rf"{_CLOCK}(?:\W?[ap]\.?m\.?)? ?(?:z|utc|gmt)?(?:[+-]\d\d?:?(?:\d\d)?)?"
DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    rf"(\d{{4}}|\d\d?|{_NAME})(?:st|nd|rd|th)?(?:[-/.]|\.? )(\d\d?|{_NAME})(?:st|nd|rd|th)?"
    rf"(?:[-/.]|[.,]? )(\d{{4}}|\d\d?)(?:(?:t|,? +| at )({_TIME}))?"
)
MONTH = rf"(\d{{4}})-(0[1-9]|1[0-2])|({_NAME})\.?[- ](\d{{4}})|({_NAME})-(\d\d)"
DURATION = rf"(?:-?\d+ days?,? \+?)?{_CLOCK}"
_YEAR_FIRST, _DAY_FIRST, _MONTH_FIRST = r"\1-\2-\3", r"\3-\2-\1", r"\3-\1-\2"


def parse_dates(cells: pd.Series, conventions: Conventions) -> Parsed:
    """The cells that are dates, in UTC. If their order is in doubt, the error says so."""
    parts, times = (cells.str.replace(f"(?i)^{DATE}$", x, regex=True) for x in (_YEAR_FIRST, r"\4"))
    has_year_first, is_named = parts.str.match(r"\d{4}"), parts.str.contains(r"[^\d-]")
    certain = _iso(parts, _DAY_FIRST).mask(parts.str.match(r"\D"), _iso(parts, _MONTH_FIRST))
    certain = certain.where(is_named).mask(has_year_first, parts)
    orders = _possible_orders(cells[certain.isna()], conventions.reading.day_first)
    readings = [certain.fillna(_iso(parts, order)) for order in orders]
    days = list(map(_days, readings))
    best = max(range(len(days)), key=lambda k: days[k].count())
    for order, rival in zip(orders, days, strict=True):
        if rival.count() == days[best].count() and not rival.equals(days[best]):
            doubt = "day first or month first; say --day-first or --month-first"
            if _YEAR_FIRST in (order, orders[best]):
                doubt = "year first or last; write years in full, or say --day-first"
            _refuse(cells[rival != days[best]], doubt)
    # Spreadsheets agree on the century of every two-digit year but these.
    _refuse(cells[readings[best].str.match(r"[34]\d-")], "in either century; write years in full")
    note = f"In column {cells.name!r}, two-digit years are read as 1950 to 2029."
    has_short_years = readings[best].str.match(r"\d\d-").any()
    return Parsed(days[best] + _since_midnight(times), note=note * int(has_short_years))


def parse_months(cells: pd.Series, conventions: Conventions) -> Parsed:
    """Each month as its first day. Jan-21 is how spreadsheets write January 2021."""
    first_days = cells.str.replace(f"(?i)^(?:{MONTH})$", r"1-\2\3\5-\1\4\6", regex=True)
    return parse_dates(first_days, conventions._replace(reading=Reading(day_first=True)))


def parse_durations(cells: pd.Series, _: Conventions) -> Parsed:
    """Lengths of time, and times of day, which count from midnight."""
    with_seconds = cells.where(cells.str.count(":") > 1, cells + ":00")
    return Parsed(pd.to_timedelta(with_seconds, errors="coerce").dt.as_unit("us"))


def _possible_orders(cells: pd.Series, day_first: bool | None) -> list[str]:
    if day_first is not None:
        return [_DAY_FIRST if day_first else _MONTH_FIRST]
    versions = cells[cells.str.fullmatch(r"\d+\.\d+\.\d\d?") & (cells.str.len() < 8)]
    _refuse(versions, "a date or a version; say --day-first, or mark the column as categorical")
    if cells.str.match(r"\d+\.").all():
        return [_DAY_FIRST]
    return [_DAY_FIRST, _MONTH_FIRST, *[_YEAR_FIRST] * int(cells.str.match(r"\d\d-\d\d-").all())]


def _iso(parts: pd.Series, order: str) -> pd.Series:
    return parts.str.replace("^(.*)-(.*)-(.*)$", order, regex=True)


def _days(iso: pd.Series) -> pd.Series:
    for short, full in (
        (r"^([0-4]\d-)", r"20\1"),
        (r"^(\d\d-)", r"19\1"),
        (r"(-\D{3})[^-]+", r"\1"),
    ):
        iso = iso.str.replace(short, full, regex=True)
    numbered, named = (pd.to_datetime(iso, format=f"%Y-%{x}-%d", errors="coerce") for x in "mb")
    return numbered.dt.as_unit("us").fillna(named)


def _since_midnight(times: pd.Series) -> pd.Series:
    # pandas reads UTC+02:00 as POSIX does, with the opposite sign to what people mean.
    times = times.mask(times == "", "0:00").str.upper().str.replace("UTC|GMT", "", regex=True)
    moments = pd.to_datetime("1970-01-01 " + times, format="mixed", utc=True, errors="coerce")
    return (moments - pd.Timestamp(0, tz="UTC")).dt.as_unit("us")


def _refuse(doubtful: pd.Series, doubt: str) -> None:
    if len(doubtful):
        raise InputError(f"in column {doubtful.name!r}, {doubtful.iloc[0]} could be {doubt}")
