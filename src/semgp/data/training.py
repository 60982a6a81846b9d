"""A user's training data, checked and made ready for a search."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from semgp.compiled.memory import Array
from semgp.data.columns import check_range, read_columns
from semgp.data.features import features_of, typical_value
from semgp.data.rows import Rows, canonical_rows
from semgp.errors import InputError
from semgp.expr.evaluate import Program
from semgp.expr.graph import Expr, Graph, apply, constant, shifted
from semgp.expr.operators import Op
from semgp.fitting.losses import LossKind
from semgp.fitting.problem import Problem, with_padding
from semgp.headroom import require_memory
from semgp.model.columns import Column, frame_labels, frame_names, to_matrix
from semgp.model.encoding import encode
from semgp.tables.spelling import tidy_name

_MEDIAN_ROWS = 4096  # The rows are in random order, so these are a fair sample.


class Inputs(NamedTuple):
    graph: Graph
    """From the columns to what a search builds on."""
    values: Array
    """values[feature, distinct row], padded."""


@dataclass(frozen=True)
class Training:
    matrix: Array
    """matrix[row, column], for the rows that have a target and a weight."""
    rows: Rows
    target: Array
    """One value for each of `rows`."""
    columns: tuple[Column, ...]
    target_name: str
    by_name: bool
    features: list[Expr]
    """What a search may build on, as expressions of the columns."""
    notes: list[str]
    """What was set aside."""
    observations: int
    """How many rows the weights stand for."""
    sources: Array
    """For each row of `matrix`, its place in the user's table."""
    groups: Array | None = None
    """For each of `rows`, the user's group."""
    splits: Sequence[tuple[Array, Array]] = ()
    """The user's own: for each of `rows`, whether it is fitted on and whether validated on."""
    classes: Array = field(default_factory=lambda: np.empty(0))
    """The labels, if `target` holds places among them."""
    has_sigma: bool = False
    """Whether the weights are the inverse squares of error bars."""

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any, emphasis: Any = 1.0) -> Training:
        """`emphasis` multiplies the weights, but never stands for more rows."""
        name = target_name(y)
        target = numeric_target(y, name)
        given, has_target = checked_weights(sample_weight, len(target)), ~np.isnan(target)
        weights = checked_weights(given * emphasis, len(target))
        counted = has_target & (weights > 0)
        if len(target) and not counted.any():
            raise InputError(
                f"no row is left to fit: {name!r} is empty (NaN) wherever the weight is not zero"
            )
        matrix, columns, notes = read_columns(X, counted)
        notes += notes_on_missing_targets(has_target, name)
        target, by_name = target[counted], frame_names(X) is not None
        rows = canonical_rows(matrix, target, weights[counted])
        features = features_of(matrix, columns, rows)
        target, count = target[rows.places], _effective_count(given[counted], weights[counted])
        sources = np.flatnonzero(counted)
        return cls(matrix, rows, target, columns, name, by_name, features, notes, count, sources)

    def encoded(self, X: Any) -> Array:
        """Other rows, as `matrix` holds these."""
        return to_matrix(X, self.columns, range(len(self.columns)), self.by_name)

    def encoded_target(self, y: Any) -> Array:
        if len(self.classes):
            return np.asarray(pd.Index(self.classes).get_indexer(flat_target(y)), float)
        return numeric_target(y, self.target_name)

    def fills_for(self, graph: Graph) -> dict[int, float]:
        """For the graph's features that had no empty cell, what a later one is to count as."""
        places, weights = self.rows.places[:_MEDIAN_ROWS], self.rows.weights[:_MEDIAN_ROWS]
        plain = (k for k in graph.columns.tolist() if k in self._plain_columns)
        return {k: typical_value(self.matrix[places, k], weights) for k in plain}

    def digest(self) -> str:
        digest = hashlib.sha256(repr(self.columns).encode())
        validation = [x for x in (self.groups, *itertools.chain(*self.splits)) if x is not None]
        for array in (self.rows.groups, self.rows.weights, self.target, *validation):
            digest.update(array.tobytes())
        return digest.hexdigest()

    @cached_property
    def plain(self) -> Inputs:
        """Kept, like `standard`, because every class's search needs the same."""
        return self._inputs(self.features)

    @cached_property
    def standard(self) -> Inputs:
        """The features that vary, at a mean of 0 and a standard deviation of 1."""
        means, spreads = weighted_moments(self._inputs(self.features).values, self.rows.weights)
        scaled = [
            apply(Op.DIV, shifted(feature, -mean), spread)
            for feature, mean, spread in zip(self.features, means, spreads, strict=True)
            if spread > 0
        ]
        return self._inputs(scaled or [constant(0)])

    def problem(self, inputs: Inputs, target: Array, loss: LossKind = LossKind.SQUARED) -> Problem:
        leaf_sizes = np.array(inputs.graph.sizes)
        return Problem.of(inputs.values, target, self.rows.weights, leaf_sizes, loss)

    @cached_property
    def _plain_columns(self) -> set[int]:
        return {int(x.value) for x in self.features if x.op is Op.VARIABLE}

    def _inputs(self, features: list[Expr]) -> Inputs:
        require_memory(16 * len(features) * len(self.target), "use fewer rows or columns")
        graph = Graph.of(*features)
        return Inputs(graph, Program(graph)(self.matrix, with_padding(self.rows.places)))


def _effective_count(given: Array, weights: Array) -> int:
    """Kish's effective sample size. Whole numbers as given weights count as copies."""
    copies = given if (given == np.floor(given)).all() else 1
    shares = weights / weights.sum()
    return round(1 / float(np.sum(shares * shares / copies)))


def notes_on_missing_targets(has_target: Any, name: str) -> list[str]:
    count = np.sum(~has_target)
    return [f"{count:,} row(s) with no {name!r} were set aside."] if count else []


def target_name(y: Any) -> str:
    name = getattr(y, "name", None) or (frame_labels(y) or [""])[0]
    return (isinstance(name, str) and tidy_name(name)) or "y"


def flat_target(y: Any) -> Array:
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None")
    if getattr(getattr(y, "dtype", None), "kind", "") == "c":
        raise InputError("the target: Complex data not supported")
    values: Array = column_or_1d(y, warn=True)
    return values


def numeric_target(y: Any, name: str) -> Array:
    target = encode(pd.Series(flat_target(y)), Column(name, 0, 0))
    check_range(name, np.fmin.reduce(target, initial=0), np.fmax.reduce(target, initial=0))
    return target


def weighted_moments(values: Array, weights: Array) -> tuple[Array, Array]:
    """The mean and standard deviation of each row of `values`. No BLAS, to keep the bits."""
    shares = weights / weights.sum()
    gaps = values[:, : len(weights)] - values[:, :1]  # A constant row then has no spread at all.
    offsets = np.einsum("ki,i->k", gaps, shares)
    gaps -= offsets[:, None]
    return values[:, 0] + offsets, np.sqrt(np.einsum("ki,ki,i->k", gaps, gaps, shares))


def precisions_of(sigma: Any, y: Any) -> Array:
    """The weights that error bars give. A row without a target needs none."""
    target = flat_target(y)
    bars = np.asarray(sigma, np.float64)
    if bars.shape not in ((), target.shape):
        raise InputError(f"sigma has the shape {bars.shape}; give one error bar a row")
    bars = np.where(pd.isna(target), 1, bars)
    if faults := np.count_nonzero(~((bars > 1e-150) & (bars < 1e150))):
        raise InputError(f"sigma must be above zero, but is not in {faults:,} row(s)")
    return bars**-2.0


def checked_weights(sample_weight: Any, count: int) -> Array:
    weights = np.asarray(1 if sample_weight is None else sample_weight, np.float64)
    if weights.ndim == 0:
        weights = np.full(count, weights)
    if weights.shape != (count,):
        raise InputError(f"sample_weight has the shape {weights.shape}; give one weight a row")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight must be finite and not negative")
    if count and not weights.any():
        raise InputError("every sample weight is zero; at least one must be positive")
    return weights
