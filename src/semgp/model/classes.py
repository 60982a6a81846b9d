"""Which classes have a formula, and the scores and chances of all."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from semgp.model.columns import Matrix


def scored_classes(classes: Sequence[Any]) -> Sequence[Any]:
    """The classes that have a formula. Of two, the first needs none."""
    return classes[1:] if len(classes) == 2 else classes


def by_class(scores: Matrix) -> Matrix:
    """Log odds with a column for every class, also the one that has no formula."""
    if scores.ndim == 2 and scores.shape[1] > 1:
        return scores
    return np.stack([-scores.ravel(), scores.ravel()]).T
