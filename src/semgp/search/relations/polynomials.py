"""Polynomials in several variables, and short ways to write them."""

from collections import Counter

from semgp.expr.graph import Expr, apply, chain, constant, variable
from semgp.expr.operators import Op

Monomial = tuple[int, ...]
"""An exponent for each variable. It may be negative."""
Polynomial = dict[Monomial, float]


def common_factor(polynomial: Polynomial) -> Monomial:
    return tuple(map(min, zip(*polynomial, strict=True)))


def divided(polynomial: Polynomial, monomial: Monomial, factor: float = 1.0) -> Polynomial:
    return {
        tuple(a - b for a, b in zip(term, monomial, strict=True)): coefficient / factor
        for term, coefficient in polynomial.items()
    }


def product(monomial: Monomial, coefficient: Expr) -> Expr:
    for k, power in enumerate(monomial):
        if power:
            factor = variable(k) if abs(power) == 1 else apply(Op.POW, variable(k), abs(power))
            coefficient = apply(Op.MUL if power > 0 else Op.DIV, coefficient, factor)
    return coefficient


def nested(polynomial: Polynomial) -> Expr:
    """With common factors taken out, the most widely shared first, as in Horner's rule."""
    if not polynomial:
        return constant(0)
    common = common_factor(polynomial) if len(polynomial) > 1 else next(iter(polynomial))
    # Only a factor that every term has is taken out, whether above or below the line.
    highest = tuple(map(max, zip(*polynomial, strict=True)))
    common = tuple(max(low, min(high, 0)) for low, high in zip(common, highest, strict=True))
    if any(common):
        return product(common, nested(divided(polynomial, common)))
    factors = Counter((k, e > 0) for term in polynomial for k, e in enumerate(term) if e)
    for (k, is_above), count in factors.most_common(1):
        if count > 1:
            having = {m: c for m, c in polynomial.items() if m[k] and (m[k] > 0) == is_above}
            rest = {m: c for m, c in polynomial.items() if m not in having}
            return apply(Op.ADD, nested(having), nested(rest))
    return expanded(polynomial)


def expanded(polynomial: Polynomial) -> Expr:
    terms = [product(monomial, constant(c)) for monomial, c in polynomial.items()]
    return chain(Op.ADD, terms or [constant(0)])
