"""Windows: parts of a circuit that can be taken out, rebuilt and put back."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array, on_stack
from semgp.compiled.streams import below, uniform
from semgp.logic.netlist import AND, TRUE, Netlist, hashed

MOST_GATES = 160
_MOST_MEMBERS = 2 * MOST_GATES
_MOST_USERS = 12  # Of a node that has more, a random run of so many are looked at.
_LEAF, _INSIDE, _AFTER = 1, 2, 3


class Window(NamedTuple):
    part: Netlist
    leaves: Array
    """The whole's literal for each of the part's inputs."""
    tops: Array
    """The whole's literal for each of the part's outputs."""

    @classmethod
    def of(cls, netlist: Netlist, inside: Array, tops: Array) -> Window:
        """A gate outside enters negated, as a NAND gives it."""
        first = 1 + netlist.inputs
        gates = netlist.gates[inside - first]
        leaves = np.setdiff1d(gates[:, :2] >> 1, inside)
        nodes, signs = np.concatenate([leaves, inside]), leaves >= first
        literals = 2 + 2 * np.arange(len(nodes)) + np.append(signs, np.zeros(len(inside), int))
        order = nodes.argsort()

        def moved(old: Array) -> Array:
            return np.asarray(
                literals[order[nodes.searchsorted(old >> 1, sorter=order)]] ^ (old & 1)
            )

        gates[:, :2] = moved(gates[:, :2])
        return cls(Netlist(len(leaves), gates, moved(tops)), 2 * leaves + signs, tops)


def grown_window(netlist: Netlist, most_inputs: int, most_gates: int, key: int) -> Window:
    """Round a random gate, taking in first the gates that add fewest inputs."""
    nodes = 1 + netlist.inputs + netlist.size
    states, starts = np.zeros(nodes, np.int8), np.zeros(nodes + 2, np.int64)
    users, is_top = np.empty(2 * netlist.size, np.int64), np.zeros(2 * nodes, bool)
    _grow(
        netlist.gates, netlist.outputs, starts, users, states, is_top, most_inputs, most_gates, key
    )
    return Window.of(netlist, np.flatnonzero(states == _INSIDE), np.flatnonzero(is_top))


def blocks(netlist: Netlist, count: int, rng: np.random.Generator) -> list[Window]:
    """Windows that are runs of gates, and between them cover the circuit."""
    first, end = 1 + netlist.inputs, 1 + netlist.inputs + netlist.size
    last_users = np.zeros(2 * end, np.int64)
    np.maximum.at(last_users, netlist.gates[:, :2], np.arange(first, end)[:, None])
    last_users[netlist.outputs] = end
    cuts = first + (np.arange(count) + rng.random()) * (netlist.size / count)
    edges = np.unique([first, *cuts.astype(int), end]).tolist()
    return [
        Window.of(netlist, np.arange(a, b), 2 * a + np.flatnonzero(last_users[2 * a : 2 * b] >= b))
        for a, b in itertools.pairwise(edges)
    ]


def replaced(netlist: Netlist, windows: Iterable[Window]) -> Netlist:
    """With each window's part in place of the gates that it was made from."""
    first = 1 + netlist.inputs
    pieces, end = [netlist.gates.copy()], first + netlist.size
    for part, leaves, tops in windows:
        literals = np.concatenate([[0], leaves, 2 * np.arange(end, end + part.size)])
        gates = part.gates.copy()
        gates[:, :2] = literals[gates[:, :2] >> 1] ^ (gates[:, :2] & 1)
        wires = literals[part.outputs >> 1] ^ (part.outputs & 1) ^ (tops & 1)
        pieces[0][(tops >> 1) - first] = np.stack(np.broadcast_arrays(wires, TRUE, AND), axis=1)
        pieces.append(gates)
        end += part.size
    return hashed(netlist._replace(gates=np.concatenate(pieces)))


@kernel
def _grow(
    gates: Array,
    outputs: Array,
    starts: Array,
    users: Array,
    states: Array,
    is_top: Array,
    most_inputs: int,
    most_gates: int,
    key: int,
) -> None:
    stream, members = on_stack(1, np.uint64), on_stack(_MOST_MEMBERS, np.int64)
    stream[0], first = key, len(states) - len(gates)
    _list_users(gates, first, starts, users)
    chosen, count, inputs = first + below(stream, len(gates)), 1, 1
    members[0], states[chosen] = chosen, _LEAF
    for _ in range(most_gates):
        if states[chosen] == 0:
            members[count], count = chosen, count + 1
        inputs, states[chosen] = inputs - (states[chosen] == _LEAF), _INSIDE
        for side in range(2):
            operand = gates[chosen - first, side] >> 1
            if states[operand] == 0:
                members[count], states[operand] = operand, _LEAF
                count, inputs = count + 1, inputs + 1
        chosen = _next_gate(
            gates, starts, users, states, members[:count], most_inputs - inputs, stream
        )
        if chosen < 0:
            break
    # A gate of the window may not read one outside that depends on the window.
    for k in range(len(gates)):
        a, b, own = states[gates[k, 0] >> 1], states[gates[k, 1] >> 1], states[first + k]
        if a == _AFTER or b == _AFTER or (own != _INSIDE and (a == _INSIDE or b == _INSIDE)):
            states[first + k] = _AFTER
            is_top[gates[k, 0]] |= a == _INSIDE
            is_top[gates[k, 1]] |= b == _INSIDE
    for literal in outputs:
        is_top[literal] |= states[literal >> 1] == _INSIDE


@compiled
def _list_users(gates: Array, first: int, starts: Array, users: Array) -> None:
    """A node's users then lie from `starts[node]` to `starts[node + 1]`."""
    for k in range(2 * len(gates)):
        starts[2 + (gates[k >> 1, k & 1] >> 1)] += 1
    for node in range(1, len(starts)):
        starts[node] += starts[node - 1]
    for k in range(2 * len(gates)):
        place = 1 + (gates[k >> 1, k & 1] >> 1)
        users[starts[place]] = first + (k >> 1)
        starts[place] += 1


@compiled
def _next_gate(
    gates: Array,
    starts: Array,
    users: Array,
    states: Array,
    members: Array,
    room: int,
    stream: Array,
) -> int:
    """A leaf or a member's user that adds the fewest inputs, and at most `room`, or -1."""
    first, least, chosen = len(states) - len(gates), room + 1.0, -1
    for member in members:
        total = starts[member + 1] - starts[member]
        offset = below(stream, total) if total > _MOST_USERS else 0
        for k in range(-1, min(total, _MOST_USERS)):
            node = member if k < 0 else users[starts[member] + (offset + k) % total]
            if node >= first and states[node] != _INSIDE:
                a, b = states[gates[node - first, 0] >> 1], states[gates[node - first, 1] >> 1]
                added = (a == 0) + (b == 0) - (states[node] == _LEAF) + 0.9 * uniform(stream)
                if added < least:
                    least, chosen = added, node
    return chosen
