"""Truth tables as CSV."""

import itertools
from collections.abc import Sequence

from semgp.errors import InputError, check_known
from semgp.logic.formats.cubes import INPUT_CODES, listed_rows, parse_cubes
from semgp.logic.rows import ListedRows
from semgp.tables.layout import HEAD_ROWS, Layout, find_layout
from semgp.tables.text import delimited_rows, sniff_delimiter

_SPELLINGS = {"0": ("false", "f", "0.0"), "1": ("true", "t", "1.0"), "-": ("", "?")}
_SYMBOLS = {word: symbol for symbol, words in _SPELLINGS.items() for word in words}


def read_csv(text: str, outputs: int | Sequence[str]) -> ListedRows:
    data = text.encode()
    lines = delimited_rows(data, sniff_delimiter(data))
    stripped = ((line, [cell.strip() for cell in cells]) for line, cells in lines)
    rows = {line: cells for line, cells in stripped if any(cells)}
    layout = _layout(rows)
    names, width = layout.names if any(layout.names) else [], len(layout.names)
    chosen = _output_columns(outputs, names, width)
    order, inputs = [k for k in range(width) if k not in chosen] + chosen, width - len(chosen)
    cubes = {k: _cube(k, cells, order) for k, cells in rows.items() if k > layout.skipped_lines}
    ordered = [names[k] for k in order] if names else []
    parsed = parse_cubes(cubes, inputs, len(chosen))
    return listed_rows(parsed, ordered[:inputs] or None, ordered[inputs:] or None)


def _symbols(cells: list[str]) -> list[str]:
    return [_SYMBOLS.get(cell.lower(), cell) for cell in cells]


def _layout(rows: dict[int, list[str]]) -> Layout:
    """Find the header as in any table, once rows of bits are spelled as numbers."""
    head = dict(itertools.islice(rows.items(), HEAD_ROWS))
    of_bits = {
        line: [cell if cell.isdecimal() else "0" for cell in cells]
        for line, cells in head.items()
        if len(cells) > 1 and set(_symbols(cells)) <= INPUT_CODES.keys()
    }
    if not of_bits:
        raise InputError("no row is made of 0, 1 and -; is it a PLA, .truth or CSV truth table?")
    return find_layout(list((head | of_bits).items()), header=None)


def _cube(line: int, cells: list[str], order: list[int]) -> str:
    symbols = _symbols(cells)
    if len(symbols) != len(order) or max(map(len, symbols)) > 1:
        raise InputError(f"line {line} is not {len(order)} cells of 0, 1 or -")
    return "".join(symbols[k] for k in order)


def _output_columns(outputs: int | Sequence[str], names: list[str], width: int) -> list[int]:
    if isinstance(outputs, int):
        chosen = list(range(width - outputs, width))
    else:
        wanted = [outputs] if isinstance(outputs, str) else outputs
        check_known("column", wanted, names)
        chosen = [names.index(name) for name in wanted]
    if not 0 < len(chosen) < width:
        raise InputError(f"of its {width} columns, from 1 to {width - 1} can be outputs")
    return chosen
