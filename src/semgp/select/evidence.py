"""The rows by which formulas are judged."""

from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.fitting.problem import Problem


class Evidence(NamedTuple):
    problem: Problem
    observations: float
    """How many independent observations its rows hold. Weights alone cannot tell."""
    gaps: Array
    """For each row, whether an empty cell of it was filled in."""
    leniency: float = 1.0
    """By how much the price of structure is divided."""

    def head(self, rows: int) -> "Evidence":
        return self if rows >= self.problem.rows else self.subset(np.arange(rows))

    def subset(self, rows: Array) -> "Evidence":
        observations = self.observations * len(rows) / self.problem.rows
        return Evidence(self.problem.subset(rows), observations, self.gaps[rows], self.leniency)
