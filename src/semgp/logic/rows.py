"""A truth table's rows as a file lists them, and the limits on their number."""

from collections.abc import Sequence
from typing import NamedTuple

from semgp.compiled.memory import Array
from semgp.errors import InputError

MAX_ROWS = 1 << 22
MAX_COLUMNS = 4096
MAX_CELLS = 1 << 28
DONT_CARE = -1


class ListedRows(NamedTuple):
    """The arguments of `TruthTable`, which checks them and merges repeated rows."""

    inputs: Array
    outputs: Array
    input_names: Sequence[str] | None = None
    output_names: Sequence[str] | None = None
    lines: Array | None = None


def most_rows(inputs: int, outputs: int) -> int:
    if max(inputs, outputs) > MAX_COLUMNS:
        return 0
    return min(MAX_ROWS, MAX_CELLS // max(inputs + outputs, 1))


def check_size(rows: int, inputs: int, outputs: int, subject: str) -> None:
    if max(inputs, outputs) > MAX_COLUMNS:
        raise InputError(f"{subject} has more than {MAX_COLUMNS:,} inputs or outputs, the limit")
    if rows > (limit := most_rows(inputs, outputs)):
        raise InputError(f"{subject} would expand past the limit of {limit:,} rows")
