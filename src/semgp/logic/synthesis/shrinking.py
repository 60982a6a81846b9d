"""Driving the walk: how hot it runs, and on which rows."""

import math
from collections.abc import Callable

import numpy as np

from semgp.compiled.memory import Array
from semgp.logic.costs import Inverters
from semgp.logic.netlist import XOR, Netlist, hashed, with_nand_xors, without_xors
from semgp.logic.specification import Specification
from semgp.logic.synthesis.goal import Depth, Goal
from semgp.logic.synthesis.walk import Heat, Walker, walk
from semgp.logic.table import TruthTable
from semgp.search.budget import Budget

_ALL_ROWS = 8192  # Up to this many are all simulated at every step.
_FIRST_ROWS = 1536
_NEW_ROWS = 128
_WORK_A_CALL = 5e6
_MOST_SIGNAL_BYTES = 1 << 29
_BRIEF_WORK = 5e8
DEPTH_SHARE = 0.04  # Of a budget, for making the result shallower at the same cost.
# Of the stretches under a cost without XORs. In these, three ANDs can move as one gate.
_XOR_SHARE = 0.3


class Shrinker:
    """Walks one circuit, and keeps the best form of it seen.

    A long table is walked on a sample. Each stretch is then checked on all rows. If it went wrong
    it is undone, and rows that show the mistake join the sample.
    """

    def __init__(
        self, rows: Specification, netlist: Netlist, goal: Goal, new_rows: int = _NEW_ROWS
    ) -> None:
        self.rows, self.goal, self._new_rows = rows, goal, new_rows
        self.sample = rows if rows.rows <= _ALL_ROWS else rows.head(_FIRST_ROWS)
        self._stretch = _WORK_A_CALL
        self.restart(netlist := legal(netlist, goal, np.random.default_rng(0)), netlist)

    def restart(self, current: Netlist, best: Netlist) -> None:
        self._current, self.best, self.score = current, best, self.goal.score(best)
        self._walker: Walker | None = None

    @property
    def current(self) -> Netlist:
        """Where the walk stands. It may hold XORs that the cost does not allow."""
        walker = self._walker
        return walker.now.netlist(walker.inputs) if walker and self.is_whole else self._current

    def run(
        self,
        work: float,
        rng: np.random.Generator,
        must_stop: Callable[[], bool],
        heat: float = 1.0,
    ) -> None:
        """Anneal once."""
        done, heat = 0.0, heat * math.exp(0.3 * rng.normal())
        if self._checking_work(self._current) > max(work, _WORK_A_CALL):
            return
        while done < work and self.best.size and not must_stop():
            if self._current.size * self.sample.rows / 8 > _MOST_SIGNAL_BYTES:
                return
            done += self.advance(work - done, heat * (1 - 0.75 * done / work), rng)

    def advance(self, work: float, heat: float, rng: np.random.Generator) -> float:
        """One stretch of at most this work. Return the work done."""
        goal, cost = self.goal, self.goal.cost
        if self._walker is None or not cost.has_xors:
            may_merge = cost.inverters == Inverters.FREE and goal.depth == Depth.FREE
            uses_xors = cost.has_xors or (may_merge and rng.random() < _XOR_SHARE)
            self._walker = Walker.of(legal(self.current, goal, rng), self.sample, goal, uses_xors)
        walker = self._walker
        size, chunks = int(walker.now.size[0]), int(walker.cares.shape[1]) / 8
        measures = (goal.depth != Depth.FREE) + (cost.inverters == Inverters.NAND)
        step_work = 160 + (size + walker.inputs) * (8 + 2.5 * chunks + 3 * measures)
        steps, record = math.ceil(min(work, self._stretch) / step_work), walker.record.tolist()
        walk(walker, steps, self._heat(heat), int(rng.integers(2**62)))
        is_record = walker.record.tolist() < min(record, list(self.score))
        wiring = walker.best if is_record else walker.now
        if not is_record and self.is_whole:
            return steps * step_work
        netlist = legal(wiring.netlist(walker.inputs), goal, rng)
        if self.is_whole or self._is_right(netlist):
            self._current = netlist
            if (score := goal.score(netlist)) < self.score:
                self.best, self.score = netlist, score
        return steps * step_work + (0 if self.is_whole else self._checking_work(netlist))

    def learn(self, rows: Array) -> None:
        """Add some of the table's rows to the sample."""
        self.sample, self._walker = self.sample.joined(self.rows, rows[: self._new_rows]), None

    @property
    def is_whole(self) -> bool:
        return self.sample is self.rows

    def _heat(self, heat: float) -> Heat:
        """A large circuit has many more ways to grow, so it must run cooler."""
        cost, size = self.goal.cost, self.best.size
        dear = (
            size if cost.and_weight <= cost.xor_weight else self.score.cost // cost.and_weight + 1
        )
        ceiling = self.score.cost + (2 + dear // 8) * cost.and_weight * (
            1 + (cost.inverters == Inverters.NAND)
        )
        return Heat(heat * min(0.4, 30 / size), ceiling, size + size // 3 + 8)

    def _is_right(self, netlist: Netlist) -> bool:
        if len(wrong := self.rows.wrong_rows(netlist)):
            self.learn(wrong)
        factor = 0.5 if len(wrong) else 2
        self._stretch = min(max(self._stretch * factor, 1e4), 4 * _WORK_A_CALL)
        return not len(wrong)

    def _checking_work(self, netlist: Netlist) -> float:
        return 1e5 + self.rows.rows * (netlist.size + 8 * netlist.inputs) / 250


def legal(netlist: Netlist, goal: Goal, rng: np.random.Generator) -> Netlist:
    """Made only of the gates that the cost has."""
    if goal.cost.has_xors or not (netlist.gates[:, 2] & XOR).any():
        return netlist
    plain = without_xors(netlist, rng.random(netlist.size) < 0.5)
    is_nand = goal.cost.inverters == Inverters.NAND
    return min(with_nand_xors(netlist), plain, key=goal.score) if is_nand else plain


def depth_goal(goal: Goal, netlist: Netlist) -> Goal:
    """The goal of making a circuit shallower at the same cost."""
    return goal._replace(depth=Depth.URGED, deadlines=netlist.depth * 3 // 4)


def flattened(
    netlist: Netlist,
    rows: Specification,
    goal: Goal,
    work: float,
    rng: np.random.Generator,
    must_stop: Callable[[], bool],
) -> Netlist:
    """The shallowest circuit that a walk finds at no more cost, if it may never get deeper."""
    shrinker = Shrinker(rows, netlist, depth_goal(goal, netlist))
    shrinker.run(work, rng, must_stop, heat=0.1)
    return min(netlist, shrinker.best, key=goal.score)


def shrink_briefly(netlist: Netlist, table: TruthTable, seed: int, budget: Budget) -> Netlist:
    rng = np.random.default_rng(seed)
    shrinker = Shrinker(Specification.of(table), netlist, Goal())
    work = min(_BRIEF_WORK * (1 + netlist.size / 2000), 3e5 * netlist.size**2, 1e10)
    shrinker.run(work, rng, budget.spent)
    return hashed(shrinker.best)
