"""Laws with poles, and laws that linear algebra reads off the rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from semgp import SemanticRegressor
from semgp.data.training import Training
from semgp.expr.evaluate import Program
from semgp.expr.graph import Graph
from semgp.expr.parse import parse
from semgp.fitting.convert import to_formula
from semgp.search.relations.nullspace import simplest_relation
from semgp.search.relations.polynomials import expanded, nested
from semgp.select.evidence import Evidence
from semgp.select.noise import NoiseModel


def rows(count, columns, seed=0, low=1, high=5):
    return np.random.default_rng(seed).uniform(low, high, (count, columns))


def resonance(X):
    return X[:, 0] * X[:, 1] / (X[:, 2] ** 2 - X[:, 3] ** 2)


@pytest.mark.parametrize(
    "law",
    [
        resonance,
        lambda X: (X[:, 0] ** 2 * X[:, 1] - 1.7 * X[:, 2]) / (X[:, 1] * X[:, 3] + X[:, 2] - 9),
        lambda X: X[:, 0] * X[:, 3] - np.sqrt(X[:, 1] * X[:, 2] + 3.1 * X[:, 0] - X[:, 3] + 2),
    ],
)
def test_exact_laws_come_back(law):
    X, new = rows(400, 4), rows(200, 4, seed=1)
    model = SemanticRegressor(random_state=0).fit(X, law(X)).model_
    assert model.predict(new) == pytest.approx(law(new), rel=1e-8)
    assert model.size <= 24


def test_a_noisy_resonance_keeps_its_pole():
    X, new = rows(300, 4), rows(200, 4, seed=1)
    y = resonance(X) * np.random.default_rng(2).normal(1, 0.02, 300)
    model = SemanticRegressor(random_state=0).fit(X, y).model_
    assert model.predict(new) == pytest.approx(resonance(new), rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_one_wild_row_gets_no_pole_or_spike(seed):
    X, grid = rows(60, 1, seed), np.linspace(1.2, 4.8, 100_001)[:, None]
    y = 2 * X[:, 0] + np.random.default_rng(seed).normal(0, 0.05, 60)
    y[np.argsort(X[:, 0])[30]] += 40
    model = SemanticRegressor(effort=0.5, random_state=0).fit(X, y).model_
    assert np.abs(model.predict(grid)).max() < 2 * y.max()


def test_the_simplest_relation_is_found_at_any_scale():
    a, b = rows(200, 2).T * [[1e-20], [1e12]]
    relation = simplest_relation(np.array([a, b]), a / (b + 3e12), degree=1)
    ratios = {monomial: c / relation[0, 1, 1] for monomial, c in relation.items()}
    assert ratios == pytest.approx({(1, 0, 0): -1, (0, 1, 1): 1, (0, 0, 1): 3e12})


@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("function", [np.exp, np.sin, np.log, lambda x: x + 1e-4 * np.sin(1e4 * x)])
def test_a_close_approximation_is_no_relation(function, degree):
    inputs = rows(300, 1).T
    assert simplest_relation(inputs, function(inputs[0]), degree) == {}


@given(
    st.dictionaries(st.tuples(*[st.integers(-2, 3)] * 3), st.floats(0.5, 4), min_size=1, max_size=7)
)
def test_a_polynomial_has_one_value_however_it_is_written(polynomial):
    X = rows(16, 3)
    plain = sum(c * np.prod(X ** np.array(m, float), axis=1) for m, c in polynomial.items())
    for write in (nested, expanded):
        assert Program(Graph.of(write(polynomial)))(X)[0] == pytest.approx(plain)


@pytest.mark.parametrize("seed", [0, 4])
def test_a_pole_in_a_small_table_is_not_disguised(seed):
    u = np.linspace(5, 50, 16)
    v = 15 * u / (u - 15) * np.random.default_rng(seed).normal(1, 0.02, 16)
    model = SemanticRegressor(random_state=0).fit(u[:, None], v).model_
    assert model.size <= 7
    assert model.predict([[14.5], [15.5]]) == pytest.approx([-435, 465], rel=0.2)


def test_the_command_line_names_a_typo(cli):
    x = np.arange(1, 21) / 4
    y = (3 * x + np.random.default_rng(0).normal(0, 0.05, 20)).round(2)
    np.savetxt("clean.csv", np.c_[x, y], delimiter=",", header="x,y", comments="")
    y[8] = 67.5
    np.savetxt("typo.csv", np.c_[x, y], delimiter=",", header="x,y", comments="")
    assert "Far from" not in cli("fit", "clean.csv", "--set", "effort=0.1")[1]
    assert "Far from the formula: y = 67.5" in cli("fit", "typo.csv", "--set", "effort=0.1")[1]


@pytest.mark.parametrize("function", [special.i0, lambda x: special.sici(x)[0]])
def test_a_smooth_curve_without_a_law_gets_a_short_approximation(function):
    x = np.linspace(0, 3, 25)
    model = SemanticRegressor(random_state=0).fit(x[:, None], function(x)).model_
    assert len(model.parameters) <= 6
    assert model.scores["train_rmse"] < 1e-3 * function(x).std()


def test_a_dose_response_curve_keeps_its_baseline():
    dose = np.tile(np.geomspace(0.01, 100, 9), 2)
    response = 6 + 90 / (1 + (1.3 / dose) ** 1.8) + np.random.default_rng(0).normal(0, 1, 18)
    model = SemanticRegressor(random_state=0).fit(dose[:, None], response).model_
    assert model.predict([[1e-4], [1e4]]) == pytest.approx([6, 96], abs=2)


def test_rows_where_the_noise_models_formula_is_undefined_still_get_a_weight():
    X = rows(50, 1)
    data = Training.of(X, X[:, 0], None)
    evidence = Evidence(data.problem(data.plain, data.target), 50, np.zeros(50, bool))
    noise = NoiseModel(to_formula(parse("sqrt(x - 2)", ["x"])), power=1.0)
    assert (noise.weigh(evidence).weights > 0).all()
