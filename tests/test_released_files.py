"""Files that an earlier release wrote still open, and mean the same."""

import json
from pathlib import Path

import numpy as np
import pytest

import semgp
from semgp.logic import Circuit, TruthTable

pytestmark = pytest.mark.filterwarnings("ignore::semgp.UndefinedWarning")

V1 = Path(__file__).parent / "fixtures" / "v1"
RELEASED = json.loads((V1 / "released.json").read_text())


def assert_same(actual, expected, model):
    if model.classes:
        assert actual.tolist() == expected
    else:
        np.testing.assert_allclose(actual, np.array(expected, float), 1e-12)


@pytest.mark.parametrize("name", RELEASED)
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_model_opens_whole_and_predicts_the_same(name, saved_again, tmp_path):
    model, rows = semgp.load(V1 / f"{name}.json"), semgp.read_table(V1 / "rows.csv")
    if saved_again:
        model.save(tmp_path / "m.json")
        model = semgp.load(tmp_path / "m.json")
    document, released = json.loads((V1 / f"{name}.json").read_text()), RELEASED[name]
    assert (model.scores, model.settings) == (document["scores"], document["settings"])
    assert [x.scores for x in model.front] == [x["scores"] for x in document["front"]]
    assert [x.size for x in (model, *model.front)] == [released["size"], *released["front_sizes"]]
    assert_same(model.predict(rows), released["predictions"], model)
    if model.front:
        middle = model.front[len(model.front) // 2]
        assert_same(middle.predict(rows), released["middle_member"], model)
    if model.classes:
        chances = np.array(released["chances"], float)
        np.testing.assert_allclose(model.predict_proba(rows), chances, 1e-12, 1e-300)


@pytest.mark.parametrize("name", RELEASED)
def test_version_1_gets_the_link_of_its_task_and_no_estimates(name):
    model = semgp.load(V1 / f"{name}.json")
    link = "logit" if "classes" in name else "identity"
    assert {(x.link, x.estimates, x.noise) for x in (model, *model.front)} == {(link, None, None)}
    table = model.front_table()
    assert (len(table), table.chosen.sum()) == (len(model.front) or 1, 1)


def test_a_circuit_opens_and_computes_the_same():
    circuit = Circuit.load(V1 / "circuit.json")
    table = TruthTable.read(Path(__file__).parents[1] / "examples" / "full_adder.pla")
    assert (circuit.gates, circuit.accuracy(table)) == (5, 1)
    assert json.loads(circuit.export("json")) == json.loads((V1 / "circuit.json").read_text())
