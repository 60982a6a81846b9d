"""Islands as Python sees them: rows to fit, a box to be free of poles in, and an archive."""

import functools
import math
import queue
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from semgp.compiled.memory import LANES, Array
from semgp.expr.graph import Expr, Graph, constant, tree_size
from semgp.expr.operators import Op
from semgp.expr.simplify import simplify
from semgp.fitting.convert import to_formula
from semgp.fitting.formula import allows
from semgp.fitting.least_squares import FROM_AFAR, MOVING, Stopping
from semgp.fitting.measure import sign_in
from semgp.fitting.problem import Problem
from semgp.search.steered.kernels import explore as kernels
from semgp.search.steered.kernels.archive import Archive
from semgp.search.steered.kernels.explore import Scratch
from semgp.search.steered.kernels.strategy import Strategy
from semgp.select.prices import LAW_NODES

BLOCK_ROWS = 1024


class ScratchPool:
    """Scratch, made once for each thread that needs it."""

    def __init__(self, max_size: int, features: int, rows: int) -> None:
        self._arguments = max_size, features, min(rows, BLOCK_ROWS)
        self._idle: queue.SimpleQueue[Scratch] = queue.SimpleQueue()

    def __reduce__(self) -> tuple[object, tuple[int, int, int]]:
        """A process that is sent many tasks keeps one pool for them all."""
        return _shared_pool, self._arguments

    @contextmanager
    def borrow(self) -> Iterator[Scratch]:
        try:
            scratch = self._idle.get_nowait()
        except queue.Empty:
            scratch = Scratch.of(*self._arguments)
        yield scratch
        self._idle.put(scratch)


@functools.lru_cache(maxsize=2)
def _shared_pool(max_size: int, features: int, rows: int) -> ScratchPool:
    return ScratchPool(max_size, features, rows)


@dataclass(frozen=True)
class Island:
    problem: Problem
    box: Array
    strategy: Strategy
    archive: Archive
    scratch_pool: ScratchPool
    baseline: float = math.inf
    """The best constant's loss."""

    @classmethod
    def of(
        cls,
        problem: Problem,
        box: Array,
        strategy: Strategy,
        max_size: int,
        scratch_pool: ScratchPool,
    ) -> Self:
        """An island that holds only the best constant."""
        strategy = strategy._replace(floor=problem.floor)
        island = cls(problem, box, strategy, Archive.empty(max_size), scratch_pool)
        island.adopt([to_formula(constant(problem.level))], FROM_AFAR)
        return replace(island, baseline=float(island.archive.losses[1]))

    @property
    def max_size(self) -> int:
        return len(self.archive.losses) - 1

    @property
    def is_exact(self) -> bool:
        return bool(self.archive.losses.min() <= self.strategy.floor)

    def front(self, largest: float = math.inf) -> list[Array]:
        return [self.archive.formula(size) for size in self.archive.front() if size <= largest]

    def laws(self) -> list[Array]:
        """The formulas of the front that may be laws: the short ones, or all up to an exact one."""
        return self.front(math.inf if self.is_exact else LAW_NODES)

    def unexplained(self, largest: int) -> float:
        """The least share of the best constant's loss that a formula up to this size leaves."""
        return float(self.archive.losses[: largest + 1].min() / self.baseline)

    def columns(self, largest: int) -> list[int]:
        """Those that the front uses, up to this size."""
        used = (x["left"][x["op"] == Op.VARIABLE.value].tolist() for x in self.front(largest))
        return sorted(set().union(*used))

    def may_use(self, expression: Expr) -> bool:
        """Whether it is small enough, and has only this island's operators."""
        used = {op for op, operands, _ in Graph.of(expression) if operands}
        is_allowed = all(allows(self.strategy.operators, op) for op in used)
        return is_allowed and tree_size(expression) <= self.max_size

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

    def emptied(self, problem: Problem, box: Array) -> Island:
        """A new island with the same strategy and largest size."""
        return Island.of(problem, box, self.strategy, self.max_size, self.scratch_pool)

    def moved_to(self, problem: Problem) -> Island:
        """The same formulas, fitted to other rows."""
        island = self.emptied(problem, self.box)
        island.adopt(self.front())
        return island
