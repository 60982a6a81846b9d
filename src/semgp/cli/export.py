"""semgp export"""

import sys
from pathlib import Path
from typing import Annotated

import typer

import semgp
from semgp.cli import options
from semgp.errors import InputError
from semgp.files import is_stream

_KINDS = (
    "python, c, sql, excel, latex or onnx. "
    "For a circuit: blif, verilog, aiger, aag, c, dot, python, text or json."
)
_NAME = "For a circuit: its Verilog module, BLIF model or C function. Without it, after -o."
_DIALECTS = "For sql: sqlite, duckdb or postgresql. Without it, a longer query that they share."
_TABLE = "For sql: the table to read, such as sales or shop.sales. Without it, data."


def export(
    model: options.SavedFile,
    to: Annotated[str, typer.Option(metavar="KIND", help=_KINDS)],
    output: Annotated[Path | None, options.output_option("the result")] = None,
    size: options.Size = None,
    dialect: Annotated[str | None, typer.Option(metavar="NAME", help=_DIALECTS)] = None,
    table: Annotated[str | None, typer.Option(metavar="NAME", help=_TABLE)] = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help=_NAME)] = None,
) -> None:
    """Write a model or circuit in another language."""
    options.check_output(output, model)
    if not options.holds_circuit(model):
        if name:
            raise InputError("only a circuit takes a name; leave out --name")
        loaded = options.load_model(model, size)
        written = loaded.export(to, dialect=dialect, table=table)
        used = (loaded.columns[k] for k in loaded.graph.columns)
        if to != "latex" and (shares := [repr(x.name) for x in used if x.unit == "%"]):
            options.tell("note", f"give {', '.join(shares)} as a fraction, so 5% as 0.05")
    elif dialect or table:
        raise InputError("a circuit has no SQL; leave out --dialect and --table")
    else:
        from semgp.logic.formats.circuits import default_name

        if output and not name and not is_stream(output):
            name = default_name(output, to)
        written = semgp.logic.Circuit.load(model).export(to, name=name)
    if isinstance(written, bytes) and not output and sys.stdout.isatty():
        raise InputError(f"{to} is not text; give a file with -o")
    options.deliver(written if isinstance(written, bytes) else written.rstrip("\n") + "\n", output)
    if to == "excel":
        from semgp.export.excel import cell

        places = (f"{cell(k)} for {loaded.columns[k].name!r}" for k in loaded.graph.columns)
        print(f"The formula reads {', '.join(places) or 'no cell'}.", file=sys.stderr)
