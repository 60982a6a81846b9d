"""semgp export"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from semgp.cli import options
from semgp.errors import InputError
from semgp.files import check_writable


def export(
    model: options.ModelFile,
    to: Annotated[str, typer.Option(metavar="KIND", help="python, c, sql, excel, latex or onnx.")],
    output: Annotated[Path | None, options.output_option("the result")] = None,
    size: options.Size = None,
) -> None:
    """Write a model in another language."""
    check_writable(output, model)
    if to == "onnx" and not output and sys.stdout.isatty():
        raise InputError("ONNX is not text; give a file with -o")
    loaded = options.load_model(model, size)
    written = loaded.export(to)
    options.deliver(written if isinstance(written, bytes) else written.rstrip("\n") + "\n", output)
    if to == "excel":
        from semgp.export.excel import cell

        places = (f"{cell(k)} for {loaded.columns[k].name!r}" for k in loaded.graph.columns)
        print(f"The formula reads {', '.join(places) or 'no cell'}.", file=sys.stderr)
