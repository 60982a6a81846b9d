"""Numbers as people write them: with either decimal mark, separators, currencies and units."""

import pandas as pd

from semgp.errors import InputError
from semgp.tables.options import Conventions, Parsed

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF)"
_SPACES, _MINUS = " \u00a0\u202f", "\u2212\u2013"
_NO_AMOUNT = f"{_CURRENCY}[{_SPACES}]*-+|-+[{_SPACES}]*{_CURRENCY}"  # Zero, in accounts.
_UNIT = "[a-z°µμΩ][a-z°µμΩ/^²³·0-9]{0,9}"
_MOST_NAMED_AMOUNTS = 12  # So few amounts in mixed units, such as "6 months", are categories.
_DOUBTS_A_WITNESS = 50  # A tenth of three-digit decimals end in 0, and so show their mark.


def _pattern(decimal: str) -> str:
    group = _SPACES + "'\u2019" + ("," if decimal == "." else ".")
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}|\d+)"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?"
    before = f"(?:{_CURRENCY}[{_SPACES}]*)?"
    amount = f"{before}(?:{digits}|inf|infinity)(?:[{_SPACES}]?(?:%|{_CURRENCY}))?"
    return rf"{before}(?:[-+{_MINUS}]?{amount}|\({amount}\)|{amount}-)|{_NO_AMOUNT}"


_PATTERNS = {mark: _pattern(mark) for mark in ".,"}
NUMBER = f"(?:{'|'.join(_PATTERNS.values())})"
QUANTITY = f"({NUMBER})[{_SPACES}]?({_UNIT})?"


def matches(cells: pd.Series, pattern: str) -> pd.Series:
    return cells.str.fullmatch(f"(?:{pattern})", case=False)


def decimal_mark(cells: pd.Series) -> str | None:
    """The mark that these numbers show. One typo among many like 1,234 shows nothing."""
    witnesses, doubtful = _witnesses(cells)
    mark = max(witnesses, key=witnesses.__getitem__)
    needed = max(min(doubtful, 2), doubtful / _DOUBTS_A_WITNESS, min(witnesses.values()) + 1)
    return mark if witnesses[mark] >= needed else None


def parse_numbers(cells: pd.Series, conventions: Conventions) -> Parsed:
    """The cells that are numbers with the column's decimal mark, and in its commonest currency."""
    decimal = conventions.reading.decimal or _column_mark(cells, conventions.usual_decimal)
    currencies = cells.str.replace(f"(?i)^.*?({_CURRENCY}).*$|^.*$", r"\1", regex=True)
    unit, has_unit = _commonest(currencies)
    cells = cells[matches(cells, _PATTERNS[decimal]) & has_unit].str.lower()
    cells = cells.mask(matches(cells, _NO_AMOUNT), "0")
    cells = cells.str.replace(r"^(.*)\((.*)\)$|^(.*)-$", r"-\1\2\3", regex=True)  # As in accounts.
    extras = f"(?i){_CURRENCY}|[{_SPACES}'\u2019%{',' if decimal == '.' else '.'}]"
    bare = cells.str.replace(extras, "", regex=True).str.replace(f"[{_MINUS}]", "-", regex=True)
    values = bare.str.replace(",", ".")
    is_share = cells.str.contains("%") & ~values.str.contains("e|inf")
    return Parsed(
        values.where(~is_share, values + "e-2").astype(float), unit or "%" * int(is_share.any())
    )


def parse_quantities(cells: pd.Series, conventions: Conventions) -> Parsed | None:
    """The numbers that have the column's commonest unit. None for labels such as 1st and 2B."""
    amounts, units = (cells.str.replace(f"(?i)^{QUANTITY}$", x, regex=True) for x in (r"\1", r"\2"))
    unit, has_unit = _commonest(units.str.replace(r"^(\w{3,})s$", r"\1", regex=True))
    may_be_labels = len(cells) <= _MOST_NAMED_AMOUNTS or not cells.str.contains(" ").any()
    if may_be_labels and not has_unit.all():
        return None
    return Parsed(parse_numbers(amounts[has_unit], conventions).values, unit)


def _column_mark(cells: pd.Series, usual: str | None) -> str:
    """The mark that most of the cells need, or else the file's, or else that which they show."""
    witnesses, doubtful = _witnesses(cells)
    needed = next((mark for mark in witnesses if 2 * witnesses[mark] > len(cells)), None)
    if not (mark := needed or usual or decimal_mark(cells)) and doubtful:
        raise InputError(
            f"in column {cells.name!r}, {cells[cells.str.contains('[.,]')].iloc[0]} could have a "
            "decimal mark or a thousands separator; say which with --decimal . or --decimal ,"
        )
    return mark or "."


def _witnesses(cells: pd.Series) -> tuple[dict[str, int], int]:
    """How many cells can be read with only one mark, and how many differently with each."""
    cells = cells[cells.str.contains("[.,]")]
    dot, comma = (matches(cells, pattern) for pattern in _PATTERNS.values())
    return {".": (dot & ~comma).sum(), ",": (comma & ~dot).sum()}, (dot & comma).sum()


def _commonest(units: pd.Series) -> tuple[str, pd.Series]:
    """The commonest unit, and which cells have that or none."""
    unit = next(iter(units[units != ""].mode()), "")
    return unit, units.isin([unit, ""])
