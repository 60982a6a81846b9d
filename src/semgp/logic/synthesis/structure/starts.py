"""Trying each kind of structure on a table."""

import itertools
from collections.abc import Callable

import numpy as np

from semgp.compiled.memory import Array
from semgp.logic.netlist import Builder, Netlist
from semgp.logic.rows import DONT_CARE
from semgp.logic.specification import Specification
from semgp.logic.synthesis.diagram import ordered_diagram
from semgp.logic.synthesis.structure.completion import completed
from semgp.logic.synthesis.structure.operations import word_operations
from semgp.logic.synthesis.structure.orders import good_order
from semgp.logic.synthesis.structure.slabs import Slabs, find_slabs
from semgp.logic.synthesis.structure.weights import rounded_weights, sum_bits
from semgp.logic.table import TruthTable

_MOST_ROWS = 1 << 18
_MOST_DIAGRAM_CELLS = 1 << 20
_MOST_WEIGHED_INPUTS = 48
_MOST_SUMS = 8
_FITTED_ROWS = 1 << 14
_COMPLETED_ROWS = 1 << 17  # By all roundings together, so a long table tries fewer.
_ROUNDINGS, _KEPT_SUMS = 6, 3
_MOST_TIMES_SMALLEST = 2  # The walk does not make up for a start that is larger than this.


def structured_starts(
    table: TruthTable,
    specification: Specification,
    values: Array | None,
    must_stop: Callable[[], bool],
) -> list[Netlist]:
    """Exact circuits, the smallest first. `values` is by row number, if the table is that full."""
    if len(table) > _MOST_ROWS or must_stop():
        return []
    starts = []
    if values is not None:
        if parts := word_operations(values, must_stop):
            starts.append(completed(parts, specification, must_stop))
        if values.size <= _MOST_DIAGRAM_CELLS and not must_stop() and (order := good_order(values)):
            starts.append(ordered_diagram(values, order))
    if not must_stop():
        starts += _from_sums(table, specification, must_stop)
    found = sorted(filter(None, starts), key=lambda start: start.size)
    return [start for start in found if start.size <= _MOST_TIMES_SMALLEST * found[0].size]


def _from_sums(
    table: TruthTable, specification: Specification, must_stop: Callable[[], bool]
) -> list[Netlist]:
    if len(table.input_names) > _MOST_WEIGHED_INPUTS:
        return []
    rows = np.flatnonzero((table.outputs != DONT_CARE).all(axis=1))[:_FITTED_ROWS]
    if not len(rows):
        return []
    inputs, outputs = table.inputs[rows], table.outputs[rows]
    neurons = [slabs] if (slabs := find_slabs(inputs, outputs)) else _one_each(inputs, outputs)
    count = max(min(_ROUNDINGS, _COMPLETED_ROWS // len(table)), 1)
    roundings = [rounded_weights(each, len(table), count) for each in neurons]
    by_size = {}  # Circuits of the same size are mostly the same circuit.
    for weights in zip(*roundings, strict=False):
        builder = Builder(inputs.shape[1])
        sums = [sum_bits(builder, *pair) for pair in zip(neurons, weights, strict=True)]
        parts = builder.finish(itertools.chain(*sums))
        if (circuit := completed(parts, specification, must_stop)) is None:
            break
        by_size[circuit.size] = circuit
    return [by_size[size] for size in sorted(by_size)[:_KEPT_SUMS]]


def _one_each(inputs: Array, outputs: Array) -> list[Slabs]:
    """A sum for each output, if they all have one."""
    if not 1 < outputs.shape[1] <= _MOST_SUMS:
        return []
    fits = (find_slabs(inputs, column[:, None]) for column in outputs.T)
    found = [slabs for slabs in itertools.takewhile(bool, fits) if slabs]
    return found if len(found) == outputs.shape[1] else []
