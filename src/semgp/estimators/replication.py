"""Tables that repeat a few settings many times, as designed experiments do.

Folds keep equal inputs together, so here they would hold out whole settings and could confirm
nothing. The repeats themselves show what is chance.
"""

import math

import numpy as np

from semgp.compiled.memory import Array
from semgp.estimators.training import Training

_MOST_SETTINGS = 64
_FEWEST_REPEATS = 3
_MOST_CODES = 4  # A numeric column with so few values may stand for categories.


def count_settings(data: Training) -> int:
    """The distinct rows of inputs. On a long table, only a sample is counted."""
    return len(np.unique(data.rows.groups[:4096]))


def replicates(data: Training) -> float:
    """How many observations such a table holds, or 0 for any other table."""
    settings, rows, weight = count_settings(data), len(data.target), data.rows.weights.sum()
    if settings > _MOST_SETTINGS:
        return 0
    # Mere copies of a row are evidence only where new rows can be little else than those seen.
    if weight >= _FEWEST_REPEATS * settings and _grid_size(data) <= 2 * settings:
        return float(weight)
    return rows if rows >= _FEWEST_REPEATS * settings else 0


def is_two_valued(inputs: Array) -> bool:
    """For inputs[feature, row]."""
    lows, highs = inputs.min(axis=1, keepdims=True), inputs.max(axis=1, keepdims=True)
    return bool(((inputs == lows) | (inputs == highs)).all())


def _grid_size(data: Training) -> float:
    """The possible rows of inputs, if all the columns are discrete."""
    counts = (len(np.unique(values)) for values in data.matrix[data.rows.places].T)
    pairs = zip(data.columns, counts, strict=True)
    return math.prod(float(n) if x.levels or n <= _MOST_CODES else math.inf for x, n in pairs)
