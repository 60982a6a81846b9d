"""semgp export"""

import sys
from pathlib import Path
from typing import Annotated

import typer

import semgp
from semgp.cli import options
from semgp.errors import InputError

_KINDS = "python, c, sql, excel, latex or onnx. For a circuit: blif, verilog, aiger, dot, python."


def export(
    model: options.SavedFile,
    to: Annotated[str, typer.Option(metavar="KIND", help=_KINDS)],
    output: Annotated[Path | None, options.output_option("the result")] = None,
    size: options.Size = None,
) -> None:
    """Write a model or circuit in another language."""
    options.check_output(output, model)
    is_circuit = options.holds_circuit(model)
    loaded = semgp.logic.Circuit.load(model) if is_circuit else options.load_model(model, size)
    written = loaded.export(to)
    if isinstance(written, bytes) and not output and sys.stdout.isatty():
        raise InputError(f"{to} is not text; give a file with -o")
    options.deliver(written if isinstance(written, bytes) else written.rstrip("\n") + "\n", output)
    if to == "excel":
        from semgp.export.excel import cell

        places = (f"{cell(k)} for {loaded.columns[k].name!r}" for k in loaded.graph.columns)
        print(f"The formula reads {', '.join(places) or 'no cell'}.", file=sys.stderr)
