"""Simple models to hold a formula against, on the same features as its search had."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, RidgeCV, TweedieRegressor
from sklearn.preprocessing import StandardScaler

from semgp.compiled.memory import Array
from semgp.data.training import Training
from semgp.expr.evaluate import Program
from semgp.expr.graph import Graph, constant
from semgp.model.model import Model
from semgp.report.metrics import DEVIANCE_POWERS, PINBALL, Metrics
from semgp.report.sample import Sample

_MOST_ROWS = 50_000


class _Design(NamedTuple):
    """Standardised features of the training rows and of the new ones."""

    seen: Array
    new: Array
    target: Array
    weights: Array


def baseline_outputs(
    model: Model, seen: Sample, X_new: pd.DataFrame, metrics: Metrics
) -> dict[str, Array]:
    """Each baseline's values or chances for the new rows, with the model's classes and exposure."""
    y = pd.Index(model.classes).get_indexer(seen.y) if model.classes else seen.y
    # The penalties must not depend on the weights' unit.
    data = Training.of(seen.X, y, seen.weight_array / seen.weight_array.mean())
    rows = np.arange(min(len(data.target), _MOST_ROWS))
    if model.classes:  # A rare class must not fall outside the sample.
        rows = np.union1d(rows, np.unique(data.target, return_index=True)[1])
    old, new = data.matrix[data.rows.places[rows]], data.encoded(X_new)
    exposure = _exposure_place(model.settings.get("exposure"), seen.X.columns.tolist())
    inputs = [x for x in data.features if exposure not in Graph.of(x).columns.tolist()]
    features, scaler = Program(Graph.of(*inputs or [constant(0)])), StandardScaler()
    design = _Design(
        scaler.fit_transform(features(old).T),
        np.nan_to_num(scaler.transform(features(new).T)),
        data.target[rows],
        data.rows.weights[rows],
    )
    if model.classes:
        return _chances(design)
    if exposure is None:
        return _rates(design, np.ones(len(rows)), metrics)
    rates = _rates(design, old[:, exposure], metrics)
    return {name: rate * new[:, exposure] for name, rate in rates.items()}


def _exposure_place(exposure: Any, names: Sequence[str]) -> int | None:
    """The setting is a column's name or its place."""
    return exposure if isinstance(exposure, int | None) else names.index(exposure)


def _chances(design: _Design) -> dict[str, Array]:
    seen, new, target, weights = design
    chances = LogisticRegression(max_iter=300).fit(seen, target, weights).predict_proba(new)
    shares = np.bincount(target.astype(int), weights) / weights.sum()
    return {"linear": chances, "commonest": np.tile(shares, (len(new), 1))}


def _rates(design: _Design, exposures: Array, metrics: Metrics) -> dict[str, Array]:
    """Predictions for one unit of exposure.

    A rate's weight has the power of its exposure that makes its loss that of the target itself.
    """
    seen, new, target, weights = design
    rate, scaled = target / exposures, exposures / exposures.mean()
    mean = np.average(rate, weights=weights * scaled)
    ridge = RidgeCV(np.logspace(-6, 5, 12)).fit(seen, rate, weights * scaled**2)
    rates = {"linear": ridge.predict(new), "mean": np.full(len(new), mean)}
    if metrics.loss == PINBALL:
        level = np.quantile(rate, metrics.quantile, weights=weights * scaled, method="inverted_cdf")
        return {"constant_quantile": np.full(len(new), level), **rates}
    if (power := DEVIANCE_POWERS.get(metrics.loss)) and mean > 0:
        glm = TweedieRegressor(power=power, link="log", alpha=1 / len(rate), max_iter=300)
        glm.fit(seen, rate / mean, weights * scaled ** (2 - power))
        return {metrics.loss.replace("deviance", "glm"): mean * glm.predict(new), **rates}
    return rates
