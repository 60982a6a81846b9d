"""From a finished search to the front and the model that it delivers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semgp.expr.graph import Expr
from semgp.expr.operators import OPERATORS
from semgp.fitting.convert import to_formula
from semgp.fitting.losses import LossKind
from semgp.fitting.measure import is_admissible, outputs_of, row_losses
from semgp.fitting.problem import Problem
from semgp.search.steered.clamping import CLAMP_NODES
from semgp.search.steered.families import Family, best_family
from semgp.search.steered.finishing import Finisher, Member
from semgp.search.steered.island import Island
from semgp.search.steered.linear import least_squares_front
from semgp.search.steered.search import LAW_NODES, PLAIN_NODES, SteeredSearch
from semgp.select.fronts import front_round, pareto_front

_CONFIRMED = 0.04  # As a share of the variance.
_LEAST_GAIN_A_NODE = 2e-4  # As a share of the loss.
_NODES_A_FUNCTION = 2  # Without folds, choosing among many functions is itself a way to fit noise.


class Outcome(NamedTuple):
    front: list[Member]
    chosen: Member
    """One of the front, unless it is an average of several formulas."""


def conclude(search: SteeredSearch, averaged: int) -> Outcome:
    island = search.final_island()
    finisher = Finisher(search, island)
    if not search.folds:
        return _without_folds(search, finisher, island)
    family = best_family(search, island)
    members = _trusted_members(family, finisher, search, island)
    size_limit = _size_limit(family, search)
    allowed = [member for member in members if member.size <= size_limit]
    # A shrunk formula's terms are not there to lower the training loss.
    chosen = _pick(allowed, search, island) if family.is_fitted else allowed[-1]
    front = front_round(chosen, members, _loss_of)
    if averaged > 1 and family.verdict.size > 0 and not island.is_exact:
        chosen = finisher.average(family, averaged)
    return Outcome(front, chosen)


def _without_folds(search: SteeredSearch, finisher: Finisher, island: Island) -> Outcome:
    members = list(map(finisher.unvalidated, island.front()))
    if search.settings.replicates:  # On few settings, some contortion always beats the true line.
        lines = least_squares_front(island.problem, island.max_size).values()
        members = [*map(finisher.unvalidated, lines), *members]
    if not search.settings.is_wary:
        front = pareto_front(members, _loss_of)
        return Outcome(front, front[-1])
    chosen = _pick(members, search, island)
    return Outcome(front_round(chosen, members, _loss_of), chosen)


def _loss_of(member: Member) -> float:
    return member.loss


def _trusted_members(
    family: Family, finisher: Finisher, search: SteeredSearch, island: Island
) -> list[Member]:
    """Only laws, plain formulas and the user's own may have a pole near the data."""
    law_nodes = _law_nodes(family, search, island)
    limit = max(law_nodes, PLAIN_NODES, search.largest_start)
    members = (
        finisher.validated(formula, family, law_nodes)
        for size, formula in family.front.items()
        if size <= limit or is_admissible(formula, island.box)
    )
    return [member for member in members if member.size <= search.settings.max_size]


def _law_nodes(family: Family, search: SteeredSearch, island: Island) -> int:
    """A close fit can come from a few huge targets. A real law also holds on unseen rows."""
    if island.is_exact:
        return island.max_size
    if not search.is_lawlike:
        return 0
    is_confirmed = family.validation.mean(family.verdict.losses) < _CONFIRMED * island.baseline
    return LAW_NODES if is_confirmed else LAW_NODES // 2


def _size_limit(family: Family, search: SteeredSearch) -> float:
    """A law that only the hunts found may be a little larger than the folds' stand-ins."""
    if family.verdict.size == 0:
        return 1
    return CLAMP_NODES + family.verdict.size * (1.5 if search.is_lawlike else 1)


def _pick(members: Sequence[Member], search: SteeredSearch, island: Island) -> Member:
    """Each node must earn more than chance would give it."""
    rows, floor = search.settings.replicates or island.problem.rows, 10 * island.strategy.floor
    price = max((1 + 0.5 * math.log(rows) if search.is_lawlike else 2) / rows, _LEAST_GAIN_A_NODE)

    def cost(member: Member) -> float:
        functions = _count_functions(member.expression) if search.settings.replicates else 0
        nodes = member.size + _NODES_A_FUNCTION * functions
        return math.log(max(_inlier_loss(member, island.problem), floor)) + price * nodes

    return min(members, key=cost)


def _count_functions(expression: Expr) -> int:
    own = bool(expression.operands) and OPERATORS[expression.op].proposed
    return own + sum(map(_count_functions, expression.operands))


def _inlier_loss(member: Member, problem: Problem) -> float:
    """Under the Huber loss a formula could pay for its size by reaching for one outlier."""
    if problem.loss != LossKind.HUBER:
        return member.loss
    losses = row_losses(outputs_of(to_formula(member.expression), problem), problem)
    return float(np.einsum("i,i", problem.weights, losses.clip(max=3 * problem.threshold**2)))
