"""Truth tables, whole or sampled."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semgp.compiled.memory import Array
from semgp.errors import InputError, check_distinct
from semgp.files import PathLike
from semgp.logic.formats.kinds import kind_in
from semgp.logic.formats.tables import parse_rows
from semgp.logic.rows import DONT_CARE, check_size
from semgp.tables.options import Reading
from semgp.tables.read import naming
from semgp.tables.text import read_bytes


class TruthTable:
    """Rows of input bits with the output bits that they must give. Unlisted rows are free.

    `inputs` and `outputs` are arrays of 0 and 1, a row a case; an output of -1 or NaN is a
    don't-care. Data frames bring their column names. Repeated rows are merged.
    """

    def __init__(
        self,
        inputs: Any,
        outputs: Any,
        input_names: Sequence[str] | None = None,
        output_names: Sequence[str] | None = None,
        *,
        lines: Array | None = None,
    ) -> None:
        """`lines` are the rows' places in a file, for error messages."""
        given_inputs, given_outputs = as_bits(inputs, "inputs"), as_bits(outputs, "outputs", True)
        is_empty = not given_inputs.size or not given_outputs.size
        if is_empty or len(given_inputs) != len(given_outputs):
            raise InputError(
                f"inputs of shape {given_inputs.shape} and outputs of shape {given_outputs.shape} "
                "are not a table: give both the same rows, and at least one column each"
            )
        check_size(len(given_inputs), given_inputs.shape[1], given_outputs.shape[1], "the table")
        self.input_names = _names(input_names, inputs, "x", given_inputs.shape[1])
        self.output_names = _names(output_names, outputs, "y", given_outputs.shape[1])
        self._check_names(given_inputs, given_outputs)
        self.inputs, self.outputs = self._merged(given_inputs, given_outputs, lines)

    @classmethod
    def read(
        cls, path: PathLike, outputs: int | Sequence[str] | None = None, **reading: Any
    ) -> TruthTable:
        """From Espresso PLA, IWLS .truth, or any table that `read_table` takes, with its keywords.

        A table's `outputs` are names, or how many of the last columns.
        """
        with naming(file := Path(path)):
            data = read_bytes(file)
            rows = parse_rows(data, kind_in(file, data), outputs, Reading(**reading))
            return cls(**rows._asdict())

    def __len__(self) -> int:
        return len(self.inputs)

    def __repr__(self) -> str:
        shape = f"{len(self.input_names)} inputs, {len(self.output_names)} outputs"
        return f"<TruthTable: {shape}, {len(self):,} rows>"

    @property
    def is_complete(self) -> bool:
        """Whether every combination of inputs is listed."""
        return len(self) == 1 << len(self.input_names)

    def select(self, rows: Array) -> TruthTable:
        """Some of the rows, each at most once."""
        part = copy.copy(self)
        part.inputs, part.outputs = self.inputs.take(rows, axis=0), self.outputs.take(rows, axis=0)
        return part

    def shuffled(self, rng: np.random.Generator) -> TruthTable:
        """In a random order that does not depend on the present one."""
        return self.select(_row_keys(self.inputs).argsort()[rng.permutation(len(self))])

    def _check_names(self, inputs: Array, outputs: Array) -> None:
        """An output may share its name only with an input that it repeats."""
        columns = dict(zip(self.input_names, inputs.T, strict=True))
        others = [
            name
            for name, values in zip(self.output_names, outputs.T, strict=True)
            if name not in columns or (values == 1 - columns[name]).any()
        ]
        check_distinct("ports", [*self.input_names, *others])
        check_distinct("ports", self.output_names)

    def _merged(self, inputs: Array, outputs: Array, lines: Array | None) -> tuple[Array, Array]:
        """Distinct rows, in the order in which they first appear."""
        _, first, groups = np.unique(_row_keys(inputs), return_index=True, return_inverse=True)
        if len(first) == len(inputs):
            return inputs, outputs
        merged = np.full((len(first), outputs.shape[1]), DONT_CARE, np.int8)
        for column, values in zip(merged.T, outputs.T, strict=True):
            column[groups[values == 0]] = 0
            column[groups[values == 1]] = 1
        if (clashes := (outputs == 0) & (merged[groups] == 1)).any():
            row, column = np.argwhere(clashes)[0]
            other = np.flatnonzero((groups == groups[row]) & (outputs[:, column] == 1))[0]
            a, b = sorted((row, other))
            where = f"rows {a} and {b}" if lines is None else f"line {lines[a]} and line {lines[b]}"
            raise InputError(
                f"{where} contradict each other: they give output {self.output_names[column]!r} "
                "both 0 and 1 for the same inputs"
            )
        order = first.argsort()
        return inputs[first[order]], merged[order]


def _row_keys(inputs: Array) -> Array:
    """One sortable value for each row."""
    packed = np.packbits(inputs, axis=1)
    width = max(packed.shape[1], 8)
    keys = np.ascontiguousarray(np.pad(packed, ((0, 0), (0, width - packed.shape[1]))))
    return keys.view(np.uint64 if width == 8 else f"V{width}").ravel()


def as_bits(values: Any, what: str, allow_dont_care: bool = False) -> Array:
    array = np.asarray(values)
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise InputError(f"{what} must be a table of 0 and 1, with a row for each case")
    if allow_dont_care and array.dtype.kind == "f":
        array = np.where(np.isnan(array), DONT_CARE, array)
    is_bit = (array == 0) | (array == 1) | (allow_dont_care and array == DONT_CARE)
    if not is_bit.all():
        row, column = np.argwhere(~is_bit)[0]
        raise InputError(f"{what} must be 0 or 1, but row {row} holds {array[row, column]}")
    return array.astype(np.int8)


def _names(given: Sequence[str] | None, values: Any, stem: str, count: int) -> tuple[str, ...]:
    labels = list(getattr(values, "columns", [getattr(values, "name", None)]))
    if given is None and all(isinstance(label, str) and label for label in labels):
        given = labels
    if given is None:
        return tuple(f"{stem}{k}" for k in range(count))
    names = tuple(map(str, given))
    if len(names) != count:
        raise InputError(f"there are {count} columns but {len(names)} names: {names!r:.80}")
    return names
