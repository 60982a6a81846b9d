"""Making graphs from graphs, in time linear in their nodes."""

from collections.abc import Iterable

import numpy as np

from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array
from semgp.compiled.streams import subkey
from semgp.expr.graph import NODE, Graph
from semgp.expr.operators import Op


def _graph_of(nodes: Array, outputs: Array) -> Graph:
    """The graph of the nodes that the outputs need, with equal parts merged. Spoils `nodes`."""
    places = np.zeros(len(nodes), np.int64)
    table = np.full(2 << len(nodes).bit_length(), -1, np.int32)
    count = _compact(nodes, outputs, places, table)
    return Graph(nodes[:count].copy(), places[outputs])


def substitute(*layers: Graph) -> Graph:
    """The first graph, with each variable k replaced by the k-th output of the next, and so on."""
    nodes = np.empty(sum(map(len, layers)), NODE)
    start, outputs = 0, None
    for layer in reversed(layers):
        places = np.arange(start, start + len(layer))
        if outputs is not None:
            variables = np.flatnonzero(layer.nodes["op"] == Op.VARIABLE.value)
            places[variables] = outputs[layer.nodes["left"][variables]]
        _relink(layer.nodes, places, nodes[start:])
        start, outputs = start + len(layer), places[layer.outputs]
    return _graph_of(nodes, np.asarray(outputs))


def stack(graphs: Iterable[Graph]) -> Graph:
    """One graph with the outputs of all."""
    parts = list(graphs)
    nodes = np.empty(sum(map(len, parts)), NODE)
    outputs, start = [], 0
    for part in parts:
        _relink(part.nodes, np.arange(start, start + len(part)), nodes[start:])
        outputs.append(part.outputs + start)
        start += len(part)
    return _graph_of(nodes, np.concatenate(outputs))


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
def _compact(nodes: Array, outputs: Array, places: Array, table: Array) -> int:
    # `places` first marks the nodes in use, then tells where each went.
    for output in outputs:
        places[output] = 1
    for k in range(len(nodes) - 1, -1, -1):
        if places[k] and nodes[k].op > Op.VARIABLE:
            places[nodes[k].left] = places[nodes[k].right] = 1
    count = 0
    for k in range(len(nodes)):
        if places[k]:
            nodes[count] = nodes[k]
            node = nodes[count]
            if node.op > Op.VARIABLE:
                node.left, node.right = places[node.left], places[node.right]
            places[k] = _intern(nodes, count, table)
            count += places[k] == count
    return count


@compiled
def _intern(nodes: Array, place: int, table: Array) -> int:
    """The place of the first node equal to this one."""
    node = nodes[place]
    links = (node.left << 32) + (node.right << 6) + node.op
    key = subkey(links, int(np.float64(node.shift).view(np.int64)))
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
