"""The user's groups and cross-validation splits, for a table's distinct rows."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, check_cv

from semgp.data.training import Training, flat_target
from semgp.errors import InputError

_MOST_SPLITS = 40  # More are merged into so many, as each costs a search.


def with_validation(data: Training, X: Any, y: Any, groups: Any, cv: Any) -> Training:
    """`cv` is a scikit-learn splitter, a number of folds, or pairs of training and test rows."""
    places, count = data.sources[data.rows.places], len(flat_target(y))
    if groups is not None:
        if np.shape(groups) != (count,):
            raise InputError(f"groups has the shape {np.shape(groups)}; give one label a row")
        groups = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
        data = replace(data, groups=pd.factorize(groups[places])[0])
        if not data.groups.any():  # type: ignore[union-attr]
            raise InputError("all the rows are in one group, which leaves none to validate on")
    if cv is None:
        return data
    splits = np.zeros((_MOST_SPLITS, 2, count), bool)
    splits[:, 0] = True
    try:
        if isinstance(cv, Integral):
            cv = KFold(cv, shuffle=True, random_state=0) if groups is None else GroupKFold(cv)
        for k, (seen, unseen) in enumerate(check_cv(cv).split(X, y, groups)):
            rows = np.zeros(count, bool)
            rows[seen] = True
            splits[k % _MOST_SPLITS, 0] &= rows
            splits[k % _MOST_SPLITS, 1, unseen] = True
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(f"cv cannot split these rows: {error}") from None
    usable = [
        (seen, unseen) for seen, unseen in splits[:, :, places] if seen.any() and unseen.any()
    ]
    if not usable:
        raise InputError("cv gives no split with rows on both sides")
    return replace(data, splits=usable)
