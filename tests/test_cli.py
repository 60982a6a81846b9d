import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import semgp

QUICK = "--method", "gsgp", "--set", "generations=60"


@pytest.fixture(autouse=True)
def table(frame, tmp_path):
    frame.to_csv(tmp_path / "data.csv", index=False)
    frame.assign(remark=pd.Series(["redo"])).to_csv(tmp_path / "remarks.csv", index=False)
    frame.assign(mass=np.inf).to_csv(tmp_path / "infinite.csv", index=False)


def test_fit_then_predict_and_show(cli, frame):
    status, out, err = cli("fit", "data.csv", *QUICK, "-o", "m.json")
    assert (status, err) == (0, "")
    assert all(word in out for word in ("energy =", "linear", "mean", "75 of the rows"))
    frame.iloc[:, ::-1].to_csv("new.csv", index=False)
    predictions = pd.read_csv(io.StringIO(cli("predict", "m.json", "new.csv")[1]))
    np.testing.assert_allclose(predictions.prediction, semgp.load("m.json").predict(frame), 1e-6)
    assert "held out RMSE" in cli("show", "m.json")[1]


def test_held_out_scores_are_not_training_scores(cli):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 6)), columns=list("abcdey"))
    pd.concat([noise] * 3).to_csv("twins.csv", index=False)
    result = json.loads(cli("fit", "twins.csv", *QUICK, "--json")[1])
    assert result["train"]["r2"] > 0.5
    assert result["held_out"]["formula"]["r2"] < 0.2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["fit", "absent.csv"], "absent.csv: No such file"),
        (["fit", "data.csv", "--target", "Energy"], "did you mean 'energy'"),
        (["fit", "infinite.csv"], "'mass' holds an infinite value"),
        (["fit", "data.csv", *QUICK, "--set", "p_mutation=0.9"], "sum to more than 1"),
        (["fit", "data.csv", *QUICK, "--set", "generation=3"], "did you mean 'generations'"),
        (["fit", "data.csv", "--set", "oops"], "NAME=VALUE"),
        (["fit", "data.csv", "--time", "soon"], "--time"),
        (["fit", "data.csv", "--method", "magic"], "no method 'magic'"),
        (["fit", "data.csv", "-t"], "; see semgp fit --help"),
        (["fit", "remarks.csv"], "mostly empty; name the --target"),
        (["study", "remarks.csv"], "set --target"),
        (["predict", "data.csv", "data.csv"], "not a semgp model"),
    ],
)
def test_a_mistake_gets_one_line_and_harms_nothing(cli, arguments, words):
    Path("kept").write_text("old")
    status, out, err = cli(*arguments, "-o", "kept")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert words in err
    assert Path("kept").read_text() == "old"


@pytest.mark.parametrize(
    "output", ["no/such/folder.json", ".", "infinite.csv", "data.csv", "m.xlsx"]
)
def test_a_bad_output_is_refused_before_the_data_is_read(cli, output):
    status, _, err = cli("fit", "infinite.csv", "-o", output)
    assert status == 2
    assert "infinite value" not in err


def test_help_and_show_load_no_compiler(cli):
    cli("fit", "data.csv", *QUICK, "-o", "m.json")
    script = (
        "import sys; from semgp.cli.main import run; run(['--help']); run(['show', 'm.json'])\n"
        "assert not {'numba', 'sklearn', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_any_member_of_the_front_can_be_shown_and_used(cli, frame):
    assert "mass*speed" in cli("fit", "data.csv", "--set", "effort=0.1", "-o", "m.json")[1]
    assert "validation RMSE" in cli("show", "m.json")[1]
    assert cli("show", "m.json", "--size", 3)[1].startswith("energy = mass*speed\n")
    predictions = pd.read_csv(io.StringIO(cli("predict", "m.json", "data.csv", "--size", 3)[1]))
    np.testing.assert_allclose(predictions.prediction, frame.mass * frame.speed)
    assert cli("show", "m.json", "--size", 0)[0] == 2


def test_progress_is_in_the_targets_units(frame, capsys):
    search = semgp.GSGPRegressor(generations=5, verbose=1).fit(
        frame.iloc[:, :3], 1e3 * frame.energy
    )
    assert f"rmse {search.model_.scores['train_rmse']:.4g} with" in capsys.readouterr().err
