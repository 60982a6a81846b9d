"""Classes, categories, dates and empty cells."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import log_loss

import semgp
from semgp import (
    DataWarning,
    GSGPClassifier,
    GSGPRegressor,
    InputError,
    SemanticClassifier,
    SemanticRegressor,
)

QUICK = "--set", "effort=0.05"


@pytest.fixture(scope="module")
def price(messy):
    return SemanticRegressor(effort=1, random_state=0).fit(*messy)


def test_categories_dates_and_gaps_show_in_the_formula(messy, price):
    X, y = messy
    for part in ('[origin = "usa"]', "days(sold)", "[weight is empty]", "fill(weight, ", "turbo"):
        assert part in str(price.model_)
    assert price.score(X, y) > 0.999


def test_polars_and_a_saved_model_agree(messy, price, tmp_path):
    X, y = messy
    price.model_.save(tmp_path / "m.json")
    assert np.array_equal(
        semgp.load(tmp_path / "m.json").predict(pl.from_pandas(X)), price.predict(X)
    )
    quick = GSGPRegressor(generations=5, random_state=0)
    assert np.array_equal(quick.fit(pl.from_pandas(X), y).predict(X), quick.fit(X, y).predict(X))


def test_an_unseen_or_empty_category_passes_no_test(messy, price):
    row = messy[0].iloc[:1]
    assert price.predict(row.assign(origin="mars")) == pytest.approx(
        price.predict(row.assign(origin="usa")) - 10, abs=0.1
    )
    assert price.predict(row.assign(origin=None)) == price.predict(row.assign(origin="mars"))


def test_what_is_set_aside_is_reported(messy):
    X, y = messy
    X = X.assign(serial=[f"car {k}" for k in range(len(X))], row=range(len(X)))
    with pytest.warns(DataWarning) as caught:
        search = GSGPRegressor(generations=20, random_state=0).fit(X, y.mask(y.index < 3))
    assert [str(each.message)[:15] for each in caught] == ["Column 'serial'", "3 row(s) with n"]
    assert "row" in search.model_.variables


def test_spaces_and_case_give_the_clean_tables_model(messy):
    X, y = messy
    typed = X.assign(origin=X.origin.mask(X.index % 7 == 0, " " + X.origin.str.upper()))
    search = GSGPRegressor(generations=5, random_state=0)
    expected = search.fit(X, y).model_
    with pytest.warns(DataWarning, match="'EUROPE' and 'europe' count as one"):
        assert search.fit(typed, y).model_.columns == expected.columns
    assert np.array_equal(expected.predict(typed), expected.predict(X))


@pytest.mark.parametrize("codes", [["AA", "Aa", "aa"], ["MW", "mW", "watt"]])
def test_codes_that_differ_in_case_stay_apart(codes):
    X, y = pd.DataFrame({"code": codes * 20}), [1, 5, 9] * 20
    with pytest.warns(DataWarning, match="kept apart"):
        assert SemanticRegressor(effort=0.05, random_state=0).fit(X, y).score(X, y) > 0.999


@pytest.mark.parametrize("blanks", [1, 7])
def test_blank_cells_hide_no_law_and_their_rows_are_scored(blanks):
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (40, 2)), columns=["m", "k"])
    period, X = 2 * np.pi * np.sqrt(X.m / X.k), X.assign(m=X.m.mask(X.index < blanks))
    model = SemanticRegressor(random_state=0).fit(X, period).model_
    assert re.fullmatch(r"2\*pi\*sqrt\(fill\(m, [\d.]+\)/k\)", str(model))
    error = np.sqrt(np.mean((model.predict(X) - period) ** 2))
    assert 0 < error == pytest.approx(model.scores["train_rmse"])


def test_classes_typed_in_several_cases_and_unseen_values_at_the_command_line(cli, messy):
    X, y = messy
    label = pd.Series(np.where(X.origin == "usa", "yes", "no"))
    X.assign(label=label.mask(y.index % 9 == 0, label.str.upper())).to_csv("t.csv", index=False)
    out = cli("fit", "t.csv", "--drop", "sold", "--drop", "turbo", *QUICK, "-o", "m.json")[1]
    model = semgp.load("m.json")
    assert (model.classes, len(model.columns), "count as one" in out) == (("no", "yes"), 2, True)
    X.assign(origin="mars").to_csv("new.csv", index=False)
    assert "unseen in training: 'mars'" in cli("predict", "m.json", "new.csv")[2]


def test_a_stray_word_in_a_frame_is_an_error(frame):
    with pytest.raises(InputError, match="'mass' holds numbers, but row 8 has 'oops'"):
        GSGPRegressor().fit(
            frame.assign(mass=frame.mass.astype(object).mask(frame.index == 7, "oops")),
            frame.energy,
        )


@pytest.mark.parametrize("labels", [[False, True], ["low", "mid", "high"], [-1, 5, 7]], ids=str)
@pytest.mark.parametrize(
    "method",
    [SemanticClassifier(effort=0.1), GSGPClassifier(generations=50)],
    ids=["steered", "gsgp"],
)
def test_any_labels(data, method, labels, tmp_path):
    X, y = data[0], np.array(labels)[pd.qcut(data[1], len(labels), labels=False)]
    method.set_params(random_state=0).fit(X[:200], y[:200]).model_.save(tmp_path / "m.json")
    model = semgp.load(tmp_path / "m.json")
    assert method.score(X[200:], y[200:]) > 0.85
    assert np.array_equal(model.predict(X), method.predict(X))
    assert np.array_equal(method.classes_[model.predict_proba(X).argmax(axis=1)], method.predict(X))
    assert model.scores["train_log_loss"] == pytest.approx(
        log_loss(y[:200], model.predict_proba(X[:200]))
    )
    assert len(model.formulas()) == (1 if len(labels) == 2 else 3)
    assert (np.diff([member.scores["train_log_loss"] for member in model.front]) < 0).all()
    assert not model.front or model.size in [member.size for member in model.front]


def test_class_weights_favour_the_rare_class(data):
    X, y = data[0][:, :1], data[1] > 17
    plain, balanced = (
        SemanticClassifier(effort=0.05, class_weight=w, random_state=0).fit(X, y)
        for w in (None, "balanced")
    )
    assert balanced.predict(X)[y].mean() > plain.predict(X)[y].mean() + 0.2


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b"], "classification"),
        ([1, 2, 3], "classification"),
        ([1, 2, 2, 2, 2, 3], "regression"),
        ([0.5, 2.5], "regression"),
    ],
)
def test_the_task_is_inferred(cli, frame, values, task):
    frame.assign(energy=np.resize(values, len(frame))).to_csv("t.csv", index=False)
    assert json.loads(cli("fit", "t.csv", "--set", "effort=0.005", "--json")[1])["task"] == task


def test_fit_and_predict_a_messy_file(cli, messy):
    X, y = messy
    table = X.assign(
        id=range(1, len(X) + 1), band=np.where(y > y.median(), "=dear", "cheap"), note="007"
    )
    table.to_csv("cars.csv", index=False, sep=";", decimal=",")
    out = cli("fit", "cars.csv", "--drop", "note", *QUICK, "-o", "m.json")[1]
    assert all(
        part in out
        for part in ("classification into 2", "'id' looks like a row number", "actual \\ predicted")
    )
    out = cli("predict", "m.json", "cars.csv", "--keep", "id,note")[1]
    result = pd.read_csv(io.StringIO(out), dtype=str)
    assert result.id.tolist() == table.id.astype(str).tolist()
    assert (result.note == "007").all()
    assert (result.prediction.str.lstrip("'") == table.band).mean() > 0.9


def test_standard_input_and_chosen_features(cli, frame, monkeypatch):
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(frame.to_csv(index=False).encode()))
    )
    cli("fit", "-", "--features", "mass", *QUICK, "-o", "m.json")
    Path("new.csv").write_text('mass\n1\n""\n3\n')
    _, out, err = cli("predict", "m.json", "new.csv")
    assert (out.splitlines()[2], len(out.splitlines()), "'mass'" in err) == ('""', 4, True)


def test_chances_follow_the_counts_in_a_table_of_few_settings():
    X = pd.DataFrame({"dose": np.repeat([0.5, 1, 2, 4, 8], 1000)})
    shares = np.array([0.01, 0.1, 0.5, 0.9, 0.99])
    y = (np.arange(1000) < 1000 * shares[:, None]).ravel()
    search = SemanticClassifier(effort=0.1, random_state=0).fit(X, y)
    assert search.predict_proba(X[::1000])[:, 1] == pytest.approx(shares, rel=0.25)


def test_rows_with_rare_gaps_stay_if_they_stand_out():
    X = pd.DataFrame(np.random.default_rng(0).random((100, 2)), columns=["x", "z"])
    X = X.assign(kind=np.where(X.index < 5, "rare", "usual"), z=X.z.mask(X.index < 5))
    y = 2 * X.x + 30 * (X.kind == "rare")
    assert SemanticRegressor(effort=0.1, random_state=0).fit(X, y).score(X, y) > 0.999
