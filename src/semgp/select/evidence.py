"""The rows by which formulas are judged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.fitting.losses import relinked
from semgp.fitting.problem import Problem, with_padding
from semgp.select.validation import losses_of

Split = tuple[Array, Array]
"""For each row, the share of it that is fitted on, and the share that is validated on."""


class Evidence(NamedTuple):
    problem: Problem
    observations: float
    """How many independent observations its rows hold. Weights alone cannot tell."""
    gaps: Array
    """For each row, whether an empty cell of it was filled in."""
    groups: Array | None = None
    """For each row, a label shared by those that must be validated together."""
    splits: Sequence[Split] = ()
    """The user's own, if any."""
    limits: Array | None = None
    """limits[0 or 1, row]: the lowest and the highest prediction that may be delivered."""
    leniency: float = 1.0
    """By how much the price of structure is divided."""

    def about(self, problem: Problem) -> Evidence:
        """For another problem that is made from some of these rows."""
        observations = self.observations * problem.rows / self.problem.rows
        return Evidence(problem, observations, np.zeros(problem.rows, bool))

    def allowing_poles(self, allowed: bool) -> Evidence:
        return self._replace(problem=self.problem._replace(may_have_poles=allowed))

    def head(self, rows: int) -> Evidence:
        return self if rows >= self.problem.rows else self.subset(np.arange(rows))

    def subset(self, rows: Array) -> Evidence:
        splits = ((seen[rows], unseen[rows]) for seen, unseen in self.splits)
        return self._replace(
            problem=self.problem.subset(rows),
            observations=self.observations * len(rows) / self.problem.rows,
            gaps=self.gaps[rows],
            groups=None if self.groups is None else self.groups[rows],
            splits=[split for split in splits if split[0].any() and split[1].any()],
            limits=None if self.limits is None else self.limits[:, rows],
        )

    def folds(self, count: int, repeats: int, seed: int) -> list[Split]:
        """Splits that validate on each row once a repeat, and keep each group on one side."""
        rng, problem = np.random.default_rng(seed), self.problem
        if self.groups is None and self.observations > problem.rows:  # A row's copies part ways.
            copies = np.ceil(problem.weights * self.observations - 0.5).clip(1).astype(np.int64)
            shares = (
                rng.multinomial(copies, [1 / count] * count).T / copies for _ in range(repeats)
            )
            return [(1 - share, share) for each in shares for share in each]
        groups = np.arange(self.problem.rows) if self.groups is None else self.groups
        distinct, members = np.unique(groups, return_inverse=True)
        if len(distinct) == 1:
            return [(members == 0, members != 0)]
        count = min(count, len(distinct))
        parts = [(rng.permutation(len(distinct)) % count)[members] for _ in range(repeats)]
        return [(part != k, part == k) for part in parts for k in range(count)]

    def losses(self, outputs: Array, corrections: Array, link: str) -> tuple[float, float]:
        """The training and validation losses, as delivered, of a formula under any link."""
        problem, rows = self.problem, len(corrections)
        both = outputs[: problem.rows], outputs[:rows] + corrections
        fitted, left_out = (relinked(each, link, problem.family.link) for each in both)
        if self.limits is not None:
            limits = problem.family.forward(self.limits)
            fitted, left_out = fitted.clip(*limits), left_out.clip(*limits[:, :rows])
        if problem.threshold and not problem.family.has_outliers:  # It only smoothed the search.
            problem = problem._replace(threshold=1e-9 * problem.threshold)
        with np.errstate(invalid="ignore"):
            return losses_of(with_padding(fitted), left_out - fitted[:rows], problem)
