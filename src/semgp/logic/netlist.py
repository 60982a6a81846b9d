"""Building networks of gates, with structural hashing.

Node 0 is false, the inputs come next, and then the gates. A literal is twice a node, plus 1 if
it is negated.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array, address, aligned_zeros
from semgp.logic.bits import simulate_gate

FALSE, TRUE = 0, 1
AND, XOR = 0, 1
NEGATED = 2  # Added to a gate's kind. Only the walk's working copy uses it.
_SIMULATED_CELLS = 1 << 18  # Words of scratch.


class Netlist(NamedTuple):
    inputs: int
    gates: Array
    """gates[k] is two literals and a kind. Operands come before their users."""
    outputs: Array

    @property
    def size(self) -> int:
        return len(self.gates)

    @property
    def depth(self) -> int:
        return int(self.levels()[self.outputs >> 1].max())

    def levels(self, arrivals: Array | int = 0) -> Array:
        """For each node, the most gates on a path from an input to it."""
        levels = np.zeros(1 + self.inputs + self.size, np.int64)
        levels[1 : 1 + self.inputs] = arrivals
        _fill_levels(self.gates, levels)
        return levels

    def deadlines(self, due: Array | int) -> Array:
        """For each node, the highest level that lets every output be ready when it is due."""
        deadlines = np.full(1 + self.inputs + self.size, 1 << 40)
        np.minimum.at(deadlines, self.outputs >> 1, due)
        _fill_deadlines(self.gates, deadlines)
        return deadlines

    def simulate(self, signals: Array) -> Array:
        """The outputs' signals, from the inputs'."""
        nodes, words = 1 + self.inputs + self.size, signals.shape[1]
        block = min(words, 8 * max(_SIMULATED_CELLS // (8 * nodes), 1))
        result = np.empty((len(self.outputs), words), np.int64)
        scratch = aligned_zeros(nodes, block, dtype=np.int64)
        for start in range(0, words, block):
            count = min(block, words - start)
            scratch[1 : 1 + self.inputs, :count] = signals[:, start : start + count]
            simulate_all(self.gates, scratch, 1 + self.inputs)
            result[:, start : start + count] = scratch[self.outputs >> 1, :count]
        return result ^ -(self.outputs[:, None] & 1)


@kernel
def simulate_all(gates: Array, signals: Array, first: int) -> None:
    for k in range(len(gates)):
        a, b = address(signals, gates[k, 0] >> 1, 0), address(signals, gates[k, 1] >> 1, 0)
        simulate_gate(address(signals, first + k, 0), a, b, gates[k], signals.shape[1])


@kernel
def _fill_levels(gates: Array, levels: Array) -> None:
    first = len(levels) - len(gates)
    for k in range(len(gates)):
        levels[first + k] = 1 + max(levels[gates[k, 0] >> 1], levels[gates[k, 1] >> 1])


@kernel
def _fill_deadlines(gates: Array, deadlines: Array) -> None:
    first = len(deadlines) - len(gates)
    for k in range(2 * len(gates) - 1, -1, -1):
        operand = gates[k >> 1, k & 1] >> 1
        deadlines[operand] = min(deadlines[operand], deadlines[first + (k >> 1)] - 1)


class Builder:
    """Equal gates are made once, and trivial ones not at all."""

    def __init__(self, inputs: int) -> None:
        self.inputs = [2 * (1 + k) for k in range(inputs)]
        self.gates: list[tuple[int, int, int]] = []
        self._known: dict[tuple[int, int, int], int] = {}

    def and_(self, a: int, b: int) -> int:
        a, b = min(a, b), max(a, b)
        if a == FALSE or a == b ^ 1:
            return FALSE
        return b if a in (TRUE, b) else self._add((a, b, AND))

    def or_(self, a: int, b: int) -> int:
        return self.and_(a ^ 1, b ^ 1) ^ 1

    def xor(self, a: int, b: int) -> int:
        sign, a, b = (a ^ b) & 1, min(a, b) & ~1, max(a, b) & ~1
        return sign ^ (a ^ b if a in (FALSE, b) else self._add((a, b, XOR)))

    def mux(self, selector: int, if_one: int, if_zero: int) -> int:
        if if_one == if_zero:
            return if_one
        if if_one == if_zero ^ 1:
            return self.xor(selector, if_zero)
        if if_one == TRUE:
            return self.or_(selector, if_zero)
        if if_zero == TRUE:
            return self.or_(selector ^ 1, if_one)
        return self.or_(self.and_(selector, if_one), self.and_(selector ^ 1, if_zero))

    def gate(self, a: int, b: int, kind: int) -> int:
        return (self.xor(a, b) if kind & XOR else self.and_(a, b)) ^ (kind >= NEGATED)

    def include(self, netlist: Netlist, inputs: Sequence[int] | None = None) -> list[int]:
        """Copy another network in, and return its outputs' literals."""
        literals = self.copy(netlist, inputs)
        return [literals[output >> 1] ^ (output & 1) for output in netlist.outputs.tolist()]

    def copy(self, netlist: Netlist, inputs: Sequence[int] | None = None) -> list[int]:
        """Copy another network in, and return the literal of each of its nodes."""
        literals = [FALSE, *(inputs or self.inputs)]
        for a, b, kind in netlist.gates.tolist():
            literals.append(self.gate(literals[a >> 1] ^ (a & 1), literals[b >> 1] ^ (b & 1), kind))
        return literals

    def finish(self, outputs: Iterable[int]) -> Netlist:
        """The network of the gates that the outputs need."""
        first, literals = 1 + len(self.inputs), np.array(list(outputs), np.int64)
        used = [True] * first + [False] * len(self.gates)
        for literal in literals.tolist():
            used[literal >> 1] = True
        for node in range(len(used) - 1, first - 1, -1):
            if used[node]:
                a, b, _ = self.gates[node - first]
                used[a >> 1] = used[b >> 1] = True
        gates = np.array(self.gates, np.int64).reshape(-1, 3)[used[first:]]
        return renumbered(first - 1, gates, literals, np.cumsum(used) - 1)

    def _add(self, gate: tuple[int, int, int]) -> int:
        if gate not in self._known:
            self._known[gate] = 2 * (1 + len(self.inputs) + len(self.gates))
            self.gates.append(gate)
        return self._known[gate]


def renumbered(inputs: int, gates: Array, outputs: Array, places: Array) -> Netlist:
    gates[:, :2] = 2 * places[gates[:, :2] >> 1] + (gates[:, :2] & 1)
    return Netlist(inputs, gates, 2 * places[outputs >> 1] + (outputs & 1))


def hashed(netlist: Netlist) -> Netlist:
    """The same function, with no repeated, trivial, unused or negated gate.

    The gates may come in any order, and leave in that in which the outputs need them.
    """
    for _ in range(2):  # A gate that turns out trivial can leave others unused.
        nodes, gates, outputs = 1 + netlist.inputs + netlist.size, netlist.gates, netlist.outputs
        literals, out = np.full(nodes, -1), np.empty((netlist.size, 3), np.int64)
        table, stack = np.zeros(4 << nodes.bit_length(), np.int32), np.empty(nodes, np.int64)
        count = _hash(np.ascontiguousarray(gates), outputs, literals, table, stack, out)
        netlist = Netlist(netlist.inputs, out[:count], literals[outputs >> 1] ^ (outputs & 1))
    return netlist


@kernel
def _hash(
    gates: Array, outputs: Array, literals: Array, table: Array, stack: Array, out: Array
) -> int:
    first, count = len(literals) - len(gates), 0
    for node in range(first):
        literals[node] = 2 * node
    for output in outputs:
        stack[0], waiting = output >> 1, int(literals[output >> 1] < 0)
        while waiting:
            gate = gates[stack[waiting - 1] - first]
            a, b = literals[gate[0] >> 1], literals[gate[1] >> 1]
            if a < 0 or b < 0:
                stack[waiting], waiting = gate[int(a >= 0)] >> 1, waiting + 1
                continue
            a, b, kind, sign = (
                a ^ (gate[0] & 1),
                b ^ (gate[1] & 1),
                gate[2] & XOR,
                gate[2] // NEGATED,
            )
            if kind == XOR:
                sign, a, b = sign ^ ((a ^ b) & 1), a & ~1, b & ~1
            a, b, waiting = min(a, b), max(a, b), waiting - 1
            if a <= TRUE or a >> 1 == b >> 1:
                literal = a ^ b if kind == XOR else b if a in (TRUE, b) else FALSE
            else:
                out[count, 0], out[count, 1], out[count, 2] = a, b, kind
                place = _first_equal(out, count, table)
                literal, count = 2 * (first + place), count + (place == count)
            literals[stack[waiting]] = literal ^ sign
    return count


@compiled
def _first_equal(gates: Array, place: int, table: Array) -> int:
    a, b, kind = gates[place, 0], gates[place, 1], gates[place, 2]
    slot = (a * 0x9E3779B1 + b * 0x85EBCA6B + kind) >> 7 & (len(table) - 1)
    while table[slot]:
        other = table[slot] - 1
        if gates[other, 0] == a and gates[other, 1] == b and gates[other, 2] == kind:
            return int(other)
        slot = (slot + 1) & (len(table) - 1)
    table[slot] = place + 1
    return place


def without_xors(netlist: Netlist, are_flipped: Array) -> Netlist:
    """Each XOR as three ANDs, in one of the two ways that `are_flipped[gate]` picks between."""
    gates, places = netlist.gates.copy(), np.flatnonzero(netlist.gates[:, 2] & XOR)
    a, b, kinds = gates[places].T
    flips, ands = are_flipped[places].astype(np.int64), np.full(len(places), AND)
    new = 2 * (1 + netlist.inputs + netlist.size + np.arange(2 * len(places))).reshape(2, -1)
    gates[places] = np.column_stack([*new + 1, (kinds & NEGATED) ^ NEGATED * flips])
    halves = [np.column_stack([a ^ side, b ^ flips ^ side, ands]) for side in (0, 1)]
    return hashed(netlist._replace(gates=np.concatenate([gates, *halves])))


def with_nand_xors(netlist: Netlist) -> Netlist:
    """Each XOR as four ANDs, which as NANDs need no inverter."""
    gates, places = netlist.gates.copy(), np.flatnonzero(netlist.gates[:, 2] & XOR)
    (a, b, kinds), ands = gates[places].T, np.full(len(places), AND)
    both, *new = (
        2 * (1 + netlist.inputs + netlist.size + np.arange(3 * len(places))).reshape(3, -1) + 1
    )
    gates[places] = np.column_stack([*new, (kinds & NEGATED) ^ NEGATED])
    parts = [np.column_stack([x, y, ands]) for x, y in ((a, b), (a, both), (b, both))]
    return hashed(netlist._replace(gates=np.concatenate([gates, *parts])))
