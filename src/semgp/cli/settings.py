"""From the options of `semgp fit` to an estimator."""

from collections.abc import Mapping
from typing import Any

from sklearn.model_selection import TimeSeriesSplit

from semgp.cli.dataset import Dataset
from semgp.errors import InputError
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.methods import make_estimator

_TIME_SPLITS = 5
_REGRESSION_LOSSES = ("squared", "relative", "huber", "poisson", "gamma", "quantile")


def implied_task(settings: Mapping[str, Any]) -> str | None:
    """Regression if a setting is only for that, as a few small counts would pass for classes."""
    has_limits = any(settings.get(name) is not None for name in ("exposure", "output_range"))
    return "regression" if has_limits or settings.get("loss") in _REGRESSION_LOSSES else None


def estimator_for(data: Dataset, method: str, settings: Mapping[str, Any]) -> FormulaEstimator:
    """With a splitter that follows time, if the rows are in time order and the method validates."""
    known = make_estimator(method, data.task, {}).get_params()
    if settings.get("exposure") is not None and "exposure" not in known:
        need = "the default method" if data.task == "regression" else "a numeric target"
        raise InputError(f"--exposure needs {need}")
    if data.rows.times is not None and "cv" in known:
        if "cv" in settings:
            raise InputError("--order-by sets cv itself; leave out --set cv")
        folds = min(_TIME_SPLITS, max(len(data.rows.y) // 3, 2))
        settings = {**settings, "cv": TimeSeriesSplit(folds)}
    return make_estimator(method, data.task, settings)
