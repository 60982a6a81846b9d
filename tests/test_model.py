import json
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_expit, softmax

import semgp
from semgp import InputError, Model, UndefinedWarning
from semgp.expr.graph import Graph, apply, variable
from semgp.expr.operators import Op
from semgp.model.columns import Column
from semgp.model.estimates import Estimates, Noise
from semgp.model.links import invert

NAMES = ["N", "E", "I", "lambda", "a b", "a_b", "größe", 'x"); --']


@pytest.fixture
def model():
    total = apply(Op.LOG, variable(0))
    for k in range(1, len(NAMES)):
        total = apply(Op.ADD, total, apply(Op.MUL, k / 7, variable(k)))
    return Model(Graph.of(total), tuple(Column(name, 1, 2) for name in NAMES), scores={"a": 1.5})


def test_names_stay_distinct(model):
    assert {str(symbol) for symbol in model.to_sympy().free_symbols} == set(NAMES)
    assert "`a b`" in str(model)


def test_leaving_the_domain_gives_nan_and_names_the_column(model):
    rows = pd.DataFrame(1.0, range(3), NAMES).assign(N=[1, 0, -1])
    with pytest.warns(UndefinedWarning, match=r"2 row.*'N'\)"):
        assert np.isnan(model.predict(rows)).tolist() == [False, True, True]


def test_a_saved_model_comes_back_whole(model, tmp_path):
    model.save(tmp_path / "m.json")
    loaded = semgp.load(tmp_path / "m.json")
    assert list(loaded.graph) == list(model.graph)
    assert (loaded.columns, loaded.scores) == (model.columns, model.scores)


def test_a_failed_save_leaves_the_old_file(model, tmp_path, monkeypatch):
    path = tmp_path / "m.json"
    path.write_text("old")

    def fail(_):
        raise OSError("disk full")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        model.save(path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 99}, "newer semgp"),
        ({"format": "other"}, "not a semgp model"),
        ({"nodes": [["add", 0, 0]]}, "node 0"),
        ({"nodes": [["variable", 99]]}, "node 0"),
        ({"nodes": [["system", 0]]}, "'system'"),
        ({"outputs": [-1]}, "output"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(model, tmp_path, change, words):
    path = tmp_path / "m.json"
    model.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=words):
        semgp.load(path)


def fitted(model):
    """The model with estimates of its first two constants, a noise, and itself as its front."""
    places = tuple(np.flatnonzero(model.graph.nodes["op"] == Op.CONSTANT)[:2])
    estimates = Estimates(("a", "b"), places, np.array([[4, 0.5], [0.5, np.inf]]))
    member = replace(model, estimates=estimates, noise=Noise(2, 1, 3))
    return replace(member, noise=Noise(np.float32(0.5)), front=(member,))


def test_estimates_and_noise_come_back_for_the_model_and_its_front(model, tmp_path):
    assert (model.parameters.shape, list(model.parameters)) == ((0, 2), ["value", "stderr"])
    fitted(model).save(tmp_path / "m.json")
    loaded = semgp.load(tmp_path / "m.json")
    for each in (loaded, *loaded.front):
        assert list(each.parameters.index) == ["a", "b"]
        np.testing.assert_array_equal(each.parameters, [[1 / 7, 2], [2 / 7, np.nan]])
        np.testing.assert_array_equal(each.estimates.covariance, [[4, 0.5], [0.5, np.nan]])
    assert (loaded.noise, loaded.front[0].noise) == (Noise(0.5), Noise(2, 1, 3))
    assert loaded.front[0].noise.standard_deviation(np.array([-4.0, 0])).tolist() == [10, 6]
    assert loaded.noise.standard_deviation(np.array([0.0, 9])).tolist() == [0.5, 0.5]


@pytest.mark.parametrize("in_front", [False, True])
@pytest.mark.parametrize(
    ("key", "change", "words"),
    [
        ("link", "probit", "knows no link 'probit'"),
        ("link", "logit", "does not suit"),
        ("link", "", "no link"),
        ("link", "softmax", "does not suit"),
        ("output_range", [2, 1], "range is empty"),
        ("output_range", [1], "damaged"),
        ("importances", [1.0], "one importance for each term"),
        ("importances", [-1.0] * 8, "negative"),
        ("estimates", {"names": ["a", "a"]}, "not distinct"),
        ("estimates", {"places": [0, 2]}, "not a constant"),
        ("estimates", {"places": [2, 999]}, "not a constant"),
        ("estimates", {"places": [2]}, "one place each"),
        ("estimates", {"covariance": [[1, 0], [0, 1]]}, "triangle"),
        ("estimates", {"covariance": [[1], [0, -1]]}, "negative variance"),
        ("noise", {"spread": -1}, "negative spread"),
        ("noise", {"power": float("nan")}, "not finite"),
        ("noise", 3, "damaged"),
    ],
)
def test_a_bad_link_estimate_or_noise_is_refused(model, tmp_path, in_front, key, change, words):
    path = tmp_path / "m.json"
    fitted(model).save(path)
    document = json.loads(path.read_text())
    formula = document["front"][0] if in_front else document
    formula[key] = formula[key] | change if isinstance(change, dict) else change
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match=words):
        semgp.load(path)


@pytest.mark.parametrize("formulas", [1, 3, 7, 500])
def test_chances_are_normalised_logistics_at_any_magnitude(formulas):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(60, formulas)) * np.tile([1, 30, 1e3], 20)[:, None]
    scores[:20] -= 2000
    logs = log_expit(np.hstack([-scores, scores]) if formulas == 1 else scores)
    np.testing.assert_allclose(invert("logit", scores), softmax(logs, axis=1), 1e-11, 1e-300)
    scores[0, -1] = np.nan
    assert np.isnan(invert("logit", scores)).sum() == logs.shape[1]
    assert invert("logit", scores[:0]).shape == (0, logs.shape[1])


def test_the_front_table_has_each_members_scores_and_one_chosen_row(model):
    def member(expression, **scores):
        return replace(model, graph=Graph.of(expression), scores=scores)

    small = member(variable(0), train_rmse=3.0)
    large = member(apply(Op.MUL, variable(0), variable(1)), train_rmse=1.0, description_length=9.0)
    expected = {
        "size": [1, 3],
        "train_rmse": [3.0, 1.0],
        "description_length": [np.nan, 9.0],
        "formula": ["N", "N*E"],
        "chosen": [False, True],
    }
    table = replace(large, scores={"held_out_rmse": 2.0}, front=(small, large)).front_table()
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected))
    outsider = member(apply(Op.ADD, variable(0), variable(1)), train_rmse=2.0)
    table = replace(outsider, front=(small, large)).front_table()
    assert (table.formula.tolist(), table.chosen.sum()) == (["N", "N*E", "N + E"], 1)
    assert table[table.chosen].train_rmse.tolist() == [2]
    assert small.front_table().chosen.tolist() == [True]


def test_at_size_gives_the_lowest_training_loss_and_of_equals_the_smallest(model):
    front, expression = [], variable(0)
    for k, loss in enumerate([np.nan, 0.5, 0.7, 0.5, 0.1]):
        scores = {"description_length": -k, "train_accuracy": 1 - k / 9, "train_log_loss": loss}
        front.append(replace(model, graph=Graph.of(expression), scores=scores))
        expression = apply(Op.MUL, expression, variable(1))
    model = replace(model, front=tuple(front))
    assert [model.at_size(size).size for size in (2, 3, 5, 8, 9)] == [1, 3, 3, 3, 9]
    with pytest.raises(InputError, match="the smallest has 1"):
        model.at_size(0)
