"""The two strategies of search: for a trend in measured data, and for a law."""

from collections.abc import Iterable, Mapping

import numpy as np

from semgp.expr.operators import OPERATORS, Op
from semgp.fitting.formula import allows
from semgp.search.steered.kernels.pricing import Pricing
from semgp.search.steered.kernels.strategy import Strategy

_TREND_WRAPPERS = {Op.TANH: 6, Op.MIN: 3, Op.MAX: 3, Op.SIN: 1, Op.COS: 1}
_LAW_WRAPPERS = {Op.EXP: 5, Op.SQUARE: 5, Op.SQRT: 3, Op.TANH: 3, Op.MIN: 1, Op.MAX: 1, Op.ABS: 1}
SEARCHABLE = tuple(op for op, operator in OPERATORS.items() if operator.proposed)
USUAL = tuple(op for op in SEARCHABLE if not OPERATORS[op].on_request)
# A restart leaves out each family with the given chance. Fewer decoys make the true form stand out.
_FAMILIES = [
    ((Op.SIN, Op.COS), 0.5),
    ((Op.EXP,), 0.4),
    ((Op.LOG,), 0.3),
    ((Op.TANH,), 0.5),
    ((Op.ABS, Op.MIN, Op.MAX), 0.85),
]


def bits_of(operators: Iterable[Op]) -> int:
    return sum(1 << op for op in set(operators))


def trend_strategy(operators: int, pricing: Pricing) -> Strategy:
    return Strategy(
        operators,
        _wrappers(operators, _TREND_WRAPPERS, 3),
        bare=0.25,
        slack=1.015,
        give_up_ratio=0.995,
        pricing=pricing,
    )


def law_strategy(operators: int, pricing: Pricing, rng: np.random.Generator) -> Strategy:
    for family, chance in _FAMILIES:
        operators &= ~bits_of(family) if rng.random() < chance else -1
    return Strategy(
        operators,
        _wrappers(operators, _LAW_WRAPPERS, 2),
        bare=float(rng.choice([0.3, 0.85])),
        slack=1.3,
        give_up_ratio=1.5,
        pricing=pricing,
    )


def _wrappers(operators: int, weights: Mapping[Op, int], usual: int) -> np.ndarray:
    allowed = [op for op in SEARCHABLE if allows(operators, op)]
    return np.array([op for op in allowed for _ in range(weights.get(op, usual))], np.int64)
