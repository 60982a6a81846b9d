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
SIGNAL, IF_ZERO, IF_ONE = range(3)  # The columns of `splits`.
_PLACES, _ON, _OFF = range(3)  # The rows of `words`.
_START, _LENGTH, _SPLIT = range(3)  # The columns of `pending`.


class DecisionTreeBuffers(NamedTuple):
    """Working arrays, and the last tree grown."""

    entropies: Array
    """n * log2(n)"""
    words: Array
    """A stack of (word, ON rows, OFF rows), in runs that belong to pending branches."""
    pending: Array
    """For each branch yet to be split: its run's start and length, and its place in `splits`."""
    splits: Array
    """splits[k] is a signal, then what follows when it is 0 and when it is 1: a split or a leaf."""
    split_count: Array
    work: Array
    """This and `split_count` hold one number, which kernels can then change."""

    @classmethod
    def of(cls, rows: int, words: int) -> DecisionTreeBuffers:
        counts = np.arange(rows + 1.0)
        return cls(
            counts * np.log2(counts.clip(1)),
            np.empty((3, rows + 4 * words), np.int64),
            np.empty((rows + 2, 3), np.int64),
            np.empty((rows + 1, 3), np.int64),
            np.zeros(1, np.int64),
            np.zeros(1, np.int64),
        )


@inlined
def _entropy(entropies: Array, ones: int, zeros: int) -> float:
    return float(entropies[ones + zeros] - entropies[ones] - entropies[zeros])


@inlined
def _counts(signal: Address, words: Array, start: int, length: int) -> tuple[int, int]:
    """How many of a run's ON rows, and OFF rows, have the signal at 1."""
    places = address(words, _PLACES, start)
    on, off = address(words, _ON, start), address(words, _OFF, start)
    ones = zeros = 0
    for k in range(length):
        ones += count_ones(signal[places[k]] & on[k])
        zeros += count_ones(signal[places[k]] & off[k])
    return ones, zeros


@compiled
def _totals(words: Array, start: int, length: int) -> tuple[int, int]:
    ones = zeros = 0
    for k in range(start, start + length):
        ones, zeros = ones + count_ones(words[_ON, k]), zeros + count_ones(words[_OFF, k])
    return ones, zeros


@compiled
def _load(buffers: DecisionTreeBuffers, on: Array, off: Array) -> int:
    words, length = buffers.words, 0
    for word in range(len(on)):
        words[_PLACES, length] = word
        words[_ON, length], words[_OFF, length] = on[word], off[word]
        length += on[word] | off[word] != 0
    return length


@compiled
def _entropy_after(
    buffers: DecisionTreeBuffers, signal: Address, start: int, length: int, totals: tuple[int, int]
) -> float:
    """Infinite for a signal that does not split the rows."""
    ones, zeros = _counts(signal, buffers.words, start, length)
    if ones + zeros == 0 or ones + zeros == totals[0] + totals[1]:
        return math.inf
    rest = _entropy(buffers.entropies, totals[0] - ones, totals[1] - zeros)
    return _entropy(buffers.entropies, ones, zeros) + rest


@kernel
def rank_splits(
    buffers: DecisionTreeBuffers,
    signals: Array,
    candidates: Array,
    on: Array,
    off: Array,
    out: Array,
) -> None:
    """The entropy, in bits, that splitting on each candidate would leave."""
    length = _load(buffers, on, off)
    totals = _totals(buffers.words, 0, length)
    for k in range(len(candidates)):
        out[k] = _entropy_after(buffers, address(signals, candidates[k], 0), 0, length, totals)
    buffers.work[0] += len(candidates) * (length + 12)


@compiled
def _narrow(words: Array, start: int, length: int, signal: Address, value: int, to: int) -> int:
    """Copy a run, keeping the rows where the signal has the value. Return the new length."""
    end = to
    for k in range(start, start + length):
        place, rows = words[_PLACES, k], signal[words[_PLACES, k]] ^ (value - 1)
        words[_PLACES, end] = place
        words[_ON, end], words[_OFF, end] = words[_ON, k] & rows, words[_OFF, k] & rows
        end += words[_ON, end] | words[_OFF, end] != 0
    return end - to


@kernel
def grow_tree(
    buffers: DecisionTreeBuffers, signals: Array, features: Array, on: Array, off: Array, limit: int
) -> int:
    """Return the tree's cost in gates, giving up once that is over the limit.

    A split costs 3 gates, 1 if a side is a leaf, and none if both are. Later features win ties.
    """
    words, pending, splits = buffers.words, buffers.pending, buffers.splits
    _put(pending, 0, 0, _load(buffers, on, off), 0)
    ones, zeros = _totals(words, 0, pending[0, _LENGTH])
    waiting = count = int(ones > 0 and zeros > 0)
    cost = 0
    while waiting and cost <= limit:
        waiting -= 1
        start, length = pending[waiting, _START], pending[waiting, _LENGTH]
        place = pending[waiting, _SPLIT]
        splits[place, SIGNAL] = _best_split(buffers, signals, features, start, length)
        # The 1 side waits above the run, while the 0 side overwrites it; then it moves down.
        signal, above = address(signals, splits[place, SIGNAL], 0), start + 2 * length
        sides = (start, length), (above, _narrow(words, start, length, signal, 1, above))
        end, branches = start, 0
        for value in range(2):
            size = _narrow(words, sides[value][0], sides[value][1], signal, value, end)
            ones, zeros = _totals(words, end, size)
            splits[place, IF_ZERO + value] = (
                LEAF_0 if ones == 0 else LEAF_1 if zeros == 0 else count
            )
            if ones and zeros:
                _put(pending, waiting, end, size, count)
                waiting, count, end, branches = waiting + 1, count + 1, end + size, branches + 1
        cost += 3 if branches == 2 else branches
    buffers.split_count[0] = count
    return cost


@inlined
def _put(pending: Array, k: int, start: int, length: int, place: int) -> None:
    pending[k, _START], pending[k, _LENGTH], pending[k, _SPLIT] = start, length, place


@inlined
def _best_split(
    buffers: DecisionTreeBuffers, signals: Array, features: Array, start: int, length: int
) -> int:
    totals, least, best = _totals(buffers.words, start, length), math.inf, 0
    for k in range(len(features) - 1, -1, -1):
        entropy = _entropy_after(buffers, address(signals, features[k], 0), start, length, totals)
        if entropy < least - 1e-9:
            least, best = entropy, features[k]
    buffers.work[0] += (len(features) + 8) * (length + 12)
    return best
