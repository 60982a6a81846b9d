"""Expressions as they are written, with constants that can be fitted and measured."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from semgp.compiled.algebra import cholesky
from semgp.compiled.jit import kernel
from semgp.compiled.memory import Array, padded
from semgp.expr.graph import Expr, to_postfix
from semgp.expr.operators import Op
from semgp.fitting.convert import to_expression
from semgp.fitting.formula import MAX_NODES
from semgp.fitting.least_squares import (
    RIDGE,
    FitBuffers,
    Stopping,
    block_rows,
    fit_constants,
    invert_gram,
    linearize,
    orthonormal_row,
)
from semgp.fitting.problem import Problem

_BLOCK_ROWS = 512


class Curvature(NamedTuple):
    """How the loss changes with the free constants."""

    loss: float
    gram: Array
    """Half the loss's second derivatives, by the Gauss-Newton approximation."""
    inverse: Array
    leverages: Array
    """For each row, the share of a change in its target that its fitted value would follow."""


class Curve(NamedTuple):
    nodes: Array
    """A postfix tree in which each constant is a node of its own."""
    free: Array
    """The places of the constants to fit."""
    twins: Array
    """For each node, the next place of the same constant, or -1."""

    @classmethod
    def of(cls, expression: Expr) -> Curve:
        """Every constant is free, except for 1, -1, and exponents that are whole or half.

        Equal constants are one, as in x^n/(x^n + k).
        """
        nodes = to_postfix(expression)
        values, are_exponents = nodes["shift"], np.roll(nodes["op"] == Op.POW.value, -1)
        is_fixed = np.where(are_exponents, values % 0.5 == 0, np.abs(values) == 1)
        places = np.flatnonzero((nodes["op"] == Op.CONSTANT.value) & ~is_fixed)
        return cls.with_parameters(nodes, places.tolist(), values[places].tolist())

    @classmethod
    def with_parameters(cls, nodes: Array, places: Iterable[int], names: Iterable[Any]) -> Curve:
        """The constants at these places are free. Those of one name stay equal."""
        twins, first, last = np.full(len(nodes), -1), dict[Any, int](), dict[Any, int]()
        for place, name in zip(places, names, strict=True):
            if name in last:
                twins[last[name]] = place
            last[name] = place
            first.setdefault(name, place)
        return cls(nodes, np.array(list(first.values()), np.int64), twins)

    @property
    def expression(self) -> Expr:
        return to_expression(self.nodes)

    @property
    def values(self) -> Array:
        values: Array = self.nodes["shift"][self.free]
        return values

    @property
    def are_exponents(self) -> Array:
        """For each free constant. In postfix order an exponent comes just before its power."""
        return np.asarray(self.nodes["op"].take(self.free + 1, mode="wrap") == Op.POW.value)

    def with_values(self, values: Array) -> Curve:
        nodes = self.nodes.copy()
        nodes["shift"][self.free] = values
        for place in np.flatnonzero(self.twins >= 0).tolist():
            nodes["shift"][self.twins[place]] = nodes["shift"][place]
        return self._replace(nodes=nodes)

    def fitted(self, problem: Problem, box: Array, stopping: Stopping) -> Curve | None:
        """At the nearest least loss. None if it has a pole in the box."""
        (values,), (loss,) = self.fits_from(self.values[None], problem, box, stopping)
        return self.with_values(values) if loss < math.inf else None

    def fits_from(
        self, starts: Array, problem: Problem, box: Array, stopping: Stopping, held: int = 0
    ) -> tuple[Array, Array]:
        """The values and the loss reached from each row of `starts`, whose last `held` stay put."""
        values, losses = np.array(starts, np.float64, order="C"), np.empty(len(starts))
        if len(self.nodes) > MAX_NODES:  # The kernels have no room for it.
            return values, np.full(len(starts), math.inf)
        buffers, moving = self._buffers(problem), len(self.free) - held
        _fit_each(problem, box, buffers, self.nodes.copy(), moving, stopping, values, losses)
        return values, losses

    def curvature(self, problem: Problem, rows: int = 0) -> Curvature:
        """With the leverages of the first `rows`."""
        fit, count = self._buffers(problem), len(self.free)
        leverages = np.zeros(padded(rows))
        loss = _measure(problem, fit, self.nodes, count, leverages)
        lower = fit.gram[:count, :count]
        gram = np.where(np.tri(count, dtype=bool), lower, lower.T)
        return Curvature(loss, gram, fit.other_gram[:count, :count].copy(), leverages[:rows])

    def _buffers(self, problem: Problem) -> FitBuffers:
        rows = min(problem.inputs.shape[1], _BLOCK_ROWS)
        fit = FitBuffers.of(len(self.nodes), len(self.free), rows)
        fit.codes[: len(self.free)] = 2 * self.free + 1
        return fit._replace(twins=self.twins)


@kernel
def _fit_each(
    problem: Problem,
    box: Array,
    fit: FitBuffers,
    formula: Array,
    moving: int,
    stopping: Stopping,
    values: Array,
    losses: Array,
) -> None:
    for start in range(len(values)):
        for k in range(values.shape[1]):
            formula[fit.codes[k] >> 1].shift = values[start, k]
        losses[start] = fit_constants(problem, box, fit, formula, moving, math.inf, stopping)
        for k in range(moving):
            values[start, k] = formula[fit.codes[k] >> 1].shift


@kernel
def _measure(
    problem: Problem, fit: FitBuffers, formula: Array, constants: int, leverages: Array
) -> float:
    loss = linearize(problem, fit, formula, constants, (0, problem.inputs.shape[1]), fit.gram)
    cholesky(fit.gram, constants, RIDGE, fit.factor)
    block = block_rows(problem, fit)
    for start in range(0, len(leverages), block):
        count = min(block, len(leverages) - start)
        linearize(problem, fit, formula, constants, (start, start + count), fit.other_gram)
        for k in range(constants):
            row = orthonormal_row(fit, k, count)
            for i in range(count):
                leverages[start + i] += row[i] * row[i]
    invert_gram(fit, constants)
    return loss
