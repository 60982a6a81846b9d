"""Every estimator, command and export on tiny, usual, ten-times and very wide tables.

python benchmarks/scaling.py
"""

import contextlib
import signal
import subprocess
import sys
import tempfile
import threading
import time
import warnings

import numpy as np
import pandas as pd
from common import seconds

import semgp
from semgp.export import KINDS

SHAPES = {"tiny": (20, 2), "usual": (2_000, 10), "ten times": (20_000, 10), "wide": (200, 5_000)}
ESTIMATORS = [
    getattr(semgp, name) for name in semgp.__all__ if name.endswith(("Regressor", "Classifier"))
]


def table(rows: int, columns: int) -> tuple[pd.DataFrame, pd.Series]:
    rng = np.random.default_rng(7)
    X = pd.DataFrame(rng.gamma(3, size=(rows, columns)).round(3)).add_prefix("c")
    y = np.log1p(X.c0) * np.sqrt(X.c1) + np.floor(X.iloc[:, -1]) / 3 + rng.normal(0, 0.3, rows)
    return X.assign(site=rng.choice(list("abc"), rows)), y.rename("y")


def command(*arguments: str) -> float:
    line = [sys.executable, "-m", "semgp", *arguments]
    return seconds(lambda: subprocess.run(line, check=True, capture_output=True))


def measure(rows: int, columns: int) -> dict[str, float]:
    X, y = table(rows, columns)
    times = {}
    for kind in ESTIMATORS:
        search = kind(random_state=0)
        target = y > y.median() if "Classifier" in kind.__name__ else y
        times[f"{kind.__name__}.fit"] = seconds(lambda s=search, t=target: s.fit(X, t))
        times[f"{kind.__name__}.predict"] = seconds(lambda s=search: s.predict(X))
    X.assign(y=y).to_csv("t.csv", index=False)
    times["semgp fit"] = command("fit", "t.csv", "--jobs", "1", "-o", "m.json")
    times["semgp predict"] = command("predict", "m.json", "t.csv")
    times["semgp show"] = command("show", "m.json")
    times["semgp export"] = command("export", "m.json", "--to", "sql")
    times["semgp study"] = command(
        "study", "t.csv", "--methods", "slim", "--runs", "1", "--jobs", "1", "-o", f"s{rows}"
    )
    times["semgp --help"] = command("--help")
    model = semgp.load("m.json")
    return times | {
        f"export {kind}": seconds(lambda kind=kind: model.export(kind), 2) for kind in KINDS
    }


def stopping() -> None:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000_000, 20))
    y = X[:, 0] * X[:, 1] + np.abs(X[:, 2:9]).sum(axis=1) + rng.normal(size=len(X))
    for kind in (each for each in ESTIMATORS if "Regressor" in each.__name__):
        limited = seconds(lambda kind=kind: kind(max_time=2).fit(X, y))
        threading.Timer(3, signal.raise_signal, [signal.SIGINT]).start()
        start = time.perf_counter()
        kind().fit(X, y)
        late = time.perf_counter() - start - 3
        print(f"{kind.__name__}: max_time=2 took {limited:.2f} s; Ctrl-C took {late:.2f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        measure(30, 3)  # Compiles.
        print(
            pd.DataFrame({name: measure(*shape) for name, shape in SHAPES.items()})
            .round(3)
            .to_string()
        )
    stopping()
