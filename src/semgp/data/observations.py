"""How many independent observations a table holds."""

import math

import numpy as np

from semgp.compiled.memory import Array
from semgp.data.training import Training

_MOST_OUTCOMES = 10  # With more, two rows hardly agree in everything by chance.
_MOST_CODES = 4  # A numeric column with so few values may stand for categories.
_OUTCOMES_A_SETTING = 1.3  # A few slips in copied rows would not give so many.
_SETTINGS_COVERED = 0.5  # Of all that are possible. New rows must then often repeat old ones.
_SAMPLE_ROWS = 4096


def count_observations(data: Training) -> float:
    """Equal rows, or whole-number weights, count only where rows could be equal by chance.

    Elsewhere they are one observation, copied. Counting them would make noise look like an effect.
    """
    distinct = len(data.target)
    if data.observations > distinct and _may_repeat_by_chance(data):
        return data.observations
    # Weights on measurements say how precise each is. Those on classes say how much each matters.
    return min(distinct, data.observations) if len(data.classes) else distinct


def rows_with_gaps(data: Training) -> Array:
    """For each distinct row, whether a number of it is empty."""
    gaps = np.zeros(len(data.target), bool)
    for k in np.flatnonzero(np.isnan(data.matrix.min(axis=0))):
        gaps |= np.isnan(data.matrix[data.rows.places, k])
    return gaps


def _may_repeat_by_chance(data: Training) -> bool:
    """Whether outcomes are few, and the same inputs often give others or are all that can be."""
    if not len(data.classes) and len(np.unique(data.target[:_SAMPLE_ROWS])) > _MOST_OUTCOMES:
        return False
    settings = len(np.unique(data.rows.groups))
    has_other_outcomes = len(data.target) >= _OUTCOMES_A_SETTING * settings
    return has_other_outcomes or settings >= _SETTINGS_COVERED * _possible_settings(data)


def _possible_settings(data: Training) -> float:
    """The rows of inputs that there could be. Infinite unless every column is discrete."""
    counts = (len(np.unique(values)) for values in data.matrix[data.rows.places[:_SAMPLE_ROWS]].T)
    pairs = zip(data.columns, counts, strict=True)
    return math.prod(float(n) if x.levels or n <= _MOST_CODES else math.inf for x, n in pairs)
