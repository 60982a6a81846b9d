"""Cautious linear formulas, for tables too small or too wide to support a search.

A search picks the few columns that happen to fit best. Where many each say a little, it is better
to shrink them all, by partial least squares, and then copy that fit with as few as will do.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros
from semgp.expr.graph import apply, constant, variable
from semgp.expr.operators import Op
from semgp.fitting.convert import to_formula
from semgp.fitting.measure import newton_model
from semgp.fitting.problem import Problem, loss_of
from semgp.search.steered.folds import Fold
from semgp.search.steered.validation import Front, output_range

_COMPONENTS = (1, 2, 3, 5, 8, 13)
_NEWTON_STEPS = 4
_ROUNDING = 1e-24


def linear_seconds(problem: Problem) -> float:
    """Roughly how long `linear_fronts` takes."""
    return problem.inputs.size * (6e-7 if problem.loss else 2.5e-7)


def linear_fronts(
    problem: Problem, folds: Sequence[Fold], max_size: int, must_stop: Callable[[], bool]
) -> list[Front] | None:
    """Formulas by size, for all rows and then for each fold's, shrunk as validation favours."""
    fits, losses, fronts = [], np.zeros(len(_COMPONENTS)), []
    for fold in folds:
        fits.append(fit := _LinearFit(fold.island.problem))
        unseen, limits = problem.subset(fold.unseen), output_range(fold.island.problem)
        for k, components in enumerate(_COMPONENTS):
            if must_stop():
                return None
            slopes, intercept = fit.shrunk(components)
            outputs = intercept + np.einsum("k,ki->i", slopes, unseen.inputs)
            losses[k] += loss_of(outputs.clip(*limits), unseen)
    for fit in (_LinearFit(problem), *fits):
        if must_stop():
            return None
        fronts.append(dict(fit.shortened(*fit.shrunk(_COMPONENTS[losses.argmin()]), max_size)))
    return fronts


def least_squares_front(problem: Problem, max_size: int) -> Front:
    """Next to unshrunk, for a few columns."""
    fit = _LinearFit(problem)
    return dict(fit.shortened(*fit.shrunk(_COMPONENTS[-1]), max_size))


class _LinearFit:
    """Products go through `einsum`, whose bits do not depend on a thread count."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        inputs = problem.inputs[:, : problem.rows]
        self.means = np.einsum("ki,i->k", inputs, problem.weights)
        centred = inputs - self.means[:, None]
        spreads = np.sqrt(np.einsum("ki,ki,i->k", centred, centred, problem.weights))
        self.spreads = np.where(spreads > 1e-12 * np.abs(self.means), spreads, np.inf)
        self._standard = centred / self.spreads[:, None]

    def shrunk(self, components: int) -> tuple[Array, float]:
        """Slopes in the features' own units, and the intercept."""
        problem = self._problem
        outputs = aligned_zeros(problem.inputs.shape[1])
        for _ in range(_NEWTON_STEPS if problem.loss else 1):
            weights, goals = newton_model(outputs, problem)
            weights = weights / weights.sum()
            slopes, level = _least_squares(self._standard, goals, weights, components)
            outputs[: problem.rows] = level + np.einsum("k,ki->i", slopes, self._standard)
        return self._in_units(slopes, level, slice(None))

    def shortened(
        self, slopes: Array, intercept: float, max_size: int
    ) -> Iterator[tuple[int, Array]]:
        """Formulas of one more term each, which come ever nearer the given linear one."""
        problem, roots = self._problem, np.sqrt(self._problem.weights)
        level = intercept + float(np.einsum("k,k", slopes, self.means))
        columns = self._standard * roots
        goal = np.einsum("k,ki->i", slopes * np.nan_to_num(self.spreads, posinf=0), columns)
        # For the part of each column that the chosen ones do not explain: its squared length, its
        # pull on the goal, and its recipe from them.
        norms, pulls = np.einsum("ki,ki->k", columns, columns), np.einsum("ki,i->k", columns, goal)
        chosen, recipes, fitted, size = list[int](), np.zeros((len(slopes), 0)), np.zeros(0), 1
        while True:
            yield size, self._formula(chosen, fitted, level)
            gains = np.where(norms > 1e-8, pulls**2 / (norms + 1e-8), 0) / (3 + problem.leaf_sizes)
            best = int(gains.argmax())
            size += 3 + int(problem.leaf_sizes[best])
            if size > max_size or gains[best] <= _ROUNDING * np.einsum("i,i", goal, goal):
                return
            chosen.append(best)
            recipe = np.append(recipes[best], 1.0)
            axis = np.einsum("k,ki->i", recipe, columns[chosen])
            shares = np.einsum("ki,i->k", columns, axis) / norms[best]
            fitted = np.append(fitted, 0.0) + pulls[best] / norms[best] * recipe
            norms, pulls = norms - shares**2 * norms[best], pulls - shares * pulls[best]
            recipes = np.pad(recipes, ((0, 0), (0, 1))) - shares[:, None] * recipe

    def _in_units(
        self, slopes: Array, level: float, columns: slice | list[int]
    ) -> tuple[Array, float]:
        slopes = slopes / self.spreads[columns]
        return slopes, level - float(np.einsum("k,k", slopes, self.means[columns]))

    def _formula(self, columns: list[int], standard_slopes: Array, level: float) -> Array:
        slopes, intercept = self._in_units(standard_slopes, level, columns)
        total = constant(intercept)
        for k, column in enumerate(columns):
            total = apply(Op.ADD, total, variable(column)) if k else variable(column)
        formula = to_formula(total)
        formula["scale"][formula["op"] == Op.VARIABLE] = slopes
        formula["shift"][-1] = intercept
        return formula


def _least_squares(inputs: Array, goals: Array, weights: Array, steps: int) -> tuple[Array, float]:
    """Conjugate gradients, stopped early: that is partial least squares."""
    means, level = np.einsum("ki,i->k", inputs, weights), float(np.einsum("i,i", goals, weights))
    slopes, residual = np.zeros(len(inputs)), goals - level
    direction, before = np.zeros(len(inputs)), np.inf
    for _ in range(steps):
        gradient = np.einsum("ki,i->k", inputs, weights * residual)
        steepness = np.einsum("k,k", gradient, gradient)
        direction, before = gradient + steepness / before * direction, steepness
        change = np.einsum("k,ki->i", direction, inputs) - np.einsum("k,k", direction, means)
        stiffness = np.einsum("i,i,i", change, change, weights)
        if not stiffness > _ROUNDING * np.einsum("i,i,i", goals, goals, weights):
            break
        slopes += steepness / stiffness * direction
        residual -= steepness / stiffness * change
    return slopes, level - float(np.einsum("k,k", slopes, means))
