"""Reading truth tables: Espresso PLA, IWLS .truth and CSV."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.errors import InputError, unknown
from semgp.files import PathLike
from semgp.logic.table import DONT_CARE, TruthTable, check_size
from semgp.tables.text import delimited_rows, read_text, sniff

_SILENT, _BAD = 2, 3  # A cube may say nothing about an output.
_INPUT_CODES = {"0": 0, "1": 1, "-": DONT_CARE, "2": DONT_CARE, "x": DONT_CARE, "X": DONT_CARE}
_OUTPUT_CODES = _INPUT_CODES | {"4": 1, "~": _SILENT, "3": _SILENT}
_CELL_WORDS = {
    "false": "0",
    "true": "1",
    "f": "0",
    "t": "1",
    "0.0": "0",
    "1.0": "1",
    "": "-",
    "?": "-",
}
_UNSUPPORTED = (".mv", ".kiss", ".pair", ".symbolic", ".symbolic-output", ".names", ".latch")


class Cubes(NamedTuple):
    inputs: Array
    outputs: Array
    lines: Array


def read_truth_table(path: PathLike, outputs: int | Sequence[str] | None) -> TruthTable:
    text = read_text(Path(path))
    try:
        if re.search(r"(?m)^\s*\.[io]\s", text) or Path(path).suffix.lower() == ".pla":
            return _read_pla(text)
        return (
            _read_truth(text)
            if Path(path).suffix.lower() == ".truth"
            else _read_csv(text, outputs or 1)
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def all_rows(inputs: int) -> Array:
    """Every combination, with input i as bit i of the row's number."""
    numbers = np.arange(1 << inputs, dtype="<u4").view(np.uint8).reshape(-1, 4)
    return np.unpackbits(numbers, axis=1, count=inputs, bitorder="little")


def _read_truth(text: str) -> TruthTable:
    lines = {
        number: line.strip() for number, line in enumerate(text.splitlines(), 1) if line.strip()
    }
    rows = len(next(iter(lines.values()), ""))
    for number, line in lines.items():
        if len(line) != rows or rows & (rows - 1) or rows < 2:
            raise InputError(f"line {number} has {len(line)} characters; all need one power of two")
    check_size(rows, rows.bit_length(), len(lines), f"line {min(lines, default=1)}")
    outputs = _decode(list(lines.values()), rows, _INPUT_CODES, list(lines))
    return TruthTable(all_rows(max(rows.bit_length() - 1, 0)), outputs.T[::-1])


def _read_pla(text: str) -> TruthTable:
    header: dict[str, tuple[int, list[str]]] = {}
    cubes: dict[int, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        words = line.partition("#")[0].split()
        if words and words[0] in (".e", ".end"):
            break
        if words and words[0] in _UNSUPPORTED:
            raise InputError(f"line {number}: {words[0]} is not part of a plain binary PLA")
        if words and words[0].startswith("."):
            header[words[0]] = number, words[1:]
        elif words:
            cubes[number] = "".join(words).replace("|", "")
    inputs, outputs = _count(header, ".i"), _count(header, ".o")
    type_line, type_words = header.get(".type", (0, []))
    kind = " ".join(type_words) or "fd"
    if kind not in ("f", "fd", "fr", "fdr"):
        raise InputError(f"line {type_line}: .type must be f, fd, fr or fdr, not {kind!r}")
    if ".p" in header and ".e" not in text and len(cubes) < _count(header, ".p"):
        raise InputError(
            f"line {header['.p'][0]} promises more cubes than follow; is it cut short?"
        )
    rows = 1 if "r" in kind else 1 << min(inputs, 62)
    check_size(rows, inputs, outputs, f"line {header['.i'][0]}: a table of {inputs} inputs")
    parsed = _parse_cubes(cubes, inputs, outputs)
    names = [header[key][1] if key in header else None for key in (".ilb", ".ob")]
    if "r" in kind:
        return _listed_table(parsed, *names)
    return TruthTable(all_rows(inputs), _covered_outputs(parsed, "d" in kind), *names)


def _count(header: dict[str, tuple[int, list[str]]], key: str) -> int:
    if key not in header:
        raise InputError(f"a PLA needs a line `{key} N`")
    line, words = header[key]
    if (
        len(words) != 1
        or not re.fullmatch(r"[0-9]{1,9}", words[0])
        or (key != ".p" and not int(words[0]))
    ):
        raise InputError(f"line {line}: {key} needs one positive whole number")
    return int(words[0])


def _parse_cubes(cubes: dict[int, str], inputs: int, outputs: int) -> Cubes:
    for number, cube in cubes.items():
        if len(cube) != inputs + outputs:
            raise InputError(
                f"line {number} has {len(cube)} values, not {inputs} inputs and {outputs} outputs"
            )
    lines = list(cubes)
    return Cubes(
        _decode([cube[:inputs] for cube in cubes.values()], inputs, _INPUT_CODES, lines),
        _decode([cube[inputs:] for cube in cubes.values()], outputs, _OUTPUT_CODES, lines),
        np.array(lines),
    )


def _decode(rows: list[str], width: int, codes: dict[str, int], lines: list[int]) -> Array:
    lookup = np.full(256, _BAD, np.int8)
    lookup[[ord(symbol) for symbol in codes]] = list(codes.values())
    raw = np.frombuffer("".join(rows).encode("ascii", "replace"), np.uint8)
    values: Array = lookup[raw].reshape(len(rows), width)
    for row, column in np.argwhere(values == _BAD)[:1]:
        raise InputError(f"line {lines[row]} holds {rows[row][column]!r}, which is not 0, 1 or -")
    return values


def _covered_outputs(cubes: Cubes, has_dont_cares: bool) -> Array:
    """Rows that no cube covers are 0. Where cubes overlap, 1 outranks a don't-care."""
    inputs, count = cubes.inputs.shape[1], cubes.outputs.shape[1]
    outputs = np.zeros((count, 1 << inputs), np.int8)
    grid = outputs.reshape(count, *[2] * inputs)
    is_row = (cubes.inputs != DONT_CARE).all(axis=1)
    numbers = np.einsum("ri,i->r", cubes.inputs[is_row], 1 << np.arange(inputs))
    for value in (DONT_CARE, 1)[not has_dont_cares :]:
        rows, columns = np.nonzero(cubes.outputs[is_row] == value)
        outputs[columns, numbers[rows]] = value
        for cube, marks in zip(cubes.inputs[~is_row].tolist(), cubes.outputs[~is_row], strict=True):
            region = tuple(slice(None) if bit == DONT_CARE else bit for bit in reversed(cube))
            for column in np.flatnonzero(marks == value):
                grid[column, *region] = value
    return outputs.T


def _listed_table(cubes: Cubes, *names: Sequence[str] | None) -> TruthTable:
    """Only the rows that the cubes cover."""
    free = cubes.inputs == DONT_CARE
    totals = np.cumsum(2.0 ** free.sum(axis=1).clip(max=62))
    shape = cubes.inputs.shape[1], cubes.outputs.shape[1]
    for k in np.unique(
        totals.searchsorted(2.0 ** np.arange(64), "right").clip(max=len(totals) - 1)
    )[: len(totals)]:
        check_size(int(totals[k]), *shape, f"line {cubes.lines[k]}: the table")
    source = np.repeat(np.arange(len(totals)), np.diff(totals, prepend=0).astype(int))
    inputs = cubes.inputs[source]
    for k in np.flatnonzero(free.any(axis=1)):
        combinations = all_rows(int(free[k].sum()))
        inputs[int(totals[k]) - len(combinations) : int(totals[k]), free[k]] = combinations
    outputs = np.where(cubes.outputs == _SILENT, DONT_CARE, cubes.outputs)[source]
    return TruthTable(inputs, outputs, *names, lines=cubes.lines[source])


def _read_csv(text: str, outputs: int | Sequence[str]) -> TruthTable:
    rows = {
        line: [cell.strip() for cell in cells]
        for line, cells in delimited_rows(text, sniff(text))
        if any(map(str.strip, cells))
    }
    symbols = {
        line: [_CELL_WORDS.get(cell.lower(), cell) for cell in cells]
        for line, cells in rows.items()
    }
    first = next(
        (
            line
            for line, cells in symbols.items()
            if len(cells) > 1 and set(cells) <= set(_INPUT_CODES)
        ),
        None,
    )
    if first is None:
        raise InputError("no row is made of 0, 1 and -; is it a PLA, .truth or CSV truth table?")
    width = len(rows[first])
    full = [
        line for line, cells in rows.items() if line < first and len(cells) == width and all(cells)
    ]
    names, first = (rows[full[0]], full[0] + 1) if full else (None, first)
    cubes = {}
    for line, cells in symbols.items():
        if line >= first and (len(cells) != width or max(map(len, cells)) > 1):
            raise InputError(f"line {line} is not {width} cells of 0, 1 or -")
        if line >= first:
            cubes[line] = cells
    chosen = _output_columns(outputs, names, width)
    order = [k for k in range(width) if k not in chosen] + chosen
    parsed = _parse_cubes(
        {line: "".join(cells[k] for k in order) for line, cells in cubes.items()},
        width - len(chosen),
        len(chosen),
    )
    ordered = names and [names[k] for k in order]
    return _listed_table(
        parsed, ordered and ordered[: -len(chosen)], ordered and ordered[-len(chosen) :]
    )


def _output_columns(outputs: int | Sequence[str], names: list[str] | None, width: int) -> list[int]:
    wanted = [outputs] if isinstance(outputs, str) else outputs
    if not isinstance(wanted, int):
        for name in set(wanted) - set(names or ()):
            raise unknown("column", name, names or ())
    chosen = (
        list(range(width - wanted, width))
        if isinstance(wanted, int)
        else [(names or []).index(name) for name in wanted]
    )
    if not 0 < len(chosen) < width:
        raise InputError(f"of its {width} columns, from 1 to {width - 1} can be outputs")
    return chosen
