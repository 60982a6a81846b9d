"""Cubes, which are rows with don't-care inputs, and the truth tables that they stand for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.errors import InputError
from semgp.logic.rows import DONT_CARE, ListedRows, check_size

_SILENT, _BAD = 2, 3  # A cube may say nothing about an output.
INPUT_CODES = {"0": 0, "1": 1, "-": DONT_CARE, "2": DONT_CARE, "x": DONT_CARE, "X": DONT_CARE}
_OUTPUT_CODES = INPUT_CODES | {"4": 1, "~": _SILENT, "3": _SILENT}


class Cubes(NamedTuple):
    inputs: Array
    outputs: Array
    lines: Array


def all_rows(inputs: int) -> Array:
    """Every combination, with input i as bit i of the row's number."""
    numbers = np.arange(1 << inputs, dtype="<u4").view(np.uint8).reshape(-1, 4)
    return np.unpackbits(numbers, axis=1, count=inputs, bitorder="little")


def parse_cubes(cubes: dict[int, str], inputs: int, outputs: int) -> Cubes:
    for number, cube in cubes.items():
        if len(cube) != inputs + outputs:
            raise InputError(
                f"line {number} has {len(cube)} values, not {inputs} inputs and {outputs} outputs"
            )
    lines = list(cubes)
    return Cubes(
        decode([cube[:inputs] for cube in cubes.values()], inputs, INPUT_CODES, lines),
        decode([cube[inputs:] for cube in cubes.values()], outputs, _OUTPUT_CODES, lines),
        np.array(lines),
    )


def decode(rows: list[str], width: int, codes: dict[str, int], lines: list[int]) -> Array:
    lookup = np.full(256, _BAD, np.int8)
    lookup[[ord(symbol) for symbol in codes]] = list(codes.values())
    raw = np.frombuffer("".join(rows).encode("ascii", "replace"), np.uint8)
    values: Array = lookup[raw].reshape(len(rows), width)
    if (values == _BAD).any():
        row, column = np.argwhere(values == _BAD)[0]
        raise InputError(f"line {lines[row]} holds {rows[row][column]!r}, which is not 0, 1 or -")
    return values


def covered_outputs(cubes: Cubes, has_dont_cares: bool) -> Array:
    """Rows that no cube covers are 0. Where cubes overlap, 1 outranks a don't-care."""
    inputs, count = cubes.inputs.shape[1], cubes.outputs.shape[1]
    outputs = np.zeros((count, 1 << inputs), np.int8)
    grid = outputs.reshape(count, *[2] * inputs)
    is_row = (cubes.inputs != DONT_CARE).all(axis=1)
    numbers = np.einsum("ri,i->r", cubes.inputs[is_row], 1 << np.arange(inputs))
    for value in (DONT_CARE, 1) if has_dont_cares else (1,):
        rows, columns = np.nonzero(cubes.outputs[is_row] == value)
        outputs[columns, numbers[rows]] = value
        for cube, marks in zip(cubes.inputs[~is_row].tolist(), cubes.outputs[~is_row], strict=True):
            region = tuple(slice(None) if bit == DONT_CARE else bit for bit in reversed(cube))
            for column in np.flatnonzero(marks == value):
                grid[column, *region] = value
    return outputs.T


def listed_rows(
    cubes: Cubes, input_names: Sequence[str] | None, output_names: Sequence[str] | None
) -> ListedRows:
    """Only the rows that the cubes cover."""
    free = cubes.inputs == DONT_CARE
    totals = np.cumsum(2.0 ** free.sum(axis=1).clip(max=62))
    shape = cubes.inputs.shape[1], cubes.outputs.shape[1]
    doublings = totals.searchsorted(2.0 ** np.arange(64), "right")  # To name the line at fault.
    for k in np.unique([*doublings[doublings < len(totals)], *range(len(totals))[-1:]]):
        check_size(int(totals[k]), *shape, f"line {cubes.lines[k]}: the table")
    source = np.repeat(np.arange(len(totals)), np.diff(totals, prepend=0).astype(int))
    inputs = cubes.inputs[source]
    for k in np.flatnonzero(free.any(axis=1)):
        combinations = all_rows(int(free[k].sum()))
        inputs[int(totals[k]) - len(combinations) : int(totals[k]), free[k]] = combinations
    outputs = np.where(cubes.outputs == _SILENT, DONT_CARE, cubes.outputs)[source]
    return ListedRows(inputs, outputs, input_names, output_names, cubes.lines[source])
