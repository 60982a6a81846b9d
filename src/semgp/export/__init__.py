"""A model in other languages. Each target is a module or package with a function `write`."""

import importlib

from semgp.errors import InputError, check_known
from semgp.model.record import ModelRecord

KINDS = ("python", "c", "sql", "excel", "latex", "onnx")


def export(model: ModelRecord, kind: str, **sql_options: str | None) -> str | bytes:
    """Write a model in one of `KINDS`. An option that is None is left at its default."""
    check_known("export", [kind], KINDS)
    options = {name: value for name, value in sql_options.items() if value is not None}
    if options and kind != "sql":
        raise InputError(f"only sql takes a {min(options)}; leave it out for {kind}")
    # Writing the fills loses the parameters' names, which these two use.
    model = model if kind in ("latex", "sql") else model.with_fills_written()
    written: str | bytes = importlib.import_module(f"semgp.export.{kind}").write(model, **options)
    return written
