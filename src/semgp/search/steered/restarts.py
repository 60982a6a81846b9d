"""Hunting for an exact law: many short searches on few rows, each set up differently.

A long search settles on a good approximation and defends it. Fresh starts do not, and a law that
is knotty in one guise (its target, its reciprocal, its square) is often plain in another.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import Expr, apply, constant, variable
from semgp.expr.operators import Op
from semgp.fitting.convert import to_expression, to_formula
from semgp.fitting.formula import allows
from semgp.fitting.losses import LossKind
from semgp.fitting.problem import Problem
from semgp.search.steered.island import Island
from semgp.search.steered.strategies import law_strategy


class Guise(NamedTuple):
    """The search fits `forward(|y|)`, and `back` turns its formula into one for |y|."""

    forward: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    back: Callable[[Expr], Expr]
    needs: tuple[Op, ...]


_EFFORTS = (8e6, 8e6, 8e6, 8e6, 2.5e7)
_OVERHEAD = 1.5e6
_PROMISING = 0.005
_GUISES = [
    Guise(np.log, np.reciprocal, lambda f: apply(Op.EXP, f), (Op.EXP,)),
    Guise(np.square, lambda y: y, lambda f: apply(Op.SQRT, f), (Op.SQRT,)),
    Guise(np.reciprocal, lambda y: y**-2, lambda f: apply(Op.DIV, 1, f), (Op.DIV,)),
    Guise(
        lambda y: y**-2,
        lambda y: y**-3,
        lambda f: apply(Op.DIV, 1, apply(Op.SQRT, f)),
        (Op.DIV, Op.SQRT),
    ),
]


def hunt_for(home: Island, rng: np.random.Generator, work: float) -> None:
    """Spend the work on hunts, and let the island adopt what they find."""
    while work > _OVERHEAD:
        effort = min(rng.choice(_EFFORTS), work)
        # Once a law is in hand, only a shorter form of it is of interest.
        largest = int(home.archive.losses.argmin()) + 6 if home.is_exact else home.max_size
        home.adopt(_hunt(home, rng, effort, min(largest, home.max_size)))
        work -= effort + _OVERHEAD
    if home.is_exact:
        home.adopt([to_formula(home.simplified(to_expression(home.front()[-1])))])


def _hunt(home: Island, rng: np.random.Generator, work: float, max_size: int) -> list[Array]:
    rows = int(rng.choice([64, 128, 128, 256]))
    sample = home.problem.subset(np.sort(rng.permutation(min(home.problem.rows, 4096))[:rows]))
    strategy = law_strategy(home.strategy.operators, rng)
    sign = 1.0 if np.median(sample.target) > 0 else -1.0
    guise = _pick_guise(sample, sign, strategy.operators, rng)
    problem = _disguised(sample, sign, guise, relative=rng.random() < 0.5)
    cap = min(int(rng.integers(22, 44)), max_size)
    island = Island.settle(problem, home.box, strategy, cap, home.scratch_pool)
    if rng.random() < 0.5:
        island.adopt(_power_laws(problem, home.box, strategy.operators))
    island.explore(rng, work)
    if guise is None:
        return island.front()
    found = [apply(Op.MUL, sign, guise.back(to_expression(formula))) for formula in island.front()]
    # Simplifying costs as much as a hunt.
    is_promising = island.archive.losses.min() < _PROMISING * island.baseline
    return [to_formula(home.simplified(each) if is_promising else each) for each in found]


def _pick_guise(
    sample: Problem, sign: float, operators: int, rng: np.random.Generator
) -> Guise | None:
    """Only a target of one sign has guises. Noise may push a few small values across zero."""
    guise = _GUISES[rng.integers(len(_GUISES))]
    magnitudes = sign * sample.target
    is_possible = -0.02 * magnitudes.max() < magnitudes.min() and 1e-30 < magnitudes.max() < 1e30
    is_possible = is_possible and sample.loss == LossKind.SQUARED
    is_allowed = all(allows(operators, op) for op in guise.needs)
    return guise if is_possible and is_allowed and rng.random() < 0.5 else None


def _disguised(sample: Problem, sign: float, guise: Guise | None, relative: bool) -> Problem:
    """Weights keep errors in the target's own units or, if `relative`, in shares of its value."""
    target, weights = sample.target, sample.weights
    if relative and sample.loss == LossKind.SQUARED:
        softening = np.quantile(target**2, 0.2) + 1e-12 * np.max(target**2) + 1e-300
        weights = weights * (softening / (target**2 + softening))
    if guise is not None:
        magnitudes = np.maximum(sign * target, 1e-9 * np.max(sign * target))
        target = guise.forward(magnitudes)
        weights = weights * (sign * sample.target > 0) / guise.slope(magnitudes) ** 2
    return Problem.of(
        sample.inputs, target, weights, sample.leaf_sizes, sample.loss, sample.threshold
    )


def _power_laws(problem: Problem, box: Array, operators: int) -> list[Array]:
    """The product of powers that a straight line through the logarithms gives, rounded and not."""
    positive = np.flatnonzero(box[:, 0] > 0)
    usable = problem.target != 0
    if not allows(operators, Op.POW) or not 0 < len(positive) <= min(16, usable.sum() // 3):
        return []
    logs = np.log(problem.inputs[positive, : problem.rows][:, usable]).T
    heights = np.log(np.abs(problem.target[usable]))
    middles = logs.mean(axis=0)
    exponents = np.linalg.lstsq(logs - middles, heights - heights.mean())[0].clip(-20, 20)
    formulas = []
    for powers in (np.round(exponents), np.round(2 * exponents) / 2):
        level = np.clip(heights.mean() - (middles * powers).sum(), -600, 600)
        product = constant(np.copysign(np.exp(level), np.median(problem.target)))
        for column, power in zip(positive, powers, strict=True):
            if power:
                op = Op.DIV if power < 0 and allows(operators, Op.DIV) else Op.MUL
                exponent = -power if op is Op.DIV else power
                product = apply(op, product, apply(Op.POW, variable(int(column)), exponent))
        formulas.append(to_formula(product))
    return formulas
