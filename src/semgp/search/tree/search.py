"""A run of standard GP."""

import math

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros, require_memory
from semgp.compiled.team import Team
from semgp.expr.graph import NODE, Graph
from semgp.search.budget import Budget
from semgp.search.gsgp.records import Birth
from semgp.search.history import Generation
from semgp.search.loop import Progress, State
from semgp.search.problem import Problem
from semgp.search.tree import breeding, genes
from semgp.search.tree.breeding import MEMBER, Population, Settings
from semgp.search.tree.genes import MAX_GENES, SAMPLE_ROWS, Desk

_CELLS_A_CALL = 1 << 29  # Node-rows between looks at the budget.


class TreeGP:
    def __init__(
        self, settings: Settings, problem: Problem, test: Problem | None, budget: Budget, team: Team
    ) -> None:
        self.history: list[Generation] = []
        self._settings, self._problem, self._test, self._budget, self._team = (
            settings,
            problem,
            test,
            budget,
            team,
        )
        count, self._desk = settings.population_size, Desk.of()
        require_memory(8 * MAX_GENES * count, "lower population_size")
        self._desks = tuple(
            aligned_zeros(team.size, *each.shape, dtype=each.dtype) for each in self._desk
        )
        self._old, self._new = (
            Population(np.zeros((count, MAX_GENES), np.int32), np.zeros(count, MEMBER))
            for _ in range(2)
        )
        breeding.start(settings, problem, self._new, self._desk, np.zeros((count, SAMPLE_ROWS)))
        self._breed()  # If time runs out already, the trees not yet judged count as worst.
        self._record()

    def advance(self) -> bool:
        if len(self.history) > self._settings.generations or not self._breed():
            return False
        self._record()
        return True

    def progress(self) -> Progress:
        last = self.history[-1]
        return Progress(len(self.history) / (self._settings.generations + 1), last.loss, last.size)

    def best(self) -> Graph:
        nodes = np.empty(len(self._best_genes()), NODE)
        genes.decode(self._best_genes(), nodes)
        nodes["slot"] = 0
        return Graph(nodes, np.array([len(nodes) - 1]))

    def snapshot(self) -> State:
        members = self._old.members.copy()
        used = np.where(
            np.arange(members["length"].max()) < members["length"][:, None],
            self._old.genes[:, : members["length"].max()],
            0,
        )
        return {"genes": used, "members": members, "history": list(self.history)}

    def restore(self, state: State) -> None:
        self.history = [Generation(*row) for row in state["history"]]
        self._old.genes[:, : state["genes"].shape[1]], self._old.members[:] = (
            state["genes"],
            state["members"],
        )

    def _breed(self) -> bool:
        count = self._settings.population_size
        typical = (
            self.history[-1].total_size / count if self.history else 2**self._settings.init_depth
        )
        stride = self._team.size * math.ceil(_CELLS_A_CALL / typical / self._problem.rows)
        shared = self._settings, len(self.history), self._problem, self._old, self._new, self._desks
        for first in range(0, count, stride):
            if first and self._budget.spent():
                return False
            self._team.share(breeding.breed, range(first, min(first + stride, count)), *shared)
        return True

    def _record(self) -> None:
        self._old, self._new = self._new, self._old
        members = self._old.members
        best = members[members["loss"].argmin()]
        test_loss = (
            0.0 if self._test is None else genes.loss_on(self._test, self._best_genes(), self._desk)
        )
        tried, improved = (
            np.bincount(members["birth"], x, len(Birth)).tolist()
            for x in (None, members["improved"])
        )
        success = (
            improved[k] / tried[k] if tried[k] else math.nan
            for k in (Birth.CROSSOVER, Birth.MUTATION)
        )
        total = int(members["size"].sum())
        self.history.append(
            Generation(
                float(best["loss"]), test_loss, int(best["size"]), total, len(members), *success
            )
        )

    def _best_genes(self) -> Array:
        slot = self._old.members["loss"].argmin()
        best: Array = self._old.genes[slot, : self._old.members["length"][slot]]
        return best
