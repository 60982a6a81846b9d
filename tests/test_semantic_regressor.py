import naive
import numpy as np
import pandas as pd
import pytest

import semgp
from semgp import InputError, SemanticRegressor
from semgp.compiled.team import Team
from semgp.data.training import Training
from semgp.expr.graph import Graph
from semgp.expr.operators import Op
from semgp.expr.parse import parse
from semgp.search.budget import Budget
from semgp.search.steered.search import SteeredSearch, SteeredSettings
from semgp.select.evidence import Evidence


def fit(X, y, effort=0.2, **settings):
    return SemanticRegressor(effort=effort, random_state=0, **settings).fit(X, y)


def table(rows=300, **ranges):
    rng = np.random.default_rng(0)
    return pd.DataFrame({name: rng.uniform(*ends, rows) for name, ends in ranges.items()})


def noise(rows, spread, seed=1):
    return np.random.default_rng(seed).normal(0, spread, rows)


@pytest.fixture(scope="module")
def rough():
    X = table(a=(0, 1), b=(0, 1), c=(-3, 3), d=(1, 9))
    return X, np.sin(5 * X.a * X.b) + np.abs(X.c) / X.d + noise(len(X), 0.2)


@pytest.mark.parametrize(
    ("law", "ranges"),
    [
        ("0.5*a*b^2", {"a": (1, 5), "b": (1, 5), "unused": (0, 1)}),
        ("2*pi*sqrt(L/g)", {"L": (0.1, 3), "g": (1, 20)}),
        ("6.674e-11*M/r^2", {"M": (1e22, 1e25), "r": (1e6, 1e8)}),
        ("0.37*S/(S + 0.0021)", {"S": (1e-4, 0.02)}),
        ("3.4*M^0.75", {"M": (0.02, 4000)}),
        ("m/sqrt(1 - (v/c)^2)", {"m": (1, 5), "v": (1, 2), "c": (3, 10)}),
        ("3*exp(-0.4*t)*cos(5*t)", {"t": (0, 8)}),
    ],
)
def test_laws_come_back_as_a_person_writes_them(law, ranges):
    X = table(**ranges)
    (y,) = naive.evaluate(Graph.of(parse(law, list(X))), X.to_numpy())
    assert str(fit(X, y, effort=2).model_) == law


def test_a_noisy_law_stays_bare_and_extrapolates():
    X = table(a=(1, 5), b=(1, 5))
    model = fit(X, X.a * X.b**2 + noise(len(X), 1.0), effort=0.5).model_
    assert model.size <= 6
    assert model.predict(X * 10) == pytest.approx(1000 * X.a * X.b**2, rel=0.02)


@pytest.mark.parametrize("shape", [(40, 3), (200, 10), (60, 200)])
def test_pure_noise_gives_a_constant(shape):
    assert fit(np.random.default_rng(2).normal(size=shape), noise(shape[0], 1.0)).model_.size == 1


@pytest.mark.parametrize("seed", range(4))
def test_new_rows_from_long_tails_neither_spike_nor_go_undefined(seed):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(0, 1, (5200, 4)).round(1)
    y = np.tanh(X[:, 0] - X[:, 1]) + np.sqrt(X[:, 2]) / 2 + rng.normal(0, 0.3, len(X))
    assert fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.6


def test_a_target_near_one_column_keeps_its_level():
    X = table(60, a=(20, 30), b=(0, 1), c=(0, 1))
    search = fit(X, X.a + noise(60, 2.5))
    assert abs(np.mean(search.predict(X) - X.a)) < 1


def test_many_weak_columns_are_used_together():
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(1100, 1))
    X, y = hidden + 2 * rng.normal(size=(1100, 80)), hidden[:, 0] + noise(1100, 0.5)
    assert fit(X[:100], y[:100], effort=1).score(X[100:], y[100:]) > 0.55


@pytest.mark.parametrize("selection", ["cv", "loss"])
def test_the_front_lists_true_sizes_and_losses(rough, selection, tmp_path):
    X, y = rough
    search = fit(X, y, max_size=30, selection=selection)
    search.model_.save(tmp_path / "m.json")
    front = semgp.load(tmp_path / "m.json").front
    assert list(map(str, front)) == list(map(str, search.front_))
    assert str(search.model_) in map(str, front)
    errors = [np.sqrt(np.mean((member.predict(X) - y) ** 2)) for member in front]
    sizes = [naive.count_expanded(member.graph) for member in front]
    assert errors == pytest.approx([member.scores["train_rmse"] for member in front])
    assert sizes == [member.size for member in front]
    assert (np.diff(errors) < 0).all()
    assert (np.diff([*sizes, 31]) > 0).all()
    assert all(x.scores["validation_rmse"] >= x.scores["train_rmse"] for x in front)
    assert search.model_.at_size(sizes[2]).size == sizes[2]
    for member in front:
        (printed,) = naive.evaluate(Graph.of(parse(str(member), list(X))), X.to_numpy())
        np.testing.assert_allclose(printed, member.predict(X), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    ("operators", "extra"), [("+ - *", set()), (["/", "sin"], {Op.DIV, Op.SIN})]
)
def test_only_the_chosen_operators_appear(rough, operators, extra):
    front = fit(*rough, operators=operators).front_
    used = {op for member in front for op, operands, _ in member.graph if operands}
    assert used <= {Op.ADD, Op.SUB, Op.MUL, Op.NEG} | extra


def test_huber_loss_ignores_outliers():
    X = table(a=(1, 5), b=(1, 5))
    clean = 3 * X.a + X.b**2
    y = (clean + noise(len(X), 0.05)).where(X.index % 10 > 0, 300)
    assert np.abs(fit(X, y, loss="huber", effort=0.5).predict(X) - clean).max() < 0.2


def test_an_initial_formula_has_its_constants_fitted():
    X = table(**{"time (s)": (0, 30), "z": (1, 2)})
    y = 7 * np.sin(11.3 * X["time (s)"]) * np.exp(-0.7 * X.z)
    guess = "1*sin(11.28*`time (s)`)*exp(-1*z)"
    model = fit(X, y, effort=0.001, initial_formulas=[guess]).model_
    assert str(model) == "7*exp(-0.7*z)*sin(11.3*`time (s)`)"


def test_averaging_gives_one_larger_model(rough):
    X, y = rough
    average = fit(X[:150], y[:150], n_models=10, max_size=40, form="free")
    assert 40 < average.model_.size <= 10 * 41 + 2
    assert average.score(X[150:], y[150:]) > 0.85  # The noise allows about 0.9.
    error = np.sqrt(np.mean((average.predict(X[:150]) - y[:150]) ** 2))
    assert average.model_.scores["train_rmse"] == pytest.approx(error)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"operators": ["sine"]}, "did you mean 'sin'"),
        ({"initial_formulas": "2*aa"}, "did you mean 'a'"),
        ({"initial_formulas": "1/c"}, "pole"),
        ({"initial_formulas": "a +"}, "cannot read"),
        ({"initial_formulas": "__import__(a)"}, "no function"),
        ({"initial_formulas": "a if b else c"}, "between a and if"),
        ({"initial_formulas": "exp(a)", "operators": "/"}, "uses exp"),
        ({"max_size": 0}, "max_size must be"),
    ],
)
def test_bad_settings_are_refused(rough, settings, words):
    with pytest.raises(InputError, match=words):
        fit(*rough, **settings)


@pytest.mark.parametrize("steps", [1, 5, 10])
def test_a_restored_search_goes_on_unchanged(rough, steps):
    data = Training.of(rough[0], np.exp(2 * rough[1]), None)  # Its noise grows.
    problem = data.problem(data.plain, data.target)
    evidence = Evidence(problem, problem.rows, np.zeros(problem.rows, bool))
    settings = SteeredSettings(0, 40, frozenset(Op), 1e8, noise_may_grow=True)
    first, second = (SteeredSearch(settings, evidence, [], Budget(), Team(1)) for _ in "ab")
    for _ in range(steps):
        first.advance()
    second.restore(first.snapshot())
    for search in (first, second):
        while search.advance():
            pass
    assert first.candidates() == second.candidates()


def test_a_designed_experiment_is_judged_by_its_replicates():
    X = pd.DataFrame({"dose": [1, 2, 4] * 10, "strain": ["x", "y"] * 15})
    means, noise = 1.5 * X.dose + 4 * (X.strain == "x"), np.random.default_rng(0).normal(0, 0.4, 30)
    search = SemanticRegressor(effort=0.2, random_state=0)
    assert np.abs(search.fit(X, means + noise).predict(X) - means).max() < 0.4
    assert search.fit(X[["strain"]], means).model_.variables == ["strain"]
    assert search.fit(X, noise).model_.size == 1


def test_heavy_weights_are_no_replicates():
    X = np.random.default_rng(0).normal(size=(30, 4))
    search = SemanticRegressor(effort=0.1, random_state=0)
    assert search.fit(X[:, :3], X[:, 3], sample_weight=np.full(30, 1000)).model_.size == 1


@pytest.mark.parametrize("weight", [10, 0.37])
def test_the_scale_of_the_weights_does_not_make_noise_an_effect(weight):
    X, noise = (
        np.tile(np.indices((2, 2, 2)).reshape(3, 8), 3).T,
        np.random.default_rng(0).normal(size=24),
    )
    search = SemanticRegressor(effort=0.1, random_state=0)
    assert search.fit(X, noise, sample_weight=np.full(24, weight)).model_.size == 1
