"""The content of `study.json`: all that a study's results depend on but the number of runs."""

import hashlib
import inspect
from collections.abc import Mapping
from typing import Any

import pandas as pd

from semgp.study.design import Study
from semgp.study.revisions import earlier_defaults, revision_of

Manifest = dict[str, Any]


def manifest_of(study: Study) -> Manifest:
    return {
        "data": {name: _digest(*table) for name, table in study.data.items()},
        "methods": {label: _described(estimator) for label, estimator in study.methods.items()},
        "revisions": {label: revision_of(estimator) for label, estimator in study.methods.items()},
        "seed": study.seed,
        "test_size": study.test_size,
    }


def differences(held: Manifest, study: Study) -> list[str]:
    """The entries in which a stored manifest describes another study. Revisions may differ."""
    own = manifest_of(study)
    has_same_methods = held["methods"].keys() == study.methods.keys() and all(
        _describes(held["methods"][label], estimator, held["revisions"][label])
        for label, estimator in study.methods.items()
    )
    changed = [name for name in ("data", "seed", "test_size") if held[name] != own[name]]
    return changed if has_same_methods else [*changed, "methods"]


def _digest(X: pd.DataFrame, y: pd.Series) -> str:
    hashes = (pd.util.hash_pandas_object(each, index=False).to_numpy() for each in (X, y))
    return hashlib.sha256(b"".join(each.tobytes() for each in hashes)).hexdigest()


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def _described(value: Any) -> Any:
    """A value as JSON. Plain `repr` abbreviates, and may hold a memory address."""
    if _is_estimator(value):
        value = {"class": type(value), **value.get_params(deep=False)}
    if isinstance(value, Mapping):
        return {str(name): _described(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_described(item) for item in value]
    return getattr(value, "__qualname__", None) or repr(value)


def _describes(held: Any, value: Any, revision: int) -> bool:
    """Whether `held` is the value's description, as the given revision wrote it."""
    if isinstance(value, list | tuple):
        is_as_long = isinstance(held, list) and len(held) == len(value)
        return is_as_long and all(_describes(x, value[k], revision) for k, x in enumerate(held))
    if not _is_estimator(value):
        return bool(held == _described(value))
    if not isinstance(held, dict) or held.get("class") != _described(type(value)):
        return False
    declared = inspect.signature(type(value)).parameters
    earlier = _described(earlier_defaults(value, revision))

    def agrees(name: str, item: Any) -> bool:
        """A parameter left at its default may have had another default, or not have existed."""
        is_default = name in declared and _described(item) == _described(declared[name].default)
        if is_default and (name not in held or held[name] == earlier.get(name)):
            return True
        return _describes(held.get(name), item, revision)

    return all(agrees(name, item) for name, item in value.get_params(deep=False).items())
