"""Reading cells in SQL. They may be text, as they are in a table imported from a CSV file."""

import math
from collections.abc import Collection, Iterable
from typing import Any

from semgp.model.columns import UNSEEN, Column
from semgp.tables.spelling import BLANKS, MISSING_VALUE, TRUTH


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: Any) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value).upper()


def value_of(column: Column, tested: Collection[int]) -> str:
    """The number that the formula reads, or NULL for an empty cell."""
    if column.kind == "category":
        return _code(column, tested)
    value = _days(column) if column.kind == "date" else _number(column)
    words = [f"WHEN LOWER({_text(column)}) = '{x}' THEN {TRUTH[x]:g}e0" for x in _truths(column)]
    return " ".join([f"CASE WHEN {_is_sound(column)} THEN {value}", *words, "END"])


def is_readable(column: Column) -> str:
    """SQLite would take 39% for 39 and any word for 0, so such a row must get no prediction."""
    is_known = (
        f"LOWER(COALESCE({_text(column)}, '')) IN {_list([*MISSING_VALUE, *_truths(column)])}"
    )
    return f"CASE WHEN {_is_sound(column)} THEN 1 = 1 ELSE {is_known} END"


def _is_sound(column: Column) -> str:
    """A number is not turned into text for this, which would take ten times the whole query."""
    if column.kind == "date":
        return f"{_text(column)} LIKE '____-__-__%'"
    # A longer integer differs from its float.
    return f"{_number(column)} = {_cell(column)} OR ABS({_number(column)}) > 9e15"


def _number(column: Column) -> str:
    return f"CAST({_cell(column)} AS DOUBLE PRECISION)"


def _truths(column: Column) -> list[str]:
    return list(TRUTH) if column.kind == "number" and {column.low, column.high} <= {0, 1} else []


def _cell(column: Column) -> str:
    """Unqualified, SQLite would take a missing column's name for a string."""
    return f"data.{identifier(column.name)}"


def _text(column: Column) -> str:
    return f"TRIM(CAST({_cell(column)} AS VARCHAR))"


def _list(texts: Iterable[str]) -> str:
    return f"({', '.join(map(literal, texts))})"


def _code(column: Column, tested: Collection[int]) -> str:
    text = f"TRIM(CAST({_cell(column)} AS VARCHAR), '{BLANKS}')"
    empty = "NULL" if math.isnan(column.empty_code) else column.empty_code
    cases = [f"WHEN COALESCE({text}, '') IN {_list(column.empty_texts)} THEN {empty}"]
    cases += [
        f"WHEN {_matches(text, labels, column.is_cased)} THEN {code}"
        for code in sorted(tested)
        if (labels := column.spellings(code))
    ]
    return "CASE {}\n      ELSE {} END".format("\n      ".join(cases), UNSEEN)


def _matches(text: str, labels: list[str], is_cased: bool) -> str:
    if is_cased:
        return f"{text} IN {_list(labels)}"
    if all(map(str.isascii, labels)):
        return f"LOWER({text}) IN {_list(map(str.lower, labels))}"
    # Engines differ on the case of other letters, and SQLite knows none.
    forms = {form for x in labels for form in (x, x.lower(), x.upper(), x.title(), x.capitalize())}
    return f"LOWER({text}) IN ({', '.join(f'LOWER({literal(x)})' for x in sorted(forms))})"


def _days(column: Column) -> str:
    """The engines share no date function, but both can spell a date in the ISO way."""

    def part(start: int, length: int = 2) -> str:
        return f"CAST(NULLIF(SUBSTR({_text(column)}, {start}, {length}), '') AS DOUBLE PRECISION)"

    winter = f"(CASE WHEN {part(6)} < 3 THEN 1 ELSE 0 END)"
    year = f"({part(1, 4)} - {winter})"
    leap_days = f"FLOOR({year} / 4) - FLOOR({year} / 100) + FLOOR({year} / 400)"
    day = f"FLOOR((153 * ({part(6)} + 12 * {winter} - 3) + 2) / 5) + {part(9)}"
    seconds = f"COALESCE(({part(12)} * 60 + {part(15)}) * 60 + COALESCE({part(18, 9)}, 0), 0)"
    return f"365 * {year} + {leap_days} + {day} - 719469 + {seconds} / 86400e0"
