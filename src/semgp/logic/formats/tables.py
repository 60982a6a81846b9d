"""Reading truth tables: Espresso PLA, IWLS .truth and CSV."""

import re
from collections.abc import Sequence

from semgp.errors import InputError
from semgp.logic.formats.cubes import INPUT_CODES, all_rows, decode
from semgp.logic.formats.delimited import read_csv
from semgp.logic.formats.pla import read_pla
from semgp.logic.rows import ListedRows, check_size


def parse_rows(text: str, ending: str, outputs: int | Sequence[str] | None) -> ListedRows:
    """The rows in a file's text. Its ending, or else its content, tells the format."""
    if ending == ".blif":
        raise InputError("it is a circuit, not a truth table; semgp export converts it")
    if ending == ".pla" or re.search(r"(?m)^\s*\.[io]\s", text):
        return read_pla(text)
    return _read_truth(text) if ending == ".truth" else read_csv(text, outputs or 1)


def _read_truth(text: str) -> ListedRows:
    lines = {k: line.strip() for k, line in enumerate(text.splitlines(), 1) if line.strip()}
    rows = len(next(iter(lines.values()), ""))
    for number, line in lines.items():
        if len(line) != rows or rows & (rows - 1) or rows < 2:
            raise InputError(f"line {number} has {len(line)} characters; all need one power of two")
    check_size(rows, rows.bit_length(), len(lines), f"line {min(lines, default=1)}")
    outputs = decode(list(lines.values()), rows, INPUT_CODES, list(lines))
    return ListedRows(all_rows(max(rows.bit_length() - 1, 0)), outputs.T[::-1])
