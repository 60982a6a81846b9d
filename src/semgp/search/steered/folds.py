"""Cross-validation folds: islands that each search without some of the rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.fitting.problem import Problem
from semgp.search.steered.island import Island


class Fold(NamedTuple):
    island: Island
    seen: Array
    """The rows that it may search on."""
    unseen: Array

    def with_rows(self, problem: Problem, count: int) -> "Fold":
        rows = self.seen[:count]
        if len(rows) == self.island.problem.rows:
            return self
        return self._replace(island=self.island.moved_to(problem.subset(rows)))


def split_rows(groups: Array, folds: int, repeats: int, seed: int) -> Iterator[tuple[Array, Array]]:
    """The seen and unseen rows of each fold. Rows of one group stay together."""
    distinct, members = np.unique(groups, return_inverse=True)
    folds = min(folds, len(distinct))
    for repeat in range(repeats if folds > 1 else 0):
        parts = (np.random.default_rng([seed, repeat]).permutation(len(distinct)) % folds)[members]
        for part in range(folds):
            yield np.flatnonzero(parts != part), np.flatnonzero(parts == part)
