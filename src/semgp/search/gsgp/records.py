"""The settings and the array records that the GSGP kernels pass among themselves."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np


class GSGPSettings(NamedTuple):
    """What the kernels need of a run's parameters. SLIM leaves those with defaults as they are."""

    seed: int
    population_size: int
    generations: int
    tournament_size: int
    max_depth: int
    step: float
    """The mutation step, or the most that an optimal step may be."""
    optimal_step: bool
    start_squash: int
    """The function over each first tree, or `BARE`."""
    p_crossover: float = 0.0
    p_mutation: float = 1.0
    elitist: bool = False
    random_survivor: bool = False
    convex: bool = False
    tree_pool: int = 0
    """0 for fresh trees."""


class Birth(IntEnum):
    COPY = 0
    TREE = 1
    CROSSOVER = 2
    MUTATION = 3


# One step of ancestry. `parents` are earlier records, and `trees` the keys of random trees; -1
# where there is none. `coefficient` is the mutation step, or the first parent's convex share. A
# first individual is a single tree, whose shape follows from its `start_slot`.
ANCESTOR = np.dtype(
    [(name, np.int32) for name in ("birth", "start_slot")]
    + [(name, np.int64, 2) for name in ("parents", "trees")]
    + [("coefficient", np.float64)]
)

# `row` is where its semantics lie. Copies share a row.
INDIVIDUAL = np.dtype(
    [("ancestor", np.int64), ("row", np.int64), ("loss", np.float64), ("test_loss", np.float64)]
)

# An offspring to be. `parents` are slots of the population. A fresh tree lies from `first` to
# `root` in the generation's nodes; a pooled tree has no nodes and lies in `pool_rows`.
# `removed_block` is for SLIM: the place in its parent of the block that deflating takes out.
OFFSPRING = np.dtype(
    [(name, np.int64) for name in ("birth", "row", "added_size", "removed_block")]
    + [(name, np.int64, 2) for name in ("parents", "trees", "first", "root", "pool_rows")]
    + [(name, np.float64) for name in ("coefficient", "loss", "test_loss")]
)
