"""Formulas as the steered search holds them: postfix trees whose nodes carry the constants.

A scale of 1 or -1 and a shift of 0 cost no constant; any other value is one to be fitted. So a
formula of 50 written nodes is about 16 of these, and takes half as many passes over the rows.
`c/x` is a division of the constant 1, with a scale of c.
"""

import numpy as np

from semgp.compiled.jit import compiled, inlined
from semgp.compiled.memory import Array, Record, on_stack
from semgp.compiled.streams import subkey
from semgp.expr.operators import OPERATORS, Op

MAX_SIZE = 400
MAX_NODES = MAX_SIZE + 112  # With room for an edit in progress.

ARITY = np.array([OPERATORS[op].arity if op in OPERATORS else 0 for op in Op])
COST = np.array([OPERATORS[op].cost if op in OPERATORS else 0 for op in Op])


@inlined
def allows(operators: int, op: Op) -> bool:
    """`operators` has a bit for each."""
    return operators >> op.value & 1 == 1


@compiled
def write(nodes: Array, place: int, op: int, left: int, right: int) -> int:
    node = nodes[place]
    node.op, node.left, node.right, node.scale, node.shift = op, left, right, 1.0, 0.0
    node.slot = place + 1
    return place


@compiled
def write_constant(nodes: Array, place: int, value: float) -> int:
    node = nodes[place]
    node.op, node.left, node.right, node.slot = Op.CONSTANT.value, 0, 0, 0
    node.scale, node.shift = 0.0, value
    return place


@inlined
def transform(node: Record, scale: float, shift: float) -> None:
    """Make the node stand for `scale * itself + shift`."""
    node.scale, node.shift = node.scale * scale, node.shift * scale + shift


@inlined
def has_scale(node: Record) -> bool:
    return bool(node.op != Op.CONSTANT and abs(node.scale) != 1)


@inlined
def is_reciprocal(nodes: Array, place: int) -> bool:
    return bool(nodes[place].op == Op.DIV and nodes[nodes[place].left].op == Op.CONSTANT)


@inlined
def is_exponent(formula: Array, place: int) -> bool:
    is_constant = formula[place].op == Op.CONSTANT and place + 1 < len(formula)
    return bool(is_constant and formula[place + 1].op == Op.POW)


@compiled
def copy_tree(source: Array, root: int, out: Array, start: int) -> int:
    """Write the tree under `root` in postfix order from `start`, and return its new root.

    The source's nodes may lie in any order, among others that the tree does not use.
    """
    order, pending = on_stack(MAX_NODES, np.int64), on_stack(MAX_NODES, np.int64)
    pending[0], waiting, count = root, 1, 0
    while waiting:
        waiting -= 1
        order[count] = pending[waiting]
        node = source[order[count]]
        pending[waiting], pending[waiting + 1] = node.left, node.right
        waiting, count = waiting + ARITY[node.op], count + 1
    for place in range(start, start + count):
        out[place] = source[order[start + count - 1 - place]]
        node = out[place]
        if node.op > Op.VARIABLE:
            waiting -= ARITY[node.op]
            node.left, node.right = pending[waiting], place - 1
        node.slot = 0 if node.op == Op.CONSTANT else place + 1
        pending[waiting] = place
        waiting += 1
    return start + count - 1


@compiled
def span(formula: Array, place: int) -> int:
    """How many nodes the subtree has."""
    first = place
    while formula[first].op > Op.VARIABLE:
        first = formula[first].left
    return place - first + 1


@compiled
def size_of(formula: Array, leaf_sizes: Array) -> int:
    """The number of nodes when a tidy formula is written out."""
    size = len(formula)
    for place in range(len(formula)):
        node = formula[place]
        if node.op == Op.CONSTANT:
            continue
        size += 2 * (node.shift != 0) + (leaf_sizes[node.left] - 1 if node.op == Op.VARIABLE else 0)
        if not is_reciprocal(formula, place):
            size += 2 * has_scale(node) + (node.scale == -1 and node.shift == 0)
        if node.op == Op.ADD:  # A sign within a sum is a subtraction, and free.
            for term in (node.left, node.right):
                size -= formula[term].scale == -1 and not is_reciprocal(formula, term)
    return size


@compiled
def shape_key(formula: Array) -> int:
    """A hash that ignores the constants' values, and the order within sums and products."""
    keys = on_stack(MAX_NODES, np.int64)
    for place in range(len(formula)):
        node, key = formula[place], formula[place].left
        marks = 4 * has_scale(node) + 2 * (node.shift != 0) + (node.scale < 0)
        if node.op == Op.ADD or node.op == Op.MUL:
            key = (keys[node.left] + keys[node.right]) & 0xFFFFFFFFFFFF
            if marks == 0:
                keys[place] = key + node.op
                continue
        elif node.op > Op.VARIABLE:
            key = subkey(keys[node.left], keys[node.right])
        keys[place] = subkey(key, 8 * node.op + marks) >> 15
    return int(keys[len(formula) - 1])
