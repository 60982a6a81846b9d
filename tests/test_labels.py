import numpy as np

from semgp.data.labels import _factors


def test_balanced_classes_get_equal_totals_of_the_sample_weights():
    codes, weights = np.array([0, 0, 1, 2, -1]), np.array([1.0, 5.0, 3.0, 0.0, 9.0])
    factors = _factors("balanced", np.array(["a", "b", "weightless"]), codes, weights)
    assert factors.tolist() == [0.5, 1, 0]
