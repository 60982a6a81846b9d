"""The rule of choice in a rough form that the archive can afford for every offspring."""

import math
from typing import NamedTuple

from semgp.compiled.jit import compiled
from semgp.compiled.memory import Array
from semgp.expr.operators import Op
from semgp.fitting.problem import Problem
from semgp.select.prices import variable_price

# Of the rule's prices. The way to a formula that pays for itself leads through some that do not.
_SHARE = 0.5


class Pricing(NamedTuple):
    rate: float
    """How much loss a nat is worth: a share of it if `is_relative`, and otherwise an amount."""
    is_relative: bool
    variable: float
    constant: float
    """The nats for choosing a variable, and for the precision of a typical constant."""

    @classmethod
    def of(cls, problem: Problem, observations: float | None) -> Pricing:
        """With no count of observations, only the loss counts."""
        rate = 2 * _SHARE / observations if observations else 0.0
        constant = 0.5 * math.log(observations or 1)
        return cls(rate, problem.family.has_scale, variable_price(len(problem.inputs)), constant)


@compiled
def with_price(loss: float, nats: float, pricing: Pricing) -> float:
    """The loss that would lengthen a description as much as this loss and these nats together."""
    change = pricing.rate * nats
    return loss * math.exp(change) if pricing.is_relative else loss + change


@compiled
def cycles_price(formula: Array, ranges: Array) -> float:
    """The nats for the waves' frequencies, which must be the more precise the more cycles."""
    price = 0.0
    for node in formula:
        if node.op == Op.SIN or node.op == Op.COS:
            price += math.log1p((ranges[node.left, 1] - ranges[node.left, 0]) / math.pi)
    return price
