"""Tables that repeat a few settings many times, as designed experiments do.

Folds keep equal inputs together, so here they would hold out whole settings and could confirm
nothing. The repeats themselves show what is chance.
"""

import math

import numpy as np

from semgp.compiled.memory import Array
from semgp.data.training import Training

_FEW_SETTINGS, _MOST_SETTINGS = 12, 64
_MOST_OUTCOMES = 10
_MOST_CODES = 4  # A numeric column with so few values may stand for categories.


def count_settings(data: Training) -> int:
    """The distinct rows of inputs. On a long table, only a sample is counted."""
    return len(np.unique(data.rows.groups[:4096]))


def replicates(data: Training) -> int:
    """How many observations such a table holds, or 0 for any other table."""
    settings = count_settings(data)
    if settings > _MOST_SETTINGS:
        return 0
    count = data.observations if _copies_count(data, settings) else len(data.target)
    return count if count >= (2 if settings <= _FEW_SETTINGS else 3) * settings else 0


def _copies_count(data: Training, settings: int) -> bool:
    """Equal rows arise by themselves only among few outcomes. Otherwise they are one, copied."""
    if not len(data.classes) and len(np.unique(data.target)) > _MOST_OUTCOMES:
        return False
    outcomes_vary = len(data.target) >= 1.3 * settings
    return outcomes_vary or _grid_size(data) <= 2 * settings


def is_two_valued(inputs: Array) -> bool:
    """For inputs[feature, row]."""
    lows, highs = inputs.min(axis=1, keepdims=True), inputs.max(axis=1, keepdims=True)
    return bool(((inputs == lows) | (inputs == highs)).all())


def _grid_size(data: Training) -> float:
    """The possible rows of inputs, if all the columns are discrete."""
    counts = (len(np.unique(values)) for values in data.matrix[data.rows.places].T)
    pairs = zip(data.columns, counts, strict=True)
    return math.prod(float(n) if x.levels or n <= _MOST_CODES else math.inf for x, n in pairs)
