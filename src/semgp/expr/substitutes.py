"""Functions that an export's engine lacks, written from those that it has.

onnxruntime has none of these for doubles, and the SQL engines have no erf. `g` builds ONNX nodes.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any

from semgp.compiled.elementary import PI_PARTS

# erf(x) = tanh(x*P(x^2)/Q(x^2)) to a relative 1e-13. The highest power comes first.
_ERF_P = (
    2.029608918969328e-06,
    0.00015368942595612775,
    0.003198124167291293,
    0.03340215215821461,
    0.2021863488169747,
    0.7323568916733171,
    1.128379167095429,
)
_ERF_Q = (
    1.6876915193899e-07,
    4.381760651155123e-05,
    0.0014059222528726098,
    0.018519998968799488,
    0.12854996474377095,
    0.5579545481892764,
    1.0,
)
_SATURATED = 20  # From here on, erf and tanh both round to 1.
_FLOAT, _DOUBLE = 1, 11  # ONNX's codes for them.


def sql_erf() -> str:
    """The outer cases keep the powers from an underflow or overflow, which aborts PostgreSQL."""

    def polynomial(coefficients: Sequence[float]) -> str:
        # With an exponent, a number is a double and not a decimal.
        numbers = (repr(c) if "e" in repr(c) else f"{c}e0" for c in coefficients)
        return functools.reduce(lambda total, c: f"({total}*POWER({{0}}, 2) + {c})", numbers)

    return (
        f"(CASE WHEN ABS({{0}}) < 1e-9 THEN {_ERF_P[-1]}e0*({{0}}) WHEN ABS({{0}}) < {_SATURATED} "
        f"THEN TANH(({{0}})*{polynomial(_ERF_P)}/{polynomial(_ERF_Q)}) ELSE TANH({{0}}) END)"
    )


def onnx_erf(g: Any, a: Any) -> Any:
    x = _clipped(g, a, _SATURATED)
    square = g.Mul(x, x)
    above, below = (
        functools.reduce(lambda total, c: g.Add(g.Mul(total, square), c), coefficients)
        for coefficients in (_ERF_P, _ERF_Q)
    )
    return g.Tanh(g.Mul(x, g.Div(above, below)))


def onnx_cos(g: Any, a: Any) -> Any:
    """Only newer onnxruntime has Cos for doubles, and sin(a + pi/2) would round a large angle."""
    return g.Sub(1, g.Mul(2, g.Pow(g.Sin(g.Mul(a, 0.5)), 2)))


def onnx_tan(g: Any, a: Any) -> Any:
    """Quarter turns come off first, as onnxruntime's Sin loses its digits near a zero."""
    quarters = g.Where(g.Less(g.Abs(a), 1e6), g.Round(g.Mul(a, 2 / math.pi)), 0)
    for part in PI_PARTS:
        a = g.Sub(a, g.Mul(quarters, part / 2))
    tangent = g.Div(g.Sin(a), onnx_cos(g, a))
    is_even = g.Equal(g.Mul(2, g.Round(g.Mul(quarters, 0.5))), quarters)
    return g.Where(is_even, tangent, g.Div(-1, tangent))


def onnx_atan(g: Any, a: Any) -> Any:
    """A guess in single precision, plus the tangent of its error, which triples its digits."""
    x = _clipped(g, a, 1e30)
    guess = g.Cast(g.Atan(g.Cast(x, to=_FLOAT)), to=_DOUBLE)
    sine, cosine = g.Sin(guess), onnx_cos(g, guess)
    return g.Add(guess, g.Div(g.Sub(g.Mul(x, cosine), sine), g.Add(cosine, g.Mul(x, sine))))


def onnx_asin(g: Any, a: Any) -> Any:
    return onnx_atan(g, g.Div(a, g.Sqrt(g.Mul(g.Sub(1, a), g.Add(1, a)))))


def onnx_acos(g: Any, a: Any) -> Any:
    return g.Mul(2, onnx_atan(g, g.Sqrt(g.Div(g.Sub(1, a), g.Add(1, a)))))


def onnx_cosh(g: Any, a: Any) -> Any:
    """From exp(a/2), because exp(a) overflows before cosh does."""
    root = g.Exp(g.Mul(g.Abs(a), 0.5))
    return g.Add(g.Mul(root, g.Mul(root, 0.5)), g.Div(0.5, g.Mul(root, root)))


def onnx_sinh(g: Any, a: Any) -> Any:
    """A difference of exponentials would lose its digits near zero."""
    return g.Mul(g.Tanh(a), onnx_cosh(g, a))


def _clipped(g: Any, a: Any, limit: float) -> Any:
    """NaN stays NaN."""
    return g.Where(g.Less(a, -limit), -limit, g.Where(g.Less(limit, a), limit, a))
