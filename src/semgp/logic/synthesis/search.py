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
from semgp.search.budget import Budget

_DEFAULT_WORK = 2e9  # In roughly nanoseconds.
_ENTRANTS = 8
_LARGE = 600  # Gates.
_FEWEST_SAMPLED_ROWS = 100
_HELD_OUT_SHARE = 0.15
_TRIAL_SHARE = 0.3  # Of the budget, for the search that leaves those rows out.


def synthesize(
    table: TruthTable,
    max_time: float | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    effort: float = 1.0,
) -> Circuit:
    """A small circuit that matches every row of the table, even after Ctrl-C.

    `effort` multiplies the work, about two seconds' for a small table, and a seed then gives the
    same circuit for any `n_jobs`. With `max_time` the search uses that many seconds instead.
    """
    check(
        locals(),
        {name: COMMON[name] for name in ("max_time", "random_state", "n_jobs")}
        | {"effort": POSITIVE},
    )
    rng = np.random.default_rng(seed_from(random_state))
    with Budget(max_time) as budget, Team(joblib.effective_n_jobs(n_jobs or 1)) as team:
        shuffled = table.shuffled(rng)
        work = effort * _DEFAULT_WORK * (1 + math.log2(1 + len(table) / 2048))
        trial, accuracy, names = None, None, (table.input_names, table.output_names)
        if len(table) >= _FEWEST_SAMPLED_ROWS and not table.is_complete:
            unseen, seen = np.split(np.arange(len(table)), [round(_HELD_OUT_SHARE * len(table))])
            trial = _Search(shuffled.select(seen), budget, team, rng).run(
                _TRIAL_SHARE, _TRIAL_SHARE * work
            )
            accuracy, work = (
                Circuit(trial, *names).accuracy(shuffled.select(unseen)),
                (1 - _TRIAL_SHARE) * work,
            )
        search = _Search(shuffled, budget, team, rng, trial)
        netlist = hashed(search.run(1.0, work))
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
        self._constructors = Constructors(table, self.specification)
        self._best = (
            self._constructors.repaired(nearly) if nearly else self._constructors.quickest(rng)
        )
        self._deadline, self._speed = math.inf, float(team.size)

    def run(self, share_of_time: float, work: float) -> Netlist:
        """Until that share of the time limit has passed or, without one, the work is done."""
        budget, left, length = self._budget, work, 0.0
        self._deadline = share_of_time * budget.max_time
        while not self._must_stop() and self._best.size > 1:
            if budget.is_timed:
                left = (self._deadline - budget.elapsed) * 1e9 * self._speed
            # A circuit needs more steps as it is larger, and each costs more.
            length = max(3 * length, 0.04 * left, 3e3 * min(self._best.size, 200) ** 2)
            length = left if 2.5 * length > left else length
            start = budget.elapsed
            self._tournament(length)
            self._speed, left = length / 1e9 / max(budget.elapsed - start, 1e-6), left - length
            if left <= 0 and not budget.is_timed:
                break
        return self._best

    def _must_stop(self) -> bool:
        return self._budget.spent() or self._budget.elapsed > self._deadline

    def _tournament(self, work: float) -> None:
        rngs = self._rng.spawn(_ENTRANTS)

        # The walk hardly dents a very large circuit, so fewer and better starts pay more.
        count, share = (2, 0.3) if self._best.size > _LARGE else (_ENTRANTS - 1, 0.05)

        def build(k: int) -> tuple[Netlist | None, float]:
            return self._constructors.build(k, share * work, self._must_stop, rngs[k])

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
            lambda k: walkers[k].run(work, rngs[k], self._must_stop), range(len(walkers))
        )
