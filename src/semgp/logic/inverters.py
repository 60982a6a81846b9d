"""Where a circuit needs inverters, under the costs that count them."""

import numpy as np

from semgp.compiled.jit import compiled, inlined, kernel
from semgp.compiled.memory import Array, on_stack
from semgp.logic.netlist import NEGATED, XOR, Netlist

_MOST_USERS = 6  # Every subset of so many is tried at once, one in each bit of a word.
MOST_PLACED = 2000  # Gates. In a larger circuit each output gets its own NOT, if it needs one.
_SUBSETS = np.array(
    [sum((k >> bit & 1) << k for k in range(64)) for bit in range(_MOST_USERS)], np.uint64
).view(np.int64)


def negated_reads(netlist: Netlist) -> Array:
    """For machine instructions: `reads[node, operand]`, true where a gate reads a signal's NOT."""
    first = 1 + netlist.inputs
    gates = np.concatenate([np.zeros((first, 3), np.int64), netlist.gates])
    reads, signs = np.zeros((len(gates), 2), np.int64), np.zeros((len(gates), 2), np.int64)
    _place(gates, np.arange(first, len(gates)), netlist.outputs, first, reads, signs)
    return reads[first:].astype(bool)


@kernel
def _place(
    gates: Array, order: Array, outputs: Array, first: int, reads: Array, signs: Array
) -> int:
    return place_nots(gates, order, outputs, first, reads, signs, len(order) <= MOST_PLACED)


@compiled
def place_nots(
    gates: Array,
    order: Array,
    outputs: Array,
    first: int,
    reads: Array,
    signs: Array,
    looks_inside: bool,
) -> int:
    """Return the NOT instructions needed. One inside can put several outputs right.

    `signs[node]` holds whether its instruction gives its negation, and whether it has a NOT.
    """
    for node in range(len(gates)):
        reads[node, 0] = reads[node, 1] = signs[node, 0] = signs[node, 1] = 0
    placed = 0
    while True:
        least = _fewest_wrong(gates, order, outputs, reads, signs, -1) >> 6
        wrong, chosen, subset = least, -1, 0
        for k in range(1 - first, len(order) if wrong > 1 and looks_inside else -first):
            node = order[k] if k >= 0 else first + k
            if not signs[node, 1]:
                result = _fewest_wrong(gates, order, outputs, reads, signs, node)
                if 1 + (result >> 6) < least:
                    least, chosen, subset = 1 + (result >> 6), node, result & 63
        if chosen < 0:
            return placed + wrong
        users, placed, signs[chosen, 1] = 0, placed + 1, 1
        for node in order:
            for side in range(2):
                if gates[node, side] >> 1 == chosen:
                    reads[node, side], users = -(subset >> users % _MOST_USERS & 1), users + 1


@compiled
def _fewest_wrong(
    gates: Array, order: Array, outputs: Array, reads: Array, signs: Array, tried: int
) -> int:
    """64 times the fewest outputs that need a NOT, plus the subset of users that read `tried`'s."""
    users, negated = 0, on_stack(2, np.int64)
    for node in order:
        for side in range(2):
            literal = gates[node, side]
            negated[side] = signs[literal >> 1, 0] ^ reads[node, side] ^ -(literal & 1)
            if literal >> 1 == tried:
                negated[side], users = negated[side] ^ _SUBSETS[users % _MOST_USERS], users + 1
        kind = gates[node, 2]
        signs[node, 0] = gives_negation(kind, negated[0], negated[1]) ^ -(kind // NEGATED)
    best, counts = 1 << 40, on_stack(64, np.int64)
    for subset in range(64):
        counts[subset] = 0
    for literal in outputs:
        node = literal >> 1
        if node and node != tried and not signs[node, 1]:
            wrong = signs[node, 0] ^ -(literal & 1)
            for subset in range(64):
                counts[subset] += wrong >> subset & 1
    for subset in range(64):
        best = min(best, 64 * counts[subset] + subset)
    return best


@inlined
def gives_negation(kind: int, a: int, b: int) -> int:
    """Given whether each operand is at hand only negated. The AND of two such is an OR's NOT."""
    return a ^ b if kind & XOR else a & b
