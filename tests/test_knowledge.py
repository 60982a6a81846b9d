"""Searching with what the user knows: groups, templates, units and functions."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import erf

import semgp
from semgp import DataWarning, FormulaRegressor, InputError, SemanticRegressor
from semgp.expr.dimensions import analyse
from semgp.expr.parse import parse
from semgp.fitting.forms import Form
from semgp.fitting.mixed import MixedFitter
from semgp.fitting.problem import Problem, with_padding

SIZES = np.array([3.0, 5, 8, 12, 20, 40])


def search(X, y, effort=0.3, **settings):
    return SemanticRegressor(effort=effort, random_state=0, **settings).fit(X, y).model_


@pytest.fixture(scope="module")
def batches():
    """Each batch has its own size, and all decay alike."""
    X = pd.DataFrame({"batch": np.arange(72) // 12 + 1, "t": np.tile(np.linspace(0, 5, 12), 6)})
    noise = np.random.default_rng(0).normal(0, 0.05, 72)
    return X, SIZES[X.batch - 1] * np.exp(-0.6 * X.t) + noise


@pytest.fixture(scope="module")
def columns():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.uniform(1, 4, (150, 3)), columns=list("abx")), rng.normal(0, 0.01, 150)


@pytest.mark.parametrize("is_given", [True, False])
def test_groups_share_the_constants_that_do_not_differ(batches, is_given, tmp_path):
    X, y = batches
    own = FormulaRegressor("c1*exp(c2*t)", per_group="batch")
    (own.fit(X, y).model_ if is_given else search(X, y, per_group="batch")).save(tmp_path / "m")
    model = semgp.load(tmp_path / "m")
    assert (str(model)[:17], model.size) == ("c1[batch]*exp(-0.", 6)
    np.testing.assert_allclose(model.group_constants.c1, SIZES, atol=0.15)
    assert model.parameters.value["c2"] == pytest.approx(-0.6, abs=0.005)
    new = pd.DataFrame({"batch": [2, 99], "t": 0.0})
    with pytest.warns(DataWarning, match="1 row.s. of a new 'batch'"):
        predictions, widths = model.predict(new), np.ptp(model.predict_interval(new), axis=0)
    np.testing.assert_allclose(predictions, [SIZES[1], np.exp(np.log(SIZES).mean())], atol=0.15)
    assert widths[0] < 0.4 < 30 < widths[1]


def test_groups_far_apart_are_each_found():
    X = pd.DataFrame({"run": np.repeat(list("abc"), 60), "t": np.tile(np.linspace(0, 6, 60), 3)})
    y = 2 * np.sin(np.repeat([1.0, 4, 9], 60) * X.t) + np.random.default_rng(0).normal(0, 0.05, 180)
    model = FormulaRegressor("A*sin(w*t)", per_group="run").fit(X, y).model_
    np.testing.assert_allclose(model.group_constants, [[1], [4], [9]], atol=0.01)


def test_groups_that_are_alike_share_everything(batches):
    X, _ = batches
    with pytest.warns(DataWarning, match="do not differ"):
        fit = FormulaRegressor("a*t", per_group="batch").fit(X, 2 * X.t + np.tile([1, -1], 36))
    assert fit.model_.group_constants.empty


def test_the_mixed_fit_is_the_textbooks_for_balanced_levels():
    rng, groups = np.random.default_rng(0), np.arange(40) // 5
    y = rng.normal(0, 1, 8)[groups] + rng.normal(0, 1, 40)
    problem = Problem.of(with_padding(np.ones(40))[None], y, np.ones(40), np.ones(1, int))
    form = Form(parse("m", ["x", "m"]), 1, ("m",), np.zeros(1))
    fit = MixedFitter(form, problem, groups, form.no_bounds).fit(form.values, shares=False)
    means = y.reshape(8, 5).mean(axis=1)
    kept = 1 - y.reshape(8, 5).var(axis=1, ddof=1).mean() / (5 * means.var(ddof=1))
    np.testing.assert_allclose(fit.values[:, 0], y.mean() + kept * (means - y.mean()), atol=0.01)


@pytest.mark.parametrize(
    ("template", "law", "has_noise"),
    [
        ("f(a)*g(b) + c*x", "3*exp(-2/a)*sqrt(b) + 0.7*x", False),
        ("f(a)*g(b)", "sin(3*a)*cos(2*b)", True),
        ("f(a) - f(b) + 9.81*x", "2*log(a/b) + 9.81*x", True),
    ],
)
def test_a_template_is_filled_in(columns, template, law, has_noise):
    X, noise = columns
    model = search(X, X.eval(law) + noise * has_noise, effort=1, template=template)
    np.testing.assert_allclose(model.predict(X), X.eval(law), atol=0.01 if has_noise else 1e-9)
    assert model.size <= 15
    assert ("c" in model.parameters.index) == ("c*x" in template)


def test_a_template_holds_even_where_the_data_would_rather_not(columns):
    X, noise = columns
    model = search(X, X.a * X.b + X.x + noise, effort=0.1, template="f(a) + g(b) + 0.5*x")
    corners = model.predict(
        pd.DataFrame({"a": [2, 2, 3, 3, 2], "b": [2, 3, 2, 3, 2], "x": [1] * 4 + [2]})
    )
    assert corners[0] + corners[3] == pytest.approx(corners[1] + corners[2])
    assert corners[4] - corners[0] == pytest.approx(0.5)


def test_the_search_uses_the_users_function(columns):
    X, _ = columns
    y = X.x * np.log1p(np.exp(X.a - X.b)) * erf(X.a - X.b)
    model = search(X, y, effort=1, functions={"gate(u)": "log(1 + exp(u))*erf(u)"})
    np.testing.assert_allclose(model.predict(X), y, atol=1e-9)


def test_units_find_a_law_in_ten_rows(columns):
    X, noise = (part[:10] for part in columns)
    units = {"a": "m/s", "b": "s", "x": "m/s^2"}
    model = search(X, X.eval("a*b + x*b**2/2") + 10 * noise, units=units, target_units="m")
    np.testing.assert_allclose(model.predict(X), X.eval("a*b + x*b**2/2"))


@pytest.mark.parametrize(
    ("law", "units"),
    [("2.006*sqrt(a)", ["s/m^0.5"]), ("3*a/(1 + a)", ["s", "m"]), ("exp(-a)", ["1/m", "s"])],
)
def test_constants_carry_the_units_that_the_columns_lack(columns, law, units):
    X = columns[0][["a"]]
    model = search(X, X.eval(law), units={"a": "m"}, target_units="s")
    np.testing.assert_allclose(model.predict(X), X.eval(law))
    assert sorted(model.parameters.unit) == sorted(units)


def test_dimensions_follow_from_sums_and_functions():
    expression = parse("A*exp(-t/tau) + v*t", ["t", "A", "tau", "v"])
    found = analyse(expression, np.array([[0.0, 1]]), np.array([1.0, 0]), np.ones(3))
    assert (found.expression, found.dimensions.tolist()) == (expression, [[1, 0], [0, 1], [1, -1]])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"template": "f(T)*c"}, "f names no column"),
        ({"template": "c*a"}, "no unknown function"),
        ({"template": "sqtr(a)*f(b)"}, "did you mean 'sqrt'"),
        ({"template": "f(a) + f(a, b)"}, "same number of arguments"),
        ({"per_group": "a"}, "from 2 to 2,000 groups"),
        ({"per_group": "a", "loss": "poisson"}, "per_group cannot go with loss"),
        ({"units": {"q": "m"}, "target_units": "m"}, "no column 'q'"),
        ({"functions": {"exp(u)": "u"}}, "already a function"),
    ],
)
def test_mistakes_are_refused(columns, settings, words):
    with pytest.raises(InputError, match=words):
        search(*columns, **settings)


def test_the_command_line_takes_it_all(cli, batches):
    X, y = batches
    X.assign(amount=y).to_csv("t.csv", index=False)
    options = "--per-group", "batch", "--units", "t=h,amount=mg", "--set", "effort=0.1"
    status, text, _ = cli(
        "fit",
        "t.csv",
        "--formula",
        "A*decay(k*t)",
        "--function",
        "decay(u)=exp(-u)",
        "--bounds",
        "k=0:",
        *options,
        "-o",
        "m.json",
    )
    assert (status, "amount = A[batch]*exp(-(k*t))" in text) == (0, True)
    assert semgp.load("m.json").parameters.unit[["A", "k"]].tolist() == ["mg", "1/h"]
    assert "f(t) = " in cli("fit", "t.csv", "--template", "f(t)", *options[2:])[1]


@pytest.mark.parametrize("is_given", [True, False])
def test_a_constant_that_spans_decades_has_a_geometric_mean(is_given):
    halves = np.array([1e-9, 1e-8, 3e-8, 2e-7, 1e-6, 4e-6])
    doses = np.tile(np.append(0, np.logspace(-10, -4, 9)).repeat(2), 6)
    X = pd.DataFrame({"plate": np.arange(120) // 20, "c": doses})
    y = 100 / (1 + X.c / halves[X.plate]) + np.random.default_rng(0).normal(0, 3, 120)
    own = FormulaRegressor("top/(1 + c/half)", per_group="plate")
    model = own.fit(X, y).model_ if is_given else search(X, y, per_group="plate")
    assert (model.size <= 9, model.group_constants.shape) == (True, (6, 1))
    new = pd.DataFrame({"plate": [9], "c": np.exp(np.log(halves).mean())})
    with pytest.warns(DataWarning):
        (low,), (high,), (middle,) = *model.predict_interval(new), model.predict(new)
    assert low < 5 < 40 < middle < 60 < 95 < high


def test_a_conversion_of_units_is_accepted(columns):
    X = columns[0]
    units = {"units": {"a": "m", "b": "cm"}, "target_units": "m"}
    assert FormulaRegressor("k*(a + b/100)", **units).fit(X, X.a + X.b / 100).score(X, X.a) > 0.9
    with pytest.raises(InputError, match="do not agree"):
        FormulaRegressor("k*(a + b)", **units).fit(X, X.a)


def test_a_template_that_outgrows_the_kernels_is_still_filled_in():
    x = np.linspace(1, 2, 60)
    search = SemanticRegressor(template="f(g(h(x)))", effort=0.1, random_state=0)
    assert search.fit(pd.DataFrame({"x": x}), x**2).score(pd.DataFrame({"x": x}), x**2) > 0.99
