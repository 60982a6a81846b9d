"""SQL that reads a cell as a number: a double, or NULL if it is empty, NaN or unreadable."""

import re
from typing import NamedTuple

from semgp.export.sql.dialects import (
    COMMON,
    DUCKDB,
    POSTGRESQL,
    SQLITE,
    Dialect,
    identifier,
    literal,
)
from semgp.export.sql.names import Names
from semgp.model.columns import Column
from semgp.tables.spelling import TRUTH

_LONGEST_DURATION = "1e6"  # In days. pandas writes micro- or nanoseconds to SQLite.
_LONG_INTEGER = 1e12  # A column that reaches this may come to hold integers that no double equals.


class Reading(NamedTuple):
    value: str
    helpers: tuple[str, ...] = ()
    """Columns that an earlier step must select."""


def cell_of(column: Column, dialect: Dialect) -> str:
    """The column in the table `data`. Unqualified, SQLite would take a missing one for a string."""
    if dialect is DUCKDB and column.label != column.name:  # Its read_csv trims headers.
        spellings = dict.fromkeys([column.label, column.label.strip(), column.name])
        return f"COLUMNS({literal('^(?:' + '|'.join(map(re.escape, spellings)) + ')$')})"
    return f"data.{identifier(column.label)}"


def text_of(cell: str) -> str:
    return f"TRIM(CAST({cell} AS TEXT))"


def read(column: Column, dialect: Dialect, names: Names) -> Reading:
    """The number that the formula sees, for any column but a category."""
    cell = cell_of(column, dialect)
    if column.kind == "date" and dialect is COMMON:
        return _date_by_arithmetic(
            cell, *(names.new(f"_{column.name}_{x}") for x in ("iso", "zone"))
        )
    if column.kind == "date":
        return Reading(_date(cell, dialect))
    if dialect.has_loose_types:
        return Reading(_loose_number(cell, column, dialect))
    if column.kind == "duration":
        return Reading(_days(f"{cell}::INTERVAL"))
    if dialect is POSTGRESQL and _may_be_boolean(column):  # It casts no boolean to a double.
        otherwise = f"NULLIF({cell}::TEXT::FLOAT8, 'NaN')"
        return Reading(_truth(f"{cell}::TEXT", otherwise))
    return Reading(f"NULLIF({cell}::FLOAT8, 'NaN')")


def _may_be_boolean(column: Column) -> bool:
    return column.kind == "number" and {column.low, column.high} <= {0, 1}


def _truth(word: str, otherwise: str) -> str:
    cases = " ".join(f"WHEN '{text}' THEN {value:g}e0" for text, value in TRUTH.items())
    return f"CASE {word} {cases} ELSE {otherwise} END"


def _loose_number(cell: str, column: Column, dialect: Dialect) -> str:
    """SQLite casts 39% to 39 and any word to 0. Only a true number equals its cast."""
    number = f"CAST({cell} AS FLOAT8)"
    is_number = f"{cell} = {number}"
    if column.kind == "duration":
        is_number += f" AND ABS({number}) < {_LONGEST_DURATION}"
    elif max(-column.low, column.high) > _LONG_INTEGER:
        is_number += f" OR ABS({number}) > 9e15"
    value = number if dialect is SQLITE else f"NULLIF({number}, 'NaN')"
    value = f"CASE WHEN {is_number} THEN {value} END"
    return _truth(f"LOWER({text_of(cell)})", value) if _may_be_boolean(column) else value


def _days(time: str) -> str:
    return f"EXTRACT(EPOCH FROM {time})::FLOAT8/86400"


def _date(cell: str, dialect: Dialect) -> str:
    if dialect is SQLITE:  # JULIANDAY also takes numbers, and the word "now".
        text = f"TRIM({cell})"
        return f"CASE WHEN {text} LIKE '____-__-__%' THEN JULIANDAY({text}) - 2440587.5 END"
    # A cast between times with and without a zone would bring in the session's.
    zoned, plain = _days(f"{cell}::TIMESTAMPTZ"), _days(f"{cell}::TIMESTAMP")
    return f"CASE WHEN {cell}::TEXT ~ '.*:.*[-+A-Z].*' THEN {zoned}\n      ELSE {plain} END"


def _date_by_arithmetic(cell: str, iso: str, zone: str) -> Reading:
    """The engines share no date function, but all spell a date in the ISO way."""

    def field(text: str, start: int, length: int = 2) -> str:
        return f"CAST('0' || SUBSTR({text}, {start}, {length}) AS FLOAT8)"

    year, month, day = field(iso, 1, 4), field(iso, 6), field(iso, 9)
    since_march = f"({year} + FLOOR(({month} - 3)/12))"
    clock, offset = f"REPLACE(SUBSTR({iso}, 12), {zone}, '')", f"REPLACE({zone}, ':', '')"
    lines = [
        f"CASE WHEN {iso} LIKE '____-__-__%' THEN 367*{year} - 719559",
        f"+ FLOOR(275*{month}/9) + {day}",
        f"- FLOOR(7*({since_march} + 1)/4)",
        f"- FLOOR(3*(FLOOR({since_march}/100) + 1)/4)",
        f"+ {field(iso, 12)}/24 + {field(iso, 15)}/1440 + {field(clock, 7, 12)}/86400",
        f"- CASE WHEN {zone} IN ('', 'Z', 'UTC') THEN 0",
        f"  ELSE CASE SUBSTR({zone}, 1, 1) WHEN '+' THEN 1 WHEN '-' THEN -1 END",
        f"  *({field(zone, 2)}/24 + {field(offset, 4)}/1440) END END",
    ]
    after_clock = f"LTRIM(SUBSTR({text_of(cell)}, 12), '0123456789:. ')"
    return Reading(
        "\n      ".join(lines), (f"{text_of(cell)} AS {iso}", f"{after_clock} AS {zone}")
    )
