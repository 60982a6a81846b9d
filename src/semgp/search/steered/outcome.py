"""From a finished search to the front and the model that it delivers."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros
from semgp.expr.graph import Expr, apply
from semgp.expr.operators import Op
from semgp.expr.simplify import without_inner_fractions
from semgp.search.fronts import front_round, pareto_front
from semgp.search.losses import LossKind
from semgp.search.problem import Problem
from semgp.search.steered.convert import to_expression, to_formula
from semgp.search.steered.fitting import FINISHING
from semgp.search.steered.formula import allows
from semgp.search.steered.habitat import Island
from semgp.search.steered.linear import linear_fronts
from semgp.search.steered.measure import is_tame, loss_of, outputs_of, row_losses
from semgp.search.steered.search import LAW_NODES, PLAIN_NODES, SteeredSearch
from semgp.search.steered.snapping import snapped
from semgp.search.steered.validation import Front, Validation, Verdict, holder, output_range

_CLAMP_NODES = 4
_STRAYING, _SPIKING = 0.3, 1.0  # Beyond the range of the target, as a share of it.
_NOTICEABLE = 0.005  # As a share of the loss.
_CONFIRMED = 0.04  # As a share of the variance.
_PROBE_ROWS = 2048
_LINEAR_ROWS = 3000  # With more, the search itself finds any linear formula that is worth having.
_LEAST_GAIN_A_NODE = 2e-4  # As a share of the loss.


class Member(NamedTuple):
    expression: Expr
    size: int
    loss: float
    validation_loss: float = math.nan


class Outcome(NamedTuple):
    front: list[Member]
    chosen: Member
    """One of the front, unless it is an average of several formulas."""


class _Family(NamedTuple):
    """A way of making formulas, as it did on all rows and on each fold's."""

    front: Front
    fold_fronts: Sequence[Front]
    validation: Validation
    verdict: Verdict
    is_fitted: bool


def conclude(search: SteeredSearch, members: int) -> Outcome:
    finisher = _Finisher(search)
    if not search.folds:
        front = pareto_front(
            [finisher.member(formula) for formula in finisher.island.front()], _loss_of
        )
        return Outcome(
            front, finisher.pick(front, math.inf) if search.settings.folds else front[-1]
        )
    family = _best_family(search, finisher.island)
    verdict = family.verdict
    finisher.heed(family)
    everyone = [finisher.member(formula, family) for formula in finisher.trusted(family.front)]
    everyone = [member for member in everyone if member.size <= search.settings.max_size]
    if family.is_fitted:
        chosen = finisher.pick(everyone, finisher.size_limit(verdict))
    else:  # A shrunk formula's terms are not there to lower the training loss.
        chosen = [m for m in everyone if m.size <= finisher.size_limit(verdict)][-1]
    front = front_round(chosen, everyone, _loss_of)
    if members > 1 and verdict.size > 0 and not finisher.island.is_exact:
        chosen = finisher.average(family, members)
    return Outcome(front, chosen)


def _loss_of(member: Member) -> float:
    return member.loss


def _best_family(search: SteeredSearch, island: Island) -> _Family:
    """The search's formulas or the cautious linear ones; either must clearly beat a constant."""

    def judge(front: Front, fronts: Sequence[Front], patience: float, is_fitted: bool) -> _Family:
        validation = Validation(search.problem, search.folds, fronts)
        return _Family(front, fronts, validation, validation.verdict(patience), is_fitted)

    patience = 0.5 if search.settings.repeats == 1 else 0.0
    best = judge(island.by_size(), [fold.island.by_size() for fold in search.folds], patience, True)
    compare = best.validation
    if island.is_exact:
        return best._replace(verdict=Verdict(island.max_size, 1.0, best.verdict.losses, -1.0))
    if search.problem.rows <= _LINEAR_ROWS and not search.is_cut_short:
        front, *fronts = linear_fronts(search.problem, search.folds, island.max_size)
        linear = judge(front, fronts, patience / 2, False)
        is_far_shorter = 2 * best.verdict.size < linear.verdict.size
        if compare.certainty(best.verdict.losses, linear.verdict.losses) > 0.5 * is_far_shorter:
            best = linear
    if not compare.beats_constant(best.verdict.losses):
        return best._replace(verdict=best.verdict._replace(size=0, boldness=1.0))
    return best


class _Finisher:
    def __init__(self, search: SteeredSearch) -> None:
        self._search, self._problem = search, search.problem
        self.island = search.final_island()
        self._range = output_range(search.problem)
        self._law_nodes = LAW_NODES if search.is_lawlike else 0

    def heed(self, family: _Family) -> None:
        """A close fit can come from a few huge targets. A real law also holds on unseen rows."""
        is_confirmed = (
            family.validation.mean(family.verdict.losses) < _CONFIRMED * self.island.baseline
        )
        if self.island.is_exact:
            self._law_nodes = self.island.max_size
        elif not is_confirmed:
            self._law_nodes //= 2

    def trusted(self, front: Front) -> list[Array]:
        limit = max(self._law_nodes, PLAIN_NODES, self._search.largest_start)
        return [x for size, x in front.items() if size <= limit or is_tame(x, self.island.box)]

    def size_limit(self, verdict: Verdict) -> float:
        """A law that only the hunts found may be a little larger than the folds' stand-ins."""
        if verdict.size == 0:
            return 1
        return _CLAMP_NODES + verdict.size * (1.5 if self._search.is_lawlike else 1)

    def pick(self, members: Sequence[Member], limit: float) -> Member:
        """Within the limit, each node must still earn more than chance would give it."""
        rows = self.island.problem.rows
        price = max(
            (1 + 0.5 * math.log(rows) if self._search.is_lawlike else 2) / rows, _LEAST_GAIN_A_NODE
        )
        floor = 10 * self.island.style.floor
        return min(
            (member for member in members if member.size <= limit),
            key=lambda member: (
                math.log(max(self._inlier_loss(member), floor)) + price * member.size
            ),
        )

    def member(self, formula: Array, family: _Family | None = None) -> Member:
        boldness = family.verdict.boldness if family else 1.0
        is_tame_afar = is_tame(formula, self.island.box)
        island = self.island if is_tame_afar else replace(self.island, box=self._search.tight_box)
        formula = self._shrunk(self._plainest(formula, island), boldness)
        formula = snapped(formula, island, snap=boldness == 1 and (not family or family.is_fitted))
        expression = island.simplified(to_expression(formula))
        clamps = family is not None and self._needs_clamp(
            formula, family.verdict, self._size(expression)
        )
        expression = self._clamped(expression) if clamps else expression
        size = self._size(expression)
        validation = (
            family.validation.loss_at(size - _CLAMP_NODES * clamps, boldness, clamps)
            if family
            else math.nan
        )
        return Member(expression, size, self._loss(expression), validation)

    def average(self, family: _Family, count: int) -> Member:
        """The folds' own formulas, whose errors partly cancel as each saw other rows."""
        verdict, room = family.verdict, self._search.settings.max_size - _CLAMP_NODES
        # Validation averaged two formulas. More of them can afford to be larger.
        size = min(verdict.size * min(count / 3 + 0.3, 3), room)
        parts = []
        for fold, front in list(zip(self._search.folds, family.fold_fronts, strict=True))[:count]:
            formula = snapped(
                self._shrunk(holder(front, size), verdict.boldness), fold.island, snap=False
            )
            part = self.island.simplified(to_expression(formula))
            parts.append(
                self._clamped(part)
                if self._can_clamp and verdict.clamp_gain > -_NOTICEABLE
                else part
            )
        total = apply(
            Op.MUL, 1 / len(parts), functools.reduce(functools.partial(apply, Op.ADD), parts)
        )
        return Member(
            total,
            self._size(total),
            self._loss(total),
            float(family.validation.mean(verdict.losses)),
        )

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
        formula["shift"][-1] = boldness * formula["shift"][-1] + (1 - boldness) * self.island.level
        return formula

    def _needs_clamp(self, formula: Array, verdict: Verdict, size: int) -> bool:
        """Only a formula that strays near the data's edge, and only if validation agrees.

        A spike is rare enough for the folds to miss it, so for a long formula that spikes it is
        enough that clamping cost them nothing. Clamping a law, even a noisy one, does cost.
        """
        if not self._can_clamp or size <= self._law_nodes:
            return False
        low, high = self._range
        outputs = outputs_of(formula, self._probes)
        straying = max(low - outputs.min(), outputs.max() - high) / (high - low + 1e-300)
        if straying > _SPIKING and size > PLAIN_NODES:
            return verdict.clamp_gain > -_NOTICEABLE
        return bool(straying > _STRAYING and verdict.clamp_gain > 4 * _NOTICEABLE)

    @functools.cached_property
    def _probes(self) -> Problem:
        """Rows like the data's, with the same correlations, but reaching a little further."""
        sample, box = self.island.problem, self._search.wide_box
        rng = np.random.default_rng(self._search.settings.seed)
        own, plus, minus = (
            sample.inputs[:, rng.integers(sample.rows, size=_PROBE_ROWS)] for _ in range(3)
        )
        inputs = aligned_zeros(*own.shape)
        inputs[:] = own + 0.5 * (plus - minus)
        # A quarter instead have one feature at an end of its range, the others as they were.
        edge = np.arange(_PROBE_ROWS // 4)
        features = rng.integers(len(own), size=len(edge))
        inputs[:, edge] = own[:, edge]
        inputs[features, edge] = (0.9 * self._search.tight_box + 0.1 * box)[features, edge % 2]
        inputs.clip(box[:, :1], box[:, 1:], out=inputs)
        return Problem.of(inputs, np.zeros(_PROBE_ROWS), np.ones(_PROBE_ROWS), sample.leaf_sizes)

    @property
    def _can_clamp(self) -> bool:
        """Log odds need none: the chances that they give are bounded."""
        return self._problem.loss != LossKind.LOGISTIC and all(
            allows(self.island.style.operators, op) for op in (Op.MIN, Op.MAX)
        )

    def _clamped(self, expression: Expr) -> Expr:
        return apply(Op.MIN, apply(Op.MAX, expression, self._range[0]), self._range[1])

    def _inlier_loss(self, member: Member) -> float:
        """Under the Huber loss a formula could pay for its size by reaching for one outlier."""
        problem = self.island.problem
        if problem.loss != LossKind.HUBER:
            return member.loss
        losses = row_losses(outputs_of(to_formula(member.expression), problem), problem)
        return float(np.einsum("i,i", problem.weights, losses.clip(max=3 * problem.threshold**2)))

    def _loss(self, expression: Expr) -> float:
        """On all rows, and of the expression as it will be delivered."""
        return loss_of(outputs_of(to_formula(expression), self._problem), self._problem)

    def _size(self, expression: Expr) -> int:
        if expression.op is Op.VARIABLE:
            return int(self._problem.leaf_sizes[int(expression.value)])
        return 1 + sum(map(self._size, expression.operands))
