"""Scores on rows that a search did not see, beside those of simple baselines."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from semgp.compiled.memory import Array
from semgp.data.columns import read_columns
from semgp.data.rows import row_hashes
from semgp.data.splits import split_rows
from semgp.errors import UndefinedWarning
from semgp.estimators.base import FormulaEstimator
from semgp.model.model import Model
from semgp.report.baselines import baseline_outputs

_HELD_OUT_SHARE = 0.25
_FEWEST_DISTINCT_ROWS = 12


class Assessment(NamedTuple):
    scores: dict[str, dict[str, float]]
    """For the formula and for each baseline."""
    actual: Array
    predicted: Array
    """On the held-out rows where the formula has a value. Labels, for classes."""
    undefined_rows: int


def assess(estimator: FormulaEstimator, X: pd.DataFrame, y: pd.Series) -> Assessment | None:
    """Search again without a quarter of the rows. None if they are too few, or on Ctrl-C."""
    held_out = _held_out_rows(X, estimator.random_state)
    if held_out is None or (is_classifier(estimator) and y[~held_out].nunique() < 2):
        return None
    seen, X_new, y_new = (X[~held_out], y[~held_out]), X[held_out], y[held_out].to_numpy()
    with warnings.catch_warnings(action="ignore"):  # The full fit has already said it all.
        trial = clone(estimator).set_params(checkpoint=None).fit(*seen)
        if trial.interrupted_:
            return None
        classes, ours = getattr(trial, "classes_", None), outputs_of(trial.model_, X_new)
        outputs = {"formula": ours, **baseline_outputs(*seen, X_new, classes)}
    defined = ~np.isnan(ours.reshape(len(y_new), -1)).any(axis=1)
    if not defined.any():
        return None
    scores = {name: score(y_new[defined], each[defined], classes) for name, each in outputs.items()}
    predicted = ours if classes is None else classes[ours.argmax(axis=1)]
    return Assessment(scores, y_new[defined], predicted[defined], int(np.sum(~defined)))


def outputs_of(model: Model, X: pd.DataFrame) -> Array:
    """Values, or the chance of each class."""
    with warnings.catch_warnings(action="ignore", category=UndefinedWarning):
        return model.predict_proba(X) if model.classes else model.predict(X)


def score(actual: Array, outputs: Array, classes: Array | None = None) -> dict[str, float]:
    if classes is not None:
        is_true = actual[:, None] == classes
        accuracy = is_true[np.arange(len(actual)), outputs.argmax(axis=1)].mean()
        chances = (outputs * is_true).sum(axis=1).clip(1e-15)
        return {"accuracy": float(accuracy), "log_loss": float(-np.log(chances).mean())}
    error, variance = float(np.mean((actual - outputs) ** 2)), float(np.var(actual))
    return {"rmse": error**0.5, "r2": 1 - error / variance if variance else float(error == 0)}


def confusion(assessment: Assessment) -> pd.DataFrame:
    """Counts, with a row for each actual class and a column for each predicted one."""
    labels = pd.Index([*assessment.actual, *assessment.predicted]).unique().sort_values()
    counts = pd.crosstab(assessment.actual, assessment.predicted)
    return counts.reindex(index=labels, columns=labels, fill_value=0)


def _held_out_rows(X: pd.DataFrame, seed: int) -> Array | None:
    """Rows with equal inputs stay on one side, or their twins would give the answer away."""
    matrix = read_columns(X, np.ones(len(X), bool)).matrix
    groups = row_hashes(matrix)
    if len(np.unique(groups)) < _FEWEST_DISTINCT_ROWS:
        return None
    _, test = split_rows(groups, _HELD_OUT_SHARE, np.random.default_rng(seed))
    return np.isin(np.arange(len(X)), test)
