"""`semgp fit` with the default method's exposure, losses, constraints, groups and time order."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import semgp

QUICK = "--set", "effort=0.05", "--set", "form=terms"


@pytest.fixture(autouse=True)
def table(cli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "id": np.arange(600) // 4,
            "age": rng.uniform(18, 80, 600),
            "region": rng.choice(list("abcd"), 600),
            "years": rng.uniform(0.5, 4, 600),
        }
    )
    rate = np.exp(0.03 * table.age.clip(30, 60) + 0.7 * (table.region == "a") - 1)
    table["claims"] = rng.poisson(rate * table.years)
    table.to_csv("t.csv", index=False)
    return table


def fit(cli, *options):
    status, out, err = cli("fit", "t.csv", *QUICK, "--json", "-o", "m.json", *options)
    assert (status, err) == (0, "")
    return json.loads(out), semgp.load("m.json")


@pytest.mark.parametrize("loss", ["poisson", "squared"])
def test_predictions_are_in_proportion_to_the_exposure(cli, table, loss):
    _, model = fit(cli, "--exposure", "years", "--set", f"loss={loss}", "--report", "r.html")
    doubled = model.predict(table.assign(years=2 * table.years))
    np.testing.assert_allclose(doubled, 2 * model.predict(table))
    explained = pd.read_csv(io.StringIO(cli("explain", "m.json", "t.csv")[1]))
    np.testing.assert_allclose(explained.sum(axis=1), model.decision_function(table))
    assert "The terms" in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("options", "measure", "baseline"),
    [
        (["--set", "loss=poisson"], "poisson_deviance", "poisson_glm"),
        (["--set", "loss=quantile", "--set", "quantile=0.9"], "pinball_loss", "constant_quantile"),
    ],
)
def test_the_fitted_loss_is_scored_beside_its_baseline(cli, options, measure, baseline):
    result, model = fit(cli, "--exposure", "years", *options)
    scores = result["held_out"]
    assert scores["formula"][measure] < min(
        scores["mean"][measure], 1.1 * scores[baseline][measure]
    )
    assert result["train"][measure] == pytest.approx(model.scores[f"train_{measure}"], rel=0.05)


def test_constraints_are_set_from_the_command_line(cli, table):
    _, model = fit(cli, "--set", 'monotonic_cst={"age": 1}', "--set", "output_range=(1, 6)")
    assert model.output_range == (1, 6)
    ages = table.iloc[[0] * 200].assign(age=np.linspace(18, 80, 200))
    assert (np.diff(model.predict(ages)) >= 0).all()


def test_groups_reach_both_searches(cli, monkeypatch):
    seen, original = [], semgp.SemanticRegressor.fit

    def spy(self, X, y, groups=None):
        seen.append(groups)
        return original(self, X, y, groups=groups)

    monkeypatch.setattr(semgp.SemanticRegressor, "fit", spy)
    fit(cli, "--groups", "id")
    assert [len(groups) for groups in seen] == [600, 4 * len(set(seen[1]))]


def test_time_order_sets_the_splitter(cli):
    result, model = fit(cli, "--order-by", "id", "--report", "r.html")
    assert (result["split"], model.settings["cv"][:15]) == ("latest", "TimeSeriesSplit")
    assert "cv=TimeSeriesSplit(" in Path("r.html").read_text()
    assert "sets cv itself" in cli("fit", "t.csv", "--order-by", "id", "--set", "cv=3")[2]


def test_an_exposure_of_zero_gets_one_line(cli):
    status, _, err = cli("fit", "t.csv", "--exposure", "id")
    assert (status, err.count("\n"), "above zero" in err) == (2, 1, True)


def test_predict_finds_a_column_in_another_letter_case(cli, table):
    cli("fit", "t.csv", *QUICK, "-o", "m.json")
    table.rename(columns=str.upper).iloc[:, ::-1].to_csv("upper.csv", index=False)
    assert cli("predict", "m.json", "upper.csv") == cli("predict", "m.json", "t.csv")


def test_an_unnamed_index_is_no_input_and_new_percent_signs_are_refused(cli):
    table = pd.DataFrame({"discount": np.arange(30) * 7 % 30}).eval("y = 3*discount")
    table.to_csv("t.csv")
    cli("fit", "t.csv", "--set", "effort=0.05", "-o", "m.json")
    assert [column.name for column in semgp.load("m.json").columns] == ["discount"]
    Path("new.csv").write_text("discount\n14%\n0%\n29%\n31%\n")
    status, _, error = cli("predict", "m.json", "new.csv")
    assert (status, "remove the percent signs" in error) == (2, True)
