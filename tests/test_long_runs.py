"""Stopping, resuming, limits, damaged files and other machines."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import semgp
from semgp import (
    DataWarning,
    GSGPClassifier,
    GSGPRegressor,
    InputError,
    SemanticClassifier,
    SemanticRegressor,
    SLIMRegressor,
    TreeGPRegressor,
)
from semgp.compiled import jit
from semgp.estimators import checkpoint
from semgp.logic import TruthTable, tdf_comp
from semgp.search import budget

SMALL = {"population_size": 20, "generations": 12, "random_state": 0}
ESTIMATORS = [
    SemanticRegressor(effort=0.1, form="free", random_state=0),
    GSGPRegressor(**SMALL),
    GSGPClassifier(**SMALL),
    SLIMRegressor(**SMALL),
    TreeGPRegressor(**SMALL),
]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("saves", [1, 6, 10])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda x: type(x).__name__)
def test_a_killed_run_resumes_to_the_same_model(estimator, saves, tmp_path, monkeypatch):
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = np.digitize(X[:, 0] * X[:, 1] + np.sin(40 * X[:, 2]), [-0.5, 0.5])
    saves *= 3 if isinstance(estimator, GSGPClassifier) else 1
    unbroken, write, count = (
        clone(estimator).fit(X, y),
        checkpoint.write_atomically,
        itertools.count(1),
    )

    def write_then_die(*args):
        write(*args)
        if next(count) == saves:
            raise Killed

    resumable = clone(estimator).set_params(checkpoint=tmp_path / "progress")
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "write_atomically", write_then_die)
        patch.setattr(checkpoint, "_SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(checkpoint, "_MOST_OVERHEAD", np.inf)
        with pytest.raises(Killed):
            clone(resumable).fit(X, y)
    for _ in range(2):  # The second time there is nothing left to do.
        assert list(clone(resumable).fit(X, y).model_.graph) == list(unbroken.model_.graph)
    with pytest.raises(InputError, match="other data"):
        resumable.fit(X + 1, y)


def test_warm_start_goes_on_where_it_stopped(data):
    search = GSGPRegressor(generations=10, warm_start=True).fit(*data)
    search.set_params(generations=25).fit(*data)
    unbroken = GSGPRegressor(generations=25, random_state=search.model_.settings["random_state"])
    assert list(search.model_.graph) == list(unbroken.fit(*data).model_.graph)
    with pytest.raises(InputError, match="other population_size"):
        search.set_params(population_size=9).fit(*data)


@pytest.fixture
def clock(monkeypatch):
    """Time passes by a second whenever it is read, and not otherwise."""
    ticks = itertools.count(0.0)
    monkeypatch.setattr(budget.Budget, "_now", staticmethod(lambda: next(ticks)))
    return ticks


@pytest.mark.parametrize("kind", [SemanticRegressor, GSGPRegressor, SLIMRegressor, TreeGPRegressor])
def test_a_long_table_is_left_as_soon_as_time_is_up_and_the_score_is_true(kind, clock):
    X = np.random.default_rng(0).normal(size=(200_000, 2))
    y = X[:, 0] + np.sign(X[:, 1])
    search = kind(max_time=0.5, random_state=0).fit(X, y)
    error = np.sqrt(np.mean((search.predict(X) - y) ** 2))
    assert len(search.history_) <= 2
    assert search.model_.scores["train_rmse"] == pytest.approx(error)


@pytest.mark.parametrize("kind", [partial(SemanticClassifier, form="free"), GSGPClassifier])
def test_classes_left_when_time_is_up_get_their_plain_odds(kind, data, clock):
    labels = np.arange(300) % 5
    with pytest.warns(DataWarning, match="no time to search for 4 of the classes"):
        search = kind(max_time=0.5, random_state=0).fit(data[0], labels)
    assert search.decision_function(data[0])[:, 1:] == pytest.approx(np.log(1 / 4), abs=0.01)


def test_a_resumed_fit_with_no_time_keeps_the_classes_already_searched(data, tmp_path, clock):
    labels = np.digitize(data[1], [6, 9, 12])
    search = GSGPClassifier(**SMALL, checkpoint=tmp_path / "c")
    expected = search.fit(data[0], labels).predict(data[0])
    assert np.array_equal(
        search.set_params(max_time=0.5).fit(data[0], labels).predict(data[0]), expected
    )


def test_tdf_comp_stops_within_a_round(clock):
    inputs = np.random.default_rng(0).integers(2, size=(50, 30))
    run = tdf_comp(TruthTable(inputs, inputs.sum(axis=1) % 2), max_time=100, random_state=0)
    assert (run.solved, run.iterations) == (False, 0)
    assert next(clock) < 110


def test_a_timed_run_resumes_with_the_time_that_it_has_left(data, tmp_path, clock):
    search = GSGPRegressor(
        generations=10**6, max_time=200, checkpoint=tmp_path / "c", random_state=0
    )
    first = len(search.fit(*data).history_)
    assert first + 20 < len(search.set_params(max_time=300).fit(*data).history_) < 1.7 * first


@pytest.mark.parametrize(
    ("method", "number"), [("gsgp", signal.SIGTERM), ("steered", signal.SIGINT)]
)
def test_a_signal_leaves_the_best_model_saved(frame, tmp_path, method, number):
    frame.to_csv(tmp_path / "t.csv", index=False)
    endless = "generations=100000000" if method == "gsgp" else "effort=10000"
    command = f"-m semgp fit t.csv --method {method} --set {endless} --checkpoint c -o m.json"
    # A shell's background job ignores SIGINT, and must still heed SIGTERM.
    prefix = 'trap "" INT; ' if number == signal.SIGTERM else ""
    line = ["sh", "-c", f'{prefix}exec "$0" {command}', sys.executable]
    with subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while not (tmp_path / "c").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(number)
        assert b"interrupted" in process.communicate(timeout=120)[1]
    assert np.corrcoef(semgp.load(tmp_path / "m.json").predict(frame), frame.energy)[0, 1] > 0.5


def test_a_job_too_large_for_memory_names_the_setting():
    X = np.random.default_rng(0).random((200_000, 1))
    with pytest.raises(InputError, match=r"GiB.*population_size"):
        GSGPRegressor(population_size=100_000, tree_pool=1_000_000).fit(X, X[:, 0])


@pytest.fixture(scope="module")
def saved(messy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    search = SemanticRegressor(
        effort=0.05, max_size=25, random_state=0, checkpoint=folder / "progress"
    )
    search.fit(*messy).model_.save(folder / "model.json")
    return search, folder


JUNK = st.sampled_from(
    [None, -1, 0, 3, 10**30, 0.5, 1e999, "", "is", "variable", "date", [], [[]], {}, True]
)


@pytest.mark.filterwarnings("ignore::semgp.UndefinedWarning")
@settings(max_examples=400)
@given(choices=st.randoms(use_true_random=False), junk=JUNK)
def test_a_damaged_model_is_refused_or_still_safe_to_use(saved, messy, choices, junk):
    holder = [json.loads((saved[1] / "model.json").read_text())]
    parent, key = holder, 0
    while parent[key] and isinstance(parent[key], list | dict) and choices.random() < 0.9:
        parent = parent[key]
        key = choices.choice(
            [*parent, *["nodes"] * 9 * ("nodes" in parent)]
            if isinstance(parent, dict)
            else range(len(parent))
        )
    parent[key] = junk
    (saved[1] / "damaged.json").write_text(json.dumps(holder[0]))
    try:
        model = semgp.load(saved[1] / "damaged.json")
        predictions = model.predict(messy[0])
    except InputError:
        return
    assert len(predictions) == len(messy[0])
    assert all([str(model), model.export("sql"), model.export("c")])


@given(place=st.floats(0, 0.999), cut=st.booleans())
def test_a_damaged_checkpoint_is_refused(saved, messy, place, cut):
    search, folder = saved
    content = bytearray((folder / "progress").read_bytes())
    content[int(place * len(content))] ^= 1
    (folder / "damaged").write_bytes(content[: int(place * len(content))] if cut else content)
    with pytest.raises(InputError, match="damaged"):
        clone(search).set_params(checkpoint=folder / "damaged").fit(*messy)


def test_an_edit_to_a_distant_callee_changes_the_name_that_a_kernel_is_cached_under(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(jit, "_PACKAGE", tmp_path)
    (tmp_path / "far").mkdir()
    (tmp_path / "caller.py").write_text("from semgp.middle import step")
    (tmp_path / "middle.py").write_text("from semgp.far import (\n    callee,\n)")
    digests = set()
    for text in ("A = 1", "A = 2"):
        (tmp_path / "far" / "callee.py").write_text(text)
        digests.add(jit._source_digest.__wrapped__(tmp_path / "caller.py"))
    assert len(digests) == 2


def test_a_second_fit_compiles_nothing_in_a_new_process(frame, cli):
    frame.to_csv("t.csv", index=False)
    commands = [
        ["fit", "t.csv", "--set", "effort=0.01", "-o", "m.json"],
        ["predict", "m.json", "t.csv"],
    ]
    assert [cli(*command)[0] for command in commands] == [0, 0]
    script = (
        "from semgp.cli.main import run; from semgp.compiled.jit import compile_clock\n"
        f"assert [*map(run, {commands}), compile_clock.seconds] == [0, 0, 0]"
    )
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)


def test_it_runs_on_a_generic_processor_with_nowhere_to_cache(tmp_path):
    """Files stand where the cache folders would go, which stops even a privileged user."""
    shutil.copytree(
        Path(semgp.__file__).parent,
        tmp_path / "semgp",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    for package in tmp_path.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    nowhere = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "NUMBA_CACHE_DIR": ""}
    script = (
        "import numpy as np, semgp; X = np.random.default_rng(0).random((99, 2))\n"
        "assert semgp.GSGPRegressor(generations=30).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.9"
    )
    environment = os.environ | nowhere | {"NUMBA_CPU_NAME": "generic", "PYTHONPATH": str(tmp_path)}
    options = {"cwd": tmp_path, "env": environment, "stderr": subprocess.STDOUT}
    said = subprocess.check_output([sys.executable, "-c", script], **options)
    assert said.count(b"until NUMBA_CACHE_DIR names a folder") == 1
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_run_is_not_resumed_with_other_test_rows(data):
    search = GSGPRegressor(generations=2, warm_start=True, random_state=0).fit(*data)
    with pytest.raises(InputError, match="other eval_set"):
        search.fit(*data, eval_set=data)
