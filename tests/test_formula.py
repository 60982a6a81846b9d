"""The user's own formula: its fit, its errors and its intervals."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import curve_fit
from sklearn.base import clone

import semgp
from semgp import DataWarning, FormulaRegressor, InputError, SemanticRegressor
from semgp.expr.parse import parse
from semgp.expr.slopes import Slopes

SATURATION = "Vm*conc/(K + conc)"


@pytest.fixture
def assay():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"conc": np.geomspace(0.02, 2, 12).repeat(2)})
    sigma = rng.uniform(3, 9, len(X))
    return X, (200 * X.conc / (0.07 + X.conc) + rng.normal(0, sigma)).rename("rate"), sigma


@pytest.mark.parametrize("has_sigma", [False, True])
def test_values_and_errors_are_scipys(assay, has_sigma):
    X, y, sigma = assay
    sigma = sigma if has_sigma else None
    model = FormulaRegressor(SATURATION).fit(X, y, sigma=sigma).model_
    values, covariance = curve_fit(
        lambda x, a, k: a * x / (k + x), X.conc, y, [200, 0.1], sigma, has_sigma, xtol=1e-14
    )
    errors = np.sqrt(covariance.diagonal())
    np.testing.assert_allclose(model.parameters.loc[["Vm", "K"]], np.c_[values, errors], 1e-4)
    assert pytest.approx(covariance[0, 1] / errors.prod(), rel=1e-4) == model.correlations.Vm.K
    if has_sigma:
        squares = np.square((model.predict(X) - y) / sigma).sum()
        assert model.scores["chi_squared"] == pytest.approx(squares)


def test_a_searched_formula_has_the_same_errors_under_error_bars(assay):
    X, y, sigma = assay
    both = FormulaRegressor(SATURATION), SemanticRegressor(effort=0.1, random_state=0)
    own, searched = (each.fit(X, y, sigma=sigma).model_ for each in both)
    np.testing.assert_allclose(searched.parameters, own.parameters, rtol=0.02)
    assert "take it as given" in searched.summary()
    assert "take it as given" not in own.summary()


def test_error_bars_that_the_rows_belie_are_scaled_up(assay):
    X, y, sigma = assay
    with pytest.warns(DataWarning, match="times as widely as their error bars"):
        tiny = FormulaRegressor(SATURATION).fit(X, y, sigma=sigma / 50).model_
    fair = FormulaRegressor(SATURATION).fit(X, y, sigma=sigma).model_
    factor = np.sqrt(fair.scores["reduced_chi_squared"])
    np.testing.assert_allclose(tiny.parameters.stderr, factor * fair.parameters.stderr, rtol=1e-5)


def test_a_lines_interval_is_the_textbooks(assay):
    X, y, _ = assay
    fit, line = FormulaRegressor("a*conc + b").fit(X, y), stats.linregress(X.conc, y)
    new, rows = np.array([0.5, 4]), len(X)
    spread = np.sqrt(np.square(line.slope * X.conc + line.intercept - y).sum() / (rows - 2))
    leverage = 1 / rows + (new - X.conc.mean()) ** 2 / (X.conc.var() * (rows - 1))
    half = stats.t.ppf(0.95, rows - 2) * spread * np.sqrt(1 + leverage)
    expected = line.slope * new + line.intercept + np.array([-half, half])
    np.testing.assert_allclose(
        fit.predict_interval(pd.DataFrame({"conc": new}), 0.9), expected, 1e-6
    )


@pytest.mark.parametrize("settings", [{"form": "terms"}, {"loss": "gamma"}, {"n_models": 2}, {}])
def test_intervals_cover_skewed_noise_that_grows(settings):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 5, (4000, 2))
    y = X[:, 0] * X[:, 1] * rng.gamma(4, 0.25, len(X))
    fit = SemanticRegressor(effort=0.1, random_state=0, **settings).fit(X[:1000], y[:1000])
    low, high = fit.predict_interval(X[1000:], 0.9)
    is_large = X[1000:].prod(axis=1) > 9
    for part in (is_large, ~is_large):
        assert 0.02 < np.mean((y[1000:] < low)[part]) < 0.09
        assert 0.02 < np.mean((y[1000:] > high)[part]) < 0.09


def test_a_sums_coefficients_have_errors():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"kind": rng.choice(["a", "b"], 400), "noise": rng.random(400)})
    y = 5 * (X.kind == "a") + rng.normal(size=400)
    model = SemanticRegressor(form="terms", effort=0.1, random_state=0).fit(X, y).model_
    assert model.parameters.stderr.iloc[0] == pytest.approx(0.1, rel=0.15)


@pytest.mark.parametrize(
    ("formula", "truth", "span"),
    [
        ("a*exp(-E/x)", {"a": 3e9, "E": 7200}, (280, 420)),
        ("a*exp(-((x - m)/w)^2) + b", {"a": 7, "m": 589, "w": 2, "b": 1}, (560, 620)),
        ("a*sin(w*x)*exp(-k*x)", {"a": 0.02, "w": 14000, "k": 900}, (0, 0.003)),
    ],
)
def test_no_starting_values_are_needed(formula, truth, span):
    X = pd.DataFrame({"x": np.linspace(*span, 80)})
    y = X.assign(**truth).eval(formula.replace("^", "**"))
    assert FormulaRegressor(formula).fit(X, y).model_.parameters.value.to_dict() == pytest.approx(
        truth
    )


def test_a_start_picks_among_equal_fits_and_bounds_hold(assay):
    X, y, _ = assay
    values = FormulaRegressor("a^2*conc", {"a": -1}).fit(X, y).model_.parameters.value
    assert values.a < 0
    with pytest.warns(DataWarning, match="K is at its bound"):
        model = FormulaRegressor(SATURATION, bounds={"K": (0.1, None)}).fit(X, y).model_
    shape = X.conc / (0.1 + X.conc)
    assert model.parameters.value.tolist() == pytest.approx([shape @ y / (shape @ shape), 0.1])


def test_numbers_stay_as_typed_and_functions_are_written_out(assay):
    X, y, _ = assay
    fit = FormulaRegressor("rate = a*hill(conc/0.07) + 2.5", functions={"hill(u)": "u/(1 + u)"})
    model = fit.fit(X, y).model_
    assert list(model.parameters.index) == ["a"]
    assert str(model).endswith("*(conc/0.07/(1 + conc/0.07)) + 2.5")
    assert str(FormulaRegressor("2*conc").fit(X, y).model_) == "2*conc"


def test_parameters_that_cannot_be_told_apart_leave_the_interval_right(assay):
    X, y, _ = assay
    with pytest.warns(DataWarning, match="a and b cannot be told apart"):
        redundant = FormulaRegressor("a*b*conc + c").fit(X, y)
    plain = FormulaRegressor("a*conc + c").fit(X, y)
    errors = redundant.model_.parameters.stderr.tolist()
    assert errors == pytest.approx([np.inf, np.inf, plain.model_.parameters.stderr.c])
    np.testing.assert_allclose(redundant.predict_interval(X), plain.predict_interval(X), 1e-5)


def test_rows_with_an_empty_input_are_set_aside(assay):
    X, y, _ = assay
    with pytest.warns(DataWarning, match="1 row.s. with an empty input"):
        model = FormulaRegressor(SATURATION).fit(X.assign(conc=X.conc.mask(X.index == 3)), y).model_
    clean = FormulaRegressor(SATURATION).fit(X.drop(3), y.drop(3)).model_
    pd.testing.assert_frame_equal(model.parameters, clean.parameters)


def test_it_survives_cloning_and_saving(assay, tmp_path):
    X, y, sigma = assay
    fit = FormulaRegressor(SATURATION, units={"conc": "mmol/L"}, target_units="mmol/L/min")
    model = clone(fit).fit(X, y, sigma=sigma).model_
    model.save(tmp_path / "m.json")
    loaded = semgp.load(tmp_path / "m.json")
    assert loaded.summary() == model.summary()
    assert loaded.parameters.unit.to_dict() == {"Vm": "mmol/(l*min)", "K": "mmol/l"}
    np.testing.assert_array_equal(loaded.predict_interval(X), model.predict_interval(X))


@pytest.mark.parametrize(
    ("formula", "settings", "words"),
    [
        ("a*exq(conc)", {}, "no function 'exq'; did you mean 'exp'"),
        ("a*Conc", {}, "names no column"),
        ("a*rate + conc", {}, "cannot use the target"),
        ("__import__('os').getcwd()", {}, "cannot read the formula"),
        ("a*log(-conc)", {}, "undefined on some rows"),
        ("+".join(f"p{k}*conc^{k}" for k in range(25)), {}, "25 parameters, and only 24 row"),
        (SATURATION, {"start": {"K": 5}, "bounds": {"K": (0, 1)}}, "outside its bounds"),
        (SATURATION, {"start": {"Km": 5}}, "no parameter 'Km'"),
        (SATURATION, {"units": {"conc": "flurbs"}, "target_units": "s"}, "no unit 'flurbs'"),
        (SATURATION, {"units": {"conc": "m^9^9^9"}, "target_units": "s"}, "cannot read the unit"),
        (SATURATION, {"units": {"conc": "m"}}, "target_units"),
        ("a*exp(conc)", {"units": {"conc": "m"}, "target_units": "s"}, "do not agree"),
        ("a*cos(conc - p)", {"units": {"conc": "degree"}, "target_units": "V"}, "do not agree"),
        ("a*e^(-k*conc)", {}, "write exp"),
        ("a/(conc - 0.02)", {}, "as where conc is 0.02"),
        ("f(conc)", {"functions": {"f(u)": "k*u"}}, "not among its arguments"),
    ],
)
def test_mistakes_get_one_clear_line(assay, formula, settings, words):
    with pytest.raises(InputError, match=words) as caught:
        FormulaRegressor(formula, **settings).fit(*assay[:2])
    assert "\n" not in str(caught.value)


@settings(max_examples=20)
@given(st.lists(st.floats(0.5, 2), min_size=2, max_size=2))
def test_slopes_are_those_of_finite_differences(values):
    expression = parse("a*x^b/(a + x) + sin(b*x) + a", ["x", "a", "b"])
    slopes, values = Slopes(expression, np.linspace(1, 3, 300)[None], 2), np.array(values)
    steps = [(slopes(values + h)[0] - slopes(values - h)[0]) / 2e-6 for h in 1e-6 * np.eye(2)]
    np.testing.assert_allclose(slopes(values)[1], steps, atol=1e-7)


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [(SATURATION, "the same curve as yours"), ("a*conc + b", "the search's formula very strongly")],
)
def test_the_command_line_weighs_it_against_the_search(cli, assay, formula, verdict):
    X, y, sigma = assay
    pd.concat([y, X], axis=1).assign(bar=sigma).to_csv("t.csv", index=False)
    options = "--formula", formula, "--sigma", "bar", "--set", "effort=0.1", "-o", "m.json"
    status, text, _ = cli("fit", "t.csv", *options)
    assert (status, verdict in text, "Chi-squared" in text) == (0, True, True)
    summary = json.loads(cli("fit", "t.csv", *options, "--json")[1])
    assert summary["parameters"] == semgp.load("m.json").parameters.to_dict("index")
    cli("predict", "m.json", "t.csv", "--interval", "0.9", "-o", "p.csv")
    ends = pd.read_csv(Path("p.csv"))[["low", "high"]].T
    np.testing.assert_allclose(ends, semgp.load("m.json").predict_interval(X, 0.9))


def test_noise_that_grows_is_pointed_out_and_can_be_weighted_for():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"mass": np.geomspace(0.01, 1000, 2060)}).sample(frac=1, random_state=0)
    y = 3 * X.mass**0.75 * (1 + rng.normal(0, 0.1, len(X)))
    with pytest.warns(DataWarning, match="noise seems to grow"):
        FormulaRegressor("a*mass^b").fit(X[:60], y[:60])
    model = FormulaRegressor("a*mass^b", loss="relative").fit(X[:60], y[:60]).model_
    line = stats.linregress(np.log(X.mass[:60]), np.log(y[:60]))
    assert model.parameters.loc["b"].tolist() == pytest.approx([line.slope, line.stderr], rel=0.05)
    low, high = model.predict_interval(X[60:], 0.9)
    assert 0.84 < np.mean((low < y[60:]) & (y[60:] < high)) < 0.95
