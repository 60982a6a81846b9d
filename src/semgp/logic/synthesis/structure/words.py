"""Textbook circuits on words. A word is a list of literals, the lowest bit first."""

import functools
import itertools

from semgp.logic.netlist import FALSE, TRUE, Builder
from semgp.logic.synthesis.arithmetic import add_up

type Word = list[int]
type Terms = list[tuple[int, int]]
"""Literals and their weights."""


def constant(value: int) -> Word:
    return [value >> k & 1 for k in range(value.bit_length())]


def terms(word: Word, signed: bool = False) -> Terms:
    return [
        (bit, -1 << k if signed and k == len(word) - 1 else 1 << k) for k, bit in enumerate(word)
    ]


def product_terms(builder: Builder, a: Terms, b: Terms) -> Terms:
    """Equal partial products are merged, which halves those of a square."""
    weights: dict[int, int] = {}
    for (x, u), (y, v) in itertools.product(a, b):
        both = builder.and_(x, y)
        weights[both] = weights.get(both, 0) + u * v
    return list(weights.items())


def any_of(builder: Builder, word: Word) -> int:
    """From the top, so that all the upper parts of a word share their gates."""
    return functools.reduce(builder.or_, reversed(word), FALSE)


def subtract(builder: Builder, a: Word, b: Word) -> tuple[Word, int]:
    """The bits of a that change in a - b, and whether a < b."""
    changes, borrow = [], FALSE
    for x, y in itertools.zip_longest(a, b[: len(a)], fillvalue=FALSE):
        changes.append(builder.xor(y, borrow))
        borrow = _majority(builder, x ^ 1, y, borrow)
    return changes, builder.or_(borrow, any_of(builder, b[len(a) :]))


def flip_if(builder: Builder, condition: int, word: Word, changes: Word) -> Word:
    pairs = zip(word, changes, strict=True)
    return [builder.xor(bit, builder.and_(condition, change)) for bit, change in pairs]


def divide(builder: Builder, a: Word, b: Word) -> tuple[Word, Word]:
    """Quotient and remainder, by a restoring array. A divisor of 0 gives all ones, and a."""
    quotient: Word = []
    rest: Word = []
    for bit in reversed(a):
        fits, rest = _take_if_fits(builder, [bit, *rest], b)
        quotient, rest = [fits, *quotient], rest[: len(b)]
    return quotient, rest


def square_root(builder: Builder, a: Word) -> tuple[Word, Word]:
    """The root rounded down, and what its square leaves."""
    root: Word = []
    rest: Word = []
    for k in reversed(range(0, len(a), 2)):
        fits, rest = _take_if_fits(builder, a[k : k + 2] + rest, [TRUE, FALSE, *root])
        root, rest = [fits, *root], rest[: len(root) + 2]
    return root, rest


def total(builder: Builder, parts: Terms) -> Word:
    """A sum that is wide enough never to overflow."""
    return add_up(builder, parts, sum(abs(weight) for _, weight in parts).bit_length())


def _take_if_fits(builder: Builder, a: Word, b: Word) -> tuple[int, Word]:
    changes, is_less = subtract(builder, a, b)
    return is_less ^ 1, flip_if(builder, is_less ^ 1, a, changes)


def _majority(builder: Builder, a: int, b: int, c: int) -> int:
    """It shares b XOR c with the difference."""
    least, x, y = sorted((a, b, c))
    if least <= TRUE:
        return builder.or_(x, y) if least else builder.and_(x, y)
    return builder.xor(b, builder.and_(builder.xor(b, c), builder.xor(a, b)))
