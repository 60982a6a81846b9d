"""Promises that every regressor keeps."""

import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from semgp import (
    GSGPClassifier,
    GSGPRegressor,
    InputError,
    SemanticClassifier,
    SemanticRegressor,
    SLIMRegressor,
    TreeGPRegressor,
    UndefinedWarning,
)
from semgp.search import loop

REGRESSORS = [
    SLIMRegressor(population_size=30, generations=60, mutation_step="optimal", random_state=0),
    TreeGPRegressor(population_size=60, generations=25, random_state=0),
    SemanticRegressor(effort=0.03, random_state=0),
    GSGPRegressor(population_size=40, generations=40, random_state=0),
]
CLASSIFIERS = [
    SemanticClassifier(effort=0.02, random_state=0),
    GSGPClassifier(population_size=40, generations=40, random_state=0),
]


@pytest.fixture(params=REGRESSORS, ids=lambda estimator: type(estimator).__name__)
def regressor(request):
    return clone(request.param)


def fingerprint(estimator, *args, **kwargs):
    return list(clone(estimator).fit(*args, **kwargs).model_.graph)


@parametrize_with_checks(REGRESSORS + CLASSIFIERS)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_containers_and_row_order_give_the_same_model(regressor, data):
    X, y = np.round(data[0] * 8), data[1]
    expected = fingerprint(regressor, X, y)
    order = np.random.default_rng(0).permutation(len(y))
    frozen = X.copy()
    frozen.flags.writeable = False
    for table, target in [
        (frozen, y.tolist()),
        (X.astype(np.float32), pd.Series(y, index=order)),
        (X.astype(int), y),
        (pl.DataFrame(X), pl.Series(y)),
        (X[order], y[order]),
    ]:
        assert fingerprint(regressor, table, target) == expected
    assert np.array_equal(X, frozen)


def test_weights_equal_repetition(regressor, data):
    X, y = data
    counts = np.arange(len(y)) % 3
    repeated = fingerprint(regressor, X.repeat(counts, axis=0), y.repeat(counts))
    assert fingerprint(regressor, X, y, sample_weight=counts) == repeated


def test_frames_are_read_by_name(regressor, frame):
    X = frame.drop(columns="energy")
    expected = regressor.fit(X, frame.energy).predict(X)
    assert np.array_equal(regressor.predict(frame.iloc[:, ::-1]), expected)
    with pytest.raises(InputError, match="'speed'"):
        regressor.predict(X.drop(columns="speed"))
    with pytest.warns(UndefinedWarning, match="'mass'"):
        assert np.isnan(regressor.predict(X.assign(mass=np.nan))).all()


def test_threads_change_no_bit_and_fits_share_nothing(regressor):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4))
    y = X[:, 0] * X[:, 1] + rng.normal(size=3000)
    global_state = np.random.get_state()[1].copy()
    expected = fingerprint(regressor, X, y)
    with ThreadPoolExecutor(2) as pool:
        variants = [clone(regressor).set_params(n_jobs=jobs) for jobs in (2, 3)]
        assert list(pool.map(lambda each: fingerprint(each, X, y), variants)) == [expected] * 2
    regressor.set_params(random_state=None).fit(X, y)
    assert np.array_equal(np.random.get_state()[1], global_state)


def test_another_process_finds_the_same_model(regressor, data, tmp_path):
    np.savez(tmp_path / "data", *data)
    script = (
        "import numpy as np; from semgp import *\n"
        f"print(list({regressor!r}.fit(*np.load('data.npz').values()).model_.graph))"
    )
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2", "PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert printed.decode().strip() == str(fingerprint(regressor, *data))


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (np.arange(30.0).reshape(10, 3), np.full(10, 5.0)),
        (np.ones((1, 2)), np.array([5.0])),
        (np.ones((9, 2)), np.full(9, 5.0)),
    ],
    ids=["constant target", "one row", "constant columns"],
)
def test_degenerate_data_gives_the_constant(regressor, X, y):
    assert regressor.fit(X, y).predict(X + 1) == pytest.approx(y)


def test_awkward_data_gives_a_finite_model(regressor):
    steep = np.arange(100.0)[:, None]
    wide = np.random.default_rng(0).normal(size=(8, 40)).repeat(2, axis=1)
    for X, y in [(steep, np.exp(steep[:, 0])), (wide, wide[:, 0])]:
        assert np.isfinite(regressor.fit(X, y).predict(X)).all()


def test_an_infinite_value_is_refused_by_column(regressor, frame):
    with pytest.raises(InputError, match=r"'speed'.*infinite"):
        regressor.fit(frame.assign(speed=np.inf), frame.energy)


def test_ctrl_c_keeps_the_best_so_far(regressor, data, monkeypatch):
    run, steps = loop.run, []

    def interrupt(search):
        steps.append(search)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(loop, "run", lambda search, budget, _: run(search, budget, interrupt))
    with pytest.warns(UserWarning, match="interrupted"):
        regressor.fit(*data)
    assert len(steps) == 1
    assert np.isfinite(regressor.predict(data[0])).all()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_spent_clock_still_gives_a_model(regressor, data):
    assert np.isfinite(regressor.set_params(max_time=1e-9).fit(*data).predict(data[0])).all()


@pytest.mark.parametrize(
    "estimator", [*REGRESSORS[:2], clone(REGRESSORS[3]).set_params(replacement="standard")]
)
def test_the_best_ever_seen_is_returned(estimator, data):
    search = clone(estimator).fit(*data)
    error = np.sqrt(np.mean((search.predict(data[0]) - data[1]) ** 2))
    assert error == pytest.approx(search.history_.train_rmse.min())


def test_a_pickled_or_saved_model_predicts_alike_in_a_new_process(regressor, data, tmp_path):
    regressor.fit(*data).model_.save(tmp_path / "m.json")
    script = (
        "import pickle, sys, semgp; search, X = pickle.load(sys.stdin.buffer)\n"
        "pickle.dump([x.predict(X) for x in (search, semgp.load('m.json'))], sys.stdout.buffer)"
    )
    job = pickle.dumps((regressor, data[0]))
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, input=job)
    assert np.array_equal(pickle.loads(printed), [regressor.predict(data[0])] * 2)


def test_a_files_name_in_place_of_a_table_says_how_to_read_it(regressor, data):
    with pytest.raises(InputError, match="read_table"):
        regressor.fit("lab.csv", data[1])
    with pytest.raises(InputError, match="read_table"):
        regressor.fit(*data).predict("lab.csv")
