"""One run of one method on one data set. It needs no disk, so it can run anywhere."""

import math
import time
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from semgp.compiled.jit import compile_clock
from semgp.data.splits import input_groups, split_rows
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.generational import GenerationalMethod
from semgp.study.design import Table


class Trial(NamedTuple):
    dataset: str
    method: str
    run: int


class Result(NamedTuple):
    trial: Trial
    train_rmse: float = math.nan
    test_rmse: float = math.nan
    size: int | None = None
    seconds: float = math.nan
    history: pd.DataFrame | None = None
    error: str = ""


def run_trial(trial: Trial, table: Table, estimator: Any, seed: int, test_size: float) -> Result:
    """Fit and score one split. It depends on the run alone, so all methods see the same ones."""
    rng, (X, y) = np.random.default_rng([seed, trial.run]), table
    own_seed = int(rng.integers(2**31))
    train, test = split_rows(input_groups(X), test_size, rng, gaps=X.isna().to_numpy())
    parts = [(X.iloc[rows], y.iloc[rows]) for rows in (train, test)]
    try:
        estimator = clone(estimator)
        seeded = [name for name in estimator.get_params() if name.endswith("random_state")]
        estimator.set_params(**dict.fromkeys(seeded, own_seed))
        with warnings.catch_warnings(action="ignore"):
            seconds = _fit(estimator, *parts)
            errors = [_rmse(estimator, *part) for part in parts]
    except Exception as error:  # Any estimator may join, and one failure must not lose the rest.
        return Result(trial, error=f"{type(error).__name__}: {' '.join(str(error).split())}")
    if not isinstance(estimator, FormulaEstimator):
        return Result(trial, errors[0], errors[1], None, seconds)
    if estimator.interrupted_:  # Half a run must not pass for a whole one.
        raise KeyboardInterrupt
    return Result(trial, errors[0], errors[1], estimator.model_.size, seconds, estimator.history_)


def _rmse(estimator: Any, X: pd.DataFrame, y: pd.Series) -> float:
    return float(np.sqrt(np.mean((np.ravel(estimator.predict(X)) - y.to_numpy()) ** 2)))


def _fit(estimator: Any, train: Table, test: Table) -> float:
    start = time.perf_counter() - compile_clock.seconds
    if isinstance(estimator, FormulaEstimator):
        estimator.fit(*train, eval_set=test if isinstance(estimator, GenerationalMethod) else None)
    else:
        with threadpool_limits(1):  # BLAS changes bits with its thread count.
            estimator.fit(*train)
    return time.perf_counter() - compile_clock.seconds - start
