"""Functions that count or add. Trees describe them very badly, and adders very well."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from semgp.compiled.memory import Array
from semgp.logic.netlist import FALSE, TRUE, Builder, Netlist
from semgp.logic.rows import DONT_CARE
from semgp.logic.table import TruthTable

_MOST_COUNTED = 128
_MOST_OUTPUTS = 60


def add_up(builder: Builder, terms: Iterable[tuple[int, int]], bits: int) -> list[int]:
    """The low bits of a sum of literals times whole weights, by full and half adders."""
    columns: dict[int, list[int]] = defaultdict(list)
    offset = 0
    for literal, weight in terms:
        if weight < 0:  # -w*x is w*(not x) - w.
            literal, weight, offset = literal ^ 1, -weight, offset + weight
        offset += weight * (literal == TRUE)
        for bit in range(bits if literal > TRUE else 0):
            columns[bit] += [literal] * (weight >> bit & 1)
    total = []
    for bit in range(bits):
        column = columns[bit] + [TRUE] * (offset >> bit & 1)
        while len(column) > 1:
            a, b, c = column.pop(), column.pop(), column.pop() if column else FALSE
            differ = builder.xor(a, b)
            column.append(builder.xor(differ, c))
            columns[bit + 1].append(builder.or_(builder.and_(a, b), builder.and_(differ, c)))
        total.append(column[0] if column else FALSE)
    return total


def polynomial_circuit(values: Array) -> Netlist | None:
    """For values[row number, output] whose outputs spell a quadratic in the input bits.

    That covers sums, differences, counts, products, squares and multiples, in either bit order.
    """
    inputs, bits = len(values).bit_length() - 1, values.shape[1]
    if not 1 < bits <= _MOST_OUTPUTS or (values == DONT_CARE).any():
        return None
    # Listing an output later must not hide that it is the lowest bit: try by dependence too.
    by_support = np.argsort([_support(column, inputs) for column in values.T], kind="stable")
    for order in (np.arange(bits), np.arange(bits)[::-1], by_support):
        weights = np.einsum("ro,o->r", values[:, order], 1 << np.arange(bits))
        for k in range(inputs):  # The Moebius transform turns values into coefficients.
            halves = weights.reshape(-1, 2, 1 << k)
            halves[:, 1] -= halves[:, 0]
        weights = (weights + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
        if np.bitwise_count(np.flatnonzero(weights)).max(initial=0) <= 2:
            builder = Builder(inputs)
            total = add_up(builder, _weighted_products(builder, weights, bits), bits)
            return builder.finish(np.array(total)[order.argsort()])
    return None


def _weighted_products(builder: Builder, weights: Array, bits: int) -> Iterator[tuple[int, int]]:
    """Each weight is taken with the sign that leaves it the fewest bits to add."""
    for monomial in np.flatnonzero(weights).tolist():
        factors = (x for k, x in enumerate(builder.inputs) if monomial >> k & 1)
        weight = int(weights[monomial])
        sparsest = min(weight, weight % (1 << bits), key=int.bit_count)
        yield functools.reduce(builder.and_, factors, TRUE), sparsest


def _support(column: Array, inputs: int) -> int:
    halves = (column.reshape(-1, 2, 1 << k) for k in range(inputs))
    return sum(bool((pair[:, 0] != pair[:, 1]).any()) for pair in halves)


def counted_literals(table: TruthTable, output: int) -> list[int] | None:
    """Literals of which only the number that are 1 matters to the output, if there are such."""
    cared = table.outputs[:, output] != DONT_CARE
    inputs, target = table.inputs[cared], table.outputs[cared, output]
    if len(target) < 16:
        return None
    leanings = np.einsum("ri,r->i", 2.0 * inputs[:8192] - 1, target[:8192] - target[:8192].mean())
    ranked = np.argsort(-np.abs(leanings), kind="stable")[:_MOST_COUNTED]
    for negated in (leanings < 0, np.zeros(len(leanings), bool)):
        counts = itertools.accumulate((inputs[:, k] ^ negated[k]).astype(np.int16) for k in ranked)
        for size, count in enumerate(counts, 1):
            seen = np.bincount(2 * count + target, minlength=2 * size + 2).reshape(-1, 2)
            if not seen.min(axis=1).any():
                literals = [2 * (1 + k) + int(negated[k]) for k in sorted(ranked[:size].tolist())]
                return literals if size > 2 else None
    return None
