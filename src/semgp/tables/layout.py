"""Where a table starts in a file, and whether it has a header."""

import collections
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from semgp.errors import InputError
from semgp.tables.numbers import NUMBER_PATTERNS
from semgp.tables.spelling import MISSING_TEXT, MISSING_VALUE

HEAD_ROWS = 100  # As many as `find_layout` needs.
_VALUE = re.compile(
    "|".join([*NUMBER_PATTERNS.values(), r"\d+[-/.]\d+[-/.]\d+.*", "true|false"]), re.IGNORECASE
)
_NO_READING = re.compile(r"[<>#\d]+[^/]|n\.?[dt]\b|err|fail|b[dq]l|below", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    """Of the line that the row ends on."""
    cells: list[str]


class Layout(NamedTuple):
    names: list[str]
    """Empty where the file gives none."""
    skipped_lines: int
    """Before the first row of data."""
    notes: list[str]
    first_rows: list[list[str]]


def find_layout(head: Sequence[tuple[int, list[str]]], header: bool | None) -> Layout:
    """`head` is the first rows, each after the number of the line that it ends on."""
    lines = [Line(k, [x.strip() for x in cells]) for k, cells in head if any(map(str.strip, cells))]
    lines = [line for line in lines if not line.cells[0].startswith("# ") or line is lines[-1]]
    if not lines:
        raise InputError("it is empty")
    width = collections.Counter(len(line.cells) for line in reversed(lines)).most_common(1)[0][0]
    used = max(sum(map(bool, line.cells)) for line in lines)
    titles = list(itertools.takewhile(lambda x: _is_title(x.cells, width, used), lines[:-1]))
    first, *rest = lines[len(titles) :]
    body = [line.cells for line in rest if len(line.cells) == width]
    notes = [f"Skipped above the table: {_shown(title)}" for title in titles]
    if not (_is_header(first.cells, body) if header is None else header):
        notes.append("There is no header, so the columns are named x0, x1 and so on.")
        above = max((number for number, _ in head if number < first.number), default=0)
        return Layout([""] * width, above, notes, body)
    names = _names(first, width, fills_last=any(cells[-1] for cells in body))
    if len(body) > 2 and body[0] is rest[0].cells and _is_units(body[0], body[1:]):
        notes.append(f"Skipped under the header, as units: {_shown(rest[0])}")
        return Layout(names, rest[0].number, notes, body[1:])
    return Layout(names, first.number, notes, body)


def _shown(line: Line) -> str:
    return f"{' '.join(filter(None, line.cells))!r:.60}"


def _names(header: Line, width: int, fills_last: bool) -> list[str]:
    """R leaves out the name of its first column. Other programs end each row with a separator."""
    count = len(header.cells)
    gap = [""] * (width - count)
    if not fills_last:
        return (header.cells + gap)[:width]
    if count not in (width, width - 1):
        raise InputError(f"line {header.number} names {count} columns, but the rows have {width}")
    return gap + header.cells


def _is_title(cells: list[str], width: int, used: int) -> bool:
    filled = list(filter(None, cells))
    if len(cells) == 1 < width:
        return True
    is_sparse = len(filled) <= used / 2 and (len(filled) > 1 or bool(cells[0]))
    return is_sparse and not _VALUE.fullmatch(filled[0])


def _holds_values(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell not in MISSING_TEXT]
    return 0 < len(present) <= 2 * sum(bool(_VALUE.fullmatch(cell)) for cell in present)


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    """A header's cells differ in kind from those below them."""
    if len(first) > 2 and first == [str(k) for k in range(len(first))] and first not in body:
        return True
    recurs = has_values = is_novel = False
    for cell, *below in zip(first, *body, strict=False):
        present = [each for each in below if each not in MISSING_TEXT]
        if not body or _holds_values(present):
            if cell not in MISSING_TEXT and not _VALUE.fullmatch(cell):
                return True
            has_values = True
        elif cell in present:
            recurs = True
        else:
            is_novel |= 4 * len(set(present)) <= len(present) > 0 and cell not in MISSING_TEXT
    return not recurs and (is_novel or not has_values)


def _is_units(row: list[str], body: list[list[str]]) -> bool:
    """Words over two or more columns of values, and nothing that could be a reading or a name."""
    units = 0
    for cell, *below in zip(row, *body, strict=True):
        if cell.lower() in MISSING_VALUE:
            continue
        if _VALUE.fullmatch(cell) or _NO_READING.match(cell) or not _holds_values(below):
            return False
        units += 1
    return units > 1
