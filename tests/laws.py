"""A saturation law with constants for each batch, and rows for it."""

import functools

import numpy as np
import pandas as pd

from semgp import FormulaRegressor

LAW = "Vm*conc^n/(K^n + conc^n)"


def rows(labels):
    rng = np.random.default_rng(0)
    conc, count = np.tile(np.geomspace(0.2, 12, 12), len(labels)), len(labels)
    top, half, power = (rng.uniform(x, 2 * x, count).repeat(12) for x in (10, 1, 1))
    rate = top / (1 + (half / conc) ** power) + rng.normal(0, 0.05, len(conc))
    X = pd.DataFrame({"batch": [x for x in labels for _ in range(12)], "conc": conc})
    return X, pd.Series(rate, name="rate")


@functools.cache
def fitted(labels):
    X, y = rows(labels)
    estimator = FormulaRegressor(LAW, per_group="batch", units={"conc": "mM"}, target_units="mM/s")
    return estimator.fit(X, y), X, y
