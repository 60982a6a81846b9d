"""Revisions of the methods and of the splits. A study's folder holds one of each.

Raise a revision whenever the same settings and seed would give other results.
"""

from typing import Any

from semgp.estimators.methods import METHODS

METHOD_REVISIONS = {"steered": 2, "gsgp": 1, "slim": 1, "tree": 1}
SPLIT_REVISION = 2
"""Revision 1 let rows with equal inputs fall on both sides. Without such rows the two agree."""

_EARLIER_DEFAULTS = {
    ("steered", 1): {"loss": "squared", "max_size": 100, "selection": "cv", "effort": 1.0},
}


def revision_of(estimator: Any) -> int:
    """1 for another library's estimator. A pipeline's rises with that of any method inside it."""
    names = map(_method_name, [estimator, *estimator.get_params().values()])
    return 1 + sum(METHOD_REVISIONS.get(name, 1) - 1 for name in names if name)


def earlier_defaults(estimator: Any, revision: int) -> dict[str, Any]:
    """An earlier revision's defaults, by which the command that made its runs is recognised."""
    return _EARLIER_DEFAULTS.get((_method_name(estimator), revision), {})


def _method_name(value: Any) -> str:
    names = (name for name, tasks in METHODS.items() if isinstance(value, tuple(tasks.values())))
    return next(names, "")
