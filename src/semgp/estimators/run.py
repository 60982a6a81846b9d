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
from semgp.model.estimates import Estimates, Noise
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
    estimates: Estimates | None = None
    noise: Noise | None = None
    corrections: Array | None = None
    """For each of the first rows, how its output would change if it were left out of the fit."""
    link: str = ""
    """By default that of its task."""
    output_range: tuple[float, float] | None = None
    fills: Mapping[int, float] = {}

    @property
    def size(self) -> int:
        return self.graph.size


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
    name: str = "0"
    """Its key in the checkpoint."""
    start: float = 0.0
    share: float = 1.0
    """Where it starts in the whole call, and how much of that it is."""

    def part(self, place: int, count: int) -> Run:
        """For one of several searches, which gets its share of the time that is left."""
        return self._replace(
            seed=derived_seed(self.seed, place),
            budget=self.budget.share(1 / (count - place)),
            name=f"{self.name}.{place}",
            start=self.start + self.share * place / count,
            share=self.share / count,
        )

    @property
    def is_resumed(self) -> bool:
        """Whether the checkpoint has a state for it, or for a part of it."""
        names = self.checkpoint.saved.states if self.checkpoint else ()
        return any(f"{name}.".startswith(f"{self.name}.") for name in names)

    def drive(self, search: Search, scoring: Scoring) -> None:
        """Take the search from where it was left, if anywhere, to its end."""
        checkpoint, budget = self.checkpoint, self.budget
        if checkpoint and self.is_resumed:
            search.restore(checkpoint.saved.states[self.name])
        steps = len(search.history)

        def observe(search: Search) -> None:
            if checkpoint:
                checkpoint.note(self.name, search)
            if self.show:
                done = min(max(search.fraction(), budget.elapsed / budget.max_time), 1)
                self.show(self.start + done * self.share, scoring.describe(search.history[-1]))

        loop.run(search, budget, observe)
        if checkpoint and len(search.history) > steps:  # Or even its start may have been cut short.
            checkpoint.note(self.name, search, final=True)
