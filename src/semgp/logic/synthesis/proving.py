"""Walking a whole circuit that has too many inputs for a table.

The walk sees a pool of random rows. Each stretch of it is then proved by SAT, or else undone, and
the counterexample and its neighbours join the pool.
"""

from collections.abc import Callable

import numpy as np

from semgp.compiled.memory import Array
from semgp.logic.bits import pack
from semgp.logic.equivalence import compare
from semgp.logic.netlist import Netlist
from semgp.logic.specification import Specification
from semgp.logic.synthesis.goal import Goal
from semgp.logic.synthesis.shrinking import Shrinker, legal

_POOL_ROWS = 16_384
_NEIGHBOURS, _NEW_ROWS = 192, 12
_SHORTEST_STRETCH, _LONGEST_STRETCH = 3e5, 2e8
# The chance of a 1 in a row. Long ANDs, priorities and carries show only in lopsided rows.
_DENSITIES = (0.5, 0.5, 0.5, 0.25, 0.75, 0.1, 0.9, 0.03, 0.97)


class ProvingShrinker:
    def __init__(
        self, netlist: Netlist, dont_cares: Netlist | None, goal: Goal, rng: np.random.Generator
    ) -> None:
        self._reference, self._dont_cares, self._rng = netlist, dont_cares, rng
        pool = Specification.of_circuit(
            netlist, random_rows(netlist.inputs, _POOL_ROWS, rng), dont_cares
        )
        self._shrinker, self._stretch = Shrinker(pool, netlist, goal, _NEW_ROWS), _SHORTEST_STRETCH

    def run(self, start: Netlist, work: float, must_stop: Callable[[], bool]) -> Netlist:
        """The best circuit that was proved equal to the start."""
        shrinker, rng, done = self._shrinker, self._rng, 0.0
        best = proved = start
        shrinker.restart(proved, best)
        while done < work and best.size and not must_stop():
            until, score = min(done + self._stretch, work), shrinker.score
            while done < until and shrinker.best.size and not must_stop():
                done += shrinker.advance(until - done, max(1 - 1.2 * done / work, 0), rng)
            is_record = shrinker.score < score
            trial = shrinker.best if is_record else legal(shrinker.current, shrinker.goal, rng)
            verdict = compare(proved, trial, shrinker.sample.inputs, self._dont_cares)
            done += verdict.work
            if verdict.are_equal:
                proved, best = trial, trial if is_record else best
            else:
                if verdict.counterexample is not None:
                    self._learn(verdict.counterexample, trial)
                shrinker.restart(proved, best)
            stretch = self._stretch * (1.5 if verdict.are_equal else 0.7)
            self._stretch = min(max(stretch, verdict.work / 2, _SHORTEST_STRETCH), _LONGEST_STRETCH)
        scores = shrinker.goal.score(proved), shrinker.goal.score(best)
        return proved if scores[0][:2] <= scores[1][:2] else best

    def _learn(self, counterexample: Array, trial: Netlist) -> None:
        shrinker, count = self._shrinker, len(counterexample)
        flips = (
            self._rng.random((_NEIGHBOURS, count))
            < np.geomspace(0.5, count / 4, _NEIGHBOURS)[:, None] / count
        )
        flips[0] = False
        new = Specification.of_circuit(
            self._reference, pack(counterexample ^ flips), self._dont_cares
        )
        start, shrinker.rows = shrinker.rows.rows, shrinker.rows.joined(new, np.arange(_NEIGHBOURS))
        wrong = new.wrong_rows(trial)
        shrinker.learn(start + wrong[wrong < _NEIGHBOURS])


def random_rows(inputs: int, count: int, rng: np.random.Generator) -> Array:
    """As signals."""
    return pack(rng.random((count, inputs), np.float32) < rng.choice(_DENSITIES, (count, 1)))
