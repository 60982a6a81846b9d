"""Sums of terms: the scan against a plain twin, and what the estimators promise of them."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import (
    log_loss,
    mean_gamma_deviance,
    mean_pinball_loss,
    mean_poisson_deviance,
)
from sklearn.model_selection import TimeSeriesSplit

import semgp
from semgp import InputError, SemanticClassifier, SemanticRegressor
from semgp.data.training import Training
from semgp.expr.graph import variable
from semgp.fitting.forms import Form
from semgp.search.terms.factors import Factor, Factors, axes_of
from semgp.search.terms.regression import TermRegression
from semgp.search.terms.scan import MOST_BINS, PROPOSAL, Costs, scan
from semgp.select.choice import Choice
from semgp.select.forms import free_choice
from semgp.select.member import Member


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows).astype(float),
            "income": rng.lognormal(3, 0.6, rows),
            "region": rng.choice(list("abcdef"), rows),
            "noise": rng.normal(size=rows),
        }
    )
    signal = X.age.clip(30, 55) / 12 + X.region.isin(["a", "d"]) * (X.income > 20) - 3.5
    return X, (signal + 0.6 * X.region.isin(["b", "c"]) - (X.age > 70)).to_numpy(), rng


def fit(X, y, kind=SemanticRegressor, groups=None, **settings):
    settings = {"effort": 0.2, "random_state": 0} | settings
    return kind(**settings).fit(X, y, groups=groups).model_


@pytest.fixture(scope="module")
def rough():
    X, signal, rng = table(1200)
    y = signal + rng.normal(0, 0.4, len(X))
    return X, y, fit(X, y, effort=0.5)


@pytest.mark.parametrize("axis", range(4))
@pytest.mark.parametrize("parent", [(), (Factor(0, (2, 7)),), (Factor(3, (0, 3), True),)])
def test_the_scan_finds_the_factor_that_refitting_each_one_finds(axis, parent):
    X, signal, rng = table(150)
    data = Training.of(X, signal + rng.normal(0, 0.3, 150), rng.uniform(1, 2, 150))
    problem = data.problem(data.plain, data.target)
    factors = Factors(axes_of(data.features, problem, []), problem)
    regression = TermRegression(factors, 0.0, 5)
    regression.ridge = 1e-3
    regression.aim_at(problem.weights, problem.target)
    for term in [(Factor(0, (0, 4)),), (Factor(1, (1, 5)), Factor(3, (1,)))]:
        regression.add(term, factors.values(term))

    def loss(terms):
        design = np.transpose([factors.values(term) for term in terms])
        ridge = np.diag([0] + [1e-3] * (len(terms) - 1))
        weighted = design.T * problem.weights
        solution = np.linalg.solve(weighted @ design + ridge, weighted @ problem.target)
        return problem.mean((problem.target - design @ solution) ** 2) + solution @ ridge @ solution

    def merit(factor):
        gain = loss(regression.terms) - loss([*regression.terms, (*parent, factor)])
        return gain * (0.98 if factor.falls else 1)

    proposals = np.zeros(1, PROPOSAL)
    proposals["axis"], proposals["most_levels"] = axis, 1
    inputs = factors.bins, factors.values(parent)[None], regression.residuals()
    scan(*inputs, Costs(1e-3, 0.0, 1e-9), proposals, np.zeros((2, MOST_BINS + 1, 10)))
    (found,), count = proposals, factors.bins.counts[axis]
    if factors.bins.is_category[axis]:
        factor = Factor(axis, (int(found["levels"]).bit_length() - 1,), found["falls"])
    else:
        factor = Factor(axis, (found["first"], found["last"]), found["falls"])
        ramps = itertools.product(itertools.combinations(range(count + 1), 2), (False, True))
        best = max(merit(Factor(axis, *ramp)) for ramp in ramps)
        assert found["merit"] == pytest.approx(best, rel=1e-4)
    assert found["merit"] == pytest.approx(merit(factor), rel=1e-4)


def test_a_table_without_a_law_gets_small_terms_that_predict_well(rough):
    X, y, model = rough
    new, signal, _ = table(3000, seed=1)
    assert np.sqrt(np.mean((model.predict(new) - signal) ** 2)) < 0.2
    assert 3 <= len(model.terms) <= 25
    assert all(term.size <= 30 and len(term.variables) <= 3 for term in model.terms)
    assert "noise" not in {name for term in model.terms[:3] for name in term.variables}
    error = np.sqrt(np.mean((model.predict(X) - y) ** 2))
    assert model.scores["train_rmse"] == pytest.approx(error)
    assert error < model.scores["validation_rmse"] < 0.47


def test_no_term_runs_away_outside_the_data(rough):
    X, y, model = rough
    for factor in (-1e9, 1e9):
        far = X.assign(age=X.age * factor, income=X.income * factor, noise=X.noise * factor)
        assert np.abs(model.predict(far)).max() < 2 * np.abs(y).max()


def test_no_term_rests_on_a_few_rows():
    X, signal, rng = table(400)
    y = signal + rng.normal(0, 0.3, 400) + 6 * (X.income >= X.income.nlargest(2).min())
    shares = fit(X, y, form="terms").explain(X).iloc[:, :-1]
    assert ((shares != shares.mode().iloc[0]).sum() >= 6).all()


@pytest.mark.parametrize(("limit", "value"), [("max_terms", 3), ("max_size", 40), ("max_size", 1)])
def test_limits_hold(rough, limit, value):
    model = fit(*rough[:2], form="terms", **{limit: value})
    assert (len(model.terms) if limit == "max_terms" else model.size) <= value


def test_a_law_is_still_a_free_formula_and_terms_can_be_asked_for():
    X, _, rng = table(300)
    y = 3 * X.income / np.sqrt(X.age) * rng.normal(1, 0.15, 300)
    assert fit(X, y).size <= 7
    assert "min(max(" in str(fit(X, y, form="terms"))


def test_effects_that_multiply_get_a_log_link():
    X, signal, rng = table(1000)
    model = fit(X, np.exp(signal) * rng.gamma(20, 1 / 20, 1000), form="terms")
    assert (model.link, str(model)[:4]) == ("log", "exp(")
    assert model.predict(X) == pytest.approx(np.exp(model.explain(X).sum(axis=1)))


def test_the_search_proposes_a_wave_as_a_factor():
    X, signal, rng = table(1000)
    y = signal + 2 * np.sin(6 * X.noise) + rng.normal(0, 0.3, 1000)
    assert fit(X, y, form="terms", effort=1).scores["validation_rmse"] < 0.45


@pytest.mark.parametrize("form", ["terms", "free"])
@pytest.mark.parametrize("loss", ["poisson", "gamma", "relative", "quantile"])
def test_each_loss_lists_its_true_score_and_is_calibrated(loss, form):
    X, signal, rng = table(800)
    X["years"] = rng.uniform(0.5, 3, 800)
    mean = X.years * np.exp(signal + 1)
    y = rng.poisson(mean) if loss == "poisson" else mean * rng.gamma(5, 0.2, 800)
    model = fit(X, y, form=form, loss=loss, quantile=0.9, exposure="years")
    predicted, (score, *_) = model.predict(X), model.scores.values()
    if loss == "quantile":
        assert score == pytest.approx(mean_pinball_loss(y, predicted, alpha=0.9))
        assert np.mean(y <= predicted) == pytest.approx(0.9, abs=0.03)
    else:
        deviance = mean_poisson_deviance if loss == "poisson" else mean_gamma_deviance
        assert score == pytest.approx(deviance(y, predicted))
        assert np.mean(y / predicted) == pytest.approx(1, abs=0.06)
    assert model.predict(X.assign(years=2 * X.years)) == pytest.approx(2 * predicted)


@pytest.mark.parametrize("n_models", [1, 3])
@pytest.mark.parametrize("form", ["terms", "free", "auto"])
def test_constraints_hold_against_the_data(rough, form, n_models, tmp_path):
    X, y = rough[0][:400], rough[1][:400]
    settings = {"monotonic_cst": {"age": 1, "income": -1}, "output_range": (-0.5, 1.5)}
    fit(X, y, form=form, n_models=n_models, **settings).save(tmp_path / "m.json")
    model, rows = semgp.load(tmp_path / "m.json"), X[:40]
    for member in (model, *model.front[-3:]):
        for name, direction in settings["monotonic_cst"].items():
            steps = np.linspace(X[name].min(), X[name].max(), 60)
            curves = np.array([member.predict(rows.assign(**{name: x})) for x in steps])
            assert (direction * np.diff(curves, axis=0) >= -1e-12).all()
            assert -0.5 <= curves.min() <= curves.max() <= 1.5
    assert "age" in model.variables
    error = np.sqrt(np.mean((model.predict(X) - y) ** 2))
    assert model.scores["train_rmse"] == pytest.approx(error)


@pytest.mark.parametrize("form", ["terms", "free"])
def test_with_groups_a_subjects_own_level_is_not_learnt(form):
    rng = np.random.default_rng(0)
    subject = np.arange(600) // 20
    X = pd.DataFrame(rng.normal(size=(30, 4))[subject], columns=list("abcd"))
    y = rng.normal(size=30)[subject] + rng.normal(0, 0.1, 600)
    assert fit(X, y, form=form).scores["validation_rmse"] < 0.8 * y.std()
    assert fit(X, y, form=form, groups=subject).scores["validation_rmse"] > 0.93 * y.std()


def test_a_splitter_in_time_order_shows_that_wandering_cannot_be_foreseen():
    time = np.arange(500.0)[:, None]
    y = np.random.default_rng(0).normal(size=500).cumsum()
    shuffled, ordered = (fit(time, y, form="terms", cv=cv) for cv in (4, TimeSeriesSplit(4)))
    assert ordered.scores["validation_rmse"] > 2 * shuffled.scores["validation_rmse"]


def test_many_classes_are_fitted_jointly():
    X, signal, rng = table(1500)
    odds = np.exp(np.column_stack([0 * signal, 2 * signal, X.noise - signal]))
    chances = odds / odds.sum(axis=1, keepdims=True)
    y = (rng.random((1500, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    model = fit(X[:1000], y[:1000], SemanticClassifier, effort=0.5)
    assert model.link == "softmax"
    best = log_loss(y[1000:], chances[1000:])
    assert log_loss(y[1000:], model.predict_proba(X[1000:])) < best + 0.06


def test_an_average_merges_equal_terms_and_predicts_better(rough):
    X, y = rough[0][:300], rough[1][:300]
    new, signal, _ = table(3000, seed=1)
    single, mean = (fit(X, y, form="terms", n_models=count) for count in (1, 6))
    factors = [str(term).partition("*")[2] for term in mean.terms]
    assert len(single.terms) < len(factors) == len(set(factors))
    errors = [np.mean((model.predict(new) - signal) ** 2) for model in (single, mean)]
    assert errors[1] < 1.1 * errors[0]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"loss": "poisson"}, "is for counts, but 'y' goes down to -"),
        ({"loss": "gamma"}, "need a target above zero"),
        ({"exposure": "noise"}, "'noise' must be above zero"),
        ({"exposure": "agee"}, "did you mean 'age'"),
        ({"monotonic_cst": {"region": 1}}, "'region' holds categories"),
        ({"monotonic_cst": {"age": 2}}, "monotonic_cst must be"),
        ({"monotonic_cst": {"age": -1}, "exposure": "age"}, "cannot fall with 'age'"),
        ({"output_range": (3, 1)}, "the lower first"),
        ({"output_range": (100, None)}, "excludes every value"),
        ({"form": "terms", "operators": "/ exp"}, "lack min or max"),
        ({"loss": "quantile", "quantile": 1}, "between 0 and 1"),
        ({"cv": "loo"}, "cv cannot split"),
    ],
)
def test_what_cannot_be_done_is_refused(rough, settings, words):
    with pytest.raises(InputError, match=words):
        fit(*rough[:2], **settings)


def test_terms_do_not_shrink_a_clean_line_or_blur_a_constant():
    x = np.arange(1.0, 13)[:, None]
    assert fit(x, 2 * x[:, 0] + np.resize([0.2, -0.2], 12), form="terms").scores["train_rmse"] < 0.6
    assert str(fit(x, np.full(12, 3.0), form="terms")) == "3"


def test_a_noisy_linear_table_gets_its_linear_formula():
    rng = np.random.default_rng(7)
    X = rng.uniform(0, 1, (150, 6))
    y = X[:, :4] @ [-1.9, -2.6, -2.6, 0.9] + rng.normal(0, 0.35, 150)
    model = SemanticRegressor(random_state=0).fit(X, y).model_
    assert (sorted(model.variables), "max" in str(model)) == (["x0", "x1", "x2", "x3"], False)


def test_a_long_formula_wins_where_the_terms_are_hopeless():
    def member(size, constants, loss):
        form = Form(variable(0), 1, ("",) * constants, np.ones(constants))
        return Member(variable(0), "identity", size, loss, loss, *np.zeros((2, 1)), form=form)

    long = member(22, 7, 1.0)
    choices = [free_choice(Choice(long, [long]), member(9, 2, x), None, False) for x in (5, 500)]
    assert (choices[0], choices[1].chosen.size) == (None, 22)
