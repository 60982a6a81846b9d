import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from semgp import GSGPRegressor, InputError, SemanticRegressor
from semgp.estimators.methods import METHODS
from semgp.study import Study, revisions, run_study, running
from semgp.study.curves import size_estimate
from semgp.study.manifest import differences, manifest_of
from semgp.study.revisions import METHOD_REVISIONS, revision_of
from semgp.study.statistics import comparisons, holm

QUICK = {"generations": 5, "population_size": 20}


@pytest.fixture(scope="module")
def study(data):
    methods = {
        "gsgp": "gsgp",
        "slim": "slim",
        "ridge": Ridge(),
        "mean": DummyRegressor(),
        "=mean|2": DummyRegressor(),
    }
    return Study.of({"toy": data}, methods, QUICK | {"mutation_step": [0.5, 1.0]}, runs=3)


@pytest.fixture(scope="module")
def expected(study, tmp_path_factory):
    return run_study(study, tmp_path_factory.mktemp("study")).drop(columns="seconds")


def test_methods_see_the_same_splits_and_runs_do_not(expected):
    errors = expected.pivot(index="run", columns="method", values="test_rmse")
    assert errors["mean"].tolist() == errors["=mean|2"].tolist()
    assert errors["mean"].is_unique
    assert "slim mutation_step=0.5" in errors


def test_a_killed_study_resumes_and_redoes_nothing(study, expected, tmp_path, monkeypatch):
    def die(done, total):
        if done == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study(study, tmp_path, progress=die)
    run_trial, calls = running.run_trial, []
    monkeypatch.setattr(running, "run_trial", lambda *args: calls.append(args) or run_trial(*args))
    pd.testing.assert_frame_equal(run_study(study, tmp_path).drop(columns="seconds"), expected)
    assert len(calls) == len(expected) - 8
    assert "=mean\\|2" in (tmp_path / "summary.md").read_text()
    assert "'=mean|2" in (tmp_path / "runs.csv").read_text()


def test_another_study_or_other_files_are_refused(data, tmp_path):
    run_study(Study.of({"toy": data}, {"m": Ridge()}, runs=1), tmp_path / "a")
    with pytest.raises(InputError, match="other methods"):
        run_study(Study.of({"toy": data}, {"m": Ridge(2)}, runs=1), tmp_path / "a")
    with pytest.raises(InputError, match="not empty"):
        run_study(Study.of({"toy": data}, {"m": Ridge()}, runs=1), tmp_path)


def test_a_failed_run_is_reported_and_loses_nothing(data, tmp_path):
    runs = run_study(Study.of({"toy": data}, {"bad": Ridge(-1), "good": Ridge()}, runs=2), tmp_path)
    assert runs.error.str.contains("alpha").tolist() == [True, True, False, False]
    assert runs.test_rmse.notna().sum() == 2


def test_local_cores_give_the_same_results(study, expected, tmp_path):
    pd.testing.assert_frame_equal(
        run_study(study, tmp_path, n_jobs=2).drop(columns="seconds"), expected
    )


def test_a_cluster_that_loses_a_worker_gives_the_same_results(study, expected, tmp_path):
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:

        def stop_one(done, total):
            if done == 3:
                psutil.Process(cluster.workers[0].pid).kill()

        runs = run_study(study, tmp_path, scheduler=cluster.scheduler_address, progress=stop_one)
    pd.testing.assert_frame_equal(runs.drop(columns="seconds"), expected)


def test_sizes_beyond_any_float_stay_exact(data, tmp_path):
    deep = {
        "method": "gsgp-standard",
        "generations": 2500,
        "population_size": 10,
        "max_depth": 1,
        "p_crossover": 0.9,
        "p_mutation": 0.1,
    }
    (size,) = run_study(Study.of({"toy": data}, {"deep": deep}, runs=1), tmp_path)["size"]
    assert size > 10**308
    assert f",{size}," in (tmp_path / "runs.csv").read_text()
    assert pd.read_csv(tmp_path / "curves.csv").log10_size_median.iloc[-1] == pytest.approx(
        math.log10(size)
    )


def test_the_statistics():
    assert holm(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])
    runs = pd.DataFrame({"dataset": "d", "method": list("aaaabbbb"), "test_rmse": range(8)})
    row = comparisons(runs.assign(train_rmse=1, log10_size=np.nan)).iloc[-1]
    assert (row.a12, row.p) == (0, pytest.approx(2 / 70))
    estimate = size_estimate(GSGPRegressor(max_depth=1, p_crossover=0.5, p_mutation=0.25), 1.0, 2)
    assert 10 ** estimate[1] == pytest.approx(0.5 * (20 + 8 + 5) + 0.25 * (10 + 8 + 4) + 0.25 * 10)


def test_the_command_with_flags_and_with_a_file(cli, frame):
    frame.to_csv("toy.csv", index=False)
    flags = "--runs", 2, "--jobs", 1, "--set", "generations=3"
    status, out, _ = cli(
        "study",
        "toy.csv",
        "--methods",
        "tree,gsgp",
        "--set",
        "survivor=best,random",
        *flags,
        "-o",
        "a",
    )
    assert (status, out.count("| toy |")) == (0, 3)
    assert (
        Path("a/runs.csv")
        .read_text()
        .startswith("dataset,method,run,train_rmse,test_rmse,size,seconds")
    )
    assert len(list(Path("a").glob("curves-*.png"))) == 1
    paper = Path(__file__).parents[1] / "examples" / "paper.toml"
    status, out, _ = cli("study", paper, "toy.csv", *flags, "--set", "effort=0.005", "-o", "b")
    assert (status, out.count("| toy |")) == (0, 13)
    assert "did you mean" in cli("study", "toy.csv", "--set", "efort=1", "-o", "c")[2]


def test_a_lone_gap_is_always_learnt_and_columns_can_be_chosen(cli, frame):
    table = frame.assign(mass=frame.mass.mask(frame.index == 5), remark="fine").iloc[:40]
    table.to_csv("t.csv", index=False)
    options = "--methods", "gsgp", "--runs", 12, "--jobs", 1, "--set", "generations=9"
    assert (
        cli("study", "t.csv", "--target", "energy", "--drop", "remark", *options, "-o", "o")[0] == 0
    )
    assert pd.read_csv("o/runs.csv").test_rmse.count() == 12


def test_repeated_rows_of_noise_cannot_be_predicted(cli):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 6)), columns=list("abcdey"))
    pd.concat([noise] * 4).to_csv("t.csv", index=False)
    assert cli("study", "t.csv", "--methods", "gsgp", "--runs", 3, "--jobs", 1, "-o", "o")[0] == 0
    runs = pd.read_csv("o/runs.csv")
    assert runs.train_rmse.median() < 0.1
    assert runs.test_rmse.median() == pytest.approx(1, abs=0.4)
    with pytest.raises(InputError, match="rows that differ"):
        Study.of({"flat": (np.ones((9, 2)), np.arange(9.0))}, ["gsgp"])


def test_a_pipeline_has_the_revision_of_the_method_inside_it():
    estimators = [Ridge(), GSGPRegressor(), SemanticRegressor(), make_pipeline(SemanticRegressor())]
    assert list(map(revision_of, estimators)) == [1, 1, 2, 2]
    assert METHOD_REVISIONS.keys() == METHODS.keys()


def test_a_new_revision_reports_earlier_runs_but_adds_none(data, tmp_path, monkeypatch):
    study = Study.of({"toy": data}, ["tree"], QUICK, runs=2)
    expected = run_study(study, tmp_path)
    monkeypatch.setitem(METHOD_REVISIONS, "tree", 2)
    with pytest.warns(UserWarning, match="'tree' at revision 1"):
        pd.testing.assert_frame_equal(run_study(study, tmp_path), expected)
    next(tmp_path.glob("runs/*-0.json")).unlink()
    with pytest.raises(InputError, match=r"has revision 2; choose another folder"):
        run_study(replace(study, runs=1), tmp_path)


def test_a_study_is_known_again_after_a_default_changed_or_a_parameter_came(data, monkeypatch):
    def study(**settings):
        return Study.of({"toy": data}, {"m": make_pipeline(GSGPRegressor(**settings))})

    held = manifest_of(study(max_depth=3))
    ((_, described),) = held["methods"]["m"]["steps"]
    del described["tree_pool"]
    assert differences(held, study(max_depth=3)) == []
    assert differences(held, study(max_depth=3, tree_pool=5)) == ["methods"]
    assert differences(held, study()) == ["methods"]
    monkeypatch.setitem(revisions._EARLIER_DEFAULTS, ("gsgp", 1), {"max_depth": 3})
    assert differences(held, study()) == differences(held, study(max_depth=3)) == []
    assert differences(held, study(max_depth=4)) == ["methods"]


@pytest.mark.parametrize("entry", ['data = "t.csv"', 'data = {t = "t.csv"}'])
def test_a_study_file_names_its_data_in_any_way_and_passes_on_notes(entry, frame, tmp_path):
    frame.to_csv(tmp_path / "t.csv")
    text = f'{entry}\nmethods = ["steered"]\nsettings = {{output_range = [0, 99]}}'
    (tmp_path / "s.toml").write_text(text)
    with pytest.warns(UserWarning, match="first column was set aside"):
        study = Study.read(tmp_path / "s.toml")
    assert (list(study.data), list(study.methods)) == (["t"], ["steered"])
