"""The rule's prices, in nats: how unlikely each trait of a formula is before the data is seen."""

import math
from collections.abc import Iterator

import numpy as np

from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array, on_stack
from semgp.expr.operators import OPERATORS, Op
from semgp.fitting.curves import Curve
from semgp.fitting.formula import MAX_NODES
from semgp.fitting.measure import outputs_of
from semgp.fitting.problem import Problem
from semgp.select.reach import Straying

# Each node is one of about four likely symbols. A variable costs more where there are more.
NODE_PRICE, _LIKELY_SYMBOLS = 1.5, 4
# Laws seldom put one function inside another, and formulas that fit noise mostly do.
NESTING_PRICE = 2.0
# A standard form is picked from a short list, and so costs only this share. A regression on several
# columns is picked term by term, and a formula that the user gave is hardly picked at all.
STANDARD_SHARE, REGRESSOR_PRICE, GIVEN_PRICE = 0.55, 1.5, 1.0
LAW_NODES, LAW_CONSTANTS = 40, 5  # Few published laws have more.
# No effect at all is what a reader presumes first.
EFFECT_PRICE = 1.0
# For a constant that the rows leave open, as those of a peak on one row. It needs no digits.
UNDETERMINED_PRICE = 6.0
# A straight line is what a reader presumes, so any bend must first earn this.
BEND_PRICE = 2.5
# For each unit of an exponent beyond 2. A high power mostly stands in for an exponential.
EXPONENT_PRICE, _USUAL_EXPONENT = 0.7, 2
# Any bend mimics part of a wave, and a fast wave can pass through any few points.
UNSEEN_WAVE_PRICE, _POINTS_A_CYCLE = 10.0, 4
# A limit that holds back a single row merely repeats that row, however exact it makes the fit.
UNSEEN_KINK_PRICE = UNSEEN_WAVE_PRICE
# A factor of exactly 1 saves two nodes, but is likely only in a law. The second price is added in
# full for a formula that explains nothing.
COINCIDENCE_PRICES = 2.0, 4.0
# For a pole within reach of new rows, and for leaving the target's range there. Both fall as a
# formula explains more, because a law that the rows confirm may well do either.
UNDEFINED_PRICE, STRAYING_PRICE = 7.0, 5.0
_TOLERATED_EXCESS = 2.0
# In a sum of terms: for a knot inside a column's range, and for each factor after the first.
KNOT_PRICE, FACTOR_PRICE = 1.0, 2.0

_POLYNOMIAL = [Op.CONSTANT, Op.VARIABLE, Op.ADD, Op.SUB, Op.NEG, Op.MUL, Op.SQUARE]
_PRICES = np.array([OPERATORS[op].price if op in OPERATORS else 0.0 for op in Op])


def structure_price(curve: Curve, features: int, is_standard: bool) -> float:
    """For a formula's nodes and functions, its choice of features, any bend, and high powers."""
    ops = curve.nodes["op"]
    spelling = NODE_PRICE * len(ops) + _operators_price(curve.nodes)
    choices = np.count_nonzero(ops == Op.VARIABLE.value) * variable_price(features)
    exponents = np.abs(curve.nodes["shift"][:-1][ops[1:] == Op.POW.value])
    powers = EXPONENT_PRICE * (exponents - _USUAL_EXPONENT).clip(0).sum()
    used = set(curve.nodes["left"][ops == Op.VARIABLE.value].tolist())
    if is_standard:
        is_regression = len(used) > 1 and np.isin(ops, _POLYNOMIAL).all()
        spelling = (
            REGRESSOR_PRICE * (len(curve.free) + 1) if is_regression else STANDARD_SHARE * spelling
        )
    shape = EFFECT_PRICE * bool(used) + BEND_PRICE * bends(curve.nodes)
    return float(spelling + choices + shape + powers)


def bends(nodes: Array) -> bool:
    """Whether the formula is anything but a linear one."""
    ops = nodes["op"].tolist()
    for op, left, right in zip(ops, nodes["left"].tolist(), nodes["right"].tolist(), strict=True):
        if op > Op.VARIABLE and op not in (Op.ADD, Op.SUB, Op.NEG):
            factors = {Op.MUL: (left, right), Op.DIV: (right,)}.get(op, ())
            if all(ops[k] != Op.CONSTANT for k in factors):
                return True
    return False


def waves_price(curve: Curve, problem: Problem) -> float:
    """For each wave that the rows do not show: too slow to repeat, or too fast to be followed."""
    price = 0.0
    for cycles, points, is_fitted in waves_of(curve, problem):
        too_slow = max(1 - cycles, 0) if is_fitted else 0  # The sine of an angle may be a law.
        too_fast = min(max(_POINTS_A_CYCLE * cycles / points - 1, 0), 1)
        price += UNSEEN_WAVE_PRICE * (too_slow + too_fast)
    return price


def waves_of(curve: Curve, problem: Problem) -> Iterator[tuple[float, int, bool]]:
    """For each wave: its cycles over the rows, its distinct points, and whether it was fitted."""
    nodes = curve.nodes
    for place in nodes["left"][(nodes["op"] == Op.SIN.value) | (nodes["op"] == Op.COS.value)]:
        angle, values = nodes[place], np.unique(outputs_of(nodes[: place + 1], problem))
        is_fitted = angle["op"] > Op.VARIABLE and (
            angle["left"] in curve.free or angle["right"] in curve.free
        )
        yield float(values[-1] - values[0]) / math.tau, len(values), bool(is_fitted)


def kinks_price(curve: Curve, problem: Problem) -> float:
    """For each min or max of which one side is taken by at most one row."""
    nodes, count = curve.nodes, 0
    for node in nodes[(nodes["op"] == Op.MIN.value) | (nodes["op"] == Op.MAX.value)]:
        left, right = (
            outputs_of(nodes[: node[side] + 1], problem)[: problem.rows]
            for side in ("left", "right")
        )
        count += int(min(np.sum(left < right), np.sum(left > right)) <= 1)
    return UNSEEN_KINK_PRICE * count


def coincidence_price(count: int, unexplained: float) -> float:
    return count * (COINCIDENCE_PRICES[0] + COINCIDENCE_PRICES[1] * unexplained)


def straying_price(straying: Straying, unexplained: float) -> float:
    steepness = STRAYING_PRICE * math.log1p((straying.excess / _TOLERATED_EXCESS) ** 2)
    return float((UNDEFINED_PRICE * straying.is_undefined + steepness) * unexplained**0.25)


def variable_price(features: int) -> float:
    return math.log1p((features - 1) / _LIKELY_SYMBOLS)


@compiled
def operators_price(formula: Array, a_variable: float) -> float:
    """For a formula's functions, their nesting and its variables, besides their nodes."""
    holds_function = on_stack(MAX_NODES, np.bool_)
    price = 0.0
    for place in range(len(formula)):
        node = formula[place]
        inner = node.op > Op.VARIABLE and (holds_function[node.left] or holds_function[node.right])
        is_function = _PRICES[node.op] > 0
        holds_function[place] = inner or is_function
        price += _PRICES[node.op] + NESTING_PRICE * (inner and is_function)
        price += a_variable * (node.op == Op.VARIABLE)
    return price


@kernel
def _operators_price(formula: Array) -> float:
    return operators_price(formula, 0.0)
