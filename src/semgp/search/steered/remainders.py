"""What is left of the target once some terms or factors of a formula are taken as known."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semgp.expr.graph import Expr, apply, chain, constant
from semgp.expr.operators import Op
from semgp.fitting.convert import to_formula
from semgp.fitting.measure import outputs_of
from semgp.fitting.problem import Problem

_KEEPING_CHANCE = 0.65  # For each part.
_NEARLY_WHOLE = 0.05  # A coefficient is off by about so much while other parts are still wrong.


class Remainder(NamedTuple):
    problem: Problem
    known: Expr
    op: Op
    """ADD or MUL: how a formula for the remainder joins the known part."""

    def completed(self, expression: Expr) -> Expr:
        return apply(self.op, self.known, expression)


def remainder_of(formula: Expr, problem: Problem, rng: np.random.Generator) -> Remainder | None:
    """For a random choice of its terms or factors. None if nothing usable is left."""
    is_sum = formula.op in (Op.ADD, Op.SUB) and rng.random() < 0.8
    op, parts = (Op.ADD, _terms(formula)) if is_sum else (Op.MUL, _factors(formula))
    kept = [x for x in parts if x.op is not Op.CONSTANT and rng.random() < _KEEPING_CHANCE]
    if not kept:
        return None
    known = _with_whole_numbers(chain(op, kept))
    values = outputs_of(to_formula(known), problem)[: problem.rows]
    with np.errstate(all="ignore"):
        if is_sum:
            target, weights = problem.target - values, problem.weights
        else:
            target, weights = problem.target / values, problem.weights * values**2
        is_usable = 0 < np.ptp(target) < 1e100 and 0 < weights.sum() < 1e200
    return Remainder(problem.with_labels(target, weights), known, op) if is_usable else None


def _terms(expression: Expr) -> Iterator[Expr]:
    op, operands, _ = expression
    if op not in (Op.ADD, Op.SUB):
        yield expression
        return
    yield from _terms(operands[0])
    yield from (x if op is Op.ADD else apply(Op.NEG, x) for x in _terms(operands[1]))


def _factors(expression: Expr) -> Iterator[Expr]:
    op, operands, _ = expression
    if op not in (Op.MUL, Op.DIV):
        yield expression
        return
    yield from _factors(operands[0])
    yield from (x if op is Op.MUL else apply(Op.DIV, 1, x) for x in _factors(operands[1]))


def _with_whole_numbers(expression: Expr) -> Expr:
    op, operands, value = expression
    if op is Op.CONSTANT and round(value) and abs(value - round(value)) < _NEARLY_WHOLE:
        return constant(round(value))
    return Expr(op, tuple(map(_with_whole_numbers, operands)), value)
