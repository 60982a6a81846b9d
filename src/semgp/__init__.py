"""Semantic genetic programming: short formulas from tables, small circuits from truth tables."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from semgp.errors import DataWarning, InputError, UndefinedWarning
    from semgp.estimators.formula import FormulaRegressor
    from semgp.estimators.gsgp import GSGPClassifier, GSGPRegressor
    from semgp.estimators.slim import SLIMRegressor
    from semgp.estimators.steered import SemanticClassifier, SemanticRegressor
    from semgp.estimators.tree import TreeGPRegressor
    from semgp.model.model import Model, load
    from semgp.tables.read import read_table

__version__ = "0.2.0"
__all__ = [
    "DataWarning",
    "FormulaRegressor",
    "GSGPClassifier",
    "GSGPRegressor",
    "InputError",
    "Model",
    "SLIMRegressor",
    "SemanticClassifier",
    "SemanticRegressor",
    "TreeGPRegressor",
    "UndefinedWarning",
    "load",
    "read_table",
]

# Names are imported on first use, so that the command line starts without Numba or scikit-learn.
_HOMES = {
    "DataWarning": "errors",
    "FormulaRegressor": "estimators.formula",
    "GSGPClassifier": "estimators.gsgp",
    "GSGPRegressor": "estimators.gsgp",
    "InputError": "errors",
    "Model": "model.model",
    "SLIMRegressor": "estimators.slim",
    "SemanticClassifier": "estimators.steered",
    "SemanticRegressor": "estimators.steered",
    "TreeGPRegressor": "estimators.tree",
    "UndefinedWarning": "errors",
    "load": "model.model",
    "read_table": "tables.read",
}


def __getattr__(name: str) -> Any:
    if name in ("logic", "plots", "study"):
        return importlib.import_module(f"semgp.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'semgp' has no attribute {name!r}")
    return getattr(importlib.import_module(f"semgp.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
