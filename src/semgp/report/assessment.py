"""Scores on rows that a search did not see, beside those of simple baselines."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from semgp.compiled.memory import Array
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.training import Training

_HELD_OUT_SHARE = 0.25
_FEWEST_DISTINCT_ROWS = 12
_MOST_BASELINE_ROWS = 50_000


class Assessment(NamedTuple):
    held_out_rows: int
    scores: dict[str, dict[str, float]]
    """For the formula and for each baseline."""


def assess(estimator: FormulaEstimator, X: pd.DataFrame, y: pd.Series) -> Assessment | None:
    """Search again without a quarter of the rows. None if they are too few, or on Ctrl-C."""
    held_out = _held_out_rows(X, estimator.random_state)
    if held_out is None:
        return None
    X_seen, y_seen, X_new, y_new = X[~held_out], y[~held_out], X[held_out], y[held_out]
    trial = clone(estimator).fit(X_seen, y_seen)
    if trial.interrupted_:
        return None
    predictions = {"formula": trial.predict(X_new), **_baselines(X_seen, y_seen, X_new)}
    scores = {name: score(y_new.to_numpy(), each) for name, each in predictions.items()}
    return Assessment(len(y_new), scores)


def score(actual: Array, predicted: Array) -> dict[str, float]:
    error = float(np.mean((actual - predicted) ** 2))
    variance = float(np.var(actual))
    return {"rmse": error**0.5, "r2": 1 - error / variance if variance else float(error == 0)}


def _held_out_rows(X: pd.DataFrame, seed: int) -> Array | None:
    """Rows with equal inputs stay on one side, or their twins would give the answer away."""
    groups, distinct = pd.factorize(pd.util.hash_pandas_object(X, index=False), sort=True)
    if len(distinct) < _FEWEST_DISTINCT_ROWS:
        return None
    ranks = np.random.default_rng(seed).permutation(len(distinct))
    return np.asarray(ranks[groups] < _HELD_OUT_SHARE * len(distinct))


def _baselines(X: pd.DataFrame, y: pd.Series, X_new: pd.DataFrame) -> dict[str, Any]:
    data = Training.of(X, y, None)
    rows = data.rows.places[:_MOST_BASELINE_ROWS]
    linear = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-6, 5, 12)))
    linear.fit(data.matrix[rows], data.target[: len(rows)])
    return {"linear": linear.predict(X_new.to_numpy(float)), "mean": np.full(len(X_new), y.mean())}
