"""From the options of `semgp fit` to an estimator."""

from collections.abc import Mapping
from typing import Any

from sklearn.model_selection import TimeSeriesSplit

from semgp.cli.dataset import Dataset
from semgp.errors import InputError
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.formula import FormulaRegressor
from semgp.estimators.methods import make_estimator

_TIME_SPLITS = 5
_FOR_REGRESSION = ("exposure", "output_range", "template", "per_group", "units", "target_units")
_REGRESSION_LOSSES = ("squared", "relative", "huber", "poisson", "gamma", "quantile")


def implied_task(settings: Mapping[str, Any]) -> str | None:
    """Regression if a setting is only for that, as a few small counts would pass for classes."""
    has_limits = any(settings.get(name) is not None for name in _FOR_REGRESSION)
    return "regression" if has_limits or settings.get("loss") in _REGRESSION_LOSSES else None


def estimator_for(data: Dataset, method: str, settings: Mapping[str, Any]) -> FormulaEstimator:
    """With a splitter that follows time, if the rows are in time order and the method validates."""
    known = make_estimator(method, data.task, {}).get_params()
    for name in (x for x in _FOR_REGRESSION if settings.get(x) is not None and x not in known):
        need = "the default method" if data.task == "regression" else "a numeric target"
        option = name if name == "output_range" else f"--{name.replace('_', '-')}"
        raise InputError(f"{option} needs {need}")
    if data.rows.times is not None and "cv" in known:
        if "cv" in settings:
            raise InputError("--order-by sets cv itself; leave out --set cv")
        folds = min(_TIME_SPLITS, max(len(data.rows.y) // 3, 2))
        settings = {**settings, "cv": TimeSeriesSplit(folds)}
    return make_estimator(method, data.task, settings)


def formula_and_search(
    formula: str, data: Dataset, method: str, settings: Mapping[str, Any]
) -> tuple[FormulaEstimator, FormulaEstimator]:
    """The user's formula, and a search for its rival under the same noise."""
    if method != "steered" or data.task != "regression":
        raise InputError("--formula needs a numeric target, and no other --method")
    own, fixed = FormulaRegressor(formula), {"form": "free", "n_models": 1}
    for name in settings.keys() & {*fixed, "exposure", "output_range", "monotonic_cst"}:
        raise InputError(f"--formula cannot go with {name}")
    shared = own.get_params().keys() - {"checkpoint"}
    own.set_params(**{name: x for name, x in settings.items() if name in shared})
    rest = {name: x for name, x in settings.items() if name not in ("start", "bounds")}
    own.check_parameters()
    fixed["loss"] = "squared" if own.loss == "squared" else "auto"
    return own, estimator_for(data, method, rest | fixed)
