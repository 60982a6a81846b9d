"""Reading truth tables: Espresso PLA, IWLS .truth and CSV."""

import re
from collections.abc import Sequence

from semgp.errors import InputError
from semgp.logic.formats.cubes import INPUT_CODES, all_rows, decode
from semgp.logic.formats.delimited import read_table_of_bits
from semgp.logic.formats.pla import read_pla
from semgp.logic.rows import ListedRows, check_size
from semgp.tables import text
from semgp.tables.options import Reading

_HEAD_BYTES = 1 << 16


def parse_rows(
    data: bytes, ending: str, outputs: int | Sequence[str] | None, reading: Reading
) -> ListedRows:
    """The rows in a file. Its ending, or else its content, tells the format."""
    if ending in (".blif", ".aig", ".aag"):
        raise InputError("it is a circuit, not a truth table")
    head = data[:_HEAD_BYTES].replace(b"\0", b"")  # Keywords show thus in UTF-16 too.
    if ending == ".pla" or re.search(rb"(?m)^\W*\.[io]\s", head):
        return read_pla(text.decode(data, reading.encoding))
    if ending == ".truth":
        return _read_truth(text.decode(data, reading.encoding))
    return read_table_of_bits(data, outputs or 1, reading)


def _read_truth(content: str) -> ListedRows:
    lines = {k: line.strip() for k, line in enumerate(content.splitlines(), 1) if line.strip()}
    rows = len(next(iter(lines.values()), ""))
    for number, line in lines.items():
        if len(line) != rows or rows & (rows - 1) or rows < 2:
            raise InputError(f"line {number} has {len(line)} characters; all need one power of two")
    check_size(rows, rows.bit_length(), len(lines), f"line {min(lines, default=1)}")
    outputs = decode(list(lines.values()), rows, INPUT_CODES, list(lines))
    return ListedRows(all_rows(max(rows.bit_length() - 1, 0)), outputs.T[::-1])
