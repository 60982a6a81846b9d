"""Prediction intervals: the noise round a model, and the uncertainty of its constants."""

from numbers import Real
from typing import Any

import numpy as np
from scipy.special import stdtrit

from semgp.errors import InputError
from semgp.expr.slopes import Slopes
from semgp.model.columns import UNSEEN, Matrix
from semgp.model.estimates import Noise
from semgp.model.links import IDENTITY, LOG
from semgp.model.record import ModelRecord

_MOST_CURVES = 100
_TAIL_FREEDOM = 4  # Beyond the errors that were seen, the tails are taken to be as heavy as this t.


def check_level(level: Any) -> None:
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise InputError(f"the level must lie between 0 and 1, as 0.95 does, and not be {level!r}")


def check_interval(model: ModelRecord, level: Any) -> None:
    check_level(level)
    if model.classes:
        raise InputError("classes have no interval; use their probabilities")
    if model.noise is None:
        raise InputError(
            "this model has no measure of its noise; fit it with the default method or a formula "
            "of your own, on more rows than it has constants"
        )


def interval(
    model: ModelRecord, matrix: Matrix, predictions: Matrix, level: float
) -> tuple[Matrix, Matrix]:
    assert model.noise is not None
    variance = model.noise.standard_deviation(predictions) ** 2 + curve_variance(model, matrix)
    floor, ceiling = model.output_range or (0 if model.link == LOG else -np.inf, np.inf)
    low, high = (
        (predictions + _quantile(model.noise, chance) * np.sqrt(variance)).clip(floor, ceiling)
        for chance in ((1 - level) / 2, (1 + level) / 2)
    )
    return low, high


def curve_variance(model: ModelRecord, matrix: Matrix) -> Matrix:
    """What the constants' errors add to each row's. Held-out errors of terms hold it already."""
    fitted, groups = model.estimates, model.groups
    if not fitted or fitted.origin == "terms" or model.link != IDENTITY or not len(matrix):
        return np.zeros(len(matrix))
    shifts, slopes_at = model.graph.nodes["shift"], Slopes(model.law, matrix.T, len(fitted.names))
    values, covariances = shifts[np.array([fitted.places])], fitted.covariance[None].copy()
    codes = np.full(len(matrix), UNSEEN)
    if groups:  # The last entry is for a new group.
        covariances = np.concatenate([groups.covariances, covariances])
        values, codes = values.repeat(len(covariances), 0), matrix[:, groups.column].astype(int)
        values[:-1, groups.varying] = shifts[np.array(groups.places)]
    slopes, variance = np.nan_to_num(slopes_at(values[codes].T)[1]), np.empty(len(matrix))
    for code in np.unique(codes):
        own = slopes[:, codes == code]
        variance[codes == code] = np.einsum("ji,jk,ki->i", own, covariances[code], own)
    if groups and (is_new := codes == UNSEEN).any():  # Its curve may be like any of the others.
        count, rows = len(values) - 1, Slopes(model.law, matrix[is_new].T, len(fitted.names))
        typical, others = rows(values[-1])[0], values[: count : 1 + count // _MOST_CURVES]
        gaps = np.nan_to_num([rows(each)[0] - typical for each in others])
        variance[is_new] = np.mean(gaps**2, axis=0) * (count + 1) / (count - 1)
    return variance.clip(0)


def _quantile(noise: Noise, chance: float) -> float:
    """Of an error, in standard deviations."""
    if not (count := len(noise.quantiles)):
        return float(stdtrit(noise.freedom or np.inf, chance))
    chances = np.arange(1, count + 1) / (count + 1)
    seen = min(max(chance, chances[0]), chances[-1])
    further = stdtrit(_TAIL_FREEDOM, chance) - stdtrit(_TAIL_FREEDOM, seen)
    unit = (noise.quantiles[-1] - noise.quantiles[0]) / (2 * stdtrit(_TAIL_FREEDOM, chances[-1]))
    return float(np.interp(seen, chances, noise.quantiles) + further * unit)
