"""Rewriting a formula, with the same values, so that it spends no constant twice.

Shifts rise out of sums, and scales sink into them. Scales rise out of products and powers.
"""

import math

import numpy as np

from semgp.compiled.jit import compiled
from semgp.compiled.memory import Array, on_stack
from semgp.expr.calculus import bounds_of
from semgp.expr.operators import Op
from semgp.fitting.formula import (
    MAX_NODES,
    allows,
    copy_tree,
    has_scale,
    is_reciprocal,
    transform,
    write_constant,
)

_MOST_ROUNDS = 6


@compiled
def tidy(source: Array, root: int, operators: int, spare: Array, out: Array) -> int:
    """Write the tidy form of a tree to `out`, and return its length."""
    root = copy_tree(source, root, spare, 0)
    # The coefficient that a node could give up, or 0. One that has it can also take a factor in.
    leads = on_stack(MAX_NODES, np.float64)
    for _ in range(_MOST_ROUNDS):
        changed = False
        for place in range(root + 1):
            changed |= _rewrite(spare, place, leads, operators)
            leads[place] = _lead(spare, place, leads)
        for place in range(root, -1, -1):
            changed |= _distribute(spare, place, leads)
        if not changed:
            break
    return copy_tree(spare, root, out, 0) + 1


@compiled
def _rewrite(nodes: Array, place: int, leads: Array, operators: int) -> bool:
    """Apply one node's rules. Return whether another round could do more."""
    node = nodes[place]
    if abs(abs(node.scale) - 1) < 1e-13:
        node.scale = math.copysign(1.0, node.scale)
    if node.scale == 0 and node.op != Op.CONSTANT:
        write_constant(nodes, place, node.shift)
    if node.op <= Op.VARIABLE:
        return False
    a, b = nodes[node.left], nodes[node.right]
    if a.op == Op.CONSTANT and b.op == Op.CONSTANT:
        value = bounds_of(node.op, (a.shift, a.shift), (b.shift, b.shift))[0]
        write_constant(nodes, place, node.scale * value + node.shift)
        return False
    if node.op == Op.SUB:  # As a user's function may have it. The search holds signs as scales.
        transform(b, -1.0, 0.0)
        node.op, leads[node.right] = Op.ADD.value, -leads[node.right]
    is_threshold = node.op == Op.MIN or node.op == Op.MAX
    if a.op == Op.CONSTANT and (node.op == Op.ADD or node.op == Op.MUL or is_threshold):
        node.left, node.right, b = node.right, node.left, a
    if node.op == Op.ADD:
        return _sum(nodes, place)
    if node.op == Op.MUL or node.op == Op.DIV:
        return _product(nodes, place, leads, operators)
    if node.op == Op.POW and b.op == Op.CONSTANT:
        return _power(nodes, place, leads, operators)
    if is_threshold and b.op == Op.CONSTANT:
        return _threshold(nodes, place, operators)
    return _function(nodes, place, leads, operators)


@compiled
def _lead(nodes: Array, place: int, leads: Array) -> float:
    node = nodes[place]
    if node.op == Op.ADD and leads[node.left] != 0 and leads[node.right] != 0:
        return float(node.scale * leads[node.left])
    return float(node.scale) if has_scale(node) else 0.0


@compiled
def _distribute(nodes: Array, place: int, leads: Array) -> bool:
    node = nodes[place]
    if node.op != Op.ADD or node.scale == 1:
        return False
    a, b = nodes[node.left], nodes[node.right]
    cancels_a_sign = node.scale == -1 and min(a.scale, b.scale) < 0
    if leads[node.left] == 0 and leads[node.right] == 0 and not cancels_a_sign:
        return False
    transform(a, node.scale, 0.0)
    transform(b, node.scale, 0.0)
    node.scale = 1.0
    return True


@compiled
def _hoist(nodes: Array, place: int, child: int, scale: float, shift: float) -> bool:
    """The node's operator turns out to be `scale * child + shift`."""
    transform(nodes[child], scale, shift)
    transform(nodes[child], nodes[place].scale, nodes[place].shift)
    nodes[place] = nodes[child]
    write_constant(nodes, child, 0.0)
    if nodes[place].scale == 0:
        write_constant(nodes, place, nodes[place].shift)
    return True


@compiled
def _pull(nodes: Array, place: int, leads: Array, with_sign: bool) -> float:
    """Divide a node by its leading coefficient, and return that."""
    node = nodes[place]
    factor = leads[place] if leads[place] != 0 else node.scale if node.shift == 0 else 1.0
    factor = factor if with_sign else abs(factor)
    node.scale, node.shift, leads[place] = node.scale / factor, node.shift / factor, 0.0
    return float(factor)


@compiled
def _sum(nodes: Array, place: int) -> bool:
    node = nodes[place]
    a, b = nodes[node.left], nodes[node.right]
    if b.op == Op.CONSTANT:
        return _hoist(nodes, place, node.left, 1.0, b.shift)
    node.shift += node.scale * (a.shift + b.shift)
    a.shift = b.shift = 0.0
    if a.op == Op.VARIABLE and b.op == Op.VARIABLE and a.left == b.left:
        return _hoist(nodes, place, node.left, 1 + b.scale / a.scale, 0.0)
    if abs(a.scale) == abs(b.scale) and (has_scale(a) or max(a.scale, b.scale) < 0):
        node.scale, a.scale, b.scale = node.scale * a.scale, 1.0, b.scale / a.scale
        return True
    return False


@compiled
def _product(nodes: Array, place: int, leads: Array, operators: int) -> bool:
    node = nodes[place]
    a, b, divides = nodes[node.left], nodes[node.right], node.op == Op.DIV
    if b.op == Op.CONSTANT:
        return _hoist(nodes, place, node.left, 1 / b.shift if divides else b.shift, 0.0)
    if a.op == Op.CONSTANT:
        above, a.shift = a.shift, 1.0
    else:
        above = _pull(nodes, node.left, leads, True)
    below = _pull(nodes, node.right, leads, True)
    node.scale *= above / below if divides else above * below
    if not divides and is_reciprocal(nodes, node.left) and a.shift == 0:
        node.op, node.left, node.right = Op.DIV.value, node.right, a.right
        return True
    if is_reciprocal(nodes, node.right) and b.shift == 0:
        node.op, node.right = Op.MUL.value if divides else Op.DIV.value, b.right
        return True
    if a.op == Op.VARIABLE and b.op == Op.VARIABLE and a.left == b.left and a.shift == b.shift:
        if divides:
            return _hoist(nodes, place, node.left, 0.0, a.scale / b.scale)
        if allows(operators, Op.SQUARE) and a.scale == b.scale:
            node.op, node.right = Op.SQUARE.value, node.left
    return bool(above != 1 or below != 1)


@compiled
def _power(nodes: Array, place: int, leads: Array, operators: int) -> bool:
    node = nodes[place]
    exponent = nodes[node.right].shift
    if exponent == 0 or exponent == 1:
        return _hoist(nodes, place, node.left, exponent, 1 - exponent)
    if exponent == -1 and allows(operators, Op.DIV):
        nodes[node.right].shift = 1.0
        node.op, node.left, node.right = Op.DIV.value, node.right, node.left
        return True
    named = Op.SQUARE if exponent == 2 else Op.SQRT
    if (exponent == 2 or exponent == 0.5) and allows(operators, named):
        node.op, node.right = named.value, node.left
        return True
    factor = _pull(nodes, node.left, leads, False)
    node.scale *= factor**exponent
    return bool(factor != 1)


@compiled
def _threshold(nodes: Array, place: int, operators: int) -> bool:
    """min or max with a constant."""
    node = nodes[place]
    a, limit = nodes[node.left], nodes[node.right]
    mirror = Op.MIN if node.op == Op.MAX else Op.MAX
    factor = a.scale if allows(operators, mirror) else abs(a.scale)
    node.op = mirror.value if factor < 0 else node.op
    node.scale, node.shift = node.scale * factor, node.shift + node.scale * a.shift
    limit.shift, a.scale, a.shift = (limit.shift - a.shift) / factor, a.scale / factor, 0.0
    return False


@compiled
def _function(nodes: Array, place: int, leads: Array, operators: int) -> bool:
    node = nodes[place]
    a, op = nodes[node.left], node.op
    if op == Op.EXP and abs(a.shift) < 50:
        node.scale, a.shift = node.scale * math.exp(a.shift), 0.0
    elif (op == Op.SIN or op == Op.COS) and allows(operators, Op.SIN) and allows(operators, Op.COS):
        quarters = np.rint(a.shift / (math.pi / 2))
        a.shift -= quarters * (math.pi / 2)
        phase = (quarters + (op == Op.COS)) % 4
        node.op = Op.COS.value if phase % 2 else Op.SIN.value
        node.scale *= -1 if phase >= 2 else 1
    elif op == Op.SQUARE or op == Op.ABS or op == Op.SQRT or op == Op.LOG:
        factor = abs(_pull(nodes, node.left, leads, op == Op.SQUARE or op == Op.ABS))
        if op == Op.LOG:
            node.shift += node.scale * math.log(factor)
        else:
            node.scale *= factor ** (2.0 if op == Op.SQUARE else 0.5 if op == Op.SQRT else 1.0)
        return bool(factor != 1)
    return False
