"""Which rows of a file are titles, the header, units, data and remarks."""

import collections
import itertools
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from semgp.errors import InputError
from semgp.tables.dates import DATE, DURATION
from semgp.tables.numbers import NUMBER
from semgp.tables.spelling import MISSING_TEXT, MISSING_VALUE

HEAD_ROWS = 100  # As many as `find_layout` needs.
_VALUE = re.compile(f"(?i){NUMBER}|{DATE}|{DURATION}|true|false")
_NO_READING = re.compile(r"(?i)[<>#\d]+[^/]|n\.?[dt]\b|err|fail|b[dq]l|below")
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum(me)?|gesamt(ergebnis)?|mean|average|median):?")
SUBTOTAL = r"(?i)(.+ |sub|gesamt)?(totals?|ergebnis):? *"
_SENTENCE = re.compile(r"\D\S*: |(\S+ ){3}")


class Line(NamedTuple):
    number: int
    """Of the line that the row ends on."""
    cells: list[str]


class Layout(NamedTuple):
    names: list[str]
    """As written, and empty where the file gives none."""
    skipped_lines: int
    """Before the first row of data."""
    notes: list[str]
    units: Sequence[str] = ()
    keeps_empty_columns: bool = False


def find_layout(head: Sequence[Line], header: bool | None, symbols: Collection[str]) -> Layout:
    """The layout that a file's first rows show. A row made of `symbols` is data."""
    written = dict(head)
    lines = [Line(k, _plain(cells, symbols)) for k, cells in head if any(map(str.strip, cells))]
    if not lines:
        raise InputError("it is empty")
    comments = list(itertools.takewhile(lambda line: line.cells[0].startswith("#"), lines[:-1]))
    widths = (len(line.cells) for line in reversed(lines) if not is_remark(line.cells))
    width = max((counts := collections.Counter(widths)) or [1], key=counts.__getitem__)
    used = max(sum(map(bool, line.cells)) for line in lines[len(comments) :])

    def is_title(line: Line) -> bool:
        return _is_title(line.cells, width, used) or _is_comment(line, lines, width)

    titles = list(itertools.takewhile(is_title, lines[:-1]))
    if _is_upper_header(*lines[len(titles) :][:2]):
        titles.append(lines[len(titles)])
    first, *rest = lines[len(titles) :]
    body = [line.cells for line in rest if len(line.cells) == width]
    notes = [f"Skipped above the table: {shown(x.cells)}" for x in titles if x not in comments]
    if not (_is_header(first.cells, body) if header is None else header):
        notes.append("There is no header, so the columns are named x0, x1 and so on.")
        above = max((number for number in written if number < first.number), default=0)
        return Layout([""] * width, above, notes, keeps_empty_columns="" in symbols)
    names = _names(Line(first.number, written[first.number]), width, any(x[-1] for x in body))
    if len(body) > 1 and body[0] is rest[0].cells and _is_units(body[0], body[1:]):
        notes.append(f"Skipped under the header, as units: {shown(body[0])}")
        return Layout(names, rest[0].number, notes, [cell.strip("()[]-") for cell in body[0]])
    return Layout(names, first.number, notes)


def is_remark(cells: Sequence[str]) -> bool:
    """Whether a row is blank, a comment or a lone sentence, such as a table's source."""
    text, *others = [cell.strip(" \t\x1a") for cell in cells] or [""]
    return text.startswith("#") or not (any(others) or (text and not _SENTENCE.match(text)))


def is_footer(cells: Sequence[str]) -> bool:
    """Whether a last row is a total or a sentence, and no data."""
    label = next(filter(None, cells), "")
    is_sentence = len(cells) > 1 and not any(cells[1:]) and not _VALUE.fullmatch(label)
    return bool(_TOTAL.fullmatch(label)) or (is_sentence and is_remark(cells))


def shown(cells: Sequence[str]) -> str:
    return f"{' '.join(filter(None, cells))!r:.60}"


def _plain(cells: list[str], symbols: Collection[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    return ["0"] * len(cells) if all(cell.lower() in symbols for cell in cells) else cells


def _names(header: Line, width: int, fills_last: bool) -> list[str]:
    """R leaves out the name of its first column. Other programs end each row with a separator."""
    cells = header.cells[header.cells[0] == "#" and len(header.cells) > width :]
    gap = [""] * (width - len(cells))
    if not fills_last:
        return (cells + gap)[:width]
    if len(cells) not in (width, width - 1):
        raise InputError(f"line {header.number} names {len(cells)} columns, but rows have {width}")
    return gap + cells


def _is_comment(line: Line, lines: list[Line], width: int) -> bool:
    """A line that starts with # is a comment, unless it is what names the columns below it."""
    if not re.match(r"#( |#|$)", line.cells[0]):
        return False
    following, *body = (x.cells for x in lines if x.number > line.number)
    is_last = not following[0].startswith("# ") and not (body and _is_header(following, body))
    return not (is_last and width in (len(line.cells), len(line.cells) - (line.cells[0] == "#")))


def _is_title(cells: list[str], width: int, used: int) -> bool:
    filled = list(filter(None, cells))
    is_sparse = len(filled) <= used / 2 and (len(filled) > 1 or bool(cells[0]))
    return len(cells) == 1 < width or (is_sparse and not _VALUE.fullmatch(filled[0]))


def _is_upper_header(line: Line, following: Line | None = None) -> bool:
    """Whether a row with gaps only groups the names below it, which are all there."""
    if following is None or all(line.cells[1:]) or len(line.cells) != len(following.cells):
        return False
    names = following.cells[1:]
    return all(names) and len(set(names)) == len(names) and not any(map(_VALUE.fullmatch, names))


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
            if cell.lower() not in MISSING_VALUE and not _VALUE.fullmatch(cell):
                return True
            has_values = True
        elif cell in present:
            recurs = True
        else:
            is_novel |= 4 * len(set(present)) <= len(present) > 0 and cell not in MISSING_TEXT
    return not recurs and (is_novel or not has_values)


def _is_units(row: list[str], body: list[list[str]]) -> bool:
    """Words over columns of values, and nothing that could be a reading or a name."""
    words = [
        (x, below) for x, *below in zip(row, *body, strict=True) if x.lower() not in MISSING_VALUE
    ]
    return (
        len(row) > 1
        and bool(words)
        and all(
            _holds_values(below) and not _VALUE.fullmatch(cell) and not _NO_READING.match(cell)
            for cell, below in words
        )
    )
