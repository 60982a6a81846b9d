"""Making graphs from graphs, in time linear in their nodes."""

from collections.abc import Iterable

import numpy as np

from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array
from semgp.compiled.streams import subkey
from semgp.expr.graph import NODE, Graph
from semgp.expr.operators import Op


def compact(nodes: Array, outputs: Array) -> Graph:
    """The graph of the nodes that the outputs need, with equal parts merged."""
    places = np.zeros(len(nodes), np.int64)
    table = np.full(2 << len(nodes).bit_length(), -1, np.int32)
    kept = np.empty(len(nodes), NODE)
    count = _compact(nodes, outputs, places, table, kept)
    return Graph(kept[:count].copy(), places[outputs])


def substitute(outer: Graph, inner: Graph) -> Graph:
    """`outer`, with each variable k replaced by the k-th output of `inner`."""
    places = np.arange(len(outer)) + len(inner)
    is_variable = outer.nodes["op"] == Op.VARIABLE
    places[is_variable] = inner.outputs[outer.nodes["left"][is_variable]]
    nodes = np.empty(len(inner) + len(outer), NODE)
    nodes[: len(inner)] = inner.nodes
    _relink(outer.nodes, places, nodes[len(inner) :])
    return compact(nodes, places[outer.outputs])


def stack(graphs: Iterable[Graph]) -> Graph:
    """One graph with the outputs of all."""
    parts = list(graphs)
    nodes = np.empty(sum(map(len, parts)), NODE)
    outputs, start = [], 0
    for part in parts:
        _relink(part.nodes, np.arange(start, start + len(part)), nodes[start:])
        outputs.append(part.outputs + start)
        start += len(part)
    return compact(nodes, np.concatenate(outputs))


@compiled
def set_node(nodes: Array, place: int, op: int, left: int, right: int) -> int:
    """Write an operator or variable with no scale or shift, and return the next place."""
    node = nodes[place]
    node.op, node.left, node.right, node.slot = op, left, right, 0
    node.scale, node.shift = 1.0, 0.0
    return place + 1


@compiled
def set_constant(nodes: Array, place: int, value: float) -> int:
    set_node(nodes, place, Op.CONSTANT.value, 0, 0)
    nodes[place].scale, nodes[place].shift = 0.0, value
    return place + 1


@kernel
def _relink(nodes: Array, places: Array, out: Array) -> None:
    for k in range(len(nodes)):
        out[k] = nodes[k]
        if nodes[k].op > Op.VARIABLE:
            out[k].left, out[k].right = places[nodes[k].left], places[nodes[k].right]


@kernel
def _compact(nodes: Array, outputs: Array, places: Array, table: Array, kept: Array) -> int:
    # `places` first marks the nodes in use, then tells where each went.
    for output in outputs:
        places[output] = 1
    for k in range(len(nodes) - 1, -1, -1):
        if places[k] and nodes[k].op > Op.VARIABLE:
            places[nodes[k].left] = places[nodes[k].right] = 1
    count = 0
    for k in range(len(nodes)):
        if places[k]:
            kept[count] = nodes[k]
            if nodes[k].op > Op.VARIABLE:
                kept[count].left, kept[count].right = places[nodes[k].left], places[nodes[k].right]
            places[k] = _intern(kept, count, table)
            count += places[k] == count
    return count


@compiled
def _intern(nodes: Array, place: int, table: Array) -> int:
    """The place of the first node equal to this one."""
    node = nodes[place]
    key = subkey((node.left << 32) + (node.right << 6) + node.op, np.float64(node.shift).view(np.int64))
    while True:
        key &= len(table) - 1
        if table[key] < 0:
            table[key] = place
            return place
        other = nodes[table[key]]
        same_operands = other.left == node.left and other.right == node.right
        if same_operands and other.op == node.op and other.shift == node.shift:
            return int(table[key])
        key += 1
