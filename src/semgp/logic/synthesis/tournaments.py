"""From a table: tournaments among circuits that are all correct from the start.

Each tournament builds some fresh circuits, adds the best so far, walks them all, and walks the
better half for twice as long, until two are left. Each lasts longer than the one before.
A long search holds several at once, and goes on from the best of their winners.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.team import Team
from semgp.logic.netlist import Netlist, hashed
from semgp.logic.specification import Specification
from semgp.logic.synthesis.balancing import within_depth
from semgp.logic.synthesis.constructors import Constructors
from semgp.logic.synthesis.goal import Goal
from semgp.logic.synthesis.shrinking import Shrinker, legal
from semgp.logic.synthesis.windowing import LEAST_WORK, improved_by_windows
from semgp.logic.table import TruthTable
from semgp.progress import Show
from semgp.search.budget import Budget

_ENTRANTS = 8
# Each step on a long table is slow, so a circuit of over so many gates also shrinks by windows.
_WINDOWED, _WINDOW_SHARE = 150, 0.3
_WORK_A_HEAT = 3e10  # Below this, one longer tournament gains more than two side by side.
_FINALISTS = 2
_NEEDS_ALL_WORK, _LARGE = 25, 600  # Gates. A smaller circuit stops improving far sooner.


class TableSearch:
    def __init__(
        self,
        table: TruthTable,
        goal: Goal,
        budget: Budget,
        team: Team,
        rng: np.random.Generator,
        given: Sequence[Netlist] = (),
        nearly: Netlist | None = None,
    ) -> None:
        """The `given` circuits are right on every row, and `nearly` on most."""
        self.specification = Specification.of(table)
        self._table, self._budget, self._team, self._rng = table, budget, team, rng
        self._constructors = ways = Constructors(table, self.specification)
        self._goal, first = goal, ways.repaired(nearly) if nearly else ways.quickest(rng)
        self._given = [self._within_goal(start, rng) for start in given]
        self._best = min([self._within_goal(first, rng), *self._given], key=goal.score)

    def run(self, work: float, show: Show | None = None) -> Netlist:
        """Until the time limit or, without one, until the work is done."""
        budget, team, done, length = self._budget, self._team, 0.0, 0.0
        speed, heats = 1e9 * team.workers, max(int(work / _WORK_A_HEAT), 1)
        if budget.is_timed:  # One tournament keeps only its finalists' threads busy.
            heats = team.workers if team.has_cluster or team.workers > 2 * _FINALISTS else 1
        while not budget.spent() and self._best.size > 1:
            if budget.is_timed:
                left = (budget.max_time - budget.elapsed) * speed
            elif (left := work * min((self._best.size / _NEEDS_ALL_WORK) ** 2, 1) - done) < 1:
                break
            if show:
                show(done / (done + left), f"{self._best.size:,} gates")
            # A circuit needs more steps as it is larger, and each costs more.
            length = max(3 * length, 0.04 * left, 3e3 * min(self._best.size, 200) ** 2)
            length = left if 2.5 * length > left else length
            start = budget.elapsed
            if heats == 1:
                self._tournament(length)
            else:
                self._side_by_side(heats, length / heats)
            speed, done = length / max(budget.elapsed - start, 1e-6), done + length
        return self._best

    def _side_by_side(self, heats: int, work: float) -> None:
        """Each has a search of its own, since constructors keep what they find."""
        heat = _Heat(self._table, self._goal, self._budget, [self._best, *self._given], work)
        winners = self._team.spread(
            heat.run, self._rng.spawn(heats), lambda: self._budget.interrupted
        )
        self._best = min([*winners, self._best], key=self._goal.score)

    def _tournament(self, work: float) -> None:
        # The walk hardly dents a very large circuit, so fewer and better starts pay more.
        count, share = (2, 0.3) if self._best.size > _LARGE else (_ENTRANTS - 1, 0.05)
        rng, must_stop = self._rng, self._budget.spent
        known = [*self._given, *self._constructors.structured(must_stop)]
        rngs = rng.spawn(count := max(count - len(known) // 2, 1))

        def build(k: int) -> tuple[Netlist | None, float]:
            return self._constructors.build(k, share * work, must_stop, rngs[k])

        built = self._team.map(build, range(count))
        starts = [self._within_goal(x, rng) for x in (*known, *(x for x, _ in built)) if x]
        walkers = [Shrinker(self.specification, x, self._goal) for x in (self._best, *starts)]
        work, rngs = work - sum(spent for _, spent in built), rng.spawn(len(walkers))
        for share, keep in ((0.2, _ENTRANTS // 2), (0.25, _FINALISTS), (0.55, 1)):
            self._walk(walkers, share * work / len(walkers), rngs)
            # Among equals the newcomer goes on: the old best has had its chance.
            walkers.reverse()
            walkers = sorted(walkers, key=lambda walker: walker.score[:2])[:keep]
        self._best = walkers[0].best

    def _within_goal(self, netlist: Netlist, rng: np.random.Generator) -> Netlist:
        """Of the goal's gates, and within its depth if that can be done."""
        return within_depth(legal(netlist, self._goal, rng), self._goal, rng, self._budget.overdue)

    def _walk(self, walkers: list[Shrinker], work: float, rngs: list[np.random.Generator]) -> None:
        def walk(k: int) -> None:
            walker, left, must_stop = walkers[k], work, self._budget.spent
            if not walker.is_whole and walker.best.size > _WINDOWED:
                left, settings = work * (1 - _WINDOW_SHARE), (LEAST_WORK, rngs[k], must_stop)
                smaller = improved_by_windows(
                    hashed(walker.best), self._goal, work - left, *settings
                )
                walker.restart(smaller, min(smaller, walker.best, key=self._goal.score))
            walker.run(left, rngs[k], must_stop)

        self._team.map(walk, range(len(walkers)))


class _Heat(NamedTuple):
    """One of several tournaments, as plain data that can be sent to another machine."""

    table: TruthTable
    goal: Goal
    budget: Budget
    given: Sequence[Netlist]
    work: float

    def run(self, rng: np.random.Generator) -> Netlist:
        search = TableSearch(self.table, self.goal, self.budget, Team(1), rng, self.given)
        search._tournament(self.work)
        return search._best
