"""What a search may build on, as expressions of the columns."""

import math
from collections.abc import Sequence

import numpy as np

from semgp.compiled.memory import Array
from semgp.data.rows import Rows
from semgp.expr.graph import Expr, apply, constant, variable
from semgp.expr.operators import Op
from semgp.model.columns import Column

_MOST_LEVELS = 64
_FEWEST_ROWS_A_LEVEL = 3  # A test that fewer pass would only memorise them.


def features_of(matrix: Array, columns: Sequence[Column], rows: Rows) -> list[Expr]:
    """Numbers, with any gaps filled; a test for such gaps; and one for each common category."""
    features, has_gaps = [], np.isnan(matrix.min(axis=0))
    for k, column in enumerate(columns):
        if column.kind == "category":
            codes = _tested_levels(matrix[rows.places, k], column)
            features += [apply(Op.IS, variable(k), code) for code in codes]
        elif has_gaps[k]:
            features += _filled(variable(k), matrix[rows.places, k], rows.weights)
        else:
            features.append(variable(k))
    return features or [constant(0)]


def typical_value(values: Array, weights: Array) -> float:
    """The weighted median, rounded to a thousandth of the range or finer."""
    median = float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
    spread = float(np.ptp(values))
    return round(median, 3 - math.floor(math.log10(spread))) if spread else median


def _filled(column: Expr, values: Array, weights: Array) -> list[Expr]:
    present = ~np.isnan(values)
    if not present.any():
        return []
    filled = apply(Op.FILL, column, typical_value(values[present], weights[present]))
    return (
        [filled] if np.sum(~present) < _FEWEST_ROWS_A_LEVEL else [filled, apply(Op.EMPTY, column)]
    )


def _tested_levels(codes: Array, column: Column) -> list[int]:
    """Of two levels, only the rarer is tested, so an unseen one counts as the commoner."""
    counts = np.bincount(codes.astype(int), minlength=len(column.levels))[: len(column.levels)]
    ranked = np.argsort(-counts, kind="stable")[int(len(counts) <= 2) : _MOST_LEVELS]
    return sorted(ranked[counts[ranked] >= min(_FEWEST_ROWS_A_LEVEL, len(codes) // 10)].tolist())
