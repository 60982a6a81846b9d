"""Greedy information-gain decision trees over signals.

A tree is both a correct circuit and a measure of how much of a target is left to explain. Each
branch keeps only the words that still hold its rows, so deep branches cost little.
"""

import math
from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, inlined, kernel
from semgp.compiled.memory import Address, Array, address
from semgp.logic.bits import count_ones

LEAF_0, LEAF_1 = -1, -2


class Grove(NamedTuple):
    """Scratch, and the last tree grown."""

    entropies: Array
    """n * log2(n)"""
    words: Array
    """A stack of (word, ON rows, OFF rows), in runs that belong to pending branches."""
    pending: Array
    """For each branch yet to be split: its run's start and length, and its place in `splits`."""
    splits: Array
    """splits[k] is a signal, then what follows when it is 0 and when it is 1: a split or a leaf."""
    work: Array

    @classmethod
    def of(cls, rows: int, words: int) -> "Grove":
        counts = np.arange(rows + 1.0)
        return cls(
            counts * np.log2(counts.clip(1)),
            np.empty((3, rows + 4 * words), np.int64),
            np.empty((rows + 2, 3), np.int64),
            np.empty((rows + 1, 3), np.int64),
            np.zeros(2, np.int64),
        )


@inlined
def _disorder(entropies: Array, ones: int, zeros: int) -> float:
    return float(entropies[ones + zeros] - entropies[ones] - entropies[zeros])


@inlined
def _counts(signal: Address, words: Array, start: int, length: int) -> tuple[int, int]:
    """How many of a run's ON rows, and OFF rows, have the signal at 1."""
    places, on, off = address(words, 0, start), address(words, 1, start), address(words, 2, start)
    ones = zeros = 0
    for k in range(length):
        ones += count_ones(signal[places[k]] & on[k])
        zeros += count_ones(signal[places[k]] & off[k])
    return ones, zeros


@compiled
def _totals(words: Array, start: int, length: int) -> tuple[int, int]:
    ones = zeros = 0
    for k in range(start, start + length):
        ones, zeros = ones + count_ones(words[1, k]), zeros + count_ones(words[2, k])
    return ones, zeros


@compiled
def _load(grove: Grove, on: Array, off: Array) -> int:
    words, length = grove.words, 0
    for word in range(len(on)):
        words[0, length], words[1, length], words[2, length] = word, on[word], off[word]
        length += on[word] | off[word] != 0
    return length


@compiled
def _disorder_after(
    grove: Grove, signal: Address, start: int, length: int, totals: tuple[int, int]
) -> float:
    """Infinite for a signal that does not split the rows."""
    ones, zeros = _counts(signal, grove.words, start, length)
    if ones + zeros == 0 or ones + zeros == totals[0] + totals[1]:
        return math.inf
    rest = _disorder(grove.entropies, totals[0] - ones, totals[1] - zeros)
    return _disorder(grove.entropies, ones, zeros) + rest


@kernel
def rank_splits(
    grove: Grove, signals: Array, candidates: Array, on: Array, off: Array, out: Array
) -> None:
    """The disorder, in bits, that splitting on each candidate would leave."""
    length = _load(grove, on, off)
    totals = _totals(grove.words, 0, length)
    for k in range(len(candidates)):
        out[k] = _disorder_after(grove, address(signals, candidates[k], 0), 0, length, totals)
    grove.work[0] += len(candidates) * (length + 12)


@compiled
def _narrow(words: Array, start: int, length: int, signal: Address, value: int, to: int) -> int:
    """Copy a run, keeping the rows where the signal has the value. Return the new length."""
    end = to
    for k in range(start, start + length):
        place, rows = words[0, k], signal[words[0, k]] ^ (value - 1)
        words[0, end], words[1, end], words[2, end] = place, words[1, k] & rows, words[2, k] & rows
        end += words[1, end] | words[2, end] != 0
    return end - to


@kernel
def grow_tree(
    grove: Grove, signals: Array, features: Array, on: Array, off: Array, limit: int
) -> int:
    """Return the tree's cost in gates, giving up once that is over the limit.

    A split costs 3 gates, 1 if a side is a leaf, and none if both are. Later features win ties.
    """
    words, pending, splits = grove.words, grove.pending, grove.splits
    _put(pending, 0, 0, _load(grove, on, off), 0)
    ones, zeros = _totals(words, 0, pending[0, 1])
    waiting = count = int(ones > 0 and zeros > 0)
    cost = 0
    while waiting and cost <= limit:
        waiting -= 1
        start, length, place = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
        splits[place, 0] = _best_split(grove, signals, features, start, length)
        # The 1 side waits above the run, while the 0 side overwrites it; then it moves down.
        signal, above = address(signals, splits[place, 0], 0), start + 2 * length
        sides = (start, length), (above, _narrow(words, start, length, signal, 1, above))
        end, branches = start, 0
        for value in range(2):
            size = _narrow(words, sides[value][0], sides[value][1], signal, value, end)
            ones, zeros = _totals(words, end, size)
            splits[place, 1 + value] = LEAF_0 if ones == 0 else LEAF_1 if zeros == 0 else count
            if ones and zeros:
                _put(pending, waiting, end, size, count)
                waiting, count, end, branches = waiting + 1, count + 1, end + size, branches + 1
        cost += 3 if branches == 2 else branches
    grove.work[1] = count
    return cost


@inlined
def _put(pending: Array, k: int, start: int, length: int, place: int) -> None:
    pending[k, 0], pending[k, 1], pending[k, 2] = start, length, place


@inlined
def _best_split(grove: Grove, signals: Array, features: Array, start: int, length: int) -> int:
    totals, least, best = _totals(grove.words, start, length), math.inf, 0
    for k in range(len(features) - 1, -1, -1):
        disorder = _disorder_after(grove, address(signals, features[k], 0), start, length, totals)
        if disorder < least - 1e-9:
            least, best = disorder, features[k]
    grove.work[0] += (len(features) + 8) * (length + 12)
    return best
