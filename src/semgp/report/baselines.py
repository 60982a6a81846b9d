"""Simple models to hold a formula against, on the same features as its search had."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.preprocessing import StandardScaler

from semgp.compiled.memory import Array
from semgp.data.training import Training
from semgp.expr.evaluate import Program
from semgp.expr.graph import Graph

_MOST_ROWS = 50_000


def baseline_outputs(
    X: pd.DataFrame, y: pd.Series, X_new: pd.DataFrame, classes: Array | None
) -> dict[str, Array]:
    """Each baseline's values or chances for the new rows."""
    data = Training.of(X, y if classes is None else pd.Index(classes).get_indexer(y), None)
    rows = np.arange(min(len(data.target), _MOST_ROWS))
    if classes is not None:  # A rare class must not fall outside the sample.
        rows = np.union1d(rows, np.unique(data.target, return_index=True)[1])
    features, scaler = Program(Graph.of(*data.features)), StandardScaler()
    seen = scaler.fit_transform(features(data.matrix, data.rows.places[rows]).T)
    new = np.nan_to_num(scaler.transform(features(data.encoded(X_new)).T))
    target, weights = data.target[rows], data.rows.weights[rows]
    if classes is None:
        linear = RidgeCV(np.logspace(-6, 5, 12)).fit(seen, target, weights).predict(new)
        return {"linear": linear, "mean": np.full(len(new), np.average(target, weights=weights))}
    chances = LogisticRegression(max_iter=300).fit(seen, target, weights).predict_proba(new)
    shares = np.bincount(target.astype(int), weights) / weights.sum()
    return {"linear": chances, "commonest": np.tile(shares, (len(new), 1))}
