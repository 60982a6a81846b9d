"""A model in other languages. Each target is a module with a function `write`."""

import importlib

from semgp.errors import check_known
from semgp.model.record import ModelRecord

KINDS = ("python", "c", "sql", "excel", "latex", "onnx")


def export(model: ModelRecord, kind: str) -> str | bytes:
    check_known("export", [kind], KINDS)
    model = model if kind == "latex" else model.with_fills_written()
    written: str | bytes = importlib.import_module(f"semgp.export.{kind}").write(model)
    return written
