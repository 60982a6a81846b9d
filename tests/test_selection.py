"""The rule of choice, each of its parts against a plain twin, and what it delivers."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit

import semgp
from semgp import SemanticClassifier, SemanticRegressor
from semgp.compiled.team import Team
from semgp.data.training import Training
from semgp.expr.graph import Graph
from semgp.expr.operators import Op
from semgp.expr.parse import parse
from semgp.expr.text import to_text
from semgp.fitting.curves import Curve
from semgp.fitting.least_squares import FROM_AFAR
from semgp.search.standard.curves import FORMS
from semgp.search.standard.forms import standard_forms
from semgp.select.candidates import Candidates
from semgp.select.choice import choose
from semgp.select.coincidences import count_coincidences
from semgp.select.evidence import Evidence
from semgp.select.judge import Judge
from semgp.select.noise import NoiseModel, likeliest_noise
from semgp.select.reach import reach_of
from semgp.select.rule import Rule

NAMES = ["x", "z"]


def normal(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def evidence_for(x, y):
    data = Training.of(np.reshape(x, (len(y), -1)), y, None)
    return Evidence(data.problem(data.plain, data.target), len(y), np.zeros(len(y), bool))


def judge_for(x, y):
    evidence = evidence_for(x, y)
    return Judge(evidence, evidence.problem.box, NoiseModel(), list(Op), len(y))


def delivered(text, x, y):
    judge = judge_for(x, y)
    return judge.member(judge.verdict(parse(text, NAMES), False), judge.rule)


def written(member):
    return to_text(Graph.of(member.expression), NAMES)[0]


def fit(X, y, effort=0.3, **settings):
    return SemanticRegressor(effort=effort, random_state=0, **settings).fit(X, y).model_


def test_the_length_is_the_textbook_one():
    x = np.linspace(1, 5, 30)
    y = 2 * np.exp(0.4 * x) + normal(30)
    judge = judge_for(x, y)
    rule = judge.rule._replace(systematic_error=0)
    curve = Curve.of(parse("2*exp(0.4*x)", NAMES)).fitted(rule.problem, rule.box, FROM_AFAR)
    (a, b), _ = curve_fit(lambda x, a, b: a * np.exp(b * x), x, y, (2, 0.4))
    variance = np.sum((a * np.exp(b * x) - y) ** 2) / 28
    slopes = np.array([a * np.exp(b * x), b * a * x * np.exp(b * x)])
    precision = np.linalg.slogdet(np.eye(2) + slopes @ slopes.T / (3 * variance))[1] / 2
    structure = 6 * 1.5 + 0.5 + 1 + 2.5  # Six nodes, an exponential, an effect and a bend.
    expected = 15 * math.log(variance) + 14 + precision + structure
    assert rule.rough_length(curve, is_standard=False) == pytest.approx(expected, abs=1e-3)


@given(origin=st.sampled_from([100, 2000, 2459000]), unit=st.sampled_from([1e-6, 1, 86400]))
def test_a_length_depends_on_neither_the_unit_nor_the_origin_of_a_column(origin, unit):
    days = np.linspace(0, 30, 40)
    y = 5 * (days - 12) ** 2 + 40 + 30 * normal(40)

    def length(origin, unit):
        text = f"{5 / unit**2}*(x - {(origin + 12) * unit})^2 + 40"
        return judge_for((days + origin) * unit, y).rough_length(parse(text, NAMES), False)

    assert length(origin, unit) == pytest.approx(length(500, 3), abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_the_validation_loss_is_that_of_refitting_without_each_row(seed):
    x = np.random.default_rng(seed).lognormal(size=15)
    y = 3 * x + 1 + normal(15, seed)
    errors = [
        np.polyval(np.polyfit(np.delete(x, k), np.delete(y, k), 1), x[k]) - y[k] for k in range(15)
    ]
    member = delivered("3*x + 1.1", x, y)
    assert member.validation_loss == pytest.approx(np.mean(np.square(errors)), rel=0.03)


def test_constants_and_their_errors_are_scipys_and_rounding_moves_them_by_far_less():
    x = np.linspace(0, 250, 50)
    y = 81 + 103 * np.exp(-0.005 * x) + normal(50)
    values, covariance = curve_fit(lambda x, a, b, c: a * np.exp(b * x) + c, x, y, (99, -0.005, 80))
    member, errors = delivered("99*exp(-0.004*x) + 80", x, y), np.sqrt(covariance.diagonal())
    assert (np.abs(member.constants - values) < 0.1 * errors).all()
    np.testing.assert_allclose(member.covariance, covariance, rtol=0.03)
    assert not re.search(r"[1-9][\d.]{6}", written(member))


def test_equal_constants_are_fitted_as_one():
    x = np.linspace(0, 10, 40)
    y = x**2.7 / (x**2.7 + 23) + 0.01 * normal(40)
    values, _ = curve_fit(lambda x, n, k: x**n / (x**n + k), x, y, (2.2, 20))
    assert delivered("x^2.2/(x^2.2 + 20)", x, y).constants == pytest.approx(values, rel=2e-3)


def test_an_exact_fit_sheds_a_shift_that_no_row_notices():
    x = np.linspace(0.5, 2, 40)
    assert written(delivered("tanh(x + 1e-17) + 2.1", x, np.tanh(x) + 2)) == "tanh(x) + 2"


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("2*x + 3*z + 4", 0),
        ("2*x^1.3*exp(-5/z)", 0),
        ("2*log(x) + 3", 0),
        ("x*z", 1),
        ("2*(x + z)", 1),
        ("2*exp(-x)*sin(x)", 1),
        ("2*sin(x/z)", 1),
        ("sin(x) + z", 3),
    ],
)
def test_factors_of_one_that_a_change_of_units_would_spoil(text, count):
    assert count_coincidences(Curve.of(parse(text, NAMES))) == count


@pytest.mark.parametrize("seed", range(5))
def test_the_choice_is_the_least_length_of_all_and_the_front_falls(seed):
    x = np.random.default_rng(seed).uniform(1, 5, 25)
    judge = judge_for(x, np.sqrt(x) + 0.1 * normal(25, seed))
    texts = (
        "x/3 + 0.7",
        "1.1*sqrt(x)",
        "0.9*log(x) + 0.8",
        "1.1*sqrt(x) + 0.1*sin(31*x)",
        "1/(x - 3)",
    )
    searched = [parse(text, NAMES) for text in texts]
    chosen, front = choose(Candidates(searched), judge, True, 50, Team(1))
    verdicts = [verdict for each in searched if (verdict := judge.verdict(each, False))]
    assert len(verdicts) == 4
    assert chosen.length == min(judge.rule.length(verdict.description) for verdict in verdicts)
    assert chosen.expression in [member.expression for member in front]
    assert (np.diff([member.loss for member in front]) < 0).all()


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_the_way_in_which_noise_grows_is_told(power):
    x = np.geomspace(1, 300, 300)
    evidence = evidence_for(x, 3 * x + 0.1 * (3 * x) ** power * normal(300))
    formulas = Candidates([parse(text, NAMES) for text in ("5", "2*x", "2*x + 5")])
    noise = likeliest_noise(evidence, evidence.problem.box, formulas, NoiseModel(), may_grow=True)
    assert noise.power == power


@pytest.mark.parametrize(
    ("column", "reaches_zero"),
    [
        (np.linspace(12, 48, 30), False),
        (np.geomspace(0.01, 9, 30), True),
        (np.arange(30) % 6 + 1, True),
    ],
)
def test_a_positive_column_stays_positive_and_counts_reach_zero(column, reaches_zero):
    problem = evidence_for(column, normal(30)).problem
    ((low, high),) = reach_of(problem, problem.box)
    assert 0 <= low < column.min() < column.max() < high
    assert (low < 0.005) == reaches_zero


@pytest.mark.parametrize("name", FORMS)
def test_each_standard_form_is_fitted_with_no_start(name):
    x = np.linspace(2, 40, 80)
    letters = {"a": 70, "b": -9, "c": 3, "d": 11, "n": 2.3, "k": -0.12, "j": -0.5, "q": -14, "s": 6}
    letters |= {"h": 13, "m": 17, "w": 5, "f": 0.9, "p": 2, "o": 0, "x": x, **vars(np)}
    y = eval(FORMS[name].replace("^", "**"), {**vars(np), **letters}) + 0 * x
    problem = evidence_for(x, y).problem
    rule = Rule.of(problem, problem.box, 80)
    best = Curve.of(standard_forms(rule, set(Op), 100)[0])
    assert best.curvature(problem).loss <= 1e-12 * np.mean(y**2)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("noise", [0.3, 2.5])
def test_ten_points_on_a_line_give_a_line(seed, noise):
    x = np.linspace(1, 10, 10)
    errors = normal(10, seed)
    model = fit(x[:, None], 2 * x + 21 + noise * errors / errors.std())
    assert re.fullmatch(r"[\d.]+\*x0 \+ [\d.]+", str(model))


def test_the_planets_follow_keplers_law():
    a = pd.DataFrame({"a": [0.3871, 0.7233, 1, 1.5237, 5.2029, 9.537, 19.189, 30.07]})
    years = [0.24085, 0.6152, 1.00002, 1.8808, 11.863, 29.447, 84.017, 164.79]
    assert str(fit(a, years)) == "a^1.5"


def test_growing_noise_is_not_taken_for_structure():
    X = np.random.default_rng(0).lognormal(0.5, 0.35, (500, 4))
    truth = 11 * X[:, 1] ** 1.3 / X[:, 0] ** 1.8
    y = truth * (1 + 0.35 * normal(500, seed=1))
    model = fit(X, y)
    assert (model.variables, model.noise.power) == (["x0", "x1"], 1)
    assert model.predict(X) == pytest.approx(truth, rel=0.15)
    assert model.noise.spread == pytest.approx(0.35, rel=0.1)
    assert fit(X, y, loss="squared").noise.power == 0


def test_a_numerical_derivative_gives_its_equation():
    t = np.linspace(0, 12, 600)
    size = 1 / (1 + 50 * np.exp(-t))
    model = fit(size[:, None], np.gradient(size, t))
    assert model.size <= 7
    assert model.predict([[2]]) == pytest.approx(-2, rel=0.01)


def test_a_time_series_gives_its_trend_and_wave_and_not_its_wandering():
    year = 1960 + np.arange(480) / 12
    wandering = np.convolve(normal(491), np.ones(12) / 7, "valid")
    truth = 315 + 0.012 * (year - 1925) ** 2 + 3 * np.sin(2 * np.pi * year + 1)
    model = fit(year[:, None], truth + wandering)
    assert (model.size <= 17, str(model).count("sin") + str(model).count("cos")) == (True, 1)
    assert np.abs(model.predict(year[:, None]) - truth).max() < 0.7


@pytest.mark.parametrize("rows", [5, 200])
def test_the_users_formula_is_on_the_front_fitted_however_poor(rows):
    x = np.linspace(1, 5, rows)
    y = 3 * x + 0.3 * normal(rows)
    model = fit(x[:, None], y, effort=0.05, initial_formulas="2*tanh(x0/9)^3 + 2")
    (own,) = [member for member in model.front if "tanh" in str(member) and member.size <= 11][-1:]
    assert own.scores["train_rmse"] < 1


def test_every_member_of_every_kind_of_front_has_its_own_validation_score(data, tmp_path):
    X, y = data
    models = [fit(X, y, 0.05), *(fit(X, y, 0.05, n_models=count) for count in (2, 4))]
    for bands in (2, 3):
        labels = pd.qcut(y, bands, labels=False)
        models.append(SemanticClassifier(effort=0.05, random_state=0).fit(X, labels).model_)
    figures = []
    for model in models:
        model.save(tmp_path / "m.json")
        table = semgp.load(tmp_path / "m.json").front_table()
        scores = table.filter(like="validation").squeeze(axis=1)
        assert (scores.notna().all(), scores.is_unique, table.chosen.sum()) == (True, True, 1)
        figures.append(scores[table.chosen].item())
    assert len(set(figures)) == len(figures)


@pytest.mark.parametrize("rows", [8, 12])
@pytest.mark.parametrize("outlier", [0, 10])
def test_the_huber_loss_finds_a_line_in_a_few_rows(rows, outlier):
    x = np.arange(1.0, rows + 1)
    y = 2 * x + 10 + 0.2 * normal(rows) + outlier * (x == 4)
    assert fit(x[:, None], y, loss="huber").predict(x[:, None]) == pytest.approx(
        2 * x + 10, abs=0.4
    )


def test_one_stray_row_gets_no_peak_of_its_own():
    x = np.arange(4.0, 15)
    assert fit(x[:, None], (0.345 * x + 4).round(2) + 4.2 * (x == 13)).size <= 5


def test_a_factorial_experiment_gives_its_effects_and_interactions():
    X = pd.DataFrame(2 * np.indices((2, 2, 2, 2)).reshape(4, 16).T - 1, columns=list("ABCD"))
    truth = 70 + 11 * X.A + 5 * X.C + 7 * X.D - 9 * X.A * X.C + 8 * X.A * X.D
    model = fit(X, truth + 3 * normal(16))
    assert sorted("".join(term.variables) for term in model.terms) == [
        "",
        "A",
        "AC",
        "AD",
        "C",
        "D",
    ]


def test_a_fair_formula_of_the_users_beats_the_mean_on_six_rows():
    t = pd.DataFrame({"t": [1, 2, 3, 4, 5, 7]})
    model = fit(t, [8.5, 10.6, 18.5, 16.3, 15.9, 19.6], initial_formulas="20*(1 - exp(-0.5*t))")
    assert "exp" in str(model)
