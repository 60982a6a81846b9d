import pickle

import naive
import numpy as np
import pytest

import semgp
from semgp import GSGPRegressor, InputError
from semgp.expr.operators import Op

VARIANTS = [
    {},
    {"standardize": False, "mutation_step": 1.0},
    {"replacement": "standard", "survivor": "random"},
    {"tree_pool": 20},
]


def fit(data, generations=30, eval_set=None, **settings):
    search = GSGPRegressor(population_size=30, generations=generations, random_state=1, **settings)
    return search.fit(*data, eval_set=eval_set)


def rmse(search, X, y):
    return np.sqrt(np.mean((search.predict(X) - y) ** 2))


@pytest.mark.parametrize("settings", [*VARIANTS, {"crossover": "convex"}], ids=str)
def test_predictions_give_the_recorded_errors(data, settings):
    X, y = data
    search = fit((X[:280], y[:280]), eval_set=(X[280:], y[280:]), **settings)
    history = search.history_
    assert rmse(search, X[:280], y[:280]) == pytest.approx(history.train_rmse.iloc[-1], rel=1e-10)
    assert rmse(search, X[280:], y[280:]) == pytest.approx(history.test_rmse.iloc[-1], rel=1e-10)
    assert history.train_rmse.is_monotonic_decreasing
    assert history.generation.tolist() == list(range(31))
    assert np.array_equal(search.predict(X), fit((X[:280], y[:280]), **settings).predict(X))


@pytest.mark.parametrize("settings", VARIANTS, ids=str)
def test_size_counts_the_expanded_tree(data, settings):
    search = fit(data, 5, **settings)
    expanded = naive.count_expanded(search.model_.graph)
    assert search.model_.size == search.history_["size"].iloc[-1] == expanded


def test_a_convex_model_has_one_term_a_tree(data):
    graph = fit(data, 300, crossover="convex", tree_pool=10).model_.graph
    squashes = (Op.LOGISTIC, Op.TANH)
    (terms,) = graph.fold(lambda op, operands, _: 1 if op in squashes else sum(operands))
    assert 5 < terms <= 10 + 30


def test_a_deep_model_is_exact_and_usable(data, tmp_path):
    search = fit(data, 5000, replacement="standard", max_depth=1, p_crossover=0.9, p_mutation=0.1)
    model = search.model_
    assert model.size == search.history_["size"].iloc[-1] > 10**308
    assert "nodes" in str(model)
    model.save(tmp_path / "deep.json")
    for copy in (pickle.loads(pickle.dumps(model)), semgp.load(tmp_path / "deep.json")):
        assert np.array_equal(copy.predict(data[0]), search.predict(data[0]))
    with pytest.raises(InputError, match="limit"):
        model.to_sympy()


def test_the_defaults_work_at_any_scale_and_stay_bounded(data):
    X, y = data[0] * [1e-9, 1, 1e12], data[1] * 1e7 + 1e11
    search = fit((X, y), 100)
    assert search.score(X, y) > 0.95
    far = np.random.default_rng(0).normal(size=(2000, 3)) * X.max(axis=0) * 100
    assert np.abs(search.predict(far) - y.mean()).max() < 5 * np.ptp(y)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"p_crossover": 0.8}, "sum to more than 1"),
        ({"mutation_step": "big"}, "'optimal' or a positive number"),
        ({"max_depth": 40}, "from 1 to 12"),
        ({"eval_set": (np.ones((2, 3)), [1])}, "2 rows and 1 targets"),
    ],
)
def test_bad_settings_are_refused(data, settings, words):
    with pytest.raises(InputError, match=words):
        fit(data, **settings)
