"""Building networks of gates, with structural hashing.

Node 0 is false, the inputs come next, and then the gates. A literal is twice a node, plus 1 if
it is negated.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import kernel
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

    def levels(self) -> Array:
        """For each node, the most gates on a path from an input to it."""
        levels = np.zeros(1 + self.inputs + self.size, np.int64)
        _fill_levels(self.gates, levels)
        return levels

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
        literals = [FALSE, *(inputs or self.inputs)]
        for a, b, kind in netlist.gates.tolist():
            literals.append(self.gate(literals[a >> 1] ^ (a & 1), literals[b >> 1] ^ (b & 1), kind))
        return [literals[output >> 1] ^ (output & 1) for output in netlist.outputs.tolist()]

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
    """The same function, with no repeated, trivial, unused or negated gate."""
    builder = Builder(netlist.inputs)
    return builder.finish(builder.include(netlist))
