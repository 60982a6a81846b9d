"""Options that several commands share."""

import ast
import functools
import gzip
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import semgp
from semgp.errors import InputError, check_known
from semgp.files import check_writable, write_atomically
from semgp.tables.options import Reading

if TYPE_CHECKING:
    from semgp.model.model import Model


def output_option(what: str) -> Any:
    return typer.Option("--output", "-o", metavar="FILE", help=f"Write {what} here.")


def columns_option(purpose: str) -> Any:
    return typer.Option(
        metavar="COLUMNS", help=f"{purpose} Separate names with commas, or repeat it."
    )


def column_option(purpose: str) -> Any:
    return typer.Option(metavar="COLUMN", help=purpose)


Target = Annotated[str | None, column_option("What to predict; by default the last.")]
Dropped = Annotated[list[str] | None, columns_option("Leave these out.")]
Kept = Annotated[list[str] | None, columns_option("Carry these along.")]
CsvOutput = Annotated[Path | None, output_option("the CSV")]
Data = Annotated[Path, typer.Argument(metavar="DATA", help="A table, one row a case.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `semgp fit -o`.")]
SavedFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model, or a circuit.")]
Seconds = Annotated[
    float | None, typer.Option("--time", metavar="SECONDS", help="Search for this long.")
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same result.")]
Jobs = Annotated[int, typer.Option(metavar="N", help="Cores to use; -1 for all.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="A parameter of the method; may be repeated. A wrong name lists them.",
    ),
]
Size = Annotated[
    int | None, typer.Option(metavar="N", help="Use the front's best formula of at most N nodes.")
]
_READING_OPTIONS = {
    "encoding": typer.Option(metavar="NAME", help="The text's encoding."),
    "delimiter": typer.Option(metavar="MARK", help="What parts cells: , ; | tab or a space."),
    "decimal": typer.Option(metavar="MARK", help="The decimal mark: . or ,"),
    "day_first": typer.Option("--day-first/--month-first", help="How to read 01/02/2024."),
    "header": typer.Option("--header/--no-header", help="Whether the first row is names."),
    "sheet": typer.Option(metavar="NAME", help="The workbook's sheet."),
}
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_BINARY_TABLES = (".xlsx", ".xls", ".ods", ".parquet", ".gz")
_TEXT_TABLES = (".csv", ".tsv")
_WORDS = {"true": True, "false": False, "none": None}


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of its last parameter, `reading`."""

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        reading = Reading(**{name: given.pop(name) for name in _READING_OPTIONS})
        command(**given, reading=reading)

    *own, _ = inspect.signature(command).parameters.values()
    added = [
        field.replace(
            kind=field.KEYWORD_ONLY, annotation=Annotated[field.annotation, _READING_OPTIONS[name]]
        )
        for name, field in inspect.signature(Reading).parameters.items()
    ]
    wrapper.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
    return wrapper


def names_in(texts: list[str] | None, known: list[str]) -> list[str]:
    """A name may itself hold a comma."""
    lists = ([text] if text in known else text.split(",") for text in texts or () if text)
    names = list(dict.fromkeys(name.strip() for each in lists for name in each))
    check_known("column", names, known)
    return names


def check_output(path: Path | None, *sources: Path | None, holds_table: bool = False) -> None:
    """A name must not promise another format, least of all that of the user's own data."""
    check_writable(path, *sources)
    ending = path.suffix.lower() if path else ""
    if ending in _BINARY_TABLES or (ending in _TEXT_TABLES and not holds_table):
        content = "CSV text" if holds_table else "no table"
        raise InputError(f"{path} would hold {content}; choose another ending than {ending}")


def tell(kind: str, message: object) -> None:
    print(f"semgp: {kind}: {' '.join(str(message).split())}", file=sys.stderr)


def note_unsaved(what: str) -> None:
    if sys.stderr.isatty():
        tell("note", f"the {what} was not saved; -o FILE keeps it")


def deliver(content: str | bytes, output: Path | None) -> None:
    if output:
        write_atomically(output, content)
    else:
        sys.stdout.buffer.write(content.encode() if isinstance(content, str) else content)
        sys.stdout.flush()


def holds_circuit(path: Path) -> bool:
    if not path.is_file():  # A pipe can be read only once.
        return False
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    if ending in (
        ".aig",
        ".aag",
        ".blif",
        ".pla",
        ".v",
    ):
        return True
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        return b'"semgp-circuit"' in file.read(40)


def load_model(path: Path, size: int | None) -> Model:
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
    except ValueError, SyntaxError:
        if lists and "," in text and "(" not in text:
            return [_parse_value(part.strip()) for part in text.split(",")]
        return _WORDS.get(text.lower(), text)
