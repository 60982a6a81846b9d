"""Random trees over + - * and protected division. A key is all it takes to grow one again."""

from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, inlined
from semgp.compiled.memory import Array, on_stack
from semgp.compiled.streams import random_bits
from semgp.expr.compose import set_node
from semgp.expr.operators import Op

BARE = -1
"""In place of a function over the tree: none."""
FIRST_INNER_SLOT = 3
"""Scratch rows 1 and 2 are for roots, so that two trees' values can stand at once."""


class Shape(NamedTuple):
    depth: int
    full: bool
    """Every leaf at the full depth. Otherwise a node below the root is a leaf with chance 1/2."""
    squash: int
    """The function over the tree, or `BARE`."""


def capacity(depth: int) -> int:
    """Room for any tree of this depth, its squashing function and `grow`'s margin."""
    return (2 << depth) + 2


@inlined
def ramped_shape(slot: int, max_depth: int, squash: int) -> Shape:
    """Koza's ramped half-and-half start."""
    shallowest = min(2, max_depth)
    return Shape(shallowest + slot // 2 % (max_depth - shallowest + 1), slot % 2 == 0, squash)


@compiled
def grow(
    nodes: Array, root: int, root_slot: int, key: int, shape: Shape, leaf_sizes: Array
) -> tuple[int, int]:
    """Write a tree downward from `root`, level by level. Return its first place and its size."""
    stream = on_stack(1, np.uint64)
    stream[0] = key
    size = int(shape.squash != BARE)
    place = root - size
    free, slot = place - 1, FIRST_INNER_SLOT
    nodes[place].slot = 0  # Until a node is written, its slot holds its level.
    while place > free:
        # The choices are coin flips that no processor predicts, so this loop does not branch.
        bits, level = np.int64(random_bits(stream) >> np.uint64(1)), nodes[place].slot
        forks = (level == 0) | ((level < shape.depth) & (shape.full | (bits & 4 > 0)))
        column = ((bits >> 31) * len(leaf_sizes)) >> 32
        nodes[free].slot = nodes[free - 1].slot = level + 1
        leaf = forks - 1  # All ones or all zeros.
        op = (Op.VARIABLE.value & leaf) | (Op.ADD.value + (bits & 3) & ~leaf)
        set_node(nodes, place, op, (column & leaf) | (free & ~leaf), free - 1 & ~leaf)
        nodes[place].slot = slot
        size += forks + (leaf_sizes[column] & leaf)
        place, free, slot = place - 1, free - 2 * forks, slot + forks
    if shape.squash != BARE:
        set_node(nodes, root, shape.squash, root - 1, root - 1)
    nodes[root].slot = root_slot
    return free + 1, size
