"""Conditional TDF: the paper's loop, with a decision tree in place of gzip.

A fragment scores the gates of a greedy tree for the target over the construction set and that
fragment. Unlike gzip this ignores the order of the rows, and the tree is itself an answer.
"""

import collections
import functools

import numpy as np

from semgp.compiled.memory import Array
from semgp.logic.bits import ones_in
from semgp.logic.netlist import AND, XOR
from semgp.logic.synthesis.partial_circuit import PartialCircuit
from semgp.logic.synthesis.trees import IF_ONE, IF_ZERO, SIGNAL

# Up to a negated result, these are all the functions that depend on both of two signals.
PAIRINGS = ((0, 0, AND), (0, 1, AND), (1, 0, AND), (1, 1, AND), (0, 0, XOR))
_PATIENCE = 3


def paired(a: Array, b: Array, negate_a: int, negate_b: int, kind: int) -> Array:
    signal: Array = a ^ b if kind == XOR else (a ^ -negate_a) & (b ^ -negate_b)
    return signal


def grow_construction_set(
    circuit: PartialCircuit,
    members: list[int],
    on: Array,
    off: Array,
    work: float,
    rng: np.random.Generator,
) -> None:
    """Add fragments to `members` for as long as they shorten the tree and the work lasts."""
    end, failures = circuit.work + work, 0
    while failures < _PATIENCE and circuit.work < end:
        cost = best = circuit.tree_cost(np.array(members), on, off)
        if cost <= 1:
            return
        signals, winner = circuit.signals, None
        with_trial = np.array([*members, len(signals) - 1])
        for a, b in _promising_pairs(circuit.last_tree(), members, failures, rng):
            for negate_a, negate_b, kind in PAIRINGS if circuit.work < end else ():
                signals[-1] = paired(signals[a], signals[b], negate_a, negate_b, kind)
                if (trial := circuit.tree_cost(with_trial, on, off, best)) < best:
                    best, winner = trial, (2 * a + negate_a, 2 * b + negate_b, kind)
        failures = failures + 1 if winner is None else 0
        if winner is not None:
            members.append(circuit.builder.gate(*winner) >> 1)


def _promising_pairs(
    tree: Array, members: list[int], failures: int, rng: np.random.Generator
) -> list[tuple[int, int]]:
    """Signals that are often parent and child in the tree, then some at random."""
    seen: collections.Counter[tuple[int, int]] = collections.Counter()
    for side in (IF_ZERO, IF_ONE):
        parents = tree[tree[:, side] >= 0]
        pairs = np.sort([parents[:, SIGNAL], tree[parents[:, side], SIGNAL]], axis=0)
        seen.update(zip(*pairs.tolist(), strict=True))
    ranked = sorted(seen, key=lambda pair: -seen[pair] - rng.random())
    drawn = rng.choice(members, (50 if failures else 5, 2)).tolist()
    return ranked[: 40 if failures else 10] + [(a, b) for a, b in drawn if a != b]


def parity(circuit: PartialCircuit, on: Array, off: Array) -> int | None:
    """The target as an XOR of inputs, by elimination over GF(2). No tree can see one coming."""
    care = on | off
    if ones_in(care) < len(circuit.input_nodes) + 8:  # So few rows would fit by chance.
        return None
    pivots: dict[int, tuple[int, int]] = {}

    def reduce(signal: Array, recipe: int) -> tuple[int, int]:
        vector = int.from_bytes((signal & care).tobytes(), "little")
        while vector.bit_length() in pivots:
            pivot, its_recipe = pivots[vector.bit_length()]
            vector, recipe = vector ^ pivot, recipe ^ its_recipe
        return vector, recipe

    for node in (0, *circuit.input_nodes):
        vector, recipe = reduce(circuit.signals[node] if node else care, 1 << node)
        if vector:
            pivots[vector.bit_length()] = vector, recipe
    rest, recipe = reduce(on, 0)
    terms = [2 * node for node in circuit.input_nodes if recipe >> node & 1]
    return None if rest else functools.reduce(circuit.builder.xor, terms, recipe & 1)
