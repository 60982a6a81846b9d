"""Signals: a bit for each row, packed into words, and handled 512 bits at a time."""

from collections.abc import Sequence

import numpy as np

from semgp.compiled.jit import inlined
from semgp.compiled.lanes import Lanes
from semgp.compiled.memory import Address, Array, aligned_zeros
from semgp.compiled.vectorize import Row, Sum, step_at, steps, vectorized

CHUNK = 8  # Words.
# What `overlaps` reports: whether some row that must be 1, or 0, has the signal at 1, or at 0.
ON_AT_1, ON_AT_0, OFF_AT_1, OFF_AT_0 = 1, 2, 4, 8
ALL_OVERLAPS = 15


def pack(table: Array) -> Array:
    """signals[column, word], from table[row, column]. The padding is zero."""
    words = CHUNK * max(-(-len(table) // (64 * CHUNK)), 1)
    signals = aligned_zeros(table.shape[1], words, dtype=np.int64)
    packed = np.packbits(np.ascontiguousarray(table.T), axis=1, bitorder="little")
    signals.view(np.uint8)[:, : packed.shape[1]] = packed
    return signals


def unpack(signals: Array, rows: int) -> Array:
    return np.unpackbits(signals.view(np.uint8), axis=-1, count=rows, bitorder="little").T


def ones_in(signal: Array) -> int:
    return int(np.bitwise_count(signal.view(np.uint64)).sum())


@vectorized()
def _gate(out: Row, a: Row, b: Row, masks: Sequence[Lanes], words: Lanes) -> None:
    negate_a, negate_b, is_xor, negate = masks
    for i in steps(words, CHUNK):
        x, y = a[i] ^ negate_a, b[i] ^ negate_b
        out[i] = (x & y) ^ ((x | y) & is_xor) ^ negate


@inlined
def simulate_gate(out: Address, a: Address, b: Address, gate: Array, words: int) -> None:
    """`gate` is two literals and a kind: 1 for XOR instead of AND, plus 2 to negate the result."""
    _gate(out, a, b, (-(gate[0] & 1), -(gate[1] & 1), -(gate[2] & 1), -(gate[2] >> 1)), words)


@vectorized(returns=1, integers=True)
def overlaps(signal: Row, on: Row, off: Row, word: Lanes) -> Lanes:
    """For the chunk that starts at the word."""
    i = step_at(word, CHUNK)
    parts = [rows[i] & value for rows in (on, off) for value in (signal[i], ~signal[i])]
    flags = [part.any_bit() << k for k, part in enumerate(parts)]
    return flags[0] | flags[1] | flags[2] | flags[3]


@vectorized(returns=1, integers=True)
def meet(a: Row, negate_a: Lanes, b: Row, negate_b: Lanes, rows: Row, word: Lanes) -> Lanes:
    """Whether both literals are 1 on any of the rows, in the chunk that starts at the word."""
    i = step_at(word, CHUNK)
    return ((a[i] ^ negate_a) & (b[i] ^ negate_b) & rows[i]).any_bit()


@vectorized(returns=1, integers=True)
def fingerprint(signal: Row, care: Row, words: Lanes) -> Lanes:
    """A hash of the cared-for bits under which XOR of signals is XOR of hashes."""
    mixed = Sum(signal, CHUNK)
    for i in steps(words, CHUNK):
        mixed.set(mixed.lanes().rotate(5) ^ (signal[i] & care[i]))
    return mixed.lanes().rotate(mixed.lanes().like([7 * k for k in range(CHUNK)])).fold("xor")


@vectorized()
def add_differences(total: Row, a: Row, b: Row, care: Row, words: Lanes) -> None:
    for i in steps(words, CHUNK):
        total[i] = total[i] | ((a[i] ^ b[i]) & care[i])


@vectorized()
def choose(out: Row, selector: Row, negate: Lanes, if_one: Row, if_zero: Row, words: Lanes) -> None:
    for i in steps(words, CHUNK):
        choice = selector[i] ^ negate
        out[i] = (choice & if_one[i]) | (~choice & if_zero[i])


@vectorized(returns=1, integers=True)
def count_ones(word: Lanes) -> Lanes:
    return word.call("ctpop")
