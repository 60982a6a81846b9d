import json
import os

import numpy as np
import pandas as pd
import pytest

import semgp
from semgp import InputError, Model, UndefinedWarning
from semgp.expr.graph import Graph, apply, variable
from semgp.expr.operators import Op
from semgp.model.columns import Column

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
