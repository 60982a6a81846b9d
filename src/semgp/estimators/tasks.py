"""The ways in which regressors and classifiers predict."""

from dataclasses import dataclass
from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin

from semgp.compiled.memory import Array
from semgp.estimators.base import checked_rows
from semgp.model.links import invert


class Regressor(RegressorMixin):  # type: ignore[misc]
    def predict(self, X: Any) -> Array:
        """Arrays are read by position, and data frames by column name."""
        rows = checked_rows(self, X)
        predictions: Array = self.model_.predict(rows)
        return predictions

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[Array, Array]:
        """The low and the high ends, between which a new observation falls with that chance."""
        rows = checked_rows(self, X)
        ends: tuple[Array, Array] = self.model_.predict_interval(rows, level)
        return ends


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin):  # type: ignore[misc]
    """Each class has a formula, whose value raises its chance. Two classes need only one."""

    class_weight: Any = None

    def decision_function(self, X: Any) -> Array:
        rows = checked_rows(self, X)
        scores: Array = self.model_.decision_function(rows)
        return scores

    def predict_proba(self, X: Any) -> Array:
        scores = self.decision_function(X)
        return invert(self.model_.link, scores)

    def predict(self, X: Any) -> Array:
        """Arrays are read by position, and data frames by column name."""
        scores = self.decision_function(X)
        labels: Array = self.model_.classify(scores, self.classes_)
        return labels
