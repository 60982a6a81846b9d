"""Constants as a person would write them: exact where the data says so, and short otherwise.

Constants are fixed one by one, and the rest move to make up for each, as the loss's curvature
tells. The formula is then measured again, so the rounded one is the model.
"""

import bisect
import functools
import math
from collections.abc import Iterator

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.numbers import Exact, exact_numbers, shortest_within, to_digits
from semgp.fitting.curves import Curvature, Curve
from semgp.fitting.measure import is_admissible, outputs_of
from semgp.fitting.problem import loss_of
from semgp.select.rule import Rule

_LEEWAY = 0.03  # In standard errors. A reader cannot tell such a change from the best fit.
_FEWEST_DIGITS = 3
_FARTHEST_SNAP = 3.0  # In standard errors: no round number is believed further out.
# The odds, before seeing the data, that a constant is exactly a round number. Laws' exponents
# mostly are. Their other constants are mostly measured, in arbitrary units.
_EXPONENT_ODDS, _FACTOR_ODDS = 2.0, 0.03


def rounded(
    curve: Curve, curvature: Curvature, rule: Rule, are_pure: Array | bool = False
) -> Curve:
    """A curve at its best fit, with short constants and a loss that is as good within chance.

    `are_pure` marks constants known to have no unit, which are as often round as exponents are.
    """
    problem, count = rule.problem, len(curve.free)
    # The rise in loss from moving the constants by one standard error.
    unit = rule.variance(rule.loss(curve, curvature), count) / rule.observations
    with np.errstate(all="ignore"):
        is_dust = curve.values**2 * curvature.gram.diagonal() < _LEEWAY**2 * unit
        is_dust &= len(curve.nodes) > 1
        values, rise = _fix_in_turn(
            curve, curvature.inverse * unit, is_dust, curve.are_exponents | are_pure
        )
        limit = curvature.loss + unit * (min(2 * rise, count * _FARTHEST_SNAP**2) + count * _LEEWAY)
    # Where the loss is far from quadratic, as at a kink, the constants are rounded apart.
    apart = ([to_digits(x, digits) for x in curve.values] for digits in range(_FEWEST_DIGITS, 17))
    for trial in (curve.with_values(np.array(x)) for each in ([values], apart) for x in each):
        is_as_good = loss_of(outputs_of(trial.nodes, problem), problem) <= limit
        if is_as_good and is_admissible(trial.nodes, rule.box, problem):
            return trial
    return curve


def _fix_in_turn(
    curve: Curve, covariance: Array, is_dust: Array, are_simple: Array
) -> tuple[Array, float]:
    """The new values, and how far they lie from the old in squared standard errors."""
    values, free, rise = curve.values, list(range(len(curve.free))), 0.0

    def fix(k: int, target: float) -> None:
        nonlocal rise, values, covariance
        if covariance[k, k] > 0:
            shares = covariance[k] / covariance[k, k]
            rise += (target - values[k]) ** 2 / covariance[k, k]
            values = values + (target - values[k]) * shares
            covariance = covariance - shares[:, None] * covariance[k]
            covariance[k] = covariance[:, k] = 0
        values[k] = target
        free.remove(k)

    for k in np.flatnonzero(is_dust).tolist():
        fix(k, 0.0)
    while free:
        errors, now = np.sqrt(covariance.diagonal()).tolist(), values.tolist()
        odds, target, k = max((*_roundest(now[k], errors[k], are_simple[k]), k) for k in free)
        if odds <= 0:
            break
        fix(k, target)
    for k in list(free):
        leeway = _LEEWAY * math.sqrt(max(covariance[k, k], 0))
        fix(k, shortest_within(float(values[k]), leeway, _FEWEST_DIGITS))
    return values, rise


def _roundest(value: float, error: float, is_simple: bool) -> tuple[float, float]:
    """The log odds that the value is really a round number, and the likeliest such number.

    A number is convincing if it lies much nearer than others as simple lie to each other.
    """
    best, size = (0.0, value), abs(value)
    if not 0 < _FARTHEST_SNAP * error < size < math.inf:
        return best
    numbers = [(*pair, _FACTOR_ODDS) for pair in _round_numbers_near(size, error)]
    if is_simple:
        numbers += [(round(size * k) / k, 1 / k**2, _EXPONENT_ODDS) for k in (1, 2)]
    for number, spacing, prior in numbers:
        if number and (distance := abs(number - size) / error) < _FARTHEST_SNAP:
            odds = math.log(prior * spacing / error / math.sqrt(math.tau)) - distance**2 / 2
            best = max(best, (odds, math.copysign(number, value)))
    return best


def _round_numbers_near(size: float, error: float) -> Iterator[tuple[float, float]]:
    """Named numbers, short decimals and their reciprocals, each with its kind's spacing."""
    named = _named_numbers()
    near = bisect.bisect(named, (size, math.inf))
    yield from named[max(near - 3, 0) : near + 3]
    unit = 10.0 ** math.floor(math.log10(size))
    for digits in range(7):
        if unit / 10**digits > 100 * error:
            yield float(f"{size:.{digits}e}"), unit / 10**digits / 3
        if digits < 5 and size / 10**digits > 1e4 * error:
            yield 1 / float(f"{1 / size:.{digits}e}"), size / 10**digits / 30


@functools.cache
def _named_numbers() -> list[tuple[float, float]]:
    """The numbers in order, each with about how far off lies another that is as simple."""

    def rarity(x: Exact) -> float:
        return float((x.ratio.numerator * x.ratio.denominator) ** 1.3 * (1, 6, 30)[abs(x.pi_power)])

    return sorted((value, value / rarity(exact)) for value, exact in exact_numbers().items())
