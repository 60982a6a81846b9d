"""The arithmetic that is looked for: for each way to cut the inputs into words, its result bits.

What differs only by negated inputs or outputs needs no entry: a - b is not (not a + b), and a
signed comparison is an unsigned one with the top bits negated.
"""

import functools
from collections.abc import Callable, Iterator

from semgp.logic.netlist import Builder, Netlist
from semgp.logic.synthesis.structure import words
from semgp.logic.synthesis.structure.words import Word, product_terms, terms, total

_CONSTANTS = range(3, 32, 2)  # An even one is an odd one and a shift.
_NARROWEST = 2  # Bits of an operand.


def catalogue(inputs: int) -> Iterator[Netlist]:
    """Circuits whose outputs are all the results on the same words. The usual ones come first."""
    yield _entry(_of_one_word, inputs)
    for width in sorted(
        range(_NARROWEST, inputs - _NARROWEST + 1), key=lambda k: abs(2 * k - inputs)
    ):
        yield _entry(_of_two_words, width, inputs - width)
    for width in range(_NARROWEST, (inputs + 1) // 2):
        if inputs - 2 * width in (1, width, 2 * width):
            yield _entry(_of_three_words, width, width, inputs - 2 * width)
    yield _entry(_with_constants, inputs)


@functools.cache
def _entry(results: Callable[..., Iterator[Word]], *widths: int) -> Netlist:
    builder = Builder(sum(widths))
    bits = iter(builder.inputs)
    operands = [[next(bits) for _ in range(width)] for width in widths]
    return builder.finish(
        dict.fromkeys(bit for word in results(builder, *operands) for bit in word)
    )


def _of_one_word(builder: Builder, a: Word) -> Iterator[Word]:
    yield from words.square_root(builder, a)
    for signed in (False, True):
        yield total(builder, product_terms(builder, terms(a, signed), terms(a, signed)))


def _with_constants(builder: Builder, a: Word) -> Iterator[Word]:
    for value in _CONSTANTS:
        yield from words.divide(builder, a, words.constant(value))
        yield total(builder, [(bit, value * weight) for bit, weight in terms(a)])


def _of_two_words(builder: Builder, a: Word, b: Word) -> Iterator[Word]:
    is_zero = words.any_of(builder, b) ^ 1
    for word in words.divide(builder, a, b):
        yield word
        # Other conventions for a divisor of 0.
        yield [builder.and_(bit, is_zero ^ 1) for bit in word]
        yield [builder.or_(bit, is_zero) for bit in word]
    if len(a) < len(b):
        return  # The rest is the same with the words exchanged.
    *low, carry = total(builder, terms(a) + terms(b))
    yield [*low, carry]
    yield [builder.or_(bit, carry) for bit in low]  # Saturating.
    for signed in (False, True):
        yield total(builder, product_terms(builder, terms(a, signed), terms(b, signed)))
    if len(a) == len(b):
        yield from _by_comparison(builder, a, b)


def _by_comparison(builder: Builder, a: Word, b: Word) -> Iterator[Word]:
    """The order of two words, the greater, the less, and their distance."""
    changes, is_less = words.subtract(builder, a, b)
    differences = list(map(builder.xor, a, b, strict=True))
    differ = words.any_of(builder, differences)
    yield [is_less, differ, builder.xor(is_less, differ)]
    yield words.flip_if(builder, is_less, a, differences)
    yield words.flip_if(builder, is_less, b, differences)
    difference = list(map(builder.xor, a, changes, strict=True))
    yield difference
    lower = [words.any_of(builder, differences[:k][::-1]) for k in range(len(a))]
    yield words.flip_if(builder, is_less, difference, lower)


def _of_three_words(builder: Builder, a: Word, b: Word, c: Word) -> Iterator[Word]:
    yield total(builder, terms(a) + terms(b) + terms(c))
    for signed in (False, True):
        product = product_terms(builder, terms(a, signed), terms(b, signed))
        yield total(builder, product + terms(c, signed and len(c) > 1))
