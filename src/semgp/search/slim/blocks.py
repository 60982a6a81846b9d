"""A SLIM individual is a first tree and a list of blocks, all summed or all multiplied.

A block is `step * g`, where g squashes one or two random trees into -1..1. Its key regrows it.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array
from semgp.compiled.streams import subkey
from semgp.expr.compose import set_constant, set_node
from semgp.expr.operators import Op
from semgp.search.gsgp.planning import tree_shape
from semgp.search.gsgp.records import GSGPSettings
from semgp.search.trees import BARE, Shape, grow

BLOCK = np.dtype([("key", np.int64), ("step", np.float64)])
_AT_ONCE = 8  # The most nodes that a block needs besides its trees.


class Squash(IntEnum):
    SIG2 = 0
    SIG1 = 1
    ABS = 2


class BlockLists(NamedTuple):
    """Every individual's list. Its first entry is the first tree, which has a key but no step."""

    blocks: Array
    """blocks[slot, place]"""
    lengths: Array
    start_slots: Array
    """Each first tree's slot in generation 0, from which its shape follows."""


class Variant(NamedTuple):
    squash: int
    multiplies: bool
    p_inflate: float


@compiled
def write_block(
    nodes: Array, top: int, key: int, variant: Variant, depth: int, leaf_sizes: Array
) -> tuple[int, int, int]:
    """Write g below `top`. Return its first place, its root, and the nodes that its block adds."""
    root = top - _AT_ONCE
    shape = Shape(depth, False, BARE if variant.squash == Squash.ABS else Op.LOGISTIC.value)
    first, size = grow(nodes, root, 1, subkey(key, 0), shape, leaf_sizes)
    end = root + 1
    if variant.squash == Squash.SIG2:  # s(T1) - s(T2)
        other = first - 1
        first, other_size = grow(nodes, other, 2, subkey(key, 1), shape, leaf_sizes)
        size, end = size + other_size, _then(nodes, end, Op.SUB, root, other)
    elif variant.squash == Squash.SIG1:  # 2*s(T) - 1
        end = _then(nodes, set_constant(nodes, end, 2.0), Op.MUL, end, root)
        end = _then(nodes, set_constant(nodes, end, 1.0), Op.SUB, end - 1, end)
    else:  # 1 - 2/(1 + |T|)
        end = _then(nodes, end, Op.ABS, root, root)
        end = _then(nodes, set_constant(nodes, end, 1.0), Op.ADD, end, end - 1)
        end = _then(nodes, set_constant(nodes, end, 2.0), Op.DIV, end, end - 1)
        end = _then(nodes, set_constant(nodes, end, 1.0), Op.SUB, end, end - 1)
    return first, end - 1, size + (end - 1 - root) + 3 + 2 * variant.multiplies


@compiled
def _then(nodes: Array, place: int, op: Op, left: int, right: int) -> int:
    set_node(nodes, place, op.value, left, right)
    nodes[place].slot = 1
    return place + 1


@kernel
def write_individual(
    settings: GSGPSettings,
    variant: Variant,
    leaf_sizes: Array,
    lists: BlockLists,
    slot: int,
    room: int,
    nodes: Array,
) -> int:
    """Each block takes `room` nodes, of which the unused stay constants. Return the root."""
    blocks = lists.blocks[slot, : lists.lengths[slot]]
    shape = tree_shape(settings, lists.start_slots[slot])
    total = room - 1
    grow(nodes, total, 0, blocks[0].key, shape, leaf_sizes)
    for k in range(1, len(blocks)):
        top = (k + 1) * room - 6
        _, g, _ = write_block(nodes, top, blocks[k].key, variant, settings.max_depth, leaf_sizes)
        end = _then(nodes, set_constant(nodes, top + 1, blocks[k].step), Op.MUL, top + 1, g)
        if variant.multiplies:
            end = _then(nodes, set_constant(nodes, end, 1.0), Op.ADD, end, end - 1)
        total = _then(nodes, end, Op.MUL if variant.multiplies else Op.ADD, total, end - 1) - 1
    return total
