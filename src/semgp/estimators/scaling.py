"""Standardising for a search, as expressions that become part of the formula."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from semgp.errors import InputError
from semgp.estimators.training import Training, numeric_target, weighted_moments
from semgp.expr.compose import substitute
from semgp.expr.evaluate import Program
from semgp.expr.graph import Expr, Graph, apply, constant, variable
from semgp.expr.operators import Op
from semgp.model.columns import to_matrix
from semgp.search.problem import Problem, with_padding


@dataclass(frozen=True)
class Scaling:
    features: Graph
    """From the columns to the search's inputs."""
    centre: float = 0.0
    unit: float = 1.0
    """The target is `centre + unit * the search's output`."""

    @classmethod
    def of(cls, data: Training, standardize: bool) -> "Scaling":
        features = Graph.of(*data.features)
        if not standardize:
            return cls(features)
        means, spreads = weighted_moments(data.inputs(features), data.rows.weights)
        (centre,), (unit,) = weighted_moments(data.target[None], data.rows.weights)
        standard = [
            apply(Op.DIV, _shifted(feature, -mean), spread)
            for feature, mean, spread in zip(data.features, means, spreads, strict=True)
            if spread > 0
        ]
        return cls(Graph.of(*standard or [constant(0)]), float(centre), float(unit))

    @property
    def extra_size(self) -> int:
        """The nodes that `unscaled` adds round a search's result."""
        return self._wrapper.sizes[0] - 1

    def training_problem(self, data: Training) -> Problem:
        return data.problem(self.features, (data.target - self.centre) / (self.unit or 1))

    def test_problem(self, data: Training, eval_set: Any) -> Problem:
        pair = eval_set[0] if isinstance(eval_set, list) and len(eval_set) == 1 else eval_set
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError("eval_set must be one pair (X, y)")
        matrix = to_matrix(pair[0], data.columns, self.features.columns, data.by_name)
        target = (numeric_target(pair[1], data.target_name) - self.centre) / (self.unit or 1)
        if not 0 < len(target) == len(matrix):
            raise InputError(f"eval_set has {len(matrix)} rows and {len(target)} targets")
        inputs = Program(self.features)(matrix, with_padding(np.arange(len(matrix))))
        return Problem.of(inputs, target, np.ones(len(target)), np.array(self.features.sizes))

    def unscaled(self, found: Graph) -> Graph:
        """A search's result as a formula of the user's columns, in the target's units."""
        return substitute(self._wrapper, found, self.features)

    @property
    def _wrapper(self) -> Graph:
        scaled = variable(0) if self.unit == 1 else apply(Op.MUL, self.unit, variable(0))
        return Graph.of(_shifted(scaled, self.centre))


def _shifted(expression: Expr, amount: float) -> Expr:
    return (
        apply(Op.ADD if amount > 0 else Op.SUB, expression, abs(amount)) if amount else expression
    )
