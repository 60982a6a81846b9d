"""How TDFComp can judge a fragment. Lower is better for all."""

import zlib
from collections.abc import Callable

import numpy as np

from semgp.compiled.memory import Array

Score = Callable[[Array, Array, Array], float]
"""Given the difference from the target, the fragment and the target."""

_GZIP_CONTAINER = 31


def gzip_length(difference: Array, fragment: Array, target: Array) -> float:
    """One byte a case where that holds the differences, as it does for bits."""
    width = np.min_scalar_type(-1 - int(np.abs(difference).max(initial=0)))
    return len(zlib.compress(difference.astype(width).tobytes(), 9, _GZIP_CONTAINER))


def hamming_error(difference: Array, fragment: Array, target: Array) -> float:
    return int(np.count_nonzero(difference))


def missing_gain_ratio(difference: Array, fragment: Array, target: Array) -> float:
    """1 less the information that the fragment gives on the target, for each bit of its own."""
    own, wanted = (np.unique(values, return_inverse=True)[1] for values in (fragment, target))
    gain = _entropy(own) + _entropy(wanted) - _entropy(own * len(target) + wanted)
    return round(1 - gain / _entropy(own), 12) if own.any() else 1.0


def _entropy(labels: Array) -> float:
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-(shares * np.log2(shares)).sum())


SCORES: dict[str, Score] = {
    "gzip": gzip_length,
    "gain_ratio": missing_gain_ratio,
    "hamming": hamming_error,
}
