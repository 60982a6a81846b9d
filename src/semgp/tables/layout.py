"""Where a table starts in a file, and whether it has a header."""

import collections
import re
from collections.abc import Sequence
from typing import NamedTuple

from semgp.errors import InputError
from semgp.tables.cells import MISSING_TEXT, NUMBER_PATTERNS

_VALUE = re.compile(
    "|".join([*NUMBER_PATTERNS.values(), r"\d+[-/.]\d+[-/.]\d+.*", "true|false"]), re.IGNORECASE
)


class Layout(NamedTuple):
    names: list[str]
    """Empty where the file gives none."""
    skipped_lines: int
    """Before the first row of data."""
    titles: list[str]


def find_layout(head: Sequence[tuple[int, list[str]]], header: bool | None) -> Layout:
    """`head` is the first rows, each after the number of the line that it ends on."""
    rows = [
        (line, [cell.strip() for cell in cells])
        for line, cells in head
        if any(map(str.strip, cells))
    ]
    rows = [row for row in rows if not row[1][0].startswith("# ") or row is rows[-1]]
    if not rows:
        raise InputError("it is empty")
    width = collections.Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    used = max(sum(map(bool, cells)) for _, cells in rows)
    start = next(
        k
        for k, (_, cells) in enumerate(rows)
        if k + 1 == len(rows) or not _is_title(cells, width, used)
    )
    (line, first), body = (
        rows[start],
        [cells for _, cells in rows[start + 1 :] if len(cells) == width],
    )
    titles = [" ".join(filter(None, cells)) for _, cells in rows[:start]]
    if header or (header is None and _is_header(first, body)):
        if len(first) != width and any(cells[-1] for cells in body) and len(first) != width - 1:
            raise InputError(f"line {line} names {len(first)} columns, but the rows have {width}")
        # R leaves out the name of its first column. Other programs end each row with a separator.
        gap = [""] * (width - len(first))
        return Layout(
            gap + first if any(cells[-1] for cells in body) else (first + gap)[:width], line, titles
        )
    return Layout([""] * width, max([0, *(end for end, _ in head if end < line)]), titles)


def _is_title(cells: list[str], width: int, used: int) -> bool:
    filled = list(filter(None, cells))
    if len(cells) == 1 < width:
        return True
    return (
        len(filled) <= used / 2
        and not _VALUE.fullmatch(filled[0])
        and (len(filled) > 1 or bool(cells[0]))
    )


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    """A header's cells differ in kind from those below them."""
    if len(first) > 2 and first == [str(k) for k in range(len(first))] and first not in body:
        return True
    recurs = has_values = is_novel = False
    for cell, *below in zip(first, *body, strict=False):
        present = [each for each in below if each not in MISSING_TEXT]
        if 2 * sum(bool(_VALUE.fullmatch(each)) for each in present) >= len(present) and (
            present or not body
        ):
            if cell not in MISSING_TEXT and not _VALUE.fullmatch(cell):
                return True
            has_values = True
        elif cell in present:
            recurs = True
        else:
            is_novel |= 4 * len(set(present)) <= len(present) > 0 and cell not in MISSING_TEXT
    return not recurs and (is_novel or not has_values)
