"""Pointing out rows that look like typos."""

import numpy as np

from semgp.model.model import Model
from semgp.report.sample import Sample

_FAR_OFF = 10  # In median errors, which is nearly seven standard deviations of normal noise.
_MOST_NAMED = 3  # With more, the noise has a long tail, and no row is to blame.
_ROUNDING = 1e-9  # Of the target's spread.
_NEED_SQUARES = "formula", "template", "per_group", "units", "target_units"


def outlier_remarks(model: Model, rows: Sample) -> list[str]:
    """For the few rows that are far off both by their error and by its share of the value."""
    if model.classes or model.settings.get("loss") not in ("auto", "squared"):
        return []
    actual, fitted = rows.y.to_numpy(float), model.predict(rows.X)
    errors = np.abs(actual - fitted)
    with np.errstate(all="ignore"):
        are_far = [x > _FAR_OFF * np.nanmedian(x) for x in (errors, errors / np.abs(fitted))]
    far = np.flatnonzero(np.all(are_far, axis=0) & (errors > _ROUNDING * actual.std()))
    if not 0 < len(far) <= _MOST_NAMED:
        return []
    listed = "; ".join(f"{actual[k]:.6g}, where it gives {fitted[k]:.4g}" for k in far)
    needs_squares = any(model.settings.get(name) is not None for name in _NEED_SQUARES)
    advice = "" if needs_squares else " --set loss=huber resists outliers."
    return [f"Far from the formula: {model.target} = {listed}.\nCheck for a typo.{advice}"]
