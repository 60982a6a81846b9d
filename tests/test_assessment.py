"""Held-out scores: weights, groups, time order, test files, and each loss's own measure."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sums import AGE, YEARS, model_of, rows, total

import semgp
from semgp.cli.roles import notes_on_subjects
from semgp.expr.graph import apply
from semgp.expr.operators import Op
from semgp.report.assessment import assess_model
from semgp.report.closer_fit import closer_fit_remarks
from semgp.report.metrics import Metrics, event_of
from semgp.report.sample import Sample

QUICK = "--method", "gsgp", "--set", "generations=40"


@pytest.fixture
def panel(cli):
    """40 people over 6 years. Their pay has nothing to do with their traits."""
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.normal(size=(40, 4)), columns=[*"abc", "pay"]).assign(id=range(40))
    table = people.merge(pd.DataFrame({"year": range(2000, 2006)}), how="cross")
    table = table.assign(w=rng.uniform(0, 2, 240), kind=rng.choice(["lo", "hi"], 240, p=[0.8, 0.2]))
    table = table[["id", "year", *"abcw", "kind", "pay"]]
    table.to_csv("t.csv", index=False)
    return table


def fit(cli, *options):
    status, out, err = cli("fit", "t.csv", *QUICK, "--json", "-o", "m.json", *options)
    assert (status, err) == (0, "")
    return json.loads(out), semgp.load("m.json")


def test_whole_groups_are_held_out(cli, panel):
    leaky, _ = fit(cli)
    honest, model = fit(cli, "--groups", "id")
    assert any("use --groups id" in note for note in leaky["notes"])
    assert (honest["notes"], honest["split"], honest["held_out"]["rows"]) == ([], "groups", 60)
    assert honest["held_out"]["formula"]["r2"] < 0.1 < leaky["held_out"]["formula"]["r2"]
    assert "id" not in [column.name for column in model.columns]


def test_the_latest_rows_are_held_out(cli, panel):
    panel = panel[panel.year < 2004]
    panel.sample(frac=1, random_state=0).assign(pay=panel.year).to_csv("t.csv", index=False)
    result, model = fit(cli, "--order-by", "year")
    assert (result["split"], result["held_out"]["rows"]) == ("latest", 40)
    assert result["held_out"]["mean"]["rmse"] == pytest.approx(2003 - 2001)
    assert "year" in [column.name for column in model.columns]


def test_the_delivered_model_is_scored_on_a_test_file_with_its_weights(cli, panel, monkeypatch):
    monkeypatch.delattr("semgp.cli.fitting.assess")
    old, new = panel[:180], panel[180:]
    old.to_csv("t.csv", index=False)
    new.iloc[:, ::-1].to_csv("new.csv", index=False)
    result, model = fit(cli, "--weights", "w", "--test", "new.csv")
    for scores, part in ((result["train"], old), (result["held_out"]["formula"], new)):
        expected = metrics.r2_score(part.pay, model.predict(part), sample_weight=part.w)
        assert scores["r2"] == pytest.approx(expected)
    errors = (new.pay - np.average(old.pay, weights=old.w)) ** 2
    assert result["held_out"]["mean"]["rmse"] ** 2 == pytest.approx(np.average(errors, None, new.w))
    assert result["train"]["rmse"] == pytest.approx(model.scores["train_rmse"])
    assert "w" not in [column.name for column in model.columns]


@pytest.mark.parametrize(("options", "event"), [([], "hi"), (["--positive", "LO"], "lo")])
def test_auc_is_about_the_rare_class_or_the_named_one(cli, panel, options, event):
    panel.assign(kind=panel.kind.str.upper()).to_csv("new.csv", index=False)
    result, model = fit(cli, "--target", "kind", "--test", "new.csv", *options)
    auc = metrics.roc_auc_score(panel.kind == "lo", model.predict_proba(panel)[:, 1])
    assert (result["positive"], result["held_out"]["formula"]["auc"]) == (event, pytest.approx(auc))
    assert result["held_out"]["commonest"]["auc"] == 0.5


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--features", "year"], "12 rows with different inputs, and the table has 6"),
        (["--groups", "kind"], "3 groups, and the table has 2"),
    ],
)
def test_a_missing_score_names_its_cause(cli, panel, options, reason):
    assert f"No held-out score: that takes {reason}." in cli("fit", "t.csv", *QUICK, *options)[1]


def test_an_only_input_is_not_called_a_row_number(cli, panel):
    panel.assign(day=range(len(panel))).to_csv("t.csv", index=False)
    alone, beside = (fit(cli, "--features", x)[0]["notes"] for x in ("day", "day,a"))
    assert ["row number" in str(notes) for notes in (alone, beside)] == [False, True]


def test_the_rare_class_goes_by_weight():
    assert [event_of([0, 1, 1, 2]), event_of([0, 1, 1], [9, 1, 1])] == [2, 1]
    assert event_of([True, False], positive="false") is False


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--groups", "id", "--order-by", "year"], "not both"),
        (["--groups", "ID"], "did you mean 'id'"),
        (["--groups", "id", "--features", "id,a"], "no input"),
        (["--weights", "pay", "--target", "pay"], "cannot name the target"),
        (["--weights", "a"], "numbers of 0 or more"),
        (["--weights", "kind"], "numbers of 0 or more"),
        (["--order-by", "kind"], "numbers or dates"),
        (["--exposure", "w", "--drop", "w"], "cannot be dropped"),
        (["--exposure", "w"], "needs the default method"),
        (["--positive", "1"], "is for classes"),
        (["--target", "kind", "--positive", "mid"], "no class 'mid'"),
        (["--test", "short.csv"], "in the test file short.csv: there is no column 'a'"),
        (["--test", "odd.csv", "--target", "kind"], "the class 'mid' is not among"),
        (["--test", "odd.csv", "--weights", "w"], "240 are empty"),
        (["--test", "odd.csv", "-o", "odd.csv"], "odd.csv"),
    ],
)
def test_a_bad_combination_gets_one_line(cli, panel, options, words):
    panel.drop(columns="a").to_csv("short.csv", index=False)
    panel.assign(kind="mid", w=np.nan).to_csv("odd.csv", index=False)
    status, out, err = cli("fit", "t.csv", *QUICK, *options)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert words in err


@pytest.mark.parametrize(
    ("name", "values", "is_noted"),
    [
        ("patient_id", np.arange(120) % 20, True),
        ("CustomerID", np.arange(120) % 20, True),
        ("nr", 1 + np.arange(120) // 3, True),
        ("id", np.arange(120), False),
        ("acid", np.arange(120) % 20, False),
        ("year", 1980 + np.arange(120) // 3, False),
    ],
)
def test_identifiers_of_repeated_subjects_are_told_from_other_columns(name, values, is_noted):
    assert bool(notes_on_subjects(pd.DataFrame({name: values}))) == is_noted


@pytest.mark.parametrize(
    ("loss", "baseline", "measure"),
    [
        ("poisson_deviance", "poisson_glm", metrics.mean_poisson_deviance),
        ("gamma_deviance", "gamma_glm", metrics.mean_gamma_deviance),
        ("pinball_loss", "constant_quantile", metrics.mean_pinball_loss),
    ],
)
def test_each_loss_has_its_measure_and_a_baseline_with_the_exposure(loss, baseline, measure):
    X, is_quantile = rows(400), loss == "pinball_loss"
    formula = apply(Op.ADD, total((0 if is_quantile else 0.03, AGE), (1,)), apply(Op.LOG, YEARS))
    settings = {"exposure": "years", "quantile": 0.9}
    model = model_of(formula, link="log", scores={f"train_{loss}": 0}, settings=settings)
    data = Sample(X, pd.Series(model.predict(X)), X.age)
    seen, new = data.take(np.arange(300)), data.take(np.arange(300, 400))
    other = replace(model, output_range=(4, 5))
    scores = assess_model(other, seen, new, Metrics.of(model)).scores
    keywords = {"sample_weight": new.weights} | ({"alpha": 0.9} if is_quantile else {})
    assert scores["formula"][loss] == pytest.approx(
        measure(new.y, other.predict(new.X), **keywords)
    )
    assert scores[baseline][loss] == pytest.approx(0, abs=1e-3)


def test_a_duration_is_predicted_in_days(cli):
    lines = [f"{k},{k}:30:00" for k in range(1, 21)]
    Path("t.csv").write_text("\n".join(["km,time", *lines]))
    result, model = fit(cli)
    assert (result["task"], "in days" in str(result["notes"])) == ("regression", True)
    assert model.predict(pd.DataFrame({"km": [12]})) == pytest.approx(12.5 / 24, rel=0.05)


def test_percent_signs_in_the_test_file_alone_are_refused(cli, panel):
    panel = panel.assign(a=np.arange(240) % 50 + 10)
    panel.to_csv("t.csv", index=False)
    panel.assign(a=panel.a.astype(str) + "%").to_csv("new.csv", index=False)
    assert "remove the percent signs" in cli("fit", "t.csv", "--test", "new.csv")[2]


def test_shuffled_numbering_and_two_spellings_of_yes_are_pointed_out(cli, panel):
    rng = np.random.default_rng(0)
    extra = {"no": rng.permutation(900)[:240], "count": rng.integers(900, size=240)}
    panel.assign(**extra, auto=rng.choice(["yes", "Y", "no"], 240)).to_csv("t.csv", index=False)
    notes = fit(cli, "--target", "pay", "--features", "no,count,auto")[0]["notes"]
    assert [note.split("'")[1] for note in notes] == ["no", "auto"]


def test_distant_values_and_percentages_are_pointed_out(cli):
    lines = [f"{k}%,{3 * k + 1}" for k in range(10, 40, 2)]
    Path("t.csv").write_text("\n".join(["share,y", *lines]))
    Path("new.csv").write_text("share\n41%\n90%\n")
    cli("fit", "t.csv", "--set", "effort=0.05", "-o", "m.json")
    assert "'share' has 1 value(s) far outside" in cli("predict", "m.json", "new.csv")[2]
    assert "'share' as a fraction" in cli("export", "m.json", "--to", "sql")[2]


def test_a_far_closer_fit_is_named(data):
    model = semgp.SemanticRegressor(form="free", effort=0.1, random_state=0).fit(*data).model_
    assert closer_fit_remarks(model) == []
    assert "--size" in closer_fit_remarks(replace(model.front[0], front=model.front))[0]
