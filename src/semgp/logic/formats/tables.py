"""Reading truth tables: Espresso PLA, IWLS .truth and CSV."""

import re
from collections.abc import Collection, Sequence

from semgp.errors import InputError
from semgp.logic.formats.cubes import INPUT_CODES, all_rows, decode
from semgp.logic.formats.delimited import read_table_of_bits
from semgp.logic.formats.kinds import CIRCUITS
from semgp.logic.formats.pla import read_pla
from semgp.logic.rows import ListedRows, check_size
from semgp.tables import text
from semgp.tables.options import Reading


def parse_rows(
    data: bytes, kind: str, outputs: int | Sequence[str] | None, reading: Reading
) -> ListedRows:
    """The rows in a file of the kind that `kind_in` tells."""
    if kind in CIRCUITS:
        raise InputError("it is a circuit, not a truth table")
    if kind == "pla":
        return read_pla(text.decode(data, reading.encoding)).rows()
    if kind == "truth":
        return _read_truth(text.decode(data, reading.encoding))
    return read_table_of_bits(data, outputs or 1, reading)


def _is_hexadecimal(lines: Collection[str]) -> bool:
    """It shows by 0x on every line, or by a digit that is no bit and no don't-care."""
    if not all(re.fullmatch("(?i)(0x)?[0-9a-f]+", line) for line in lines):
        return False
    has_prefixes = all(line[:2].lower() == "0x" for line in lines)
    return has_prefixes or any(re.search("(?i)[3-9a-f]", line) for line in lines)


def _read_truth(content: str) -> ListedRows:
    lines = {k: line.strip() for k, line in enumerate(content.splitlines(), 1) if line.strip()}
    if _is_hexadecimal(lines.values()):
        digits = {k: line.lower().removeprefix("0x") for k, line in lines.items()}
        lines = {k: f"{int(line, 16):0{4 * len(line)}b}" for k, line in digits.items()}
    rows = len(next(iter(lines.values()), ""))
    for number, line in lines.items():
        if len(line) != rows or rows & (rows - 1) or rows < 2:
            raise InputError(f"line {number} has {len(line)} values; all need one power of two")
    check_size(rows, rows.bit_length(), len(lines), f"line {min(lines, default=1)}")
    outputs = decode(list(lines.values()), rows, INPUT_CODES, list(lines))
    return ListedRows(all_rows(max(rows.bit_length() - 1, 0)), outputs.T[::-1])
