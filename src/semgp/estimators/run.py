"""What a call of `fit` hands to a method, and what it gets back."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from semgp.compiled.memory import Array
from semgp.compiled.team import Team
from semgp.estimators.checkpoint import Checkpoint
from semgp.estimators.scoring import Scoring
from semgp.expr.graph import Graph
from semgp.fitting.losses import LossKind
from semgp.parameters import derived_seed
from semgp.progress import Show
from semgp.search import loop
from semgp.search.budget import Budget
from semgp.search.loop import Search

TestRows = tuple[Array, Array] | None
"""Rows of columns, and their targets, whose loss the history follows."""


class Target(NamedTuple):
    values: Array
    loss: LossKind
    test: TestRows


class Formula(NamedTuple):
    graph: Graph
    scores: Mapping[str, float]

    @property
    def size(self) -> int:
        return sum(self.graph.sizes)


class Found(NamedTuple):
    chosen: Formula
    front: list[Formula]
    history: pd.DataFrame


class Run(NamedTuple):
    seed: int
    budget: Budget
    team: Team
    show: Show | None = None
    checkpoint: Checkpoint | None = None
    place: int = 0
    searches: int = 1
    """Which of how many searches that share the call this is."""

    def part(self, place: int, searches: int) -> "Run":
        """For one of several searches, which gets its share of the time that is left."""
        seed, budget = derived_seed(self.seed, place), self.budget.share(1 / (searches - place))
        return self._replace(seed=seed, budget=budget, place=place, searches=searches)

    @property
    def is_resumed(self) -> bool:
        return self.checkpoint is not None and str(self.place) in self.checkpoint.saved.states

    def drive(self, search: Search, scoring: Scoring) -> None:
        """Take the search from where it was left, if anywhere, to its end."""
        checkpoint, budget = self.checkpoint, self.budget
        if checkpoint and self.is_resumed:
            search.restore(checkpoint.saved.states[str(self.place)])
        steps = len(search.history)

        def observe(search: Search) -> None:
            if checkpoint:
                checkpoint.note(self.place, search)
            if self.show:
                done = min(max(search.fraction(), budget.elapsed / budget.max_time), 1)
                self.show((self.place + done) / self.searches, scoring.describe(search.history[-1]))

        loop.run(search, budget, observe)
        if checkpoint and len(search.history) > steps:  # Or even its start may have been cut short.
            checkpoint.note(self.place, search, final=True)
