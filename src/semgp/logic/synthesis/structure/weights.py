"""Whole weights that are cheap to add, and follow a direction closely enough.

Exact weights are often long. Rounded ones take fewer adders, and leave a few rows near the walls
to be told apart by the inputs themselves.
"""

import numpy as np

from semgp.compiled.memory import Array
from semgp.logic.netlist import TRUE, Builder
from semgp.logic.synthesis.structure.slabs import Slabs
from semgp.logic.synthesis.structure.words import Word, total

_SCALES = 2 ** np.linspace(
    12, 13, 96, endpoint=False
)  # Of all weights together, so sums fit int16.
_TOLERANCES = 2.0 ** np.arange(8)
_MOST_DIGITS = 6
_SCORED_ROWS = 8192
# What the walk leaves of an adder cell, and of a repair by the root of its rows.
_GATES_A_DIGIT, _GATES_A_ROOT_ROW = 4, 5


def rounded_weights(slabs: Slabs, rows: int, count: int) -> Array:
    """The most promising roundings, for a table of that many rows."""
    slabs = Slabs(slabs.inputs[:_SCORED_ROWS], slabs.levels[:_SCORED_ROWS], slabs.direction)
    exact = np.outer(_SCALES, slabs.direction / np.abs(slabs.direction).sum())
    weights = np.vstack([_sparse(exact, tolerance) for tolerance in _TOLERANCES])
    weights = weights[weights.any(axis=1)]
    weights = np.unique(weights // np.gcd.reduce(weights, axis=1)[:, None], axis=0)
    by_input = np.ascontiguousarray(slabs.inputs.T, np.int16)
    misplaced = slabs.misplaced(np.einsum("wi,ir->wr", weights.astype(np.int16), by_input))
    digits = _digit_count(np.abs(weights)).sum(axis=1)
    repair = np.sqrt(misplaced * rows / len(slabs.levels))
    gates = _GATES_A_DIGIT * digits + _GATES_A_ROOT_ROW * repair
    return np.asarray(weights[gates.argsort(kind="stable")[:count]])


def sum_bits(builder: Builder, slabs: Slabs, weights: Array) -> Word:
    """The bits of the weighted sum, raised so that the middle wall is at a round number."""
    least = int(weights[weights < 0].sum())
    sums = np.sort(np.einsum("ri,i->r", slabs.inputs, weights)) - least
    wall = int(sums[np.count_nonzero(slabs.levels <= slabs.levels.max() // 2)])
    quarter = 1 << max(int(sums[-1] - sums[0]).bit_length() - 2, 0)
    offset = -wall % quarter - least
    pairs = zip(builder.inputs, weights.tolist(), strict=True)
    parts = [(bit, digit) for bit, weight in pairs for digit in _digits(weight)]
    return total(builder, [*parts, (TRUE, offset)])


def _sparse(exact: Array, tolerance: float) -> Array:
    """Sums of few signed powers of two, each within the tolerance."""
    rest = exact.copy()
    for _ in range(_MOST_DIGITS):
        nearest = 2 ** np.floor(np.log2(np.maximum(np.abs(rest), 1) * 4 / 3))
        rest -= np.where(np.abs(rest) > tolerance, np.sign(rest) * nearest, 0)
    return np.asarray(np.rint(exact - rest), np.int64)


def _digit_count(magnitudes: Array) -> Array:
    """The fewest signed powers of two that add up to each."""
    return np.asarray(np.bitwise_count(magnitudes ^ 3 * magnitudes), np.int64)


def _digits(weight: int) -> list[int]:
    """The weight in those powers, or whole if its binary form has no more."""
    if weight.bit_count() == _digit_count(np.abs(weight)):
        return [weight]
    low = weight & -weight
    digit = -low if weight & 2 * low else low
    return [digit, *_digits(weight - digit)]
