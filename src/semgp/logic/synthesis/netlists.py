"""Shrinking a circuit of any width, so that every change is proved before it is kept.

Two ways take turns, by what each has lately gained. Windows have few inputs, so simulation on all
their rows is a proof. A walk of the whole circuit sees every don't-care, and is proved by SAT.
"""

import functools
import math

import numpy as np

from semgp.compiled.team import Team
from semgp.logic.netlist import Netlist, hashed
from semgp.logic.synthesis.balancing import within_depth
from semgp.logic.synthesis.goal import Goal
from semgp.logic.synthesis.proving import ProvingShrinker
from semgp.logic.synthesis.shrinking import DEPTH_SHARE, depth_goal, legal
from semgp.logic.synthesis.windowing import LEAST_WORK, SETUP_WORK, improved_by_windows
from semgp.logic.synthesis.windows import Window, blocks, replaced
from semgp.progress import Show
from semgp.search.budget import Budget

_BLOCK_GATES = 3000  # Work on a window touches its whole block, so larger circuits are cut up.
_MOST_WORK = 4e5  # For each gate of a window. It starts low, and rises as passes gain less.
_FEWEST_PASSES, _LITTLE_GAIN = 12, 0.005
_EXPLORING = 0.25  # The chance of taking the way that has lately gained less.


class NetlistSearch:
    def __init__(
        self,
        netlist: Netlist,
        dont_cares: Netlist | None,
        goal: Goal,
        budget: Budget,
        team: Team,
        rng: np.random.Generator,
    ) -> None:
        self._goal, self._budget, self._team, self._rng = goal, budget, team, rng
        self._dont_cares, self._window_work = dont_cares, LEAST_WORK
        start = legal(hashed(netlist), goal, rng)
        self._best = self._current = within_depth(start, goal, rng, budget.overdue)

    def run(self, work: float, show: Show | None = None) -> Netlist:
        """Until the time limit or, without one, until the work is done."""
        budget, done, gains, speed = self._budget, 0.0, [math.inf, math.inf], 1e9
        while self._current.size > 1 and not budget.spent():
            work = speed * budget.max_time if budget.is_timed else work
            if (
                fraction := budget.elapsed / budget.max_time if budget.is_timed else done / work
            ) >= 1 - DEPTH_SHARE:
                break
            if show:
                show(fraction, f"{self._best.size:,} gates")
            size, longest = (
                self._current.size,
                min(1 / _FEWEST_PASSES, 1.001 - DEPTH_SHARE - fraction) * work,
            )
            is_whole = (gains[1] > gains[0]) != (
                self._rng.random() < _EXPLORING
            ) and size <= _BLOCK_GATES
            length = min(
                (2 * size * self._window_work + 4 * SETUP_WORK) * (1 + 3 * is_whole), longest
            )
            rate = self._advance(is_whole, length) / length
            gains[is_whole] = (min(gains[is_whole], rate + 1e-9) + rate) / 2
            done += length
            speed = done / max(budget.elapsed, 1e-3)
        flatter = self._pass(self._best, DEPTH_SHARE * work, depth_goal(self._goal, self._best))
        return min(self._best, flatter, key=self._goal.score)

    def _advance(self, is_whole: bool, work: float) -> float:
        """Return the gain, in gates and in levels too many."""
        goal, start = self._goal, self._current
        if is_whole:
            self._current = self._prover.run(start, work, self._budget.spent)
        else:
            self._current = self._pass(start, work, goal)
        before, after = goal.score(start), goal.score(self._current)
        gain = (before.cost - after.cost) / goal.cost.and_weight + before.excess - after.excess
        if not is_whole and gain < _LITTLE_GAIN * start.size:
            self._window_work = min(1.5 * self._window_work, _MOST_WORK)
        self._best = min(self._best, self._current, key=goal.score)
        return gain

    @functools.cached_property
    def _prover(self) -> ProvingShrinker:
        return ProvingShrinker(self._current, self._dont_cares, self._goal, self._rng)

    def _pass(self, netlist: Netlist, work: float, goal: Goal) -> Netlist:
        rng, must_stop = self._rng, self._budget.spent
        if netlist.size <= _BLOCK_GATES:
            return improved_by_windows(netlist, goal, work, self._window_work, rng, must_stop)
        # Gates are listed by the outputs that need them, so another order gives other blocks.
        order = np.roll(
            np.arange(len(netlist.outputs))[:: rng.choice([1, -1])], rng.integers(1 << 30)
        )
        netlist = hashed(netlist._replace(outputs=netlist.outputs[order]))
        netlist = netlist._replace(outputs=netlist.outputs[order.argsort()])
        parts, levels = (
            blocks(netlist, math.ceil(netlist.size / _BLOCK_GATES), rng),
            netlist.levels(),
        )

        jobs = []
        for block, own_rng in zip(parts, rng.spawn(len(parts)), strict=True):
            # Blocks change at once, so none may use up slack that another could.
            timing = {"arrivals": levels[block.leaves >> 1], "deadlines": levels[block.tops >> 1]}
            share = block.part.size / netlist.size
            jobs.append((block, goal._replace(**timing), share * work, own_rng))
        improve = functools.partial(_improved, self._window_work, self._budget)
        return replaced(netlist, self._team.spread(improve, jobs, self._budget.overdue))


def _improved(
    window_work: float, budget: Budget, job: tuple[Window, Goal, float, np.random.Generator]
) -> Window:
    block, goal, work, rng = job
    part = improved_by_windows(block.part, goal, work, window_work, rng, budget.spent)
    return block._replace(part=part)
