import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semgp import InputError
from semgp.data.splits import input_groups, latest_rows, split_rows

labels = st.lists(st.integers(-5, 9), min_size=2, max_size=60).filter(lambda x: len(set(x)) > 1)


@given(labels, st.floats(0.01, 0.99), st.integers(0, 99))
def test_every_row_is_on_one_side_with_its_whole_group(groups, share, seed):
    groups = np.array(groups)
    train, test = split_rows(groups, share, np.random.default_rng(seed))
    assert sorted([*train, *test]) == list(range(len(groups)))
    assert min(len(train), len(test)) > 0
    assert not set(groups[train]) & set(groups[test])
    assert abs(len(test) - share * len(groups)) <= pd.Series(groups).value_counts().max()
    _, backwards = split_rows(groups[::-1], share, np.random.default_rng(seed))
    assert set(groups[::-1][backwards]) == set(groups[test])


@pytest.mark.parametrize("seed", range(20))
def test_a_lone_gap_goes_to_training_with_its_group(seed):
    groups, gaps = np.arange(20) // 2, np.zeros((20, 3), bool)
    gaps[7, 1] = True
    train, test = split_rows(groups, 0.5, np.random.default_rng(seed), gaps)
    assert ({6, 7} <= set(train), len(test)) == (True, 10)


def test_the_latest_rows_keep_equal_times_together():
    assert latest_rows(np.arange(8), 0.25).tolist() == [6, 7]
    assert latest_rows(np.array([0, 0, 1, 1, 1, 2, 2, 2]), 0.25).tolist() == [5, 6, 7]
    with pytest.raises(InputError, match="one time"):
        latest_rows(np.zeros(5), 0.3)


def test_one_group_cannot_be_split():
    with pytest.raises(InputError, match="one group"):
        split_rows(np.zeros(5), 0.3, np.random.default_rng(0))


def test_equal_cells_make_a_group_whatever_their_kind():
    X = pd.DataFrame({"x": [0.0, np.nan, -0.0, np.nan, 0.0], "kind": ["a", None, "a", None, "b"]})
    X = X.assign(day=pd.Timestamp("2020-01-01"), id=2**60)
    assert input_groups(X).tolist() == [0, 1, 0, 1, 2]
    assert input_groups(X.assign(id=X.id + X.index)).tolist() == [0, 1, 2, 3, 4]
