"""Candidates from dimensional analysis.

A sound law is a product of powers that has the target's dimension, times a function of
dimensionless groups (Buckingham, 1914). Few such products are simple, so all are tried, each with
every short function of every simple group.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Set
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros
from semgp.expr.evaluate import Program
from semgp.expr.graph import (
    Expr,
    Graph,
    apply,
    chain,
    constant,
    substituted,
    to_postfix,
    tree_size,
    variable,
)
from semgp.expr.operators import Op
from semgp.expr.simplify import simplify
from semgp.fitting.measure import outputs_of, sign_in
from semgp.fitting.problem import Problem, with_padding
from semgp.select.prices import NODE_PRICE, STANDARD_SHARE
from semgp.select.units import Units

_MOST_SUBSETS = 3000  # Of each size.
_FINEST_ROOT, _HIGHEST_POWER = 6, 8
_MOST_PRODUCTS, _MOST_GROUPS, _SEARCHED_GROUPS = 300, 60, 12
_SAMPLE_ROWS, _KEPT = 48, 24
_MOST_SUMMANDS, _KEPT_SUMS = 40, 3
_GROUP_POWERS = np.array([0, 1, -1, 2, -2, 0.5, -0.5])
_ROUNDING = 1e-13  # Of the sum of squares. The screening cannot tell smaller losses apart.


class Reduced(NamedTuple):
    """The target over a product of powers, as a problem in the dimensionless groups."""

    problem: Problem
    product: Expr
    groups: list[Expr]

    def restored(self, expression: Expr) -> Expr:
        return apply(Op.MUL, self.product, substituted(expression, self.groups.__getitem__))


class DimensionalAnalysis:
    def __init__(self, problem: Problem, units: Units, operators: Set[Op]) -> None:
        self._problem, self._box, self._operators = problem, problem.box, operators
        dimensions, target = units.features[:, :-1], units.target[:-1]
        self._simplest = self._usable(_groups(dimensions), _SEARCHED_GROUPS)
        bases = _products(dimensions, target, range(len(dimensions)))
        # If the columns cannot make the target's unit, a constant will, beside any product.
        self._products = self._times_groups(bases if len(bases) else _free_products(problem), 2)
        groups = self._times_groups(np.zeros((1, len(dimensions))), 2)
        self._groups = groups[groups.any(axis=1) & (groups % 1 == 0).all(axis=1)][:_MOST_GROUPS]
        self._best_product = constant(1)
        sizes = [tree_size(_product(powers)) for powers in self._usable(bases, 1)]
        self.forced = STANDARD_SHARE * NODE_PRICE * sum(sizes)

    def candidates(self) -> list[Expr]:
        """The best that need only one constant, by a rough description length."""
        rows, shapes = self._problem.head(_SAMPLE_ROWS), _shapes(frozenset(self._operators))
        products, groups = (list(map(_product, each)) for each in (self._products, self._groups))
        if not products:
            return []
        pairs = [(constant(1), constant(1)), *itertools.product(shapes, groups)]
        factors, roots = np.ones((1, rows.rows)), np.sqrt(rows.weights)
        if groups:
            cells = _values(groups, rows).reshape(-1, 1)
            factors = np.vstack([factors, Program(Graph.of(*shapes))(cells).reshape(-1, rows.rows)])
        with np.errstate(all="ignore"):
            terms, goal = _values(products, rows) * roots, rows.target * roots
            pulls = np.einsum("pi,fi->pf", terms * goal, factors)
            scales = pulls / np.einsum("pi,fi->pf", terms**2, factors**2)
            shares = (1 - scales * pulls / (np.square(goal).sum() + 1e-300)).clip(_ROUNDING)
        sizes = np.add.outer(*([tree_size(x) for x in each] for each in (shapes, groups))).ravel()
        nodes = np.add.outer(list(map(tree_size, products)), np.append(0, sizes))
        lengths = rows.rows * np.log(shares) / 2 + STANDARD_SHARE * NODE_PRICE * nodes
        lengths[~np.isfinite(lengths + scales)] = math.inf
        best = np.argpartition(lengths.ravel(), min(_KEPT, lengths.size - 1))[:_KEPT]
        found = []
        for product, factor in zip(*np.unravel_index(best, lengths.shape), strict=True):
            if lengths[product, factor] < math.inf:
                shape, group = pairs[factor]
                parts = products[product], substituted(shape, [group].__getitem__)
                found.append(chain(Op.MUL, [constant(scales[product, factor]), *parts]))
        self._best_product = products[int(lengths.min(axis=1).argmin())]
        found += _plain_sums(products[:_MOST_SUMMANDS], terms[:_MOST_SUMMANDS], goal)
        return list(dict.fromkeys(map(self.written, found)))

    def reduced(self) -> Reduced | None:
        """With the product that did best among the candidates. None without a group."""
        problem, groups = self._problem, list(map(_product, self._simplest))
        divisors = outputs_of(to_postfix(self._best_product), problem)[: problem.rows]
        rows = np.flatnonzero((np.abs(divisors) > 1e-100) & (np.abs(divisors) < 1e100))
        if not groups or len(rows) < 2:
            return None
        inputs = aligned_zeros(len(groups), len(with_padding(rows)))
        inputs[:] = _values(groups, problem)[:, with_padding(rows)]
        labels = problem.target[rows] / divisors[rows], problem.weights[rows] * divisors[rows] ** 2
        return Reduced(
            Problem.of(inputs, *labels, np.ones(len(groups), int)), self._best_product, groups
        )

    def written(self, expression: Expr) -> Expr:
        """The shorter of a*(1 + b/a) and a + b."""

        def sign_of(part: Expr) -> int:
            return sign_in(to_postfix(part), self._box)

        ways = (simplify(expression, self._operators, sign_of, clears=x) for x in (False, True))
        return min(ways, key=tree_size)

    def _times_groups(self, powers: Array, count: int) -> Array:
        steps = (_GROUP_POWERS[:, None, None] * self._simplest).reshape(-1, powers.shape[1])
        for _ in range(count if len(steps) else 0):
            powers = (self._usable(powers, _MOST_GROUPS)[:, None] + steps).reshape(
                -1, steps.shape[1]
            )
        return self._usable(powers, _MOST_PRODUCTS)

    def _usable(self, powers: Array, most: int) -> Array:
        """The simplest rows of exponents whose products are defined all over the box."""
        (low, high), powers = self._box.T, np.unique(powers.round(9) + 0.0, axis=0)
        has_pole, has_root = (powers < 0) & (low <= 0) & (high >= 0), (powers % 1 != 0) & (low < 0)
        powers = powers[~(has_pole | has_root | (np.abs(powers) > _HIGHEST_POWER)).any(axis=1)]
        costs = 2 * (powers != 0) + (np.abs(powers) > 1) + (powers % 1 != 0) + np.abs(powers) / 100
        simplest: Array = powers[costs.sum(axis=1).argsort(kind="stable")[:most]]
        return simplest


def _plain_sums(products: list[Expr], terms: Array, goal: Array) -> Iterator[Expr]:
    """The best multiples of a sum or difference of three products."""
    if len(products) < 3 or not np.abs(terms).max() < 1e100:
        return
    overlaps, pulls = np.einsum("ji,ki->jk", terms, terms), np.einsum("ki,i->k", terms, goal)
    subsets = np.array(list(itertools.combinations(range(len(products)), 3)))
    signs = np.array([(1, *rest) for rest in itertools.product((1, -1), repeat=2)])
    grams = overlaps[subsets[:, :, None], subsets[:, None, :]]
    along = np.einsum("sj,tj->st", pulls[subsets], signs)
    scales = along / np.einsum("sjk,tj,tk->st", grams, signs, signs).clip(1e-300)
    for place in (-scales * along).ravel().argsort(kind="stable")[:_KEPT_SUMS]:
        subset, pattern = divmod(place, len(signs))
        pairs = zip(signs[pattern].tolist(), subsets[subset], strict=True)
        total = chain(Op.ADD, (apply(Op.MUL, sign, products[k]) for sign, k in pairs))
        yield apply(Op.MUL, scales[subset, pattern], total)


def _products(dimensions: Array, wanted: Array, features: range) -> Array:
    """Rows of exponents that give the wanted dimension, with no feature to spare."""
    found = [np.zeros((int(not wanted.any()), len(dimensions)))]
    for size in range(1, min(len(features), dimensions.shape[1]) + 1 if wanted.any() else 0):
        every = itertools.combinations(features, size)
        subsets = np.array(list(itertools.islice(every, _MOST_SUBSETS)))
        bases = dimensions[subsets].mT
        powers = np.linalg.pinv(bases) @ wanted
        is_met = np.isclose((bases @ powers[..., None])[..., 0], wanted).all(axis=1)
        is_met &= np.linalg.matrix_rank(bases) == size
        rows = np.zeros((len(subsets), len(dimensions)))
        np.put_along_axis(rows, subsets, powers, axis=1)
        found.append(rows[is_met])
    return np.concatenate(found)


def _groups(dimensions: Array) -> Array:
    """The dimensionless products with no feature to spare, in whole powers, either way up."""
    found = []
    for k, own in enumerate(np.eye(len(dimensions))):
        for group in own - _products(dimensions, dimensions[k], range(k + 1, len(dimensions))):
            multiples = (group * factor for factor in range(1, _FINEST_ROOT + 1))
            found += [x.round() for x in multiples if np.allclose(x, x.round())][:1]
    groups = np.reshape(found, (-1, len(dimensions)))
    return np.concatenate([groups, -groups])


def _free_products(problem: Problem) -> Array:
    """1, each feature, and the power law that a line through the logarithms gives."""
    inputs, count = problem.inputs[:, : problem.rows], len(problem.inputs)
    usable, positive = problem.target != 0, inputs.min(axis=1) > 0
    logs = np.vstack([np.log(inputs[positive][:, usable]), np.ones(usable.sum())])
    powers = np.zeros(count)
    powers[positive] = np.linalg.lstsq(logs.T, np.log(np.abs(problem.target[usable])))[0][:-1]
    return np.vstack([np.zeros(count), np.eye(count), powers.round(), (2 * powers).round() / 2])


def _product(powers: Array) -> Expr:
    factors = [apply(Op.POW, variable(k), x) for k, x in enumerate(powers.tolist()) if x]
    return simplify(chain(Op.MUL, factors or [constant(1)]))


def _values(expressions: list[Expr], rows: Problem) -> Array:
    return Program(Graph.of(*expressions))(rows.inputs[:, : rows.rows].T)


@functools.cache
def _shapes(operators: frozenset[Op]) -> list[Expr]:
    """Short functions of one variable that have no constant to fit."""
    x = variable(0)
    functions = [op for op in Op if op in operators and op > Op.NEG and op is not Op.ABS]
    inner = [x, *(apply(op, x) for op in functions), apply(Op.EXP, apply(Op.NEG, x))]

    def outer(part: Expr) -> Iterator[Expr]:
        for each in (part, apply(Op.SQUARE, part), apply(Op.SQRT, part)):
            yield from (each, apply(Op.DIV, 1, each))

    parts = [*inner[1:], *(apply(op, 1, each) for op in (Op.ADD, Op.SUB) for each in inner)]
    shapes = (shape for part in parts for shape in outer(part))
    allowed = {Op.CONSTANT, Op.VARIABLE, *operators}
    return [x for x in shapes if allowed >= {*Graph.of(x).nodes["op"].tolist()}]
