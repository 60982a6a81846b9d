"""What a search is asked to fit."""

import math
from typing import Any, NamedTuple

import numpy as np

from semgp.compiled.jit import inlined, kernel
from semgp.compiled.memory import Array, address, aligned_zeros, padded
from semgp.expr.evaluate import Operand
from semgp.fitting.losses import LOSSES, Goal, Loss, LossKind, total_loss

_TARGET, _WEIGHTS = range(2)
_EXACT = 1e-21  # Of the target's variance: what a long formula's rounding errors add up to.
_ROUNDING = 1e-29  # Of its squared mean: the rounding of the target itself.


class Problem(NamedTuple):
    """Rows are padded with weightless copies. The weights sum to 1, so losses are means."""

    inputs: Array
    """inputs[feature, row]"""
    labels: Array
    """Two rows: the target and the weights."""
    leaf_sizes: Array
    """How many nodes each feature takes in the final formula."""
    rows: int
    loss: int
    threshold: float
    quantile: float
    directions: Array
    """For each feature, 1 or -1 if a formula must rise or fall with it, and otherwise 0."""
    may_have_poles: bool = False
    """Whether a formula need only be defined on the rows, and not all over their box."""

    @classmethod
    def of(
        cls,
        inputs: Array,
        target: Array,
        weights: Array,
        leaf_sizes: Array,
        loss: int = LossKind.SQUARED,
    ) -> Problem:
        """`inputs` is already padded; see `with_padding`."""
        labels, free = _labels(target, weights), np.zeros(len(inputs), np.int64)
        return cls(inputs, labels, leaf_sizes, len(target), int(loss), 0.0, 0.5, free)

    @property
    def target(self) -> Array:
        return self.labels[_TARGET, : self.rows]

    @property
    def weights(self) -> Array:
        return self.labels[_WEIGHTS, : self.rows]

    @property
    def family(self) -> Loss:
        return LOSSES[LossKind(self.loss)]

    @property
    def level(self) -> float:
        """The best constant output, or near it."""
        if self.loss == LossKind.QUANTILE:
            options: dict[str, Any] = {"weights": self.weights, "method": "inverted_cdf"}
            return float(np.quantile(self.target, self.quantile, **options))
        return float(self.family.forward(self.mean(self.target)))

    @property
    def is_least_squares(self) -> bool:
        return self.loss == LossKind.SQUARED

    @property
    def floor(self) -> float:
        """The loss of an exact fit. Lower ones differ only by rounding."""
        mean = self.mean(self.target)
        return _EXACT * self.mean((self.target - mean) ** 2) + _ROUNDING * mean**2 + 1e-300

    @property
    def box(self) -> Array:
        """Each feature's lowest and highest value."""
        return np.column_stack([self.inputs.min(axis=1), self.inputs.max(axis=1)])

    def mean(self, values: Array) -> float:
        """The weighted mean of a value for each row. No BLAS, whose bits depend on its threads."""
        return float(np.einsum("i,i", self.weights, values[: self.rows]))

    def with_labels(self, target: Array, weights: Array) -> Problem:
        return self._replace(labels=_labels(target, weights))

    def head(self, rows: int) -> Problem:
        """The rows are in no meaningful order, so this is a fair sample."""
        return self if rows >= self.rows else self.subset(np.arange(rows))

    def subset(self, rows: Array) -> Problem:
        inputs = aligned_zeros(len(self.inputs), padded(len(rows)))
        self.inputs.take(with_padding(rows), axis=1, out=inputs, mode="clip")
        labels = _labels(self.target[rows], self.weights[rows])
        return self._replace(inputs=inputs, labels=labels, rows=len(rows))


def _labels(target: Array, weights: Array) -> Array:
    labels = aligned_zeros(2, padded(len(target)))
    labels[_TARGET] = with_padding(target)
    labels[_WEIGHTS, : len(weights)] = weights / weights.sum()
    return labels


def with_padding(values: Array) -> Array:
    return np.concatenate([values, np.full(padded(len(values)) - len(values), values[-1])])


@inlined
def goal_at(problem: Problem, start: int) -> Goal:
    target = address(problem.labels, _TARGET, start)
    weights = address(problem.labels, _WEIGHTS, start)
    return Goal(target, weights, problem.loss, problem.threshold, problem.quantile)


def loss_of(outputs: Array, problem: Problem) -> float:
    loss = _loss(outputs[None], problem)
    return math.inf if math.isnan(loss) else loss


@kernel
def _loss(outputs: Array, problem: Problem) -> float:
    values = Operand(address(outputs, 0, 0), 1.0, 0.0)
    return float(total_loss(values, goal_at(problem, 0), outputs.shape[1]))
