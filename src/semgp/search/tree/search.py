"""A run of standard GP."""

import math

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros
from semgp.compiled.team import Team
from semgp.expr.graph import NODE, Graph
from semgp.fitting.problem import Problem
from semgp.headroom import require_memory
from semgp.search.budget import Budget
from semgp.search.gsgp.records import Birth
from semgp.search.history import Generation
from semgp.search.loop import State, sweep
from semgp.search.tree import breeding, genes
from semgp.search.tree.breeding import MEMBER, Population, TreeGPSettings
from semgp.search.tree.genes import MAX_GENES, SAMPLE_ROWS, TreeBuffers

_CELLS_A_CALL = 1 << 29  # Node-rows between looks at the budget.


class TreeGP:
    def __init__(
        self,
        settings: TreeGPSettings,
        problem: Problem,
        test: Problem | None,
        budget: Budget,
        team: Team,
    ) -> None:
        self.history: list[Generation] = []
        self._settings, self._problem, self._test = settings, problem, test
        self._budget, self._team = budget, team
        count, self._buffers = settings.population_size, TreeBuffers.of()
        require_memory(8 * MAX_GENES * count, "lower population_size")
        self._buffers_by_thread = TreeBuffers(
            *(aligned_zeros(team.size, *each.shape, dtype=each.dtype) for each in self._buffers)
        )
        self._old, self._new = (
            Population(np.zeros((count, MAX_GENES), np.int32), np.zeros(count, MEMBER))
            for _ in range(2)
        )
        breeding.start(settings, problem, self._new, self._buffers, np.zeros((count, SAMPLE_ROWS)))
        self._breed()  # If time runs out already, the trees not yet judged count as worst.
        self._record()

    def advance(self) -> bool:
        if len(self.history) > self._settings.generations or not self._breed():
            return False
        self._record()
        return True

    def fraction(self) -> float:
        return len(self.history) / (self._settings.generations + 1)

    def best(self) -> Graph:
        nodes = np.empty(len(self._best_genes()), NODE)
        genes.decode(self._best_genes(), nodes)
        nodes["slot"] = 0
        return Graph(nodes, np.array([len(nodes) - 1]))

    def snapshot(self) -> State:
        members = self._old.members.copy()
        places = np.arange(members["length"].max())
        used = np.where(places < members["length"][:, None], self._old.genes[:, places], 0)
        return {"genes": used, "members": members, "history": list(self.history)}

    def restore(self, state: State) -> None:
        self.history = [Generation(*row) for row in state["history"]]
        self._old.genes[:, : state["genes"].shape[1]] = state["genes"]
        self._old.members[:] = state["members"]

    def _breed(self) -> bool:
        settings, count = self._settings, self._settings.population_size
        typical = self.history[-1].total_size / count if self.history else 2**settings.init_depth
        stride = math.ceil(_CELLS_A_CALL / typical / self._problem.rows)
        shared = (
            settings,
            len(self.history),
            self._problem,
            self._old,
            self._new,
            self._buffers_by_thread,
        )
        return sweep(breeding.breed, count, stride, self._budget, self._team, *shared)

    def _record(self) -> None:
        self._old, self._new = self._new, self._old
        members, test = self._old.members, self._test
        loss, size = members[["loss", "size"]].item(members["loss"].argmin())
        test_loss = 0.0 if test is None else genes.loss_on(test, self._best_genes(), self._buffers)
        success = _success(members, Birth.CROSSOVER), _success(members, Birth.MUTATION)
        total = int(members["size"].sum())
        self.history.append(Generation(loss, test_loss, size, total, len(members), *success))

    def _best_genes(self) -> Array:
        slot = self._old.members["loss"].argmin()
        best: Array = self._old.genes[slot, : self._old.members["length"][slot]]
        return best


def _success(members: Array, birth: Birth) -> float:
    improved = members["improved"][members["birth"] == birth.value]
    return np.count_nonzero(improved) / len(improved) if len(improved) else math.nan
