"""A binary decision diagram of a complete table, built level by level on whole arrays."""

from collections.abc import Callable, Sequence

import numpy as np

from semgp.compiled.memory import Array
from semgp.logic.netlist import Builder, Netlist

_SAMPLED_PAIRS = 1 << 14


def diagram_circuit(values: Array, rng: np.random.Generator) -> Netlist:
    """For values[row number, output]. Don't-cares become 0.

    Each level removes the input that leaves the fewest distinct functions, judged on a sample.
    """
    builder = Builder(len(values).bit_length() - 1)
    remaining = list(builder.inputs)
    literals = np.ascontiguousarray(values.T == 1).astype(np.int32).ravel()
    while remaining:
        sample = np.arange(len(literals) // 2)
        if len(sample) > _SAMPLED_PAIRS:
            sample = rng.integers(len(sample), size=_SAMPLED_PAIRS)
        crowding = [
            _distinct_splits(literals, sample, k) + rng.random() for k in range(len(remaining))
        ]
        k = int(np.argmin(crowding))
        literals = _level(builder.mux, remaining.pop(k), literals, k)
    return builder.finish(literals.tolist())


def ordered_diagram(values: Array, order: Sequence[int]) -> Netlist:
    """With the inputs in that order from the bottom up, and one node for a function and its NOT."""
    builder = Builder(len(order))

    def node(selector: int, if_one: int, if_zero: int) -> int:
        negated = if_zero & 1
        return builder.mux(selector, if_one ^ negated, if_zero ^ negated) ^ negated

    literals = (values.T == 1).astype(np.int32).ravel()
    for done, k in enumerate(order):
        literals = _level(node, builder.inputs[k], literals, sum(j < k for j in order[done:]))
    return builder.finish(literals.tolist())


def _level(node: Callable[[int, int, int], int], selector: int, literals: Array, k: int) -> Array:
    """The literals that are left once the selector, bit k of their places, has chosen."""
    halves, span = literals.reshape(-1, 2, 1 << k), int(literals.max()) + 1
    keys = (halves[:, 1].astype(np.int64) * span + halves[:, 0]).ravel()
    is_dense = span * span <= 4 * len(keys)
    pairs = np.flatnonzero(np.bincount(keys)) if is_dense else np.unique(keys)
    made = np.array([node(selector, *divmod(pair, span)) for pair in pairs.tolist()], np.int32)
    return made[pairs.searchsorted(keys)]


def _distinct_splits(literals: Array, sample: Array, k: int) -> float:
    """How many functions removing input k makes; among equals, how often it matters."""
    low = (sample >> k << k + 1) | (sample & (1 << k) - 1)
    zero, one = literals[low].astype(np.int64), literals[low + (1 << k)]
    differ = zero != one
    return len(np.unique(zero[differ] << 32 | one[differ])) + 0.9 * float(differ.mean())
