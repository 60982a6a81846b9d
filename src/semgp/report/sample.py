"""Rows to fit or to score on."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from semgp.compiled.memory import Array
from semgp.estimators.base import FormulaEstimator


class Sample(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    weights: pd.Series | None = None
    groups: pd.Series | None = None
    times: pd.Series | None = None
    """What the rows are sorted by, if they are in time order."""
    sigma: pd.Series | None = None

    @property
    def weight_array(self) -> Array:
        """The weights, or 1 for every row."""
        return np.ones(len(self.y)) if self.weights is None else np.asarray(self.weights, float)

    def take(self, rows: Array) -> Sample:
        """`rows` are places, or a mask."""
        X, y, *others = (None if part is None else part.iloc[rows] for part in self)
        return Sample(X, y, *others)

    def fit_arguments(self, estimator: FormulaEstimator) -> dict[str, Any]:
        """What the estimator's `fit` gets besides X and y."""
        arguments = {} if self.weights is None else {"sample_weight": self.weight_array}
        arguments |= {} if self.sigma is None else {"sigma": self.sigma.to_numpy(float)}
        if self.groups is not None and has_fit_parameter(estimator, "groups"):
            arguments["groups"] = self.groups.to_numpy()
        return arguments
