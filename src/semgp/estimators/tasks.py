"""Regression and classification, on top of any method that can search for one formula."""

from dataclasses import dataclass
from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin

from semgp.compiled.memory import Array
from semgp.data.labels import labelled_training
from semgp.data.training import Training
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.one_against_rest import search_each_class
from semgp.estimators.run import Found, Run, Target, TestRows
from semgp.fitting.losses import LossKind
from semgp.model.classes import probabilities


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, FormulaEstimator):  # type: ignore[misc]
    def predict(self, X: Any) -> Array:
        """Arrays are read by position, and data frames by column name."""
        rows = self._checked(X)
        return self.model_.predict(rows)

    def _training(self, X: Any, y: Any, sample_weight: Any) -> Training:
        return Training.of(X, y, sample_weight)

    def _solve(self, data: Training, test: TestRows, run: Run) -> Found:
        return self._search(data, Target(data.target, self._loss_kind(), test), run)

    def _loss_kind(self) -> LossKind:
        return LossKind.SQUARED


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, FormulaEstimator):  # type: ignore[misc]
    """Each class's formula gives its log odds against the rest. Two classes need only one."""

    class_weight: Any = None

    def decision_function(self, X: Any) -> Array:
        rows = self._checked(X)
        return self.model_.decision_function(rows)

    def predict_proba(self, X: Any) -> Array:
        return probabilities(self.decision_function(X))

    def predict(self, X: Any) -> Array:
        """Arrays are read by position, and data frames by column name."""
        scores = self.decision_function(X)
        return self.model_.classify(scores, self.classes_)

    def _training(self, X: Any, y: Any, sample_weight: Any) -> Training:
        return labelled_training(X, y, sample_weight, self.class_weight)

    def _solve(self, data: Training, test: TestRows, run: Run) -> Found:
        found = search_each_class(self._search, data, test, run)
        self.classes_ = data.classes
        return found
