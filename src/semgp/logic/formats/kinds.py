"""Telling what a file holds."""

import re
from pathlib import Path

_HEAD_BYTES = 1 << 16
_ENDINGS = {
    ".aig": "aiger",
    ".aag": "aiger",
    ".blif": "blif",
    ".json": "json",
    ".pla": "pla",
    ".truth": "truth",
    ".v": "verilog",
    ".sv": "verilog",
}
_SIGNS = {
    "aiger": rb"\Aa[ia]g( \d+){5}",
    "json": rb'\A\s*\{\s*"format"\s*:\s*"semgp-',
    "pla": rb"(?m)^[^\w\n]*\.[io]\s",
    "blif": rb"(?m)^[ \t]*\.(model|inputs|names)\s",
}
CIRCUITS = ("aiger", "blif", "json", "verilog")


def kind_in(path: Path, data: bytes) -> str:
    """By its ending, before any .gz, or else by its content. What is left is a "table"."""
    if kind := _ENDINGS.get(Path(path.name.lower().removesuffix(".gz")).suffix):
        return kind
    head = data[:_HEAD_BYTES].replace(b"\0", b"")  # Keywords show thus in UTF-16 too.
    return next((kind for kind, sign in _SIGNS.items() if re.search(sign, head)), "table")
