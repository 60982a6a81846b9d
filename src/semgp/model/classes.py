"""From the classes' formulas to their chances."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from semgp.model.columns import Matrix


def scored_classes(classes: Sequence[Any]) -> Sequence[Any]:
    """Those that have a formula. Of two, the first needs none."""
    return classes[1:] if len(classes) == 2 else classes


def by_class(scores: Matrix) -> Matrix:
    """A column for every class, also the one that has no formula."""
    if scores.ndim == 2 and scores.shape[1] > 1:
        return scores
    return np.stack([-scores.ravel(), scores.ravel()]).T


def probabilities(scores: Matrix) -> Matrix:
    """Each class's chance from its log odds against the rest, scaled so that they sum to 1."""
    table = by_class(scores)
    # The logistic function, with a factor taken out of each row so that some chance stays above 0.
    exponents = np.minimum(table, 0)
    with np.errstate(invalid="ignore"):
        exponents -= exponents.max(axis=1, keepdims=True)
    chances: Matrix = np.exp(exponents) / (1 + np.exp(-np.abs(table)))
    chances /= chances.sum(axis=1, keepdims=True)
    return chances
