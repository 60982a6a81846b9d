"""Constants that people know by name: simple ratios, and their products with pi."""

import functools
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np


class Exact(NamedTuple):
    """ratio * pi^pi_power"""

    ratio: Fraction
    pi_power: int

    def __str__(self) -> str:
        above, below = ([str(k)] if k > 1 else [] for k in self.ratio.as_integer_ratio())
        if self.pi_power:
            side = above if self.pi_power > 0 else below
            side.append("pi" if abs(self.pi_power) == 1 else f"pi^{abs(self.pi_power)}")
        divisor = f"({'*'.join(below)})" if len(below) > 1 else "".join(below)
        return ("*".join(above) or "1") + (f"/{divisor}" if divisor else "")


@functools.cache
def exact_numbers() -> dict[float, Exact]:
    """The positive named constants, by value."""
    ratios = {Fraction(p, q) for p in range(1, 13) for q in range(1, 13)}
    ratios |= {Fraction(2) ** k for k in range(-6, 7)} | {Fraction(1, 180), Fraction(180)}
    return {
        float(ratio) * math.pi**power: Exact(ratio, power)
        for ratio in ratios
        for power in (-2, -1, 0, 1, 2)
    }


def decimal(value: float) -> str:
    """The shortest decimal that reads back as this float."""
    return repr(value + 0.0).removesuffix(".0")


def to_digits(value: float, digits: int) -> float:
    """Rounded to so many significant digits."""
    return float(f"{value:.{digits}g}")


def shortest_within(value: float, leeway: float, fewest_digits: int) -> float:
    """Rounded as far as the leeway allows."""
    shorter = (to_digits(value, digits) for digits in range(fewest_digits, 17))
    return next((x for x in shorter if abs(x - value) <= leeway), value)


def spell(value: float) -> str:
    """As a person would write it, and never rounded."""
    exact = exact_numbers().get(abs(value))
    if exact is None or len(decimal(abs(value))) < 9:
        text = decimal(value)
        has_many_zeros = text.endswith("00000") and text.lstrip("-").isdigit()
        return np.format_float_scientific(value, trim="-") if has_many_zeros else text
    return "-" * (value < 0) + str(exact)


def nice_reciprocal(value: float) -> float | None:
    """420 for 0.00238095...: the divisor to write, if that is much shorter than the factor."""
    if len(decimal(value)) < 12:
        return None
    exact = exact_numbers().get(value)
    if exact and exact.ratio.numerator == 1 and exact.pi_power <= 0:
        return exact.ratio.denominator * math.pi**-exact.pi_power
    rounded = float(f"{1 / value:.7g}")
    return rounded if not exact and abs(rounded * value - 1) < 1e-15 else None
