"""Driving the walk: how hot it runs, and on which rows."""

import math
from collections.abc import Callable

import numpy as np

from semgp.logic.netlist import Netlist, hashed
from semgp.logic.specification import Specification
from semgp.logic.synthesis.walk import Walker, walk
from semgp.logic.table import TruthTable
from semgp.search.budget import Budget

_ALL_ROWS = 8192  # Up to this many are all simulated at every step.
_FIRST_ROWS = 1536
_NEW_ROWS = 128
_WORK_A_CALL = 5e6
_MOST_SIGNAL_BYTES = 1 << 29
_BRIEF_WORK = 5e8


class Shrinker:
    """Walks one circuit, and keeps the smallest form of it seen.

    A long table is walked on a sample. Each stretch is then checked on all rows. If it went wrong
    it is undone, and rows that show the mistake join the sample.
    """

    def __init__(self, table: TruthTable, specification: Specification, netlist: Netlist) -> None:
        self.best = self._current = netlist
        self._table, self._whole = table, specification
        self._rows = np.arange(len(table) if len(table) <= _ALL_ROWS else _FIRST_ROWS)
        self._walker: Walker | None = None
        self._stretch = _WORK_A_CALL

    def run(self, work: float, rng: np.random.Generator, must_stop: Callable[[], bool]) -> None:
        """Anneal once. A large circuit has many more ways to grow, so it must run cooler."""
        done, heat = 0.0, math.exp(0.3 * rng.normal())
        if self._checking_work(self._current) > max(work, _WORK_A_CALL):
            return
        while done < work and self.best.size and not must_stop():
            if self._current.size * len(self._rows) / 8 > _MOST_SIGNAL_BYTES:
                return
            growth = heat * min(0.4, 30 / self.best.size) * (1 - 0.75 * done / work)
            done += self._advance(min(self._stretch, work - done), growth, int(rng.integers(2**62)))

    def _advance(self, work: float, growth: float, key: int) -> float:
        """Return the work done."""
        is_whole = len(self._rows) >= len(self._table)
        if self._walker is None:
            sample = self._whole if is_whole else Specification.of(self._table, self._rows)
            self._walker = Walker.of(self._current, sample)
        walker = self._walker
        size, chunks = int(walker.now.size[0]), int(walker.cares.shape[1]) / 8
        step_work = 160 + (size + walker.inputs) * (8 + 2.5 * chunks)
        steps = math.ceil(work / step_work)
        walk(walker, steps, growth, 2 + size // 8, key)
        if not is_whole:
            return steps * step_work + self._check(walker)
        if walker.best.size[0] < self.best.size:
            self.best = walker.best.netlist(walker.inputs)
        return steps * step_work

    def _check(self, walker: Walker) -> float:
        is_record = walker.best.size[0] < self.best.size
        netlist = (walker.best if is_record else walker.now).netlist(walker.inputs)
        wrong = self._whole.wrong_rows(netlist)
        if len(wrong):
            self._rows = np.append(self._rows, wrong[:_NEW_ROWS])
            self._walker, self._stretch = None, max(self._stretch / 2, 1e4)
        else:
            self._current, self._stretch = netlist, min(self._stretch * 2, 4 * _WORK_A_CALL)
            self.best = netlist if is_record else self.best
        return self._checking_work(netlist)

    def _checking_work(self, netlist: Netlist) -> float:
        return 1e5 + len(self._table) * (netlist.size + 8 * netlist.inputs) / 250


def shrink_briefly(netlist: Netlist, table: TruthTable, seed: int, budget: Budget) -> Netlist:
    rng = np.random.default_rng(seed)
    shrinker = Shrinker(table, Specification.of(table), netlist)
    work = min(_BRIEF_WORK * (1 + netlist.size / 2000), 3e5 * netlist.size**2, 1e10)
    shrinker.run(work, rng, budget.spent)
    return hashed(shrinker.best)
