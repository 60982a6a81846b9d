"""Scores on rows that a search did not see, beside those of simple baselines."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.preprocessing import StandardScaler

from semgp.compiled.memory import Array
from semgp.errors import UndefinedWarning
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.training import Training
from semgp.expr.evaluate import Program
from semgp.expr.graph import Graph
from semgp.model.model import Model

_HELD_OUT_SHARE = 0.25
_FEWEST_DISTINCT_ROWS = 12
_MOST_BASELINE_ROWS = 50_000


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
    with warnings.catch_warnings(action="ignore"):  # The full fit has already said it all.
        trial = clone(estimator).set_params(checkpoint=None).fit(X[~held_out], y[~held_out])
        if trial.interrupted_:
            return None
        X_new, y_new, classes = (
            X[held_out],
            y[held_out].to_numpy(),
            getattr(trial, "classes_", None),
        )
        outputs = {
            "formula": outputs_of(trial.model_, X_new),
            **_baselines(X[~held_out], y[~held_out], X_new, classes),
        }
    defined = ~np.isnan(outputs["formula"].reshape(len(y_new), -1)).any(axis=1)
    if not defined.any():
        return None
    scores = {name: score(y_new[defined], each[defined], classes) for name, each in outputs.items()}
    ours = outputs["formula"][defined]
    predicted = ours if classes is None else classes[ours.argmax(axis=1)]
    return Assessment(scores, y_new[defined], predicted, int(np.sum(~defined)))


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
    groups, distinct = pd.factorize(pd.util.hash_pandas_object(X, index=False), sort=True)
    if len(distinct) < _FEWEST_DISTINCT_ROWS:
        return None
    ranks = np.random.default_rng(seed).permutation(len(distinct))
    return np.asarray(ranks[groups] < _HELD_OUT_SHARE * len(distinct))


def _baselines(
    X: pd.DataFrame, y: pd.Series, X_new: pd.DataFrame, classes: Array | None
) -> dict[str, Array]:
    """On the same features as the search has."""
    data = Training.of(X, y if classes is None else pd.Index(classes).get_indexer(y), None)
    features = Program(Graph.of(*data.features))
    # A rare class must not fall outside the sample.
    rows = np.union1d(
        np.arange(min(len(data.target), _MOST_BASELINE_ROWS)),
        [] if classes is None else np.unique(data.target, return_index=True)[1],
    ).astype(int)
    seen = features(data.matrix, data.rows.places[rows]).T
    new = features(data.encoded(X_new)).T
    new = np.where(np.isnan(new), seen.mean(axis=0), new)
    models = {"linear": RidgeCV(np.logspace(-6, 5, 12)), "mean": DummyRegressor()}
    if classes is not None:
        models = {"linear": LogisticRegression(max_iter=300), "commonest": DummyClassifier()}
    scaler = StandardScaler().fit(seen)
    outputs = {}
    for name, model in models.items():
        model.fit(scaler.transform(seen), data.target[rows], sample_weight=data.rows.weights[rows])
        outputs[name] = (model.predict if classes is None else model.predict_proba)(
            scaler.transform(new)
        )
    return outputs
