"""What differs between SQL engines, apart from operators and the reading of cells."""

from dataclasses import dataclass
from typing import Any

from semgp.tables.spelling import BLANKS

_EXACT_DIGITS = 15  # A decimal of no more digits is cast to the nearest double.


@dataclass(frozen=True)
class Dialect:
    name: str
    """Its key in `Operator.spellings`."""
    fence: str = ""
    """A clause that keeps the engine from copying a step's expressions into each of their uses."""
    has_loose_types: bool = False
    """Whether any cell may be text, and true and false are held as 1 and 0."""
    needs_exponents: bool = False
    """Whether 0.5 would be a decimal of few digits, where 0.5e0 is a double."""
    one: str = "1e0"
    """The number 1 as a double."""
    blanks: str = " || ".join(f"CHR({ord(blank)})" for blank in BLANKS)
    """The characters to trim from a category."""

    def number(self, value: float) -> str:
        text = repr(value)
        return f"{text.removesuffix('.0')}e0" if self.needs_exponents and "e" not in text else text

    def beside_double(self, value: float) -> str:
        """A number that the engine will cast, because the other operand is a double."""
        text = repr(value)
        return text if sum(map(str.isdigit, text)) <= _EXACT_DIGITS else self.number(value)


SQLITE = Dialect(
    "sqlite",
    "LIMIT -1 OFFSET 0",
    has_loose_types=True,
    one="1.0",
    blanks=f"CHAR({', '.join(str(ord(blank)) for blank in BLANKS)})",
)
DUCKDB = Dialect("duckdb", needs_exponents=True)
POSTGRESQL = Dialect("postgresql", "OFFSET 0", one="1::FLOAT8")
COMMON = Dialect(
    "sql",
    "LIMIT 1e18 OFFSET 0",
    has_loose_types=True,
    needs_exponents=True,
    blanks=f"'{BLANKS}' /* space, tab, no-break space */",
)
"""What the three engines share."""
DIALECTS = {dialect.name: dialect for dialect in (SQLITE, DUCKDB, POSTGRESQL)}


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: Any) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value).upper()
