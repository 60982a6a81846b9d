"""Shrinking a circuit of any width, so that every change is proved before it is kept.

Two ways take turns, by what each has lately gained. Windows have few inputs, so simulation on all
their rows is a proof. A walk of the whole circuit sees every don't-care, and is proved by SAT.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from semgp.compiled.memory import Array
from semgp.compiled.team import Team
from semgp.logic.bits import pack
from semgp.logic.costs import COSTS, Inverters
from semgp.logic.formats.cubes import all_rows
from semgp.logic.netlist import Netlist, hashed
from semgp.logic.specification import Specification
from semgp.logic.synthesis.balancing import within_depth
from semgp.logic.synthesis.goal import Goal
from semgp.logic.synthesis.proving import ProvingShrinker
from semgp.logic.synthesis.shrinking import Shrinker, legal
from semgp.logic.synthesis.windows import MOST_GATES, Window, blocks, grown_window, replaced
from semgp.progress import Show
from semgp.search.budget import Budget

_BLOCK_GATES = 3000  # Work on a window touches its whole block, so larger circuits are cut up.
_WINDOW_INPUTS = (9, 9, 9, 10, 11, 12)  # Nine fill the 512 rows that are simulated at once.
_WINDOW_GATES = (24, 48, 96, MOST_GATES)
_FEWEST_GATES = 4
# For each gate of a window. It starts low, and rises as passes gain less.
_LEAST_WORK, _MOST_WORK, _SETUP_WORK = 2e4, 4e5, 5e5
_FEWEST_PASSES = 12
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
        self._dont_cares, self._window_work = dont_cares, _LEAST_WORK
        self._best = self._current = within_depth(legal(hashed(netlist), goal, rng), goal, rng)

    def run(self, work: float, show: Show | None = None) -> Netlist:
        """Until the time limit or, without one, until the work is done."""
        budget, goal, done, gains = self._budget, self._goal, 0.0, [math.inf, math.inf]
        work = 1e9 * budget.max_time if budget.is_timed else work
        while self._current.size > 1 and not budget.spent() and (budget.is_timed or done < work):
            if show:
                show(
                    max(done / work * (not budget.is_timed), budget.elapsed / budget.max_time),
                    f"{self._best.size:,} gates",
                )
            size, before = self._current.size, goal.score(self._current)
            length = min(2 * size * self._window_work + 4 * _SETUP_WORK, work / _FEWEST_PASSES)
            is_whole = (gains[1] > gains[0]) != (self._rng.random() < _EXPLORING)
            if is_whole := is_whole and size <= _BLOCK_GATES:
                length = min(4 * length, work / _FEWEST_PASSES)
                self._current = self._prover.run(self._current, length, budget.spent)
            else:
                self._current = self._pass(self._current, length)
            after, done = goal.score(self._current), done + length
            gain = (before.cost - after.cost) / goal.cost.and_weight + before.excess - after.excess
            gains[is_whole] = min(gains[is_whole], gain / length + 1e-9) / 2 + gain / length / 2
            if not is_whole and gain < size / 200:
                self._window_work = min(1.5 * self._window_work, _MOST_WORK)
            self._best = min(self._best, self._current, key=goal.score)
        return self._best

    @functools.cached_property
    def _prover(self) -> ProvingShrinker:
        return ProvingShrinker(self._current, self._dont_cares, self._goal, self._rng)

    def _pass(self, netlist: Netlist, work: float) -> Netlist:
        goal, rng, must_stop = self._goal, self._rng, self._budget.spent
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

        def improve(job: tuple[Window, np.random.Generator]) -> Window:
            (block, own_rng), share = job, job[0].part.size / netlist.size
            # Blocks change at once, so none may use up slack that another could.
            timing = {"arrivals": levels[block.leaves >> 1], "deadlines": levels[block.tops >> 1]}
            own = goal._replace(**timing)
            return block._replace(
                part=improved_by_windows(
                    block.part, own, share * work, self._window_work, own_rng, must_stop
                )
            )

        return replaced(
            netlist, self._team.map(improve, zip(parts, rng.spawn(len(parts)), strict=True))
        )


def improved_by_windows(
    netlist: Netlist,
    goal: Goal,
    work: float,
    work_a_gate: float,
    rng: np.random.Generator,
    must_stop: Callable[[], bool],
) -> Netlist:
    """A window that comes back no better is put in all the same, which opens new ways."""
    # Where NOTs go is a matter for the whole circuit.
    goal = (
        goal._replace(cost=COSTS["xaig"]) if goal.cost.inverters == Inverters.INSTRUCTIONS else goal
    )
    score = goal.score(netlist)
    while work > 0 and netlist.size and not must_stop():
        limits = (
            _WINDOW_INPUTS[rng.integers(len(_WINDOW_INPUTS))],
            _WINDOW_GATES[rng.integers(len(_WINDOW_GATES))],
        )
        window = grown_window(netlist, *limits, int(rng.integers(2**62)))
        part, work = window.part, work - _SETUP_WORK
        if part.size < _FEWEST_GATES and netlist.size >= _FEWEST_GATES:
            continue
        rows = Specification.of_circuit(part, _every_row(part.inputs))
        shrinker = Shrinker(rows, part, _goal_for(window, netlist, goal))
        length = work_a_gate * part.size * (1 + part.size / 50)
        shrinker.run(0.85 * length, rng, must_stop)
        shrinker.advance(0.15 * length, 0, rng)
        current, work = legal(shrinker.current, goal, rng), work - length
        drifted = shrinker.goal.score(current)
        is_as_good = drifted[:2] <= shrinker.score[:2] and drifted.lateness <= score.lateness
        part = current if is_as_good else shrinker.best
        if len(rows.wrong_rows(part)):
            raise RuntimeError("a window failed its check by simulation; this is a bug in semgp")
        trial = replaced(netlist, [window._replace(part=part)])
        if (new := goal.score(trial)) <= score:
            netlist, score = trial, new
    return netlist


def _goal_for(window: Window, netlist: Netlist, goal: Goal) -> Goal:
    levels = netlist.levels(goal.arrivals)
    deadlines = netlist.deadlines(goal.deadlines)[window.tops >> 1]
    return goal._replace(arrivals=levels[window.leaves >> 1], deadlines=deadlines)


@functools.cache
def _every_row(inputs: int) -> Array:
    return pack(all_rows(max(inputs, min(_WINDOW_INPUTS))))[:inputs]
