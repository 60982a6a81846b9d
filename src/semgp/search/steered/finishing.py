"""From the search's formulas to the expressions that a user gets, with their true losses."""

import math
from dataclasses import replace
from typing import NamedTuple

from semgp.compiled.memory import Array
from semgp.expr.graph import Expr, apply, chain
from semgp.expr.operators import Op
from semgp.expr.simplify import without_inner_fractions
from semgp.fitting.convert import to_expression, to_formula
from semgp.fitting.least_squares import FINISHING
from semgp.fitting.measure import is_admissible, outputs_of
from semgp.fitting.problem import loss_of
from semgp.search.steered.clamping import CLAMP_NODES, Clamp
from semgp.search.steered.families import Family
from semgp.search.steered.island import Island
from semgp.search.steered.search import LAW_NODES, SteeredSearch
from semgp.search.steered.snapping import snapped
from semgp.search.steered.validation import holder


class Member(NamedTuple):
    expression: Expr
    size: int
    loss: float
    validation_loss: float = math.nan


class Finisher:
    def __init__(self, search: SteeredSearch, island: Island) -> None:
        self._search, self._problem, self._island = search, search.problem, island
        self._clamp = Clamp(search, island.problem)

    def unvalidated(self, formula: Array) -> Member:
        return self._member(self._written(formula, boldness=1.0, snap=True)[1])

    def validated(self, formula: Array, family: Family, law_nodes: int) -> Member:
        """Shrunk and clamped as the folds advise. Up to `law_nodes`, it stays bare."""
        verdict, boldness = family.verdict, family.verdict.boldness
        formula, expression = self._written(formula, boldness, boldness == 1 and family.is_fitted)
        size = self._size(expression)
        clamps = size > law_nodes and self._clamp.is_needed(formula, size, verdict)
        expression = self._clamp.round(expression) if clamps else expression
        return self._member(expression, family.validation.loss_at(size, boldness, clamps))

    def average(self, family: Family, count: int) -> Member:
        """The folds' own formulas, whose errors partly cancel as each saw other rows."""
        verdict, room = family.verdict, self._search.settings.max_size - CLAMP_NODES
        # Validation averaged two formulas. More of them can afford to be larger.
        size = min(verdict.size * min(count / 3 + 0.3, 3), room)
        parts = []
        for fold, front in zip(self._search.folds[:count], family.fold_fronts, strict=False):
            formula = self._shrunk(holder(front, size), verdict.boldness)
            part = self._island.simplified(to_expression(snapped(formula, fold.island, snap=False)))
            parts.append(self._clamp.round(part) if self._clamp.is_harmless(verdict) else part)
        mean = apply(Op.MUL, 1 / len(parts), chain(Op.ADD, parts))
        return self._member(mean, float(family.validation.mean(verdict.losses)))

    def _written(self, formula: Array, boldness: float, snap: bool) -> tuple[Array, Expr]:
        """With short constants, and then as a person would write it."""
        island = self._island
        if not is_admissible(formula, island.box):
            island = replace(island, box=self._search.tight_box)
        formula = snapped(self._shrunk(self._plainest(formula, island), boldness), island, snap)
        return formula, island.simplified(to_expression(formula))

    def _member(self, expression: Expr, validation_loss: float = math.nan) -> Member:
        """Its loss is on all rows, and of the expression as it will be delivered."""
        loss = loss_of(outputs_of(to_formula(expression), self._problem), self._problem)
        return Member(expression, self._size(expression), loss, validation_loss)

    def _plainest(self, formula: Array, island: Island) -> Array:
        """Of two ways to write a law at the same size, the one without a fraction in a fraction."""
        if len(formula) > LAW_NODES / 2 or not self._search.is_lawlike:
            return formula
        written = island.simplified(to_expression(formula))
        if (cleared := without_inner_fractions(written)) == written:
            return formula
        trial = island.emptied(island.problem, island.box)
        trial.adopt([to_formula(island.simplified(cleared))], FINISHING)
        size, rewritten = max(trial.by_size().items())
        return rewritten if 1 < size <= self._size(written) else formula

    def _shrunk(self, formula: Array, boldness: float) -> Array:
        formula = formula.copy()
        formula["scale"][-1] *= boldness
        formula["shift"][-1] = boldness * formula["shift"][-1] + (1 - boldness) * self._island.level
        return formula

    def _size(self, expression: Expr) -> int:
        if expression.op is Op.VARIABLE:
            return int(self._problem.leaf_sizes[int(expression.value)])
        return 1 + sum(map(self._size, expression.operands))
