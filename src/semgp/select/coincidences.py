"""Counting the places where a formula holds only in the units that the table happens to use."""

import numpy as np

from semgp.expr.operators import Op
from semgp.fitting.curves import Curve

Dimension = dict[int, float] | None
"""The power of each feature's unit. None where a free constant can supply any unit."""

_ALIKE = (Op.ADD, Op.SUB, Op.MIN, Op.MAX)
_POWERS = {Op.NEG: 1.0, Op.ABS: 1.0, Op.SQUARE: 2.0, Op.SQRT: 0.5}


def count_coincidences(curve: Curve) -> int:
    """How many factors of exactly 1 the formula takes for granted.

    y = x*z has one, and so have a*(x + z) and a*exp(-x). a*x + b*z has none: after a change of
    units, it fits as well as before.
    """
    is_free = np.zeros(len(curve.nodes), bool)
    is_free[curve.free] = is_free[curve.twins[curve.twins >= 0]] = True
    dimensions: list[Dimension] = []
    demands = set()

    def equate(first: Dimension, second: Dimension) -> None:
        if ratio := _product(first, second, -1):
            scale = ratio[min(ratio)]
            demands.add(frozenset((k, power / scale) for k, power in ratio.items()))

    for place, (code, left, right, *_) in enumerate(curve.nodes.tolist()):
        op = Op(code)
        if op in (Op.CONSTANT, Op.VARIABLE):
            dimensions.append({left: 1.0} if op is Op.VARIABLE else None if is_free[place] else {})
            continue
        first, second = dimensions[left], dimensions[right]
        if op in _ALIKE:
            equate(first, second)
            dimensions.append(second if first is None else first)
        elif op in (Op.MUL, Op.DIV):
            dimensions.append(_product(first, second, 1 if op is Op.MUL else -1))
        elif op in _POWERS or (op is Op.POW and curve.nodes["op"][right] == Op.CONSTANT):
            power = _POWERS.get(op) or float(curve.nodes["shift"][right])
            dimensions.append(_product({}, first, power))
        else:
            if op is not Op.LOG:  # Its argument's unit only adds a constant.
                equate(first, {})
            dimensions.append({})
    return len(demands) + (dimensions[-1] is not None)


def _product(first: Dimension, second: Dimension, power: float) -> Dimension:
    """Of the first and a power of the second."""
    if first is None or second is None:
        return None
    sums = {k: first.get(k, 0) + power * second.get(k, 0) for k in first | second}
    return {k: total for k, total in sums.items() if total}
