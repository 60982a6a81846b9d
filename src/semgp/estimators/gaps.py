"""A few rows with a filled-in value teach nothing, and would hide a law from the rest."""

from dataclasses import replace

import numpy as np

from semgp.compiled.memory import Array
from semgp.data.features import features_of
from semgp.data.rows import Rows
from semgp.data.training import Training
from semgp.expr.operators import Op

_FEWEST_GAPS_TO_LEARN_FROM = 10
_MOST_SPARED_SHARE = 0.15  # Of the rows.
_MARGIN = 0.25  # Of the target's range.


def without_rare_gaps(data: Training) -> Training:
    gappy = np.array([x.operands[0].value for x in data.features if x.op is Op.EMPTY], int)
    gaps = np.isnan(data.matrix[:, gappy])[data.rows.places]
    spared = np.asarray(gaps[:, gaps.sum(axis=0) < _FEWEST_GAPS_TO_LEARN_FROM].any(axis=1))
    if not 0 < spared.mean() <= _MOST_SPARED_SHARE or not _are_ordinary(spared, data):
        return data
    rows = Rows(*(each[~spared] for each in data.rows))
    note = f"{spared.sum()} row(s) with an empty cell were set aside, too few to learn from."
    features, notes = features_of(data.matrix, data.columns, rows), [*data.notes, note]
    return replace(data, rows=rows, target=data.target[~spared], features=features, notes=notes)


def _are_ordinary(spared: Array, data: Training) -> bool:
    """Not if their targets stand out, or they are most of the rows of some category."""
    own, others = data.target[spared], data.target[~spared]
    if max(others.min() - own.min(), own.max() - others.max()) > _MARGIN * np.ptp(others):
        return False
    for k, column in enumerate(data.columns):
        if column.levels or (column.low, column.high) == (0, 1):
            cells = data.matrix[data.rows.places, k]
            for value, count in zip(*np.unique(cells[spared], return_counts=True), strict=True):
                if 0 < np.sum(cells == value) < 2 * count:
                    return False
    return True
