"""A steered run: how its budget is shared among hunts, folds and the final search.

    scout    a few hunts, to see whether the data follows a law
    hunt     more of them, if it does
    folds    an island for each fold, which never sees the rows that will judge it
    final    all that was found, refitted on all rows and searched further

Hunts work for the scout island, whose formulas need only be free of poles within the data's
range, as a law may end right beside it. Folds and the final island keep well clear of them.

Each step gives every lane one short task. Lanes work on copies, which merge in a fixed order.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.compiled.team import Team
from semgp.fitting.least_squares import FINISHING, FROM_AFAR
from semgp.fitting.losses import LossKind
from semgp.fitting.problem import Problem
from semgp.search.budget import Budget
from semgp.search.history import Generation
from semgp.search.loop import State
from semgp.search.steered.folds import Fold, split_rows
from semgp.search.steered.island import Island, ScratchPool, tight_box, wide_box
from semgp.search.steered.kernels.archive import Archive
from semgp.search.steered.linear import linear_fronts, linear_seconds
from semgp.search.steered.restarts import hunt_for
from semgp.search.steered.robust import huber_threshold
from semgp.search.steered.strategies import trend_strategy
from semgp.search.steered.validation import Front

_LAWLIKE = 0.02  # The share of the variance that a short formula leaves unexplained.
LAW_NODES, PLAIN_NODES = 40, 14
_FEWEST_STEPS = 12
_LONGEST_TASK = 5e7
_WORK_TO_SHORTEN_A_LAW = 2.5e6  # Times the square of its size.
_WORK_A_SEARCHED_ROW, _WORK_A_FITTED_ROW = 2e5, 6e4
_MOST_ROWS = 1 << 17
_LINEAR_ROWS = 3000  # With more, the search itself finds any linear formula that is worth having.


class Settings(NamedTuple):
    seed: int
    max_size: int
    operators: int
    work: float
    """In roughly nanoseconds. With a time limit, it is only a guide to how long that is."""
    folds: int = 0
    repeats: int = 1
    """How many times the rows are split into folds."""
    replicates: int = 0
    """In place of folds, the number of observations by which to judge what is chance."""

    @property
    def is_wary(self) -> bool:
        """Otherwise everything is spent on the training loss."""
        return bool(self.folds or self.replicates)


class Phase(IntEnum):
    SCOUT = 0
    HUNT = 1
    FOLDS = 2
    FINAL = 3


class SteeredSearch:
    def __init__(
        self,
        settings: Settings,
        problem: Problem,
        groups: Array,
        starts: Sequence[Array],
        budget: Budget,
        team: Team,
    ) -> None:
        self.settings, self.problem, self.team = settings, problem, team
        self.history: list[Generation] = []
        self.folds: list[Fold] = []
        self._groups, self._starts, self._budget = groups[:_MOST_ROWS], starts, budget
        self._lanes = 2 if settings.work < 1e9 else 4 if settings.work < 8e9 else 8
        self._work_done, self._exact_at, self._last_phase = 0.0, math.inf, Phase.SCOUT
        self.tight_box = tight_box(problem)
        self.wide_box = wide_box(problem, self.tight_box) if settings.is_wary else self.tight_box
        self._fold_box = self.tight_box if starts else self.wide_box
        if problem.loss == LossKind.HUBER:
            self.problem = problem._replace(threshold=huber_threshold(problem, None))
        self._first_threshold = self.problem.threshold
        scratch_pool = ScratchPool(settings.max_size, *problem.inputs.shape)
        sample = self.problem.head(2048 if settings.work > 1e9 else 1024)
        strategy = trend_strategy(settings.operators)
        self.scout = Island.settle(
            sample, self.tight_box, strategy, settings.max_size, scratch_pool
        )
        self.scout.adopt(starts, FROM_AFAR)
        self.home = self.scout.emptied(sample, self.wide_box)
        self._record()

    def advance(self) -> bool:
        if len(self.history) > 1 and self._is_done():
            return False
        # While outliers still inflate the Huber threshold, it is too early for the folds.
        is_tightening = self.problem.loss == LossKind.HUBER and self._tighten_threshold()
        phase = Phase.SCOUT if is_tightening else self._phase()
        work = min(self.settings.work / (_FEWEST_STEPS * self._lanes), _LONGEST_TASK)
        if self._budget.is_timed:
            work = min(work, max(1 - self.fraction(), 0.01) * self.settings.work / self._lanes)
        steps = {Phase.FOLDS: self._advance_folds, Phase.FINAL: self._advance_home}
        steps.get(phase, self._advance_scout)(work)
        self._work_done, self._last_phase = self._work_done + work * self._lanes, phase
        self._record()
        if self.scout.is_exact or self.home.is_exact:
            self._exact_at = min(self._exact_at, self._work_done)
        return not self._is_done()

    def fraction(self) -> float:
        budget = self._budget
        if not budget.is_timed:
            return self._work_done / self.settings.work
        finishing = 1.2e-3 * self.settings.max_size + 4e-7 * self.problem.rows
        searching = max(budget.max_time - finishing, 0.7 * budget.max_time)
        return budget.elapsed / (searching - self._linear_seconds)

    def _is_done(self) -> bool:
        shortening = _WORK_TO_SHORTEN_A_LAW * self.history[-1].size ** 2
        return self.fraction() >= 1 or self._work_done >= 1.3 * self._exact_at + shortening

    def snapshot(self) -> State:
        exact_at = min(self._exact_at, 1e300)
        state: State = {
            "counters": [self._work_done, exact_at, self._last_phase, self.problem.threshold],
            "rows": [island.problem.rows for island in self._islands],
            "history": list(self.history),
        }
        for k, island in enumerate(self._islands):
            state |= {f"{k}.{name}": x for name, x in island.archive.packed()._asdict().items()}
        return state

    def restore(self, state: State) -> None:
        self._work_done, self._exact_at, phase, threshold = state["counters"]
        self._last_phase, self.problem = Phase(phase), self.problem._replace(threshold=threshold)
        self.history = [Generation(*row) for row in state["history"]]
        scout_rows, home_rows, *fold_rows = state["rows"]
        self.scout = self.scout.emptied(self.problem.head(scout_rows), self.tight_box)
        self.home = self.home.emptied(self.problem.head(home_rows), self.wide_box)
        self.folds = self._new_folds(max(fold_rows), (), self._fold_box) if fold_rows else []
        for k, island in enumerate(self._islands):
            island.archive.unpack(Archive(*(state[f"{k}.{name}"] for name in Archive._fields)))

    def final_island(self) -> Island:
        """The best formulas, with constants fitted closely and on as many rows as will matter."""
        rows = min(max(int(self.settings.work / _WORK_A_FITTED_ROW), 4096), _MOST_ROWS)
        sample = self.problem.head(min(rows, 8192) if self._budget.interrupted else rows)
        formulas = self.home.front()
        if self._last_phase == Phase.FOLDS:
            formulas += [formula for fold in self.folds for formula in fold.island.front()[::3]]
        # From the scout: laws, formulas too plain to hide a spike, and the user's own.
        limit = LAW_NODES if self.is_lawlike else PLAIN_NODES
        if self._starts or self.scout.is_exact or self.wide_box is self.tight_box:
            limit = self.settings.max_size
        scouted = [formula for size, formula in self.scout.by_size().items() if size <= limit]
        island = self.home.emptied(sample, self.wide_box)

        def task(fork: Island, lane: int) -> None:
            fork.adopt(formulas[lane :: self._lanes], FINISHING)
            replace(fork, box=self.tight_box).adopt(scouted[lane :: self._lanes], FINISHING)

        self._share_out(island, task)
        if island.is_exact and self.settings.folds:  # Nothing is left to choose but the constants.
            self.folds = self._new_folds(1024, island.front(), self.tight_box)
        return island

    def linear_fronts(self) -> list[Front] | None:
        """The cautious rivals to the search's formulas, unless the table is long or time short."""
        if self._budget.interrupted or not self._linear_seconds:
            return None
        return linear_fronts(self.problem, self.folds, self.settings.max_size, self._budget.overdue)

    @property
    def _linear_seconds(self) -> float:
        """0 if there are to be none."""
        seconds = linear_seconds(self.problem)
        is_wanted = self.settings.folds and self.problem.rows <= _LINEAR_ROWS
        return seconds if is_wanted and seconds < self._budget.max_time / 2 else 0.0

    @property
    def largest_start(self) -> int:
        """A bound on the size of the user's own formulas, which may have poles nearby."""
        return max((2 * len(start) for start in self._starts), default=0)

    @property
    def is_lawlike(self) -> bool:
        if self.problem.loss == LossKind.HUBER:  # Outliers hide a law from the loss.
            return self.problem.threshold**2 <= _LAWLIKE * self._first_threshold**2
        least = self.scout.archive.losses[:LAW_NODES].min()
        return self.problem.loss == LossKind.SQUARED and least <= _LAWLIKE * self.scout.baseline

    @property
    def _islands(self) -> list[Island]:
        return [self.scout, self.home, *(fold.island for fold in self.folds)]

    def _phase(self) -> Phase:
        fraction, hunt_end = self.fraction(), 0.7 if self.settings.repeats == 1 else 0.2
        if self.scout.is_exact or (self.is_lawlike and fraction < hunt_end and not self.folds):
            return Phase.HUNT
        if fraction < 0.08 and self.problem.loss != LossKind.LOGISTIC:
            return Phase.SCOUT
        folds_end = 0.95 if self.settings.repeats > 1 else 0.85 if self.is_lawlike else 0.7
        if self.settings.folds and (fraction < folds_end or not self.folds):
            return Phase.FOLDS
        return Phase.FINAL

    def _rows_now(self) -> int:
        """Long tables are sampled: thinly while the broad shape is found, then more fully."""
        fraction = self.fraction()
        share = 0.25 if fraction < 0.3 else 0.5 if fraction < 0.7 else 1
        rows = min(share * max(self.settings.work / _WORK_A_SEARCHED_ROW, 2048), _MOST_ROWS / 4)
        return int(rows) // 1024 * 1024 + 1024

    def _rng(self, lane: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, len(self.history), lane])

    def _tighten_threshold(self) -> bool:
        if self._last_phase > Phase.HUNT or self.fraction() > 0.6:
            return False
        threshold = huber_threshold(self.scout.problem, self.scout.front()[-1])
        if threshold > 0.7 * self.problem.threshold:
            return False
        self.problem = self.problem._replace(threshold=threshold)
        sample = self.problem.head(self.scout.problem.rows)
        self.scout, self.home = (each.moved_to(sample) for each in (self.scout, self.home))
        return True

    def _new_folds(self, rows: int, starts: Sequence[Array], box: Array) -> list[Fold]:
        def settle(split: tuple[Array, Array]) -> Fold:
            island = self.home.emptied(self.problem.subset(split[0][:rows]), box)
            island.adopt(starts, FROM_AFAR)
            return Fold(island, *split)

        settings = self.settings
        splits = split_rows(self._groups, settings.folds, settings.repeats, settings.seed)
        return self.team.map(settle, splits)

    def _advance_folds(self, work: float) -> None:
        rows = self._rows_now()
        folds = self.folds or self._new_folds(rows, self._starts, self._fold_box)

        def task(lane: int) -> Fold:
            fold = folds[lane].with_rows(self.problem, rows)
            fold.island.explore(self._rng(lane), work * self._lanes / len(folds))
            return fold

        self.folds = self.team.map(task, range(len(folds)))

    def _advance_scout(self, work: float) -> None:
        def task(island: Island, lane: int) -> None:
            rng = self._rng(lane)
            hunt_for(island, rng, 0.8 * work)
            island.explore(rng, 0.2 * work, focus=LAW_NODES)

        self._share_out(self.scout, task)

    def _advance_home(self, work: float) -> None:
        if min(self._rows_now(), self.problem.rows) > self.home.problem.rows:
            self.home = self.home.moved_to(self.problem.head(self._rows_now()))
        sources = [self.scout, *(fold.island for fold in self.folds)]
        news = sources if self._last_phase != Phase.FINAL else []

        def task(island: Island, lane: int) -> None:
            for source in news[lane :: self._lanes] if self.folds else news:
                island.adopt(source.front())
            island.explore(self._rng(lane), work)

        self._share_out(self.home, task)

    def _share_out(self, island: Island, task: Callable[[Island, int], None]) -> None:
        forks = [island.fork() for _ in range(self._lanes)]
        self.team.map(lambda lane: task(forks[lane], lane), range(self._lanes))
        for fork in forks:
            island.archive.absorb(fork.archive)

    def _record(self) -> None:
        island = self.home if self._last_phase == Phase.FINAL else self.scout
        archive = (self.folds[0].island if self._last_phase == Phase.FOLDS else island).archive
        held, best = np.flatnonzero(np.isfinite(archive.losses)), int(archive.losses.argmin())
        loss = float(archive.losses[best])
        self.history.append(
            Generation(loss, math.nan, best, int(held.sum()), len(held), math.nan, math.nan)
        )
