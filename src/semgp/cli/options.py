"""Options that several commands share."""

import ast
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import semgp
from semgp.errors import InputError, check_known
from semgp.files import write_atomically

if TYPE_CHECKING:
    from semgp.model.model import Model

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A table, one row a case.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `semgp fit -o`.")]
Seconds = Annotated[
    float | None, typer.Option("--time", metavar="SECONDS", help="Search for this long.")
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same result.")]
Jobs = Annotated[int, typer.Option(metavar="N", help="Cores to use; -1 for all.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A setting of the method. May be repeated."),
]
Size = Annotated[
    int | None, typer.Option(metavar="N", help="Use the front's best formula of at most N nodes.")
]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="The text's encoding.")]
Decimal = Annotated[str | None, typer.Option(metavar="MARK", help="The decimal mark: . or ,")]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")
]
Header = Annotated[
    bool | None, typer.Option("--header/--no-header", help="Whether the first row is names.")
]
SheetName = Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_WORDS = {"true": True, "false": False, "none": None}


def output_option(what: str) -> Any:
    return typer.Option("--output", "-o", metavar="FILE", help=f"Write {what} here.")


def columns_option(purpose: str) -> Any:
    return typer.Option(metavar="COLUMNS", help=f"{purpose} Separate names with commas.")


def names_in(text: str | None, known: list[str]) -> list[str]:
    """A name may itself hold a comma."""
    if not text:
        return []
    names = [text] if text in known else [name.strip() for name in text.split(",")]
    check_known("column", names, known)
    return names


def deliver(content: str | bytes, output: Path | None) -> None:
    if output:
        write_atomically(output, content)
    else:
        sys.stdout.buffer.write(content.encode() if isinstance(content, str) else content)
        sys.stdout.flush()


def load_model(path: Path, size: int | None) -> "Model":
    model: Model = semgp.load(path)
    return model if size is None else model.at_size(size)


def parse_assignments(assignments: list[str] | None, lists: bool = False) -> dict[str, Any]:
    """With `lists`, commas separate values to be tried in turn."""
    settings = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set needs NAME=VALUE, not {assignment!r}")
        settings[name.strip().replace("-", "_")] = _parse_value(value.strip(), lists)
    return settings


def _parse_value(text: str, lists: bool = False) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        if lists and "," in text and "(" not in text:
            return [_parse_value(part.strip()) for part in text.split(",")]
        return _WORDS.get(text.lower(), text)
