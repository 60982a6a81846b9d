"""Weighted scores of predictions: RMSE and R2, deviances, the pinball loss, accuracy and AUC."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import metrics

from semgp.compiled.memory import Array
from semgp.errors import UndefinedWarning, unknown
from semgp.model.model import Model
from semgp.model.scores import loss_measure

PINBALL = "pinball_loss"
DEVIANCE_POWERS = {"poisson_deviance": 1, "gamma_deviance": 2}
"""The power of the mean that the variance is in proportion to."""


class Metrics(NamedTuple):
    """Which scores suit a model."""

    loss: str
    """The name of the measure that it was fitted by."""
    quantile: float
    event: Any
    """The class whose chance AUC ranks the rows by, or None in regression."""

    @classmethod
    def of(cls, model: Model, event: Any = None) -> Metrics:
        return cls(loss_measure(model.scores), model.settings.get("quantile", 0.5), event)

    def scores(
        self, actual: Array, outputs: Array, weights: Array, classes: Sequence[Any] = ()
    ) -> dict[str, float]:
        """`outputs` are values, or have a column of chances for each of `classes`."""
        if classes:
            return self._class_scores(actual, outputs, weights, classes)
        actual = actual.astype(float)
        error = _mean((actual - outputs) ** 2, weights)
        variance = _mean((actual - _mean(actual, weights)) ** 2, weights)
        scores = {"rmse": error**0.5, "r2": 1 - error / variance if variance else float(error == 0)}
        if self.loss == PINBALL:
            gaps = actual - outputs
            scores[PINBALL] = _mean(gaps * (self.quantile - (gaps < 0)), weights)
        elif self.loss in DEVIANCE_POWERS:
            scores[self.loss] = _deviance(actual, outputs, weights, DEVIANCE_POWERS[self.loss])
        return scores

    def _class_scores(
        self, actual: Array, chances: Array, weights: Array, classes: Sequence[Any]
    ) -> dict[str, float]:
        is_true = actual.astype(object)[:, None] == np.array(classes, object)
        is_right = is_true[np.arange(len(actual)), chances.argmax(axis=1)]
        surprises = -np.log((chances * is_true).sum(axis=1).clip(1e-15))
        is_event, ranks = actual == self.event, chances_of(self.event, chances, classes)
        auc = math.nan
        if 0 < is_event.sum() < len(actual) and np.isfinite(ranks).all():
            auc = float(metrics.roc_auc_score(is_event, ranks, sample_weight=weights))
        accuracy, log_loss = _mean(is_right, weights), _mean(surprises, weights)
        return {"accuracy": accuracy, "log_loss": log_loss, "auc": auc}


def outputs_of(model: Model, X: Any) -> Array:
    """Values, or the chance of each class."""
    with warnings.catch_warnings(action="ignore", category=UndefinedWarning):
        return model.predict_proba(X) if model.classes else model.predict(X)


def chances_of(event: Any, chances: Array, classes: Sequence[Any]) -> Array:
    """One class's column of the chances. A class that the model never saw has a chance of 0."""
    return np.asarray(chances @ np.array([label == event for label in classes], float))


def event_of(y: Any, weights: Any = None, positive: Any = None) -> Any:
    """The class that `positive` is or spells, or else the rarest. Of equals, the last."""
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    totals = pd.Series(weights).groupby(np.asarray(y).ravel()).sum()
    labels = totals.index.tolist()
    if positive is None:
        return labels[-1 - int(totals.to_numpy()[::-1].argmin())]
    for key in (str, lambda label: str(label).lower()):
        if matches := [label for label in labels if key(label) == key(positive)]:
            return matches[0]
    raise unknown("class", str(positive), map(str, labels))


def _mean(values: Array, weights: Array) -> float:
    return float(np.average(values, weights=weights))


def _deviance(actual: Array, means: Array, weights: Array, power: int) -> float:
    """NaN if a target or a prediction is outside the distribution's range."""
    try:
        deviance = metrics.mean_tweedie_deviance(actual, means, sample_weight=weights, power=power)
    except ValueError:
        return math.nan
    return float(deviance)
