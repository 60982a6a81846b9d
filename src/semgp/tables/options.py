"""What a user can say about a file, and what the parsers of its columns take and give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from semgp.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

DELIMITERS = (",", ";", "\t", "|", " ")


@dataclass(frozen=True)
class Reading:
    """How to read a file. What is given always holds, and None leaves it to the file to tell."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    header: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError("--decimal must be . or ,")
        if self.delimiter in ("tab", r"\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and self.delimiter not in DELIMITERS:
            raise InputError("--delimiter must be one of , ; | tab and a space")


class Conventions(NamedTuple):
    reading: Reading = Reading()
    usual_decimal: str | None = "."
    """The decimal mark of the file's other columns, or None if that is in doubt."""
    place: Callable[[int], str] = lambda row: f"row {row + 1}"


class Parsed(NamedTuple):
    values: pd.Series
    unit: str = ""
    note: str = ""
