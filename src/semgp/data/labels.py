"""Training data whose target is a class."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.class_weight import compute_class_weight

from semgp.compiled.memory import Array
from semgp.data.columns import check_range
from semgp.data.training import Training, checked_weights, flat_target, target_name
from semgp.errors import InputError

MAX_CLASSES = 100
_MOST_FRACTIONAL_LABELS = 10


def labelled_training(X: Any, y: Any, sample_weight: Any, class_weight: Any) -> Training:
    classes, codes = _classes_of(flat_target(y))
    weights = checked_weights(sample_weight, len(codes))
    emphasis = 1 if class_weight is None else _factors(class_weight, classes, codes, weights)[codes]
    target = pd.Series(np.where(codes < 0, np.nan, codes), name=target_name(y))
    return replace(Training.of(X, target, weights, emphasis), classes=classes)


def _classes_of(labels: Array) -> tuple[Array, Array]:
    """The distinct labels in order, and each row's place among them, or -1 for none."""
    codes, classes = pd.factorize(labels, sort=True)
    count = len(classes)
    if labels.dtype.kind == "f":
        check_range("the target", classes.min(initial=0), classes.max(initial=0))
        if count > _MOST_FRACTIONAL_LABELS and (classes % 1).any():
            raise InputError("Unknown label type: continuous. For such a target, use regression")
    if count > MAX_CLASSES:
        raise InputError(f"the target has {count:,} classes, and the limit is {MAX_CLASSES}")
    if len(labels) and count < 2:
        raise InputError(f"the target has {count} class(es); one class is too few to tell apart")
    return np.asarray(classes, labels.dtype), codes


def _factors(class_weight: Any, classes: Array, codes: Array, weights: Array) -> Array:
    """What each class's weights are multiplied by. "balanced" makes their totals equal."""
    codes, weights = codes[codes >= 0], weights[codes >= 0]
    try:
        with np.errstate(divide="ignore"):
            factors = compute_class_weight(
                class_weight, classes=classes, y=classes[codes], sample_weight=weights
            )
    except ValueError as error:
        message = f"class_weight must be 'balanced' or a weight for each class: {error}"
        raise InputError(message) from None
    return np.asarray(np.nan_to_num(factors, posinf=0))
