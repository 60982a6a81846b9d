"""What the walk is after: a circuit within its depth, then cheap, then shallow."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, inlined, kernel
from semgp.compiled.memory import Array
from semgp.logic.costs import COSTS, Cost, Inverters
from semgp.logic.inverters import MOST_PLACED, place_nots
from semgp.logic.netlist import NEGATED, XOR, Netlist, renumbered


class Depth(IntEnum):
    FREE = 0
    """It only breaks ties."""
    URGED = 1
    """No move makes an output later than its deadline, or later still."""
    LIMITED = 2
    """Likewise, and meeting the deadlines comes before the cost."""


class Score(NamedTuple):
    """The lower, the better."""

    excess: int
    """By how many levels it passes a limit on depth."""
    cost: int
    lateness: int
    """Its depth, less the deadline."""


class Goal(NamedTuple):
    cost: Cost = COSTS["xaig"]
    depth: Depth = Depth.FREE
    deadlines: Array | int = 0
    """The level by which each output is due."""
    arrivals: Array | int = 0
    """Each input's level, if the circuit is part of a larger one."""

    def score(self, netlist: Netlist) -> Score:
        wiring = Wiring.of(netlist, 1 + netlist.inputs + netlist.size)
        return Score(*_score(wiring, Meter.of(self, netlist, len(wiring.gates))))


class Wiring(NamedTuple):
    gates: Array
    """By node. Nodes keep their places as the circuit changes."""
    order: Array
    """The nodes in use, operands first, and then the free ones."""
    outputs: Array
    size: Array

    @classmethod
    def of(cls, netlist: Netlist, nodes: int) -> Wiring:
        first, gates = 1 + netlist.inputs, np.zeros((nodes, 3), np.int64)
        gates[first : first + netlist.size] = netlist.gates
        return cls(gates, np.arange(first, nodes), netlist.outputs.copy(), np.array([netlist.size]))

    def netlist(self, inputs: int) -> Netlist:
        order = self.order[: self.size[0]]
        places = np.arange(len(self.gates))
        places[order] = np.arange(1 + inputs, 1 + inputs + len(order))
        return renumbered(inputs, self.gates[order], self.outputs, places)


class Meter(NamedTuple):
    """A goal as the kernels see it, with their scratch."""

    cost: Cost
    depth: int
    first: int
    """The first node that is a gate."""
    deadlines: Array
    levels: Array
    reads: Array
    signs: Array

    @classmethod
    def of(cls, goal: Goal, netlist: Netlist, nodes: int) -> Meter:
        levels, deadlines = np.zeros(nodes, np.int64), np.zeros(len(netlist.outputs), np.int64)
        levels[1 : 1 + netlist.inputs], deadlines[:] = goal.arrivals, goal.deadlines
        reads, signs = np.zeros((2, nodes, 2), np.int64)
        return cls(goal.cost, int(goal.depth), 1 + netlist.inputs, deadlines, levels, reads, signs)


@kernel
def _score(wiring: Wiring, meter: Meter) -> tuple[int, int, int]:
    late = lateness(wiring, meter)
    cost = weight_of(wiring, meter.cost) + inverters_in(wiring, meter, MOST_PLACED)
    return excess_of(late, meter), cost, late


@inlined
def weight(kind: int, cost: Cost) -> int:
    return cost.xor_weight if kind & XOR else cost.and_weight


@compiled
def weight_of(wiring: Wiring, cost: Cost) -> int:
    total = 0
    for k in range(wiring.size[0]):
        total += weight(wiring.gates[wiring.order[k], 2], cost)
    return total


@compiled
def lateness(wiring: Wiring, meter: Meter) -> int:
    """By how many levels the latest output misses its deadline. Brings `levels` up to date."""
    levels, gates, latest = meter.levels, wiring.gates, -(1 << 40)
    for k in range(wiring.size[0]):
        node = wiring.order[k]
        levels[node] = 1 + max(levels[gates[node, 0] >> 1], levels[gates[node, 1] >> 1])
    for k in range(len(wiring.outputs)):
        latest = max(latest, levels[wiring.outputs[k] >> 1] - meter.deadlines[k])
    return latest


@inlined
def excess_of(late: int, meter: Meter) -> int:
    return max(late, 0) if meter.depth == Depth.LIMITED else 0


@compiled
def inverters_in(wiring: Wiring, meter: Meter, most_placed: int) -> int:
    order = wiring.order[: wiring.size[0]]
    if meter.cost.inverters == Inverters.INSTRUCTIONS:
        arrays = wiring.gates, order, wiring.outputs, meter.first, meter.reads, meter.signs
        return place_nots(*arrays, len(order) <= most_placed)
    if meter.cost.inverters == Inverters.FREE:
        return 0
    return nand_inverters(wiring, meter, meter.deadlines[:0], -1, 0)


@compiled
def nand_inverters(wiring: Wiring, meter: Meter, users: Array, node: int, wire: int) -> int:
    """With `node` replaced by `wire`, and without the gates that have no `users`, if given."""
    is_needed, gates, size, count, user = meter.signs, wiring.gates, wiring.size[0], 0, 0
    for k in range(len(gates)):
        is_needed[k, 0] = 0
    for k in range(2 * size + len(wiring.outputs)):
        if k < 2 * size:
            user = wiring.order[k >> 1]
            if user == node or (len(users) > 0 and users[user] == 0):
                continue
        literal = gates[user, k & 1] if k < 2 * size else wiring.outputs[k - 2 * size]
        literal = wire ^ (literal & 1) if literal >> 1 == node else literal
        source = literal >> 1
        comes_negated = source >= meter.first and gates[source, 2] < NEGATED
        if source and literal & 1 != comes_negated:
            count, is_needed[source, 0] = count + 1 - is_needed[source, 0], 1
    return count
