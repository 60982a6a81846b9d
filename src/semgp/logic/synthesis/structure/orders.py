"""The order of inputs that gives a small decision diagram, by sifting from several starts."""

import itertools

import numpy as np

from semgp.compiled.memory import Array

_WORK, _WORK_A_LEVEL = 1.2e7, 2500  # In cells of the table.
_STARTS = 3
_MOST_FIRST_NODES, _MOST_NODES = 12000, 4000
# With more than this of a random table's nodes, at first and once sifted, there is no structure.
_FIRST_SHARE, _SIFTED_SHARE = 0.9, 0.5


class _Levels:
    """Counts nodes. A level depends on which inputs are below it, and not on their order."""

    def __init__(self, values: Array) -> None:
        self.work = 0
        # By the set of inputs below, a cut: for each output and setting of the other inputs,
        # twice the number of the function that is left, plus 1 if it is negated.
        self._cuts = {0: (values.T == 1).astype(np.int32).ravel()}
        self._widths: dict[tuple[int, int], int] = {}

    def nodes(self, order: list[int]) -> int:
        sets = itertools.accumulate((1 << k for k in order[:-1]), initial=0)
        return sum(map(self.width, sets, order, strict=True))

    def width(self, below: int, variable: int) -> int:
        if (below, variable) not in self._widths:
            cut, place = self._cuts[below], (~below & (1 << variable) - 1).bit_count()
            halves, base = cut.reshape(-1, 2, 1 << place), int(cut.max()) + 2
            zero, one = halves[:, 0].ravel(), halves[:, 1].ravel()
            negated = zero & 1
            keys = (zero ^ negated).astype(np.int64) * base + (one ^ negated)
            is_dense = base * base <= 4 * len(keys)
            pairs = np.flatnonzero(np.bincount(keys)) if is_dense else np.unique(keys)
            if (above := below | 1 << variable) not in self._cuts:
                self._cuts[above] = 2 * pairs.searchsorted(keys).astype(np.int32) + negated
            self._widths[below, variable] = int(np.count_nonzero(pairs // base != pairs % base))
            self.work += _WORK_A_LEVEL + len(keys)
        return self._widths[below, variable]


def good_order(values: Array) -> list[int] | None:
    """For values[row number, output], the inputs from the bottom up, if the diagram is small."""
    inputs, levels = len(values).bit_length() - 1, _Levels(values)
    if_random = _nodes_if_random(inputs, values.shape[1])
    best, rng = _by_influence(values), np.random.default_rng(0)
    if levels.nodes(best) > min(_MOST_FIRST_NODES, _FIRST_SHARE * if_random):
        return None
    best = _sifted(levels, best)
    for _ in range(_STARTS - 1):
        if levels.work < _WORK:
            best = min(best, _sifted(levels, rng.permutation(inputs).tolist()), key=levels.nodes)
    return best if levels.nodes(best) <= min(_MOST_NODES, _SIFTED_SHARE * if_random) else None


def _sifted(levels: _Levels, order: list[int]) -> list[int]:
    """Each input moves to its best place, until none gains by moving or the work is done."""
    before = None
    while order != before:
        before = order
        for variable in before:
            if levels.work > _WORK:
                return order
            rest = [k for k in order if k != variable]
            moved = ([*rest[:place], variable, *rest[place:]] for place in range(len(order)))
            order = min([order, *moved], key=levels.nodes)
    return order


def _by_influence(values: Array) -> list[int]:
    """The input that flips the outputs least often comes first."""
    inputs, outputs = len(values).bit_length() - 1, values.shape[1]
    halves = (values.reshape(-1, 2, outputs << k) for k in range(inputs))
    flips = [np.count_nonzero(pair[:, 0] != pair[:, 1]) for pair in halves]
    return sorted(range(inputs), key=flips.__getitem__)


def _nodes_if_random(inputs: int, outputs: int) -> int:
    """A level has as many as there are paths to it, or functions of the inputs left."""
    return sum(min(outputs << inputs - k, 1 << min(1 << k, 64) - 1) for k in range(1, inputs + 1))
