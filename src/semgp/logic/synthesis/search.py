"""The default synthesiser: tournaments among circuits that are all correct from the start.

Each tournament builds some fresh circuits, adds the best so far, walks them all, and walks the
better half for twice as long, until two are left. Each lasts longer than the one before.
"""

import math
from typing import Any

import joblib
import numpy as np

from semgp.compiled.team import Team
from semgp.logic.circuit import Circuit
from semgp.logic.netlist import Netlist, hashed
from semgp.logic.specification import Specification
from semgp.logic.synthesis.constructors import Constructors
from semgp.logic.synthesis.shrinking import Shrinker
from semgp.logic.table import TruthTable
from semgp.parameters import COMMON, POSITIVE, check, seed_from
from semgp.progress import Show, progress_bar
from semgp.search.budget import Budget

_DEFAULT_WORK = 2e9  # In roughly nanoseconds.
_ENTRANTS = 8
_NEEDS_ALL_WORK, _LARGE = 25, 600  # Gates. A smaller circuit stops improving far sooner.
_FEWEST_SAMPLED_ROWS = 100
_HELD_OUT_SHARE = 0.15
_TRIAL_SHARE = 0.3  # Of the budget, for the search that leaves those rows out.
_RULES = {"effort": POSITIVE} | {k: COMMON[k] for k in ("max_time", "random_state", "n_jobs")}


def synthesize(
    table: TruthTable,
    max_time: float | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    effort: float = 1.0,
    verbose: bool = False,
) -> Circuit:
    """A small circuit that matches every row of the table, even after Ctrl-C.

    `effort` multiplies the work, which is a few seconds' and less for a small circuit. A seed then
    gives the same circuit for any `n_jobs`. With `max_time` the search uses that time instead.
    `verbose` shows progress on standard error.
    """
    check(locals(), _RULES)
    rng = np.random.default_rng(seed_from(random_state))
    names = table.input_names, table.output_names
    work = effort * _DEFAULT_WORK * (1 + math.log2(1 + len(table) / 2048))
    with (
        Budget(max_time) as budget,
        Team(joblib.effective_n_jobs(n_jobs)) as team,
        progress_bar(verbose) as show,
    ):
        shuffled, trial, accuracy = table.shuffled(rng), None, None
        if len(table) >= _FEWEST_SAMPLED_ROWS and not table.is_complete:
            unseen, seen = np.split(np.arange(len(table)), [round(_HELD_OUT_SHARE * len(table))])
            rehearsal = _Search(shuffled.select(seen), budget.share(_TRIAL_SHARE), team, rng)
            trial, work = rehearsal.run(_TRIAL_SHARE * work), (1 - _TRIAL_SHARE) * work
            accuracy = Circuit(trial, *names).accuracy(shuffled.select(unseen))
        search = _Search(shuffled, budget, team, rng, trial)
        netlist = hashed(search.run(work, show))
    if len(search.specification.wrong_rows(netlist)):
        raise RuntimeError("the circuit failed its check by simulation; this is a bug in semgp")
    return Circuit(netlist, *names, accuracy)


class _Search:
    def __init__(
        self,
        table: TruthTable,
        budget: Budget,
        team: Team,
        rng: np.random.Generator,
        nearly: Netlist | None = None,
    ) -> None:
        """`nearly` is a circuit that is right on most rows."""
        self.specification = Specification.of(table)
        self._table, self._budget, self._team, self._rng = table, budget, team, rng
        self._constructors = ways = Constructors(table, self.specification)
        self._best = ways.repaired(nearly) if nearly else ways.quickest(rng)

    def run(self, work: float, show: Show | None = None) -> Netlist:
        """Until the time limit or, without one, until the work is done."""
        budget, done, length, speed = self._budget, 0.0, 0.0, 1e9 * self._team.size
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
            self._tournament(length)
            speed, done = length / max(budget.elapsed - start, 1e-6), done + length
        return self._best

    def _tournament(self, work: float) -> None:
        rngs = self._rng.spawn(_ENTRANTS)

        # The walk hardly dents a very large circuit, so fewer and better starts pay more.
        count, share = (2, 0.3) if self._best.size > _LARGE else (_ENTRANTS - 1, 0.05)

        def build(k: int) -> tuple[Netlist | None, float]:
            return self._constructors.build(k, share * work, self._budget.spent, rngs[k])

        built = self._team.map(build, range(count))
        starts = [self._best, *(netlist for netlist, _ in built if netlist)]
        walkers = [Shrinker(self._table, self.specification, start) for start in starts]
        work -= sum(spent for _, spent in built)
        for share, keep in ((0.2, _ENTRANTS // 2), (0.25, 2), (0.55, 1)):
            self._walk(walkers, share * work / len(walkers), rngs)
            # Among equals the newcomer goes on: the old best has had its chance.
            walkers = sorted(walkers, key=lambda walker: -walker.best.size)[::-1][:keep]
        self._best = walkers[0].best

    def _walk(self, walkers: list[Shrinker], work: float, rngs: list[np.random.Generator]) -> None:
        self._team.map(
            lambda k: walkers[k].run(work, rngs[k], self._budget.spent), range(len(walkers))
        )
