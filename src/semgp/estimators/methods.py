"""Estimators by the names that the command line gives them."""

from collections.abc import Mapping
from typing import Any

from semgp.errors import unknown
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.gsgp import GSGPRegressor
from semgp.estimators.steered import SemanticRegressor

METHODS: dict[str, type[FormulaEstimator]] = {"steered": SemanticRegressor, "gsgp": GSGPRegressor}


def make_estimator(method: str, settings: Mapping[str, Any]) -> FormulaEstimator:
    """A checked estimator, or an InputError that says what is wrong with the settings."""
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    estimator = METHODS[method]()
    for name in settings.keys() - estimator.get_params():
        raise unknown(f"{method} setting", name, estimator.get_params())
    estimator.set_params(**settings).check_parameters()
    return estimator
