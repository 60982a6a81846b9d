"""A column means the same by every route: the command line, pandas, Arrow and a saved model."""

import enum
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import semgp
from semgp import InputError, SemanticClassifier, SemanticRegressor
from semgp.expr.parse import parse

QUICK = ("--set", "effort=0.05", "--jobs", "1")
X = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (40, 2)).round(2), columns=["a", "b"])
Y = 3 * X.a - X.b


def fit(X, y, kind=SemanticRegressor, **settings):
    return kind(effort=0.05, random_state=0, **settings).fit(X, y)


def summary(cli, table, *options):
    table.to_csv("t.csv", index=False)
    status, out, err = cli("fit", "t.csv", "--json", "-o", "m.json", *QUICK, *options)
    assert status == 0, err
    return json.loads(out)


@pytest.mark.parametrize(
    "labels",
    [
        ["1.1", "1.10", "1.2"],
        ["007", "008", "012"],
        ["90071992547409921", "90071992547409922", "90071992547409923"],
        ["APAC", "EU", "NA"],
        ["CO", "Co", "NO2"],
    ],
)
def test_classes_are_distinct_and_as_written(cli, labels):
    table = X.assign(y=np.array(labels)[np.digitize(X.a, [2.3, 3.6])])
    assert summary(cli, table)["classes"] == labels


def test_a_name_does_not_make_counts_classes(cli):
    table = pd.concat([X] * 2).assign(species_count=lambda x: (4 * x.a).round())
    assert summary(cli, table)["task"] == "regression"


@pytest.mark.parametrize("label", ["Total", None])
def test_a_row_of_totals_is_set_aside(cli, label):
    table = X.assign(y=Y)
    table = pd.concat([table, table.sum().to_frame().T])
    table.insert(0, "shop", [*"ABCD" * 10, label])
    result = summary(cli, table)
    assert result["rows"] == 40
    assert any("total" in note.lower() for note in result["notes"])


def test_a_unit_is_remembered_and_another_refused(cli):
    summary(cli, X.assign(a=X.a.astype(str) + " kg", y=Y))
    Path("new.csv").write_text("a,b\n2 kg,1\n3,1\n")
    assert cli("predict", "m.json", "new.csv")[1].split() == ["prediction", "5", "8"]
    Path("new.csv").write_text("a,b\n2 lb,1\n")
    assert "is in lb, but the model needs kg" in cli("predict", "m.json", "new.csv")[2]
    with pytest.raises(InputError, match="is in lb"):
        semgp.load("m.json").predict(pd.read_csv("new.csv"))


def test_a_spaced_name_is_one_name_by_every_route(cli):
    spaced = X.set_axis(["a ", " b"], axis=1)
    summary(cli, spaced.assign(y=Y))
    for model in (semgp.load("m.json"), fit(spaced, Y, monotonic_cst={"a ": 1}).model_):
        assert [(x.name, x.label) for x in model.columns] == [("a", "a "), ("b", " b")]
        np.testing.assert_allclose([model.predict(X), model.predict(spaced)], [Y, Y])


@pytest.mark.parametrize("labels", [[0, 1], [400, 300], list(enum.Enum("Band", "RED BLUE"))])
def test_labelled_columns_are_read_by_label(labels):
    frame = X.set_axis(labels, axis=1)
    np.testing.assert_allclose(fit(frame, Y).predict(frame.iloc[:, ::-1]), Y)


def test_arrow_tables_are_read_by_name_with_their_dates():
    days = np.arange(40, dtype="int32")
    table = pa.table({"a": X.a, "day": pa.array(days, pa.date32())})
    estimator = fit(table, X.a + days)
    for rows in (table.select(["day", "a"]), table.to_pandas(types_mapper=pd.ArrowDtype)):
        np.testing.assert_allclose(estimator.predict(rows), X.a + days)


def test_a_complex_target_is_refused_in_one_line():
    with pytest.raises(InputError, match=r"^the target: Complex data not supported$"):
        fit(X, Y * 1j)


def test_only_a_law_has_no_value_for_a_new_gap(tmp_path):
    table = X.assign(site=[*"uv" * 20])
    y = Y + 2 * (table.site == "u") + np.random.default_rng(1).normal(0, 0.1, 40)
    gaps = table.assign(a=np.nan, site=None)
    fit(table, y, form="terms").model_.save(tmp_path / "m.json")
    terms, typical = (
        semgp.load(tmp_path / "m.json"),
        table.assign(a=X.a.sort_values().iloc[19], site="new"),
    )
    np.testing.assert_allclose(terms.predict(gaps), terms.predict(typical))
    assert fit(table, y > 8, SemanticClassifier).score(gaps, y > 8) > 0.3
    with warnings.catch_warnings(action="ignore"):
        assert np.isnan(fit(X, Y).predict(gaps)).all()


@pytest.mark.parametrize(
    "text", ["2a", "2pi*a", "exp(-0.1a)", "a b", "2(a + 1)", "(a)(b)", "-" * 700 + "a", "1e999*a"]
)
def test_a_mistyped_formula_is_refused(text):
    with pytest.raises(InputError, match=r"write \*|nested|too large"):
        parse(text, ["a", "b"])


@pytest.mark.parametrize("command", ["fit", "predict", "explain", "study", "synth"])
def test_every_command_has_the_reading_options(cli, command):
    text = cli(command, "--help")[1]
    assert all(f"--{x}" in text for x in ("encoding", "delimiter", "decimal", "day-first", "sheet"))


def test_a_study_obeys_the_reading_options(cli):
    X.assign(day=[f"01/{1 + k % 9:02}/2024" for k in range(40)], y=Y).to_csv("t.csv", index=False)
    command = ("study", "t.csv", "-o", "out", "--runs", "1", *QUICK)
    assert "--day-first" in cli(*command)[2]
    assert cli(*command, "--day-first")[0] == 0
