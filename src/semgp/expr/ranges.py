"""Interval arithmetic: the rules from which each operator picks its `bounds`."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from semgp.compiled.lanes import Lanes

if TYPE_CHECKING:
    from semgp.expr.operator_types import Operator


class Range(NamedTuple):
    low: Lanes
    high: Lanes

    def holds_zero(self) -> Lanes:
        return (self.low <= 0) & (self.high >= 0)

    def undefined_if(self, condition: Lanes) -> Range:
        return Range(self.low.replace(condition, math.nan), self.high)


def at_corners(operator: Operator, a: Range, b: Range) -> Range:
    """For an operator that is monotonic in each operand."""
    values = [operator.value(x, y) for x in a for y in b[: operator.arity]]
    hull = Range(functools.reduce(Lanes.at_most, values), functools.reduce(Lanes.at_least, values))
    return hull.undefined_if(sum(values[1:], values[0]).is_nan())


def turning_at_zero(operator: Operator, a: Range, b: Range) -> Range:
    low, high = at_corners(operator, a, b)
    zero = low.like(0)
    return Range(low.replace(a.holds_zero(), operator.value(zero, zero)), high)


def of_tangent(operator: Operator, a: Range, _: Range) -> Range:
    """Within less than a period, it ends lower than it starts only if it passes a pole."""
    low, high = (operator.value(end, end) for end in a)
    return Range(low, high).undefined_if(~((a.high - a.low < math.pi) & (low <= high)))


def of_quotient(operator: Operator, a: Range, b: Range) -> Range:
    return at_corners(operator, a, b).undefined_if(b.holds_zero())


def of_power(operator: Operator, a: Range, b: Range) -> Range:
    low, high = at_corners(operator, a, b)
    hull = Range(low.replace(a.holds_zero() & (low > 0), 0), high)
    return hull.undefined_if((a.holds_zero() & (b.low < 0)) | ((a.low < 0) & (b.low < b.high)))


def of_wave(peak: float) -> Callable[[Operator, Range, Range], Range]:
    def bounds(operator: Operator, a: Range, b: Range) -> Range:
        def reaches(angle: float) -> Lanes:
            return ((a.high - angle) / math.tau).call("floor") >= (a.low - angle) / math.tau

        low, high = at_corners(operator, a, b)
        return Range(low.replace(reaches(peak + math.pi), -1), high.replace(reaches(peak), 1))

    return bounds
