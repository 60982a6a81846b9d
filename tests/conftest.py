import signal

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from semgp.cli.main import run

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
# A shell's background job ignores SIGINT, which the tests of Ctrl-C need.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """A smooth, slightly noisy relation over more rows than one block holds."""
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 5, (300, 3))
    return X, X[:, 0] * X[:, 1] + np.sin(X[:, 2]) + rng.normal(0, 0.1, 300)


@pytest.fixture(scope="session")
def frame(data):
    return pd.DataFrame(data[0], columns=["mass", "speed", "angle"]).assign(energy=data[1])


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in a scratch folder, giving its status, output and error text."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def messy():
    """A table with a category, a truth value, a date and gaps, and a price that depends on all."""
    rng, rows = np.random.default_rng(0), 300
    days = rng.integers(0, 900, rows)
    X = pd.DataFrame(
        {
            "origin": rng.choice(["usa", "japan", "europe"], rows),
            "turbo": rng.random(rows) < 0.5,
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "weight": np.where(rng.random(rows) < 0.2, np.nan, rng.uniform(1, 9, rows)),
        }
    )
    y = 10 * (X.origin == "usa") + 3 * X.turbo + days / 100 + X.weight.fillna(20)
    return X, (y + rng.normal(0, 0.05, rows)).rename("price")
