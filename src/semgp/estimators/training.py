"""A user's training data, checked and made ready for a search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from semgp.compiled.memory import Array
from semgp.errors import InputError
from semgp.estimators.rows import Rows, canonical_rows
from semgp.expr.evaluate import Program
from semgp.expr.graph import Expr, Graph, variable
from semgp.model.columns import Column, as_numbers, frame_names
from semgp.search.problem import Problem, with_padding

MAX_MAGNITUDE = 1e150  # Squares must not overflow.


@dataclass(frozen=True)
class Training:
    matrix: Array
    """The table as given: matrix[row, column]."""
    rows: Rows
    target: Array
    """One value for each of `rows`."""
    columns: tuple[Column, ...]
    target_name: str
    by_name: bool
    features: list[Expr]
    """What a search may build on, as expressions of the columns."""

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any) -> "Training":
        given_names = frame_names(X)
        matrix = _numeric_matrix(X, given_names)
        names = given_names or [f"x{k}" for k in range(matrix.shape[1])]
        target_name = str(getattr(y, "name", None) or "y")
        target = numeric_target(y, target_name)
        check_consistent_length(matrix, target)
        weights = _checked_weights(sample_weight, len(target))
        counted = matrix if weights.all() else matrix[weights > 0]
        lows, highs = counted.min(axis=0).tolist(), counted.max(axis=0).tolist()
        columns = tuple(map(Column, names, lows, highs))
        for column in columns:
            _check_range(column.name, column.low, column.high)
        rows = canonical_rows(matrix, target, weights)
        features = [variable(k) for k in range(len(columns))]
        by_name = given_names is not None
        return cls(matrix, rows, target[rows.places], columns, target_name, by_name, features)

    def inputs(self, features: Graph) -> Array:
        """The features' values on the distinct rows, padded."""
        return Program(features)(self.matrix, with_padding(self.rows.places))

    def problem(self, features: Graph, target: Array) -> Problem:
        return Problem.of(
            self.inputs(features), target, self.rows.weights, np.array(features.sizes)
        )


def numeric_target(y: Any, name: str) -> Array:
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None")
    target = as_numbers(column_or_1d(y, warn=True), name)
    _check_range(name, target.min(initial=0), target.max(initial=0))
    return target


def weighted_moments(values: Array, weights: Array) -> tuple[Array, Array]:
    """The mean and standard deviation of each row of `values`. No BLAS, to keep the bits."""
    shares = weights / weights.sum()
    gaps = values[:, : len(weights)] - values[:, :1]  # A constant row then has no spread at all.
    offsets = np.einsum("ki,i->k", gaps, shares)
    gaps -= offsets[:, None]
    return values[:, 0] + offsets, np.sqrt(np.einsum("ki,ki,i->k", gaps, gaps, shares))


def _numeric_matrix(X: Any, names: Sequence[str] | None) -> Array:
    if names:
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise InputError(f"the data has two columns named {twice!r}; rename one")
        X = np.array([as_numbers(X[label], str(label)) for label in X.columns]).T
    matrix: Array = check_array(X, dtype=np.float64, ensure_all_finite=False)
    return matrix


def _check_range(name: str, low: float, high: float) -> None:
    if np.isnan(low):
        raise InputError(f"column {name!r} has an empty cell (NaN); fill it or remove the row")
    if np.isinf([low, high]).any():
        raise InputError(
            f"column {name!r} holds an infinite value (inf); correct or remove the row"
        )
    if max(-low, high) > MAX_MAGNITUDE:
        raise InputError(f"column {name!r} holds a value beyond {MAX_MAGNITUDE:g}; rescale it")


def _checked_weights(sample_weight: Any, count: int) -> Array:
    if sample_weight is None:
        return np.ones(count)
    weights = np.asarray(sample_weight, np.float64)
    if weights.ndim == 0:
        weights = np.full(count, weights)
    if weights.shape != (count,):
        raise InputError(f"sample_weight has the shape {weights.shape}; give one weight a row")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight must be finite and not negative")
    if not weights.any():
        raise InputError("every sample weight is zero; at least one must be positive")
    return weights
