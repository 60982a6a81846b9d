"""Files that an earlier release wrote still open, and mean the same."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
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
    old = json.loads((V1 / "circuit.json").read_text())
    added = {"version": 2, "cost": "xaig", "dont_cares": None}
    assert json.loads(circuit.export("json")) == old | added


@pytest.fixture
def resume(cli):
    """Run a study's command again on a copy of its folder, which is `out`."""
    commands = {
        "study": (V1 / "toy.csv", "--methods", "steered,gsgp", "--set", "effort=0.01"),
        "twins_study": (V1 / "twins.csv", "--methods", "gsgp"),
    }

    def call(name, runs, *more, without=None):
        if not Path("out").exists():
            shutil.copytree(V1 / name, "out", ignore=without and shutil.ignore_patterns(without))
        settings = "--set", "generations=3", "--set", "population_size=10", "--jobs", 1
        return cli("study", *commands[name], *settings, *more, "--runs", runs, "-o", "out")

    return call


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_a_study_reports_the_same_and_says_which_runs_are_of_another_revision(resume):
    for _ in range(2):  # The first time rewrites the manifest.
        status, out, err = resume("study", 2)
        assert (status, out.count("| toy |"), err.count("\n")) == (0, 2, 1)
        assert "'steered' at revision 1" in err
        assert Path("out/runs.csv").read_text() == (V1 / "released_runs.csv").read_text()
    assert "other methods" in resume("study", 2, "--set", "effort=1.0")[2]
    assert "at revision 1" in resume("study", 3)[2]


@pytest.mark.parametrize(
    ("name", "words"), [("study", "'steered' at revision 1"), ("twins_study", "equal inputs")]
)
def test_a_study_takes_no_run_of_a_changed_method_or_split(resume, name, words):
    status, _, err = resume(name, 3)
    assert (status, err.count("\n")) == (2, 1)
    assert words in err
    assert "choose another folder" in err
    assert contents("out") == contents(V1 / name)
    status, _, err = resume(name, 2)
    assert (status, words in err) == (0, True)


def test_a_study_resumes_an_unchanged_method_on_the_same_splits(resume):
    assert resume("study", 2, without="toy_gsgp*-1.*")[0] == 0
    runs, released = (pd.read_csv(x) for x in ("out/runs.csv", V1 / "released_runs.csv"))
    pd.testing.assert_frame_equal(runs.drop(columns="seconds"), released.drop(columns="seconds"))


def test_a_study_with_no_run_of_a_changed_method_takes_its_new_revision(resume):
    assert resume("study", 3, without="toy_steered*")[::2] == (0, "")
    stored = [json.loads(path.read_text()) for path in Path("out/runs").glob("toy_steered*")]
    assert [run["revision"] for run in stored] == [2, 2, 2]
    assert json.loads(Path("out/study.json").read_text())["revisions"] == {"steered": 2, "gsgp": 1}
