"""The evaluator. Searches and predictions all run through `evaluate_block`."""

from typing import Any, NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, inlined, kernel
from semgp.compiled.lanes import Lanes
from semgp.compiled.memory import LANES, Array, address, aligned_zeros, padded
from semgp.compiled.vectorize import Row, Step, cases, steps, vectorized
from semgp.expr.graph import Graph
from semgp.expr.operators import OPERATORS, Op

_BLOCK_ROWS = 256
_SCRATCH_CELLS = 1 << 17  # A wide graph takes shorter blocks, so that its scratch stays in cache.
_CELLS_A_CALL = 1 << 27  # Node-rows between returns to Python, where Ctrl-C is noticed.
_IN_ORDER = np.empty(0, np.int64)


class Operand(NamedTuple):
    """A node's values. Scale and shift apply as they are read, so constants cost no pass."""

    row: Any
    scale: Any
    shift: Any

    def at(self, step: Step) -> Lanes:
        row: Row = self.row
        return row[step].fma(self.scale, self.shift)


@inlined
def operand(nodes: Array, place: int, inputs: Array, start: int, scratch: Array) -> Operand:
    """Variables are read where they lie. Constants read scratch row 0, which stays zero."""
    node = nodes[place]
    column, computed = address(inputs, node.left, start), address(scratch, node.slot, 0)
    return Operand(column if node.op == Op.VARIABLE else computed, node.scale, node.shift)


@vectorized()
def _apply(op: Lanes, out: Row, a: Operand, b: Operand, count: Lanes) -> None:
    for operator in cases(op, OPERATORS):
        for i in steps(count):
            out[i] = operator.value(a.at(i), b.at(i))


@vectorized()
def write_out(out: Row, values: Operand, count: Lanes) -> None:
    for i in steps(count):
        out[i] = values.at(i)


@compiled
def evaluate_block(
    nodes: Array, first: int, root: int, inputs: Array, start: int, count: int, scratch: Array
) -> Operand:
    """Run the nodes from `first` to `root` on `count` rows of `inputs[column, row]`."""
    for place in range(first, root + 1):
        node = nodes[place]
        if node.op > Op.VARIABLE:
            a = operand(nodes, node.left, inputs, start, scratch)
            b = operand(nodes, node.right, inputs, start, scratch)
            _apply(node.op, address(scratch, node.slot, 0), a, b, count)
    return operand(nodes, root, inputs, start, scratch)


class Program:
    """A graph made ready to run. Scratch rows are reused as soon as their last reader is done."""

    def __init__(self, graph: Graph) -> None:
        self._columns = graph.columns
        self._outputs = graph.outputs
        self._nodes = graph.nodes.copy()
        is_variable, columns = self._nodes["op"] == Op.VARIABLE, self._nodes["left"]
        columns[is_variable] = graph.columns.searchsorted(columns[is_variable])
        last_use, free = np.zeros((2, len(graph)), np.int64)
        self._slots = _assign_slots(self._nodes, graph.outputs, last_use, free)
        self._block = min(_BLOCK_ROWS, padded(1 + _SCRATCH_CELLS // self._slots))

    def __call__(self, table: Array, rows: Array = _IN_ORDER) -> Array:
        """`result[output, row]` for `table[row, column]`, or for the given rows of it."""
        count = len(rows) or len(table)
        # One read-only type for every layout, so that the kernel is compiled once.
        flat, strides = _flat_view(table)
        out = aligned_zeros(len(self._outputs), count)
        block = min(self._block, padded(count) or LANES)
        scratch = aligned_zeros(self._slots + len(self._columns), block)
        chunk = block * (1 + _CELLS_A_CALL // (block * (1 + len(self._nodes))))
        for start in range(0, count, chunk):
            span = start, min(start + chunk, count)
            _run(self._nodes, self._outputs, self._columns, flat, strides, rows, span, scratch, out)
        return out


def _flat_view(table: Array) -> tuple[Array, tuple[int, int]]:
    if not table.flags.forc or table.dtype != np.float64 or not table.flags.aligned:
        table = np.array(table, np.float64, order="C")
    flat = table.ravel("K")
    flat.flags.writeable = False
    return flat, (table.shape[1], 1) if table.flags.c_contiguous else (1, len(table))


@kernel
def _assign_slots(nodes: Array, outputs: Array, last_use: Array, free: Array) -> int:
    for place in range(len(nodes)):
        if nodes[place].op > Op.VARIABLE:
            last_use[nodes[place].left] = last_use[nodes[place].right] = place
    for output in outputs:
        last_use[output] = len(nodes)
    slots, spare = 1, 0
    for place in range(len(nodes)):
        node = nodes[place]
        node.slot = 0
        if node.op <= Op.VARIABLE:
            continue
        for source in (node.left, node.right):
            if last_use[source] == place and nodes[source].slot:
                last_use[source] = -1
                free[spare] = nodes[source].slot
                spare += 1
        if spare:
            spare -= 1
            node.slot = free[spare]
        else:
            node.slot = slots
            slots += 1
    return slots


@kernel
def _run(
    nodes: Array,
    outputs: Array,
    columns: Array,
    table: Array,
    strides: tuple[int, int],
    rows: Array,
    span: tuple[int, int],
    scratch: Array,
    out: Array,
) -> None:
    inputs = scratch[len(scratch) - len(columns) :]
    for start in range(span[0], span[1], scratch.shape[1]):
        count = min(scratch.shape[1], span[1] - start)
        for k in range(len(columns)):
            source, gathered = columns[k] * strides[1], address(inputs, k, 0)
            for i in range(count):
                row = rows[start + i] if len(rows) else start + i
                gathered[i] = table[np.uint64(source + row * strides[0])]
        evaluate_block(nodes, 0, len(nodes) - 1, inputs, 0, count, scratch)
        for k in range(len(outputs)):
            values, result = operand(nodes, outputs[k], inputs, 0, scratch), address(out, k, start)
            for i in range(count):
                result[i] = values.row[i] * values.scale + values.shift
