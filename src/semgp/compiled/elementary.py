"""Elementary functions on SIMD lanes, good to a few units in the last place.

The C library's take one number at a time and are several times slower. They are called only for
the rare arguments that these polynomials do not cover.
"""

import math
import sys
from collections.abc import Sequence

from semgp.compiled.lanes import Lanes

# Adding this rounds a float to a whole number and leaves that number in the low bits.
_ROUNDER = 1.5 * 2**52
_ROUNDER_BITS = 0x4338000000000000
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
# Each constant is split into parts whose products with a small integer are exact.
_LN2 = (0.6931471803691238, 1.9082149292705877e-10)
PI_PARTS = (3.1415926534682512, 1.2154201012607932e-10, 4.044532497591901e-21)

_PADE = [math.comb(5, n) / math.perm(10, n) for n in range(6)]
_SINE = [(-1) ** n / math.factorial(2 * n + 1) for n in range(11)]
_ATANH = [1 / (2 * n + 1) for n in range(10)]


def exp(x: Lanes) -> Lanes:
    exponent, even, odd = _exp_parts(x.at_least(-750).at_most(710))
    # Two factors, because one power of two cannot reach overflow or the subnormal range.
    half = exponent >> 1
    return (even + odd) / (even - odd) * _two_to(half) * _two_to(exponent.subtract_integer(half))


def logistic(x: Lanes) -> Lanes:
    exponent, even, odd = _exp_parts(x.at_least(-700).at_most(700))
    rising = (even + odd) * _two_to(exponent)
    return rising / (rising + (even - odd))


def tanh(x: Lanes) -> Lanes:
    exponent, even, odd = _exp_parts((x + x).at_least(-40).at_most(40))
    less, more = _two_to(exponent) - 1, _two_to(exponent) + 1
    return even.fma(less, odd * more) / even.fma(more, odd * less)


def log(x: Lanes) -> Lanes:
    """NaN at zero and below."""
    exponent = x.as_bits().subtract_integer(_SQRT_HALF_BITS) >> 52
    mantissa = x.as_bits().subtract_integer(exponent << 52).as_floats()
    ratio = (mantissa - 1) / (mantissa + 1)
    whole = exponent.add_integer(_ROUNDER_BITS).as_floats() - _ROUNDER
    value = whole.fma(math.log(2), (ratio + ratio) * _polynomial(ratio * ratio, _ATANH))
    extreme = (x > 0) & ((x < sys.float_info.min) | (x > sys.float_info.max))
    return value.mend(extreme, lambda: x.call("log")).replace(~(x > 0), math.nan)


def power(base: Lanes, exponent: Lanes) -> Lanes:
    """NaN for a negative base with a fractional exponent, and for zero with a negative one."""
    value = exp(exponent * log(abs(base)))
    is_zero = base.equals(0)
    value = value.replace(is_zero & (exponent > 0), 0).replace(is_zero & exponent.equals(0), 1)
    half = exponent * 0.5
    is_odd, is_whole = ~half.call("floor").equals(half), exponent.call("floor").equals(exponent)
    return value.replace(base < 0, value.replace(is_odd, -value).replace(~is_whole, math.nan))


def sin(x: Lanes) -> Lanes:
    return _wave(x, 0.0).mend(abs(x) > 1e5, lambda: x.call("sin"))


def cos(x: Lanes) -> Lanes:
    return _wave(x, 0.5).mend(abs(x) > 1e5, lambda: x.call("cos"))


def _wave(x: Lanes, phase: float) -> Lanes:
    """sin(x + phase * pi)."""
    rounded = x.fma(1 / math.pi, phase) + _ROUNDER
    rest = _reduce(x, rounded - _ROUNDER - phase, PI_PARTS)
    value = rest * _polynomial(rest * rest, _SINE)
    return value.replace(rounded.as_bits().is_odd(), -value)


def _exp_parts(x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """k, even and odd of the Padé form exp(x) = 2^k * (even + odd) / (even - odd)."""
    rounded = x.fma(1 / math.log(2), _ROUNDER)
    rest = _reduce(x, rounded - _ROUNDER, _LN2)
    even, odd = (_horner(rest * rest, _PADE[start::2]) for start in (0, 1))
    return rounded.as_bits().subtract_integer(_ROUNDER_BITS), even, odd * rest


def _two_to(exponent: Lanes) -> Lanes:
    return (exponent.add_integer(1023) << 52).as_floats()


def _reduce(x: Lanes, multiple: Lanes, period: Sequence[float]) -> Lanes:
    for part in period:
        x = multiple.fma(-part, x)
    return x


def _polynomial(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    """Horner's rule on the even and the odd terms apart, which halves the chain of waits."""
    square = x * x
    even, odd = (_horner(square, coefficients[start::2]) for start in (0, 1))
    return odd.fma(x, even)


def _horner(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    value = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        value = value.fma(x, coefficient)
    return value
