"""The simplest polynomial that is zero on every row.

The values of ever more intricate monomials make the columns of a matrix. One QR factorisation shows
the first column that the earlier ones explain, and so tries every degree at once.
"""

import functools
import heapq

import numpy as np
from scipy.linalg import qr, solve_triangular

from semgp.compiled.memory import Array
from semgp.search.relations.polynomials import Monomial, Polynomial

MOST_MONOMIALS = 800  # The work grows as its cube, and is about 30 ms here.
_SPARE_ROWS = 5  # Each divides the odds of a relation by chance by many powers of ten.
_ZERO = 1e-11  # What rounding leaves of a column of length 1.
# Approximations improve a little with each further term, and a law comes all at once.
_SUDDEN = 1e4
_DUST = 1e-7  # Of the largest coefficient.
_MOST_TERMS = 40
_EXPONENT_COST = 1.3  # Above 1, since laws have x*y*z more often than x^3.


def simplest_relation(inputs: Array, target: Array, degree: int) -> Polynomial:
    """Among `inputs[k]` and, as the last variable, `target`. It is empty if there is none.

    `degree` is the target's highest power. With 0, the target appears only as a term of its own.
    """
    values = np.vstack([inputs, target])
    scales = np.median(np.abs(values), axis=1)
    scales[scales == 0] = 1
    count = min(MOST_MONOMIALS, len(target) - max(_SPARE_ROWS, len(target) // 8))
    exponents = _monomials(len(inputs), degree)[:count]
    with np.errstate(all="ignore"):
        matrix = _evaluated(exponents, values / scales[:, None])
        lengths = _equilibrate(matrix)
        if not np.isfinite(matrix).all():
            return {}
        weights = _first_dependence(matrix)
        kept = np.flatnonzero(np.abs(weights) > _DUST * np.abs(weights).max(initial=0))
        if not 1 < len(kept) <= _MOST_TERMS or not exponents[kept, -1].any():
            return {}
        weights = _first_dependence(matrix[kept])
        kept = kept[: len(weights)]
        weights = weights / lengths[kept] / np.prod(scales ** exponents[kept], axis=1)
    terms = zip(map(tuple, exponents[kept].tolist()), weights.tolist(), strict=True)
    return dict(terms) if np.isfinite(weights).all() and weights.all() else {}


@functools.cache
def _monomials(variables: int, degree: int) -> Array:
    """Their exponents, the simplest first."""
    first: Monomial = (0,) * (variables + 1)
    listed, waiting, seen = [(*first[1:], 1)] * (degree == 0), [(0.0, first)], {first}
    while len(listed) < MOST_MONOMIALS:
        listed.append(monomial := heapq.heappop(waiting)[1])
        for k in range(variables + (monomial[-1] < degree)):
            raised = (*monomial[:k], monomial[k] + 1, *monomial[k + 1 :])
            if raised not in seen:
                seen.add(raised)
                cost = sum(e**_EXPONENT_COST for e in raised[:-1]) + raised[-1] / 2
                heapq.heappush(waiting, (cost, raised))
    return np.array(listed)


def _evaluated(exponents: Array, values: Array) -> Array:
    """matrix[monomial, row]"""
    matrix = np.ones((len(exponents), values.shape[1]))
    for powers, row in zip(exponents.T, values, strict=True):
        matrix *= np.vander(row, powers.max() + 1, increasing=True).T[powers]
    return matrix


def _equilibrate(matrix: Array) -> Array:
    """Scale it so that no row or monomial swamps the rest. Return the monomials' divisors."""
    matrix /= np.linalg.norm(matrix, axis=0)
    lengths = np.linalg.norm(matrix, axis=1)
    lengths[lengths == 0] = 1
    matrix /= lengths[:, None]
    return np.asarray(lengths)


def _first_dependence(matrix: Array) -> Array:
    """The weights under which the shortest run of leading monomials adds up to zero, if any."""
    (triangle,) = qr(matrix.T, mode="r", check_finite=False)
    novelty = np.abs(triangle.diagonal())
    last = int(np.argmax(novelty < _ZERO))
    if last == 0 or novelty[:last].min() < _SUDDEN * novelty[last]:
        return np.zeros(0)
    return np.append(solve_triangular(triangle[:last, :last], triangle[:last, last]), -1)
