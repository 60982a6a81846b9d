"""A sum of terms as an expression: the most important term first, with short coefficients."""

from collections.abc import Sequence

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import Expr, apply, chain, constant
from semgp.expr.numbers import shortest_within, to_digits
from semgp.expr.operators import Op
from semgp.search.terms.factors import Factors
from semgp.search.terms.regression import Sum

_FEWEST_DIGITS = 3
_ROUNDING_SHARE = 0.01  # Of the noise's standard deviation: how far rounding may move the outputs.
_LONGEST_CHAIN = 64  # Longer sums are added in groups, as some walks of an expression recurse.


def written(total: Sum, factors: Factors, weights: Array, spread: float) -> Expr:
    """`spread` is the noise's standard deviation, on the sum's own scale."""
    terms, (level, *exact) = total.terms[1:], total.coefficients
    values = np.array([factors.values(term) for term in terms]).reshape(len(terms), factors.rows)
    means = np.einsum("ki,i->k", values, weights)
    values -= means[:, None]
    parts = [[factors.written(factor) for factor in term] for term in terms]
    units = np.array([np.prod([unit for _, unit in each]) for each in parts])
    for digits in range(_FEWEST_DIGITS, 17):
        short = np.array([to_digits(x, digits) for x in exact / units])
        changes = short * units - exact
        moved = np.einsum("i,i", weights, np.einsum("k,ki->i", changes, values) ** 2)
        if moved <= (_ROUNDING_SHARE * spread) ** 2:
            break
    level -= float(np.einsum("k,k", changes, means))
    level = shortest_within(level, _ROUNDING_SHARE * spread + 1e-11 * abs(level), _FEWEST_DIGITS)
    spreads = np.abs(exact) * np.sqrt(np.einsum("ki,ki,i->k", values, values, weights))
    order = np.argsort(-spreads, kind="stable")
    return signed_sum([*((short[k], [part for part, _ in parts[k]]) for k in order), (level, [])])


def signed_sum(products: Sequence[tuple[float, Sequence[Expr]]]) -> Expr:
    """The sum of coefficients times factors, with signs as subtraction."""
    (first, factors), *rest = [each for each in products if each[0]] or [(0.0, [])]
    if len(rest) >= _LONGEST_CHAIN:
        starts = range(0, len(products), _LONGEST_CHAIN)
        return chain(Op.ADD, [signed_sum(products[k : k + _LONGEST_CHAIN]) for k in starts])
    total = chain(Op.MUL, [constant(first), *factors])
    for coefficient, factors in rest:
        product = chain(Op.MUL, [constant(abs(coefficient)), *factors])
        total = apply(Op.ADD if coefficient > 0 else Op.SUB, total, product)
    return total
