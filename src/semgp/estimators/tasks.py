"""Regression and classification, on top of any method that can search for one formula."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight

from semgp.compiled.memory import Array
from semgp.errors import InputError
from semgp.estimators.base import Formula, FormulaEstimator, Found, Target
from semgp.estimators.features import check_range
from semgp.estimators.training import (
    Training,
    checked_weights,
    flat_target,
    numeric_target,
    target_name,
)
from semgp.expr.compose import stack
from semgp.expr.evaluate import Program
from semgp.model.columns import to_matrix
from semgp.model.model import probabilities, scored_classes
from semgp.search.fronts import front_round
from semgp.search.losses import LossKind

MAX_CLASSES = 100
_MOST_FRACTIONAL_LABELS = 10


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, FormulaEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None, eval_set: Any = None) -> Self:
        """`eval_set` is a pair (X, y) whose error `history_` follows. It steers nothing."""
        with self._running() as run:
            data = Training.of(X, y, sample_weight)
            run, test = self._resuming(run, data), None
            if eval_set is not None:
                rows, values = _pair(eval_set)
                test = _test_rows(data, rows, numeric_target(values, data.target_name))
            self._deliver(
                self._search(data, Target(data.target, self._loss_kind(), test), run), data, run
            )
        return self

    def predict(self, X: Any) -> Array:
        """Arrays are read by position, and data frames by column name."""
        rows = self._checked(X)
        return self.model_.predict(rows)

    def _loss_kind(self) -> LossKind:
        return LossKind.SQUARED


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, FormulaEstimator):  # type: ignore[misc]
    """Each class's formula gives its log odds against the rest. Two classes need only one."""

    class_weight: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, eval_set: Any = None) -> Self:
        """`eval_set` is a pair (X, y) whose loss `history_` follows. It steers nothing."""
        with self._running() as run:
            classes, codes = _classes_of(flat_target(y))
            weights = self._weights(classes, codes, checked_weights(sample_weight, len(codes)))
            data = Training.of(
                X, pd.Series(np.where(codes < 0, np.nan, codes), name=target_name(y)), weights
            )
            run, test = self._resuming(run, data), None
            if eval_set is not None:
                rows, labels = _pair(eval_set)
                test = _test_rows(
                    data, rows, pd.Index(classes).get_indexer(flat_target(labels)).astype(float)
                )
            scored = scored_classes(range(len(classes)))
            found = [
                self._search(data, _against_the_rest(data, k, test), run.part(place, len(scored)))
                for place, k in enumerate(scored)
            ]
            self.classes_ = classes
            self._deliver(
                _combined(found, data, classes[list(scored)]), data, run, tuple(classes.tolist())
            )
        return self

    def decision_function(self, X: Any) -> Array:
        rows = self._checked(X)
        return self.model_.decision_function(rows)

    def predict_proba(self, X: Any) -> Array:
        return probabilities(self.decision_function(X))

    def predict(self, X: Any) -> Array:
        """Arrays are read by position, and data frames by column name."""
        scores = self.decision_function(X)
        return self.model_.classify(scores, self.classes_)

    def _weights(self, classes: Array, codes: Array, weights: Array) -> Array:
        if self.class_weight is None:
            return weights
        known = codes >= 0
        try:
            factors = compute_class_weight(
                self.class_weight,
                classes=classes,
                y=classes[codes[known]],
                sample_weight=weights[known],
            )
        except ValueError as error:
            raise InputError(
                f"class_weight must be 'balanced' or a weight for each class: {error}"
            ) from None
        return checked_weights(weights * np.nan_to_num(factors, posinf=0)[codes], len(codes))


def _classes_of(labels: Array) -> tuple[Array, Array]:
    """The distinct labels in order, and each row's place among them, or -1 for none."""
    codes, classes = pd.factorize(labels, sort=True)
    if labels.dtype.kind == "f":
        check_range("the target", classes.min(initial=0), classes.max(initial=0))
        if len(classes) > _MOST_FRACTIONAL_LABELS and (classes % 1).any():
            raise InputError("Unknown label type: continuous. For such a target, use regression")
    if len(classes) > MAX_CLASSES:
        raise InputError(f"the target has {len(classes):,} classes, and the limit is {MAX_CLASSES}")
    if len(labels) and len(classes) < 2:
        raise InputError(
            f"the target has {len(classes)} class(es); one class is too few to tell apart"
        )
    return np.asarray(classes, labels.dtype), codes


def _against_the_rest(data: Training, code: int, test: tuple[Array, Array] | None) -> Target:
    # Targets a hair inside 0 and 1 keep the log odds finite where the classes are separable.
    doubt = 0.5 / (len(data.target) + 2)
    values = np.where(data.target == code, 1 - doubt, doubt)
    return Target(values, LossKind.LOGISTIC, test and (test[0], (test[1] == code).astype(float)))


def _combined(found: list[Found], data: Training, labels: Array) -> Found:
    """The classes' formulas side by side. A front member takes each one's best up to some size."""

    def together(formulas: list[Formula]) -> Formula:
        graph = stack(formula.graph for formula in formulas)
        scores = Program(graph)(data.matrix, data.rows.places)
        chances, truth = (
            probabilities(scores[0] if len(scores) == 1 else scores.T),
            data.target.astype(int),
        )
        losses = -np.log(chances[np.arange(len(truth)), truth].clip(1e-300))
        measures = {"train_log_loss": losses, "train_accuracy": chances.argmax(axis=1) == truth}
        own = {
            name: x
            for name, x in formulas[0].scores.items()
            if len(formulas) == 1 and "validation" in name
        }
        return Formula(
            graph,
            {name: float(np.average(x, weights=data.rows.weights)) for name, x in measures.items()}
            | own,
        )

    chosen = together([each.chosen for each in found])
    sizes = sorted({member.size for each in found for member in each.front})
    members = [
        together(
            [[m for m in each.front if m.size <= size or m is each.front[0]][-1] for each in found]
        )
        for size in sizes
    ]
    front = front_round(chosen, members, lambda member: member.scores["train_log_loss"])
    histories = [
        each.history.assign(**{"class": [label] * len(each.history)})
        for each, label in zip(found, labels, strict=True)
    ]
    return dataclasses.replace(
        found[0],
        chosen=chosen,
        front=front if members else [],
        history=pd.concat(histories, ignore_index=True),
    )


def _pair(eval_set: Any) -> tuple[Any, Any]:
    pair = eval_set[0] if isinstance(eval_set, list) and len(eval_set) == 1 else eval_set
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError("eval_set must be one pair (X, y)")
    return pair[0], pair[1]


def _test_rows(data: Training, rows: Any, target: Array) -> tuple[Array, Array]:
    matrix = to_matrix(rows, data.columns, range(len(data.columns)), data.by_name)
    if not 0 < len(target) == len(matrix):
        raise InputError(f"eval_set has {len(matrix)} rows and {len(target)} targets")
    return matrix[~np.isnan(target)], target[~np.isnan(target)]
