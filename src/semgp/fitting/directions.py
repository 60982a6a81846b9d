"""Proving that a formula rises or falls with a feature all over a box."""

import numpy as np

from semgp.compiled.jit import compiled
from semgp.compiled.memory import Array, on_stack
from semgp.expr.calculus import is_bounded
from semgp.expr.operators import Op
from semgp.fitting.formula import ARITY, MAX_NODES

_RISING, _FALLING = 1, 2  # Bits: what a node may do somewhere.
_RISING_FUNCTIONS = Op.SQRT, Op.EXP, Op.LOG, Op.TANH, Op.TAN, Op.ASIN, Op.ATAN, Op.SINH, Op.ERF
_ALWAYS_RISES = np.isin(list(Op), [Op.ADD, Op.MIN, Op.MAX, *_RISING_FUNCTIONS])  # Between poles.


@compiled
def is_admissible(formula: Array, box: Array, directions: Array, ranges: Array) -> bool:
    """Whether the formula is free of poles in the box, and surely keeps each feature's direction.

    The proof goes by the signs of the slopes alone, so it misses some monotonic formulas.
    """
    if not is_bounded(formula, box, ranges):
        return False
    ways = on_stack(MAX_NODES, np.int64)
    ways[len(formula) - 1] = _RISING
    for place in range(len(formula) - 1, -1, -1):
        node = formula[place]
        way = _chained(ways[place], _RISING if node.scale > 0 else _FALLING)
        if node.op == Op.VARIABLE and directions[node.left]:
            if way & (_FALLING if directions[node.left] > 0 else _RISING):
                return False
        elif node.op > Op.VARIABLE:
            first, second = _slopes(node.op, _signs(ranges, node.left), _signs(ranges, node.right))
            ways[node.left] = _chained(way, first)
            if ARITY[node.op] == 2:
                ways[node.right] = _chained(way, second)
    return True


@compiled
def _signs(ranges: Array, place: int) -> int:
    return int(_RISING * (ranges[place, 1] > 0) + _FALLING * (ranges[place, 0] < 0))


@compiled
def _chained(outer: int, inner: int) -> int:
    flipped = (inner & _RISING) << 1 | (inner & _FALLING) >> 1
    return (inner if outer & _RISING else 0) | (flipped if outer & _FALLING else 0)


@compiled
def _slopes(op: int, left: int, right: int) -> tuple[int, int]:
    """The signs that the operator's slopes may take, given those of its operands."""
    either = _RISING | _FALLING
    if op == Op.MUL:
        return right, left
    if op == Op.DIV:
        return right, _chained(_FALLING, left)
    if op == Op.POW:
        return either if left & _FALLING else right, either
    if op == Op.SQUARE or op == Op.ABS or op == Op.COSH:
        return left, left
    if op == Op.SUB:
        return _RISING, _FALLING
    if op == Op.NEG or op == Op.ACOS:
        return _FALLING, _FALLING
    return (_RISING, _RISING) if _ALWAYS_RISES[op] else (either, either)
