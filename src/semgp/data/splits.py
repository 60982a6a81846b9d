"""Splitting rows into a training part and a test part."""

import numpy as np
import pandas as pd

from semgp.compiled.memory import Array
from semgp.errors import InputError


def input_groups(X: pd.DataFrame) -> Array:
    """A number for each row, the same for rows with equal cells, rising by first appearance."""
    cells = X.apply(lambda x: x + 0.0 if x.dtype.kind == "f" else x)  # -0.0 becomes 0.0.
    groups, _ = pd.factorize(pd.util.hash_pandas_object(cells, index=False))
    return np.asarray(groups)


def split_rows(
    groups: Array, test_share: float, rng: np.random.Generator, gaps: Array | None = None
) -> tuple[Array, Array]:
    """The training rows and the test rows, each in random order. No group is on both sides.

    `groups` has a label for each row. A test row's twin in training would give its answer away, so
    rows with equal inputs should share one. Each side gets at least one group, and the test side
    as nearly `test_share` of the rows as whole groups allow.

    `gaps[row, column]` marks empty cells. A free formula accepts a gap only in a column where
    training had one, so a row with such a gap is moved there.
    """
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError("the rows cannot be split for testing: they are all of one group")

    def split(order: Array) -> tuple[Array, Array]:
        ends = sizes[order].cumsum()[:-1]
        count = ends[np.abs(ends - round(test_share * len(members))).argmin()]
        rows = order.argsort()[members].argsort(kind="stable")
        return rows[count:], rows[:count]

    order = rng.permutation(len(sizes))
    train, test = split(order)
    if gaps is None:
        return train, test
    only_in_test = gaps[:, gaps.any(axis=0) & ~gaps[train].any(axis=0)]
    is_moved = np.isin(order, members[only_in_test.argmax(axis=0)])
    return split(np.concatenate([order[~is_moved], order[is_moved]]))


def latest_rows(times: Array, test_share: float) -> Array:
    """The last rows of sorted `times`, as nearly `test_share` of them as keeps ties together."""
    starts = 1 + np.flatnonzero(times[1:] != times[:-1])
    if not len(starts):
        raise InputError("the rows cannot be split for testing: they are all of one time")
    return np.arange(starts[np.abs(starts - (1 - test_share) * len(times)).argmin()], len(times))
