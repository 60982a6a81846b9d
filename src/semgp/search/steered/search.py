"""A steered run: it follows the schedule, and gives candidates for the rule to choose from.

Restarts work for the scout, whose formulas need only be free of poles within the data's range, as
a law may end right beside it. The main island's formulas are long, and must be so wherever new rows
may reach. A third island, for which restarts also work, has no such guard; see `poles`.

Each step gives every lane one short task. Lanes work on copies, which merge in a fixed order.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.compiled.team import Team
from semgp.expr.graph import Expr
from semgp.expr.operators import Op
from semgp.expr.parse import Function
from semgp.fitting.convert import to_expression, to_formula
from semgp.fitting.least_squares import FROM_AFAR
from semgp.search.budget import Budget
from semgp.search.history import Generation
from semgp.search.loop import State
from semgp.search.relations.laws import implied_laws
from semgp.search.standard.forms import SAMPLE_ROWS, standard_forms
from semgp.search.steered import poles, schedule
from semgp.search.steered.island import Island, ScratchPool
from semgp.search.steered.kernels.archive import Archive
from semgp.search.steered.kernels.pricing import Pricing
from semgp.search.steered.kernels.strategy import Functions
from semgp.search.steered.schedule import Activity, Allotment
from semgp.search.steered.strategies import bits_of, trend_strategy
from semgp.search.steered.tasks import Task
from semgp.select.candidates import Candidates
from semgp.select.evidence import Evidence
from semgp.select.noise import NoiseModel, first_noise, likeliest_noise, relative_noise
from semgp.select.prices import LAW_NODES
from semgp.select.reach import reach_of


class SteeredSettings(NamedTuple):
    seed: int
    max_size: int
    operators: frozenset[Op]
    work: float
    serves_the_rule: bool = True
    """Otherwise everything is spent on the training loss."""
    noise_may_grow: bool = False
    share_without_a_law: float = 1.0
    """Of the work, after which it stops unless a short formula explains nearly everything."""
    functions: Sequence[Function] = ()
    """The user's own."""
    hints: Sequence[Expr] = ()
    """Further standard forms."""


class SteeredSearch:
    def __init__(
        self,
        settings: SteeredSettings,
        evidence: Evidence,
        given: Sequence[Sequence[Expr]],
        budget: Budget,
        team: Team,
    ) -> None:
        self.settings = settings
        self.allotment = Allotment(settings.work, team.workers if budget.is_timed else 0)
        self.history: list[Generation] = []
        self.box, self._table_rows = evidence.problem.box, evidence.problem.rows
        self._evidence, self._given = evidence.head(schedule.MOST_SEARCHED_ROWS), given
        self._budget, self._team = budget, team
        problem = self._evidence.problem
        self._stages = schedule.STAGES if problem.family.has_scale else schedule.STAGES_FOR_CLASSES
        self._stage, self._work_done, self._exact_at = 0, 0.0, math.inf
        self._first_noise = self.noise = first_noise(problem)
        self._weighted = self.noise.weigh(self._evidence)
        self._standard = self._standard_forms() if settings.serves_the_rule else []
        self._standard += settings.hints

        observations = evidence.observations * evidence.leniency
        pricing = Pricing.of(problem, observations if settings.serves_the_rule else None)
        strategy = trend_strategy(bits_of(settings.operators), pricing)
        strategy = strategy._replace(functions=Functions.of(settings.functions))
        sample = self._weighted.head(self.allotment.scouted_rows)
        scratch = ScratchPool(settings.max_size, *problem.inputs.shape)
        self.scout = Island.of(sample, self.box, strategy, settings.max_size, scratch)
        self.scout.adopt(
            [to_formula(x) for each in (self._standard, *given) for x in each], FROM_AFAR
        )
        reach = reach_of(problem, self.box) if settings.serves_the_rule else self.box
        self.main = self.scout.emptied(sample, reach)
        self.main.adopt(self.scout.front())
        self.unguarded = None
        if settings.serves_the_rule and poles.can_be_confirmed(problem):
            self.unguarded = self.scout.emptied(poles.unguarded_rows(sample), self.box)
            self.unguarded.adopt(self.scout.front())
        self._record()

    def advance(self) -> bool:
        if len(self.history) > 1 and self._is_done():
            return False
        if self._work_done and self.fraction() >= self._stages[self._stage].until:
            self._start_next_stage()
        work, lanes = self.allotment.task_work, self._lanes
        if self._budget.is_timed:
            work = min(work, max(1 - self.fraction(), 0.01) * self.settings.work / lanes)
        if not (self._restart if self._activity is Activity.RESTARTS else self._refine)(work):
            return False
        self._work_done += work * lanes
        self._record()
        if self._exact_island or self.main.is_exact:
            self._exact_at = min(self._exact_at, self._work_done)
        return not self._is_done()

    def fraction(self) -> float:
        budget = self._budget
        if not budget.is_timed:
            return self._work_done / self.settings.work
        # Measured: the seconds that choosing takes for each size and for each row.
        choosing = 2e-3 * self.settings.max_size + 4e-7 * self._table_rows
        return budget.elapsed / max(budget.max_time - choosing, budget.max_time / 2)

    def candidates(self) -> Candidates:
        formulas = {x.tobytes(): x for each in (self.scout, self.main) for x in each.front()}
        searched = [*map(to_expression, formulas.values()), *self.confirmed]
        usual = poles.standard_forms(self.unguarded) if self.unguarded and self.confirmed else []
        return Candidates(searched, [*self._standard, *usual], self._given)

    @cached_property
    def confirmed(self) -> list[Expr]:
        """When the run is over: the unguarded island's formulas, if the rows confirm them."""
        if self.unguarded is None:
            return []
        return poles.confirmed(self.unguarded, [self.scout, self.main])

    def final_noise(self) -> NoiseModel:
        """The noise model, estimated once more from all that was found."""
        island = self.scout if self.scout.is_exact else self.main
        return self._likeliest_noise(island, self.confirmed)

    def snapshot(self) -> State:
        state: State = {
            "counters": [self._stage, self._work_done, min(self._exact_at, 1e300)],
            "pilot": self.noise.pilot,
            "noise": list(self.noise[1:]),
            "rows": self.main.problem.rows,
            "history": list(self.history),
        }
        for name, island in self._islands.items():
            state |= {f"{name}.{key}": x for key, x in island.archive.packed()._asdict().items()}
        return state

    def restore(self, state: State) -> None:
        self._stage, self._work_done, self._exact_at = state["counters"]
        self.history = [Generation(*row) for row in state["history"]]
        self._use_noise(NoiseModel(state["pilot"], *state["noise"]))
        self.main = self.main.emptied(self._weighted.head(state["rows"]), self.main.box)
        for name, island in self._islands.items():
            island.archive.unpack(Archive(*(state[f"{name}.{key}"] for key in Archive._fields)))

    @property
    def _lanes(self) -> int:
        return self.allotment.lanes_after(self._work_done)

    @property
    def _islands(self) -> dict[str, Island]:
        islands = {"scout": self.scout, "main": self.main, "unguarded": self.unguarded}
        return {name: island for name, island in islands.items() if island}

    @property
    def _exact_island(self) -> Island | None:
        """The island with the shortest exact law, if there is one.

        Under the scout's weights, a few huge rows can hide all errors in the rest.
        """
        if not (self.unguarded or self.scout).is_exact:
            return None
        if self.unguarded is None:
            return self.scout
        is_same = self.scout.archive.losses.argmin() == self.unguarded.archive.losses.argmin()
        return self.scout if self.scout.is_exact and is_same else self.unguarded

    @property
    def _activity(self) -> Activity:
        is_law = self._exact_island or self.scout.is_exact
        return Activity.RESTARTS if is_law else self._stages[self._stage].activity

    def _is_done(self) -> bool:
        enough = schedule.work_with_a_law(self._exact_at, self.history[-1].size)
        is_in_vain = self.fraction() >= self.settings.share_without_a_law and not self._is_lawlike()
        return self.fraction() >= 1 or self._work_done >= enough or is_in_vain

    def _is_lawlike(self) -> bool:
        if self._weighted.family.has_outliers:  # Outliers hide a law from the loss.
            return (self.noise.threshold / self._first_noise.threshold) ** 2 <= schedule.LAWLIKE
        return min(x.unexplained(LAW_NODES) for x in self._islands.values()) <= schedule.LAWLIKE

    def _standard_forms(self) -> list[Expr]:
        """Fitted under even noise, and again under relative noise if that may compete."""
        sample, settings = self._evidence.head(SAMPLE_ROWS), self.settings
        noises = [self.noise, *(relative_noise(sample.problem) if settings.noise_may_grow else [])]
        rules = [noise.rule(sample, self.box) for noise in noises]
        limits = settings.operators, settings.max_size, settings.functions
        return [
            x for each in self._team.map(lambda r: standard_forms(r, *limits), rules) for x in each
        ]

    def _start_next_stage(self) -> None:
        if self._stage + 1 == len(self._stages) or self._exact_island:
            return
        if self._stage == 0 and self._solve_relations():
            return
        noise = self._likeliest_noise(self.scout)
        if not (noise.is_even and self.noise.is_even and noise.threshold == self.noise.threshold):
            self._use_noise(noise)
            self.scout.adopt(map(to_formula, self._standard))
        self._stage += 1
        while self._stages[self._stage].needs_a_law and not self._is_lawlike():
            self._stage += 1
        if self._activity is Activity.REFINING:
            self.main.adopt(self.scout.front())

    def _solve_relations(self) -> bool:
        """Offer the laws that linear algebra can read off the rows. Return whether one is exact."""
        if self.unguarded is None:
            return False
        laws = implied_laws(self.unguarded.problem, self.unguarded.columns(LAW_NODES), self._team)
        usable = [to_formula(x) for x in laws if self.scout.may_use(x)]
        self.scout.adopt(usable)
        self.unguarded.adopt(usable)
        return self._exact_island is not None

    def _likeliest_noise(self, island: Island, confirmed: Sequence[Expr] = ()) -> NoiseModel:
        settings = self.settings
        if not settings.serves_the_rule and not self.noise.threshold:
            return self.noise
        pilots = Candidates([*map(to_expression, island.front()), *confirmed], self._standard)
        evidence = self._evidence.allowing_poles(bool(confirmed))
        return likeliest_noise(evidence, self.box, pilots, self.noise, settings.noise_may_grow)

    def _use_noise(self, noise: NoiseModel) -> None:
        self.noise, self._weighted = noise, noise.weigh(self._evidence)
        sample = self._weighted.head(self.scout.problem.rows)
        self.scout, self.main = self.scout.moved_to(sample), self.main.moved_to(sample)

    def _restart(self, work: float) -> bool:
        plain = self._evidence.problem.head(self.scout.problem.rows).weights
        islands, unguarded = [self._exact_island or self.scout], self.unguarded
        if unguarded and not self._exact_island:
            if self.scout.is_exact:
                islands = [unguarded]
            elif self._stage == 0 or poles.is_worth_searching(unguarded):
                islands.append(unguarded)
        if not self._share_out(islands, work, plain):
            return False
        if unguarded:
            unguarded.adopt(self.scout.laws())
        if unguarded and islands[-1] is unguarded:
            self.scout.adopt(unguarded.laws())
        return True

    def _refine(self, work: float) -> bool:
        rows = min(self.allotment.searched_rows(self.fraction()), self._weighted.rows)
        if rows > self.main.problem.rows:
            self.main = self.main.moved_to(self._weighted.head(rows))
        return self._share_out([self.main], work)

    def _share_out(
        self, islands: Sequence[Island], work: float, plain: Array | None = None
    ) -> bool:
        """Give every lane a task on each island. After Ctrl-C, change none and return False."""
        lanes, key = range(self._lanes), (self.settings.seed, len(self.history))
        found = [
            self._team.spread(
                Task(x, work, key, plain).run, lanes, lambda: self._budget.interrupted
            )
            for x in islands
        ]
        if any(len(archives) < len(lanes) for archives in found):
            return False
        for island, archives in zip(islands, found, strict=True):
            for archive in archives:
                island.archive.absorb_packed(archive)
        return True

    def _record(self) -> None:
        searched = self.scout if self._activity is Activity.RESTARTS else self.main
        archive = (self._exact_island or searched).archive
        held, best = np.flatnonzero(np.isfinite(archive.losses)), int(archive.losses.argmin())
        loss = float(archive.losses[best])
        self.history.append(
            Generation(loss, math.nan, best, int(held.sum()), len(held), math.nan, math.nan)
        )
