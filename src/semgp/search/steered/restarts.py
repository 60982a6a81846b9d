"""Restarts: many short searches on few rows, each set up differently, to find a law.

A long search settles on a good approximation and defends it. Fresh starts do not, and a law that
is intricate for the target itself is often plain for its logarithm, reciprocal or square, or
for what is left once a known part is taken away.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import Expr, apply, constant, variable
from semgp.expr.operators import Op
from semgp.fitting.convert import to_expression, to_formula
from semgp.fitting.formula import allows
from semgp.fitting.problem import Problem
from semgp.search.steered.island import Island
from semgp.search.steered.remainders import remainder_of
from semgp.search.steered.strategies import law_strategy
from semgp.select.prices import LAW_NODES


class Transform(NamedTuple):
    """The search fits `forward(|y|)`, and `back` turns its formula into one for |y|."""

    forward: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    back: Callable[[Expr], Expr]
    needs: tuple[Op, ...]


_EFFORTS = (8e6, 8e6, 8e6, 8e6, 2.5e7)  # In work. Most laws come at once, or not at all.
_OVERHEAD = 1.5e6  # The work of setting one up.
_ROWS = (64, 128, 128, 256)
_LARGEST_SIZES = 22, 44
_DETOUR_NODES = 6  # The way to a law's shorter form may lead through a longer one.
_PROMISING = 0.005  # Of the variance. Simplifying costs as much as a restart, so others go without.
_STRAY_SHARE = 0.02  # Of the largest value: so far may noise push a small one across zero.
_PART_CHANCE = 0.4
_TRANSFORMS = [
    Transform(np.log, np.reciprocal, lambda f: apply(Op.EXP, f), (Op.EXP,)),
    Transform(np.square, lambda y: y, lambda f: apply(Op.SQRT, f), (Op.SQRT,)),
    Transform(np.reciprocal, lambda y: y**-2, lambda f: apply(Op.DIV, 1, f), (Op.DIV,)),
    Transform(
        lambda y: y**-2,
        lambda y: y**-3,
        lambda f: apply(Op.DIV, 1, apply(Op.SQRT, f)),
        (Op.DIV, Op.SQRT),
    ),
]


def restart_for(home: Island, plain_weights: Array, rng: np.random.Generator, work: float) -> None:
    """Spend the work on restarts, and let the island adopt what they find.

    `plain_weights` are its rows' weights without the noise model's.
    """
    while work > _OVERHEAD:
        effort, largest = min(rng.choice(_EFFORTS), work), home.max_size
        if home.is_exact:  # Only a shorter form is of interest.
            largest = min(int(home.archive.losses.argmin()) + _DETOUR_NODES, largest)
        sample = _sample(home.problem, plain_weights, rng)
        takes_a_part = sample.may_have_poles and not home.is_exact and rng.random() < _PART_CHANCE
        restart = _restart_on_remainder if takes_a_part else _restart
        home.adopt(restart(home, sample, rng, effort, largest))
        work -= effort + _OVERHEAD
    if home.is_exact:
        home.adopt([to_formula(home.simplified(to_expression(home.front()[-1])))])


def _sample(problem: Problem, plain_weights: Array, rng: np.random.Generator) -> Problem:
    """A few rows, weighted by the noise model, evenly, or so that errors count as shares."""
    rows = np.sort(rng.permutation(problem.rows)[: rng.choice(_ROWS)])
    sample, weights, draw = problem.subset(rows), plain_weights[rows], rng.random()
    if draw < 1 / 3 or not problem.is_least_squares:
        return sample
    if draw < 3 / 4:
        squares = sample.target**2
        softening = np.quantile(squares, 0.2) + 1e-12 * squares.max() + 1e-300
        weights = weights * (softening / (squares + softening))
    return sample.with_labels(sample.target, weights)


def _restart(
    home: Island, sample: Problem, rng: np.random.Generator, work: float, max_size: int
) -> list[Array]:
    strategy = law_strategy(home.strategy.operators, home.strategy.pricing, rng)
    strategy = strategy._replace(functions=home.strategy.functions)
    sign = 1.0 if np.median(sample.target) > 0 else -1.0
    transform = _pick_transform(sample, sign, strategy.operators, rng)
    problem = _transformed(sample, sign, transform) if transform else sample
    largest = min(int(rng.integers(*_LARGEST_SIZES)), max_size)
    island = Island.of(problem, home.box, strategy, largest, home.scratch_pool)
    if rng.random() < 0.5:
        island.adopt(_power_laws(problem, home.box, strategy.operators))
    island.explore(rng, work)
    if transform is None:
        return island.front()
    found = [apply(Op.MUL, sign, transform.back(to_expression(x))) for x in island.front()]
    is_promising = island.archive.losses.min() < _PROMISING * island.baseline
    return [to_formula(home.simplified(each) if is_promising else each) for each in found]


def _restart_on_remainder(
    home: Island, sample: Problem, rng: np.random.Generator, work: float, max_size: int
) -> list[Array]:
    """Keep some terms or factors of a formula in hand, and search for the rest."""
    front = home.front(LAW_NODES)
    parent = home.simplified(to_expression(front[max(rng.integers(len(front), size=2))]))
    remainder = remainder_of(parent, sample, rng)
    if remainder is None:
        return _restart(home, sample, rng, work, max_size)
    found = _restart(home, remainder.problem, rng, work, max_size)
    return [to_formula(remainder.completed(to_expression(x))) for x in found]


def _pick_transform(
    sample: Problem, sign: float, operators: int, rng: np.random.Generator
) -> Transform | None:
    """None half of the time, and always unless the target has one sign and no outliers."""
    transform = _TRANSFORMS[rng.integers(len(_TRANSFORMS))]
    low, high = sorted((sign * sample.target.min(), sign * sample.target.max()))
    is_possible = -_STRAY_SHARE * high < low and 1e-30 < high < 1e30 and sample.is_least_squares
    is_allowed = all(allows(operators, op) for op in transform.needs)
    return transform if is_possible and is_allowed and rng.random() < 0.5 else None


def _transformed(sample: Problem, sign: float, transform: Transform) -> Problem:
    """The weights make a small error count as it would for the target itself."""
    signed = sign * sample.target
    magnitudes = np.maximum(signed, 1e-9 * signed.max())
    weights = sample.weights * (signed > 0) / transform.slope(magnitudes) ** 2
    # A transform may reverse a direction. The island that adopts the result checks those.
    free = sample._replace(directions=np.zeros_like(sample.directions))
    return free.with_labels(transform.forward(magnitudes), weights)


def _power_laws(problem: Problem, box: Array, operators: int) -> list[Array]:
    """The products of whole and of half powers that a straight line through the logarithms gives.

    Where poles are allowed, a column of either sign takes part by its size.
    """
    inputs, is_positive = problem.inputs[:, : problem.rows], box[:, 0] > 0
    columns = np.flatnonzero(inputs.all(axis=1) if problem.may_have_poles else is_positive)
    usable = problem.target != 0
    if not allows(operators, Op.POW) or not 0 < len(columns) <= min(16, usable.sum() // 3):
        return []
    logs = np.log(np.abs(inputs[columns][:, usable])).T
    heights = np.log(np.abs(problem.target[usable]))
    middles = logs.mean(axis=0)
    exponents = np.linalg.lstsq(logs - middles, heights - heights.mean())[0].clip(-20, 20)
    formulas = []
    for powers in (np.round(exponents), np.round(2 * exponents) / 2):
        level = np.clip(heights.mean() - (middles * powers).sum(), -600, 600)
        signs = np.sign(inputs[columns[powers % 2 == 1]]).prod(axis=0)
        product = constant(np.copysign(np.exp(level), np.median(signs * problem.target)))
        for column, power in zip(columns, powers, strict=True):
            if power and (is_positive[column] or power % 1 == 0):
                op = Op.DIV if power < 0 and allows(operators, Op.DIV) else Op.MUL
                exponent = -power if op is Op.DIV else power
                product = apply(op, product, apply(Op.POW, variable(int(column)), exponent))
        formulas.append(to_formula(product))
    return formulas
