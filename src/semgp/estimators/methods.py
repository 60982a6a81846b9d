"""Estimators by the names that the command line gives them."""

from collections.abc import Mapping
from typing import Any

from semgp.errors import InputError, check_known
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.gsgp import GSGPClassifier, GSGPRegressor
from semgp.estimators.slim import SLIMRegressor
from semgp.estimators.steered import SemanticClassifier, SemanticRegressor
from semgp.estimators.tree import TreeGPRegressor

METHODS: dict[str, dict[str, type[FormulaEstimator]]] = {
    "steered": {"regression": SemanticRegressor, "classification": SemanticClassifier},
    "gsgp": {"regression": GSGPRegressor, "classification": GSGPClassifier},
    "slim": {"regression": SLIMRegressor},
    "tree": {"regression": TreeGPRegressor},
}


def make_estimator(method: str, task: str, settings: Mapping[str, Any]) -> FormulaEstimator:
    """A checked estimator, or an InputError that says what is wrong with the settings."""
    check_known("method", [method], METHODS)
    if task not in METHODS[method]:
        raise InputError(f"the method {method!r} does not do {task}; use steered or gsgp")
    estimator = METHODS[method][task]()
    check_known(f"{method} setting", settings, estimator.get_params())
    estimator.set_params(**settings).check_parameters()
    return estimator
