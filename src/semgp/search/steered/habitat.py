"""Islands as Python sees them: rows to fit, a box to stay tame in, and an archive."""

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
from semgp.search.losses import LossKind
from semgp.search.problem import Problem
from semgp.search.steered import island as kernels
from semgp.search.steered.archive import Archive
from semgp.search.steered.context import Style
from semgp.search.steered.convert import constant_formula, to_formula
from semgp.search.steered.fitting import FROM_AFAR, MOVING, Care
from semgp.search.steered.formula import allows
from semgp.search.steered.island import Workshop
from semgp.search.steered.measure import sign_in

BLOCK_ROWS = 1024
_EXACT = 1e-21  # Of the target's variance.
_ROUNDING = 1e-29  # Of its mean square.


class Workshops:
    """Scratch, made once for each thread that needs it."""

    def __init__(self, max_size: int, features: int, rows: int) -> None:
        self._arguments = max_size, features, min(rows, BLOCK_ROWS)
        self._idle: queue.SimpleQueue[Workshop] = queue.SimpleQueue()

    @contextmanager
    def borrow(self) -> Iterator[Workshop]:
        try:
            shop = self._idle.get_nowait()
        except queue.Empty:
            shop = Workshop.of(*self._arguments)
        yield shop
        self._idle.put(shop)


@dataclass(frozen=True)
class Island:
    problem: Problem
    box: Array
    style: Style
    archive: Archive
    workshops: Workshops

    @classmethod
    def settle(
        cls, problem: Problem, box: Array, style: Style, max_size: int, workshops: Workshops
    ) -> Self:
        """An island that holds only the best constant."""
        mean = float(np.einsum("i,i", problem.weights, problem.target))
        variance = float(np.einsum("i,i", problem.weights, (problem.target - mean) ** 2))
        style = style._replace(floor=_EXACT * variance + _ROUNDING * mean**2 + 1e-300)
        island = cls(problem, box, style, Archive.empty(max_size), workshops)
        start = 0.0 if problem.loss == LossKind.LOGISTIC else mean
        island.adopt([constant_formula(start)], FROM_AFAR)
        return island

    @property
    def max_size(self) -> int:
        return len(self.archive.losses) - 1

    @property
    def is_exact(self) -> bool:
        return bool(self.archive.losses.min() <= self.style.floor)

    def front(self) -> list[Array]:
        return list(self.by_size().values())

    def by_size(self) -> dict[int, Array]:
        return {int(size): self.archive.formula(size) for size in self.archive.front()}

    def explore(self, rng: np.random.Generator, work: float, focus: int | None = None) -> None:
        """`focus` is the largest size of parent worth working on."""
        windows = max(self.problem.inputs.shape[1] - BLOCK_ROWS, 0) // LANES + 1
        style = self.style._replace(
            window=LANES * int(rng.integers(windows)), focus=focus or self.max_size
        )
        with self.workshops.borrow() as shop:
            key = int(rng.integers(2**62))
            kernels.explore(self.problem, self.box, self.archive, style, shop, key, float(work))

    def adopt(self, formulas: Iterable[Array], care: Care = MOVING) -> None:
        place = self.problem, self.box, self.archive, self.style
        with self.workshops.borrow() as shop:
            for formula in formulas:
                kernels.adopt(*place, shop, formula, care)

    def simplified(self, expression: Expr) -> Expr:
        """Within this island's operators, and using the signs that parts keep in its box."""
        operators = [op for op in Op if allows(self.style.operators, op)]
        return simplify(expression, operators, lambda part: sign_in(to_formula(part), self.box))

    def fork(self) -> Self:
        return replace(self, archive=self.archive.copy())

    def emptied(self, problem: Problem, box: Array) -> "Island":
        """A new island of the same manner."""
        return Island.settle(problem, box, self.style, self.max_size, self.workshops)

    def moved_to(self, problem: Problem, box: Array) -> "Island":
        """The same formulas, fitted to other rows."""
        island = self.emptied(problem, box)
        island.adopt(self.front())
        return island


def box_round(problem: Problem, margin: float) -> tuple[Array, Array]:
    """Each feature's range, and that widened by a share of itself, though never past zero."""
    low, high = problem.inputs.min(axis=1), problem.inputs.max(axis=1)
    room, keep = margin * (high - low), 1 / (1 + 4 * margin)
    wider_low = np.where(low >= 0, np.maximum(low - room, low * keep), low - room)
    wider_high = np.where(high <= 0, np.minimum(high + room, high * keep), high + room)
    return np.column_stack([low, high]), np.column_stack([wider_low, wider_high])
