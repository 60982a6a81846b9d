"""The archive: the best formula of each size. It is all the state that an island has.

Formulas compete by score, which is the loss with a price added for what they take to describe.
"""

import math
from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled
from semgp.compiled.memory import Array
from semgp.compiled.streams import below, uniform
from semgp.expr.graph import NODE
from semgp.search.survival import improves


class Archive(NamedTuple):
    """Indexed by size."""

    nodes: Array
    lengths: Array
    losses: Array
    scores: Array
    """Like the losses, infinite where no formula is held."""

    @classmethod
    def empty(cls, max_size: int) -> Archive:
        sizes = max_size + 1
        nodes = np.empty((sizes, max_size), NODE)
        return cls(nodes, np.zeros(sizes, np.int64), *np.full((2, sizes), math.inf))

    def copy(self) -> Archive:
        twin = Archive.empty(len(self.losses) - 1)
        twin.absorb(self)
        return twin

    def absorb(self, other: Archive) -> None:
        """Take the better holders from an archive for the same rows."""
        better, longest = np.flatnonzero(other.scores < self.scores), other.lengths.max()
        self.nodes[better, :longest] = other.nodes[better, :longest]
        self.lengths[better], self.losses[better] = other.lengths[better], other.losses[better]
        self.scores[better] = other.scores[better]

    def packed(self) -> Archive:
        """With the formulas end to end, for saving."""
        lengths = self.lengths * np.isfinite(self.losses)
        used = np.arange(self.nodes.shape[1]) < lengths[:, None]
        return Archive(self.nodes[used], lengths, self.losses.copy(), self.scores.copy())

    def unpack(self, packed: Archive) -> None:
        self.lengths[:], self.losses[:] = packed.lengths, packed.losses
        self.scores[:] = packed.scores
        self.nodes[np.arange(self.nodes.shape[1]) < self.lengths[:, None]] = packed.nodes

    def absorb_packed(self, packed: Archive) -> None:
        other = Archive.empty(len(self.losses) - 1)
        other.unpack(packed)
        self.absorb(other)

    def formula(self, size: int) -> Array:
        formula: Array = self.nodes[size, : self.lengths[size]]
        return formula

    def front(self) -> Array:
        """The sizes whose holders beat every smaller one."""
        return np.flatnonzero(self.scores[1:] < np.minimum.accumulate(self.scores)[:-1]) + 1


@compiled
def bar_for(archive: Archive, size: int, slack: float) -> float:
    """The score to beat: the holder's, and nearly that of the best smaller formula."""
    smaller = math.inf
    for other in range(size):
        smaller = min(smaller, archive.scores[other])
    return float(min(archive.scores[size] * (1 - 1e-6), smaller * slack))


@compiled
def offer(
    archive: Archive, formula: Array, size: int, loss: float, score: float, slack: float
) -> None:
    """Make the formula the holder of its size, if it beats the bar."""
    bar = bar_for(archive, size, slack)
    if improves(score, bar, bar):
        archive.losses[size], archive.scores[size] = loss, score
        archive.lengths[size] = len(formula)
        for place in range(len(formula)):
            archive.nodes[size, place] = formula[place]


@compiled
def draw(archive: Archive, slack: float, focus: int, stream: Array) -> int:
    """The size of a random holder. Those that smaller ones have left behind are dropped."""
    count, smaller = 0, math.inf
    for size in range(len(archive.losses)):
        if archive.scores[size] > smaller * slack:
            archive.losses[size] = archive.scores[size] = math.inf
        smaller = min(smaller, archive.scores[size])
        count += archive.losses[size] < math.inf and size <= focus
    rank = below(stream, count)
    if uniform(stream) < 0.4:
        rank = max(rank, below(stream, count))
    for size in range(len(archive.losses)):
        rank -= archive.losses[size] < math.inf
        if rank < 0:
            return size
    return 1
