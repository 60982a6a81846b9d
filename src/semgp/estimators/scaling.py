"""Standardising for a search, as expressions that become part of the formula."""

from dataclasses import dataclass

import numpy as np

from semgp.data.training import Inputs, Training, weighted_moments
from semgp.estimators.run import Target
from semgp.expr.compose import substitute
from semgp.expr.evaluate import Program
from semgp.expr.graph import Graph, apply, shifted, variable
from semgp.expr.operators import Op
from semgp.fitting.losses import LOSSES
from semgp.fitting.problem import Problem, with_padding


@dataclass(frozen=True)
class Scaling:
    inputs: Inputs
    centre: float = 0.0
    unit: float = 1.0
    """The target is `centre + unit * the search's output`."""

    @classmethod
    def of(cls, data: Training, target: Target, standardize: bool, centred: bool) -> Scaling:
        inputs = data.standard if standardize else data.plain
        if not standardize or not LOSSES[target.loss].has_scale:
            return cls(inputs)
        (centre,), (unit,) = weighted_moments(target.values[None], data.rows.weights)
        if centred:
            return cls(inputs, float(centre), float(unit))
        return cls(inputs, 0.0, float(np.hypot(centre, unit)))

    @property
    def extra_size(self) -> int:
        """The nodes that `unscaled` adds round a search's result."""
        return self._wrapper.sizes[0] - 1

    def problems(self, data: Training, target: Target) -> tuple[Problem, Problem | None]:
        """For the training rows, and for the test rows if there are any."""
        problem = data.problem(self.inputs, self._scaled(target.values), target.loss)
        if target.test is None:
            return problem, None
        matrix, values = target.test
        inputs = Program(self.inputs.graph)(matrix, with_padding(np.arange(len(matrix))))
        return problem, Problem.of(
            inputs, self._scaled(values), np.ones(len(values)), problem.leaf_sizes, problem.loss
        )

    def unscaled(self, found: Graph) -> Graph:
        """A search's result as a formula of the user's columns, in the target's units."""
        return substitute(self._wrapper, found, self.inputs.graph)

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return np.asarray((values - self.centre) / (self.unit or 1))

    @property
    def _wrapper(self) -> Graph:
        scaled = variable(0) if self.unit == 1 else apply(Op.MUL, self.unit, variable(0))
        return Graph.of(shifted(scaled, self.centre))
