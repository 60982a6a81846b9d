"""Islands as Python sees them: rows to fit, a box to stay tame in, and an archive."""

import math
import queue
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from semgp.compiled.memory import LANES, Array
from semgp.expr.graph import Expr
from semgp.expr.operators import Op
from semgp.expr.simplify import simplify
from semgp.fitting.convert import constant_formula, to_formula
from semgp.fitting.formula import allows
from semgp.fitting.least_squares import FROM_AFAR, MOVING, Stopping
from semgp.fitting.losses import LossKind
from semgp.fitting.measure import sign_in
from semgp.fitting.problem import Problem
from semgp.search.steered.kernels import explore as kernels
from semgp.search.steered.kernels.archive import Archive
from semgp.search.steered.kernels.explore import Scratch
from semgp.search.steered.kernels.strategy import Strategy

BLOCK_ROWS = 1024
_MARGIN = 0.25
_TAIL_ROWS, _TAIL_REACH, _TAIL_SAMPLE = 6, 4, 4096
_EXACT = 1e-21  # Of the target's variance.
_ROUNDING = 1e-29  # Of its mean square.


class ScratchPool:
    """Scratch, made once for each thread that needs it."""

    def __init__(self, max_size: int, features: int, rows: int) -> None:
        self._arguments = max_size, features, min(rows, BLOCK_ROWS)
        self._idle: queue.SimpleQueue[Scratch] = queue.SimpleQueue()

    @contextmanager
    def borrow(self) -> Iterator[Scratch]:
        try:
            scratch = self._idle.get_nowait()
        except queue.Empty:
            scratch = Scratch.of(*self._arguments)
        yield scratch
        self._idle.put(scratch)


@dataclass(frozen=True)
class Island:
    problem: Problem
    box: Array
    strategy: Strategy
    archive: Archive
    scratch_pool: ScratchPool
    level: float = 0.0
    """The best constant."""
    baseline: float = math.inf
    """Its loss."""

    @classmethod
    def settle(
        cls,
        problem: Problem,
        box: Array,
        strategy: Strategy,
        max_size: int,
        scratch_pool: ScratchPool,
    ) -> Self:
        """An island that holds only the best constant."""
        mean = float(np.einsum("i,i", problem.weights, problem.target))
        variance = float(np.einsum("i,i", problem.weights, (problem.target - mean) ** 2))
        strategy = strategy._replace(floor=_EXACT * variance + _ROUNDING * mean**2 + 1e-300)
        island = cls(problem, box, strategy, Archive.empty(max_size), scratch_pool)
        start = 0.0 if problem.loss == LossKind.LOGISTIC else mean
        island.adopt([constant_formula(start)], FROM_AFAR)
        level, baseline = island.archive.formula(1)["shift"][0], island.archive.losses[1]
        return replace(island, level=float(level), baseline=float(baseline))

    @property
    def max_size(self) -> int:
        return len(self.archive.losses) - 1

    @property
    def is_exact(self) -> bool:
        return bool(self.archive.losses.min() <= self.strategy.floor)

    def front(self) -> list[Array]:
        return list(self.by_size().values())

    def by_size(self) -> dict[int, Array]:
        return {int(size): self.archive.formula(size) for size in self.archive.front()}

    def explore(self, rng: np.random.Generator, work: float, focus: int | None = None) -> None:
        """`focus` is the largest size of parent worth working on."""
        windows = max(self.problem.inputs.shape[1] - BLOCK_ROWS, 0) // LANES + 1
        strategy = self.strategy._replace(
            window=LANES * int(rng.integers(windows)), focus=focus or self.max_size
        )
        with self.scratch_pool.borrow() as scratch:
            key = int(rng.integers(2**62))
            kernels.explore(
                self.problem, self.box, self.archive, strategy, scratch, key, float(work)
            )

    def adopt(self, formulas: Iterable[Array], stopping: Stopping = MOVING) -> None:
        place = self.problem, self.box, self.archive, self.strategy
        with self.scratch_pool.borrow() as scratch:
            for formula in formulas:
                kernels.adopt(*place, scratch, formula, stopping)

    def simplified(self, expression: Expr) -> Expr:
        """Within this island's operators, and using the signs that parts keep in its box."""
        operators = [op for op in Op if allows(self.strategy.operators, op)]
        return simplify(expression, operators, lambda part: sign_in(to_formula(part), self.box))

    def fork(self) -> Self:
        return replace(self, archive=self.archive.copy())

    def emptied(self, problem: Problem, box: Array) -> "Island":
        """A new island of the same manner."""
        return Island.settle(problem, box, self.strategy, self.max_size, self.scratch_pool)

    def moved_to(self, problem: Problem) -> "Island":
        """The same formulas, fitted to other rows."""
        island = self.emptied(problem, self.box)
        island.adopt(self.front())
        return island


def tight_box(problem: Problem) -> Array:
    """Each feature's range."""
    return np.column_stack([problem.inputs.min(axis=1), problem.inputs.max(axis=1)])


def wide_box(problem: Problem, tight: Array) -> Array:
    """The range that new rows might reach, which is far where a feature's tail is long.

    A feature keeps its sign, but may reach zero unless it stays well away from it.
    """
    ordered = np.sort(problem.inputs[:, : min(problem.rows, _TAIL_SAMPLE)], axis=1)
    depth = min(_TAIL_ROWS, (ordered.shape[1] - 1) // 2)
    tails = np.abs(tight - ordered[:, [depth, -1 - depth]])
    room = _MARGIN * np.ptp(tight, axis=1, keepdims=True) + _TAIL_REACH * tails
    low, high = (tight + room * [-1, 1]).T
    near_zero = np.abs(tight) * (np.abs(tight) > np.ptp(tight, axis=1, keepdims=True) / 2) / 4
    low = np.where(tight[:, 0] >= 0, np.maximum(low, near_zero[:, 0]), low)
    high = np.where(tight[:, 1] <= 0, np.minimum(high, -near_zero[:, 1]), high)
    return np.column_stack([low, high])
