"""Every estimator, command and export on tiny, usual, ten-times and very wide tables.

python benchmarks/scaling.py
"""

import contextlib
import signal
import subprocess
import sys
import tempfile
import threading
import warnings
from functools import partial

import numpy as np
import pandas as pd
from common import seconds

import semgp
from semgp.export import KINDS
from semgp.logic import TruthTable, synthesize

SHAPES = {"tiny": (20, 2), "usual": (2_000, 10), "ten times": (20_000, 10), "wide": (200, 5_000)}
ESTIMATORS = [
    getattr(semgp, name)
    for name in semgp.__all__
    if name.endswith(("Regressor", "Classifier")) and name != "FormulaRegressor"
]


def table(rows: int, columns: int) -> tuple[pd.DataFrame, pd.Series]:
    rng = np.random.default_rng(7)
    X = pd.DataFrame(rng.gamma(3, size=(rows, columns)).round(3)).add_prefix("c")
    y = np.log1p(X.c0) * np.sqrt(X.c1) + np.floor(X.iloc[:, -1]) / 3 + rng.normal(0, 0.3, rows)
    return X.assign(site=rng.choice(list("abc"), rows)), y.rename("y")


def command(*arguments: str) -> float:
    line = [sys.executable, "-m", "semgp", *arguments]
    return seconds(lambda: subprocess.run(line, check=True, capture_output=True))


def knowledge(X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    """What a user may know about a law, on the first three columns."""
    few = X[["c0", "c1", "site"]]
    searches = {
        "own formula": semgp.FormulaRegressor("a*log(1 + c0)*c1^b + k"),
        "own formula per group": semgp.FormulaRegressor("a*log(1 + c0)*c1^b + k", per_group="site"),
        "template": semgp.SemanticRegressor(template="f(c0)*g(c1) + k"),
        "per group": semgp.SemanticRegressor(per_group="site"),
        "units": semgp.SemanticRegressor(units={"c1": "m^2"}, target_units="m"),
    }
    times = {
        name: seconds(partial(search.set_params(random_state=0).fit, few, y))
        for name, search in searches.items()
    }
    return times | {"intervals": seconds(partial(searches["units"].model_.predict_interval, few))}


def measure(rows: int, columns: int) -> dict[str, float]:
    X, y = table(rows, columns)
    times = knowledge(X, y)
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
    inputs = rows.bit_length()
    bits = pd.DataFrame(np.arange(1 << inputs)[:, None] >> np.arange(inputs) & 1).add_prefix("b")
    bits.assign(y=(bits.index % 7 < 3) * 1).to_csv("truth.csv", index=False)
    times["semgp synth"] = command("synth", "truth.csv", "--jobs", "1", "-o", "c.aig")
    times["semgp synth, a circuit"] = command("synth", "c.aig", "--jobs", "1", "--cost", "nand")
    times["semgp explain"] = command("explain", "m.json", "t.csv")
    times["semgp fit --report"] = command("fit", "t.csv", "--jobs", "1", "--report", "r.html")
    times["semgp --help"] = command("--help")
    model = semgp.load("m.json")
    return times | {
        f"export {kind}": seconds(lambda kind=kind: model.export(kind), 2) for kind in KINDS
    }


def reading() -> None:
    X, _ = table(1_000_000, 10)
    numbers = X.drop(columns="site")
    files = {"short numbers": numbers, "17 digits": np.log(numbers), "text, gaps": X.mask(X == 2)}
    for title, frame in files.items():
        frame.to_csv("t.csv", index=False)
        ours, theirs = (seconds(partial(f, "t.csv"), 3) for f in (semgp.read_table, pd.read_csv))
        print(f"a million rows, {title}: {ours:.2f} s, {ours / theirs:.2f}x the time of pandas")


def stopping() -> None:
    """With a limit of 2 s, and then with Ctrl-C after 3 s."""
    X, y = table(1_000_000, 20)
    classes = pd.qcut(y, 10, labels=False)
    bits = np.arange(1 << 20)[:, None] >> np.arange(20) & 1
    truth = TruthTable(bits, np.sin(np.arange(len(bits)) / 999) > 0)
    jobs = {"synthesize": partial(synthesize, truth)} | {
        kind.__name__: partial(fit, kind, X, classes if "Classifier" in kind.__name__ else y)
        for kind in ESTIMATORS
    }
    for name, job in jobs.items():
        limited = seconds(partial(job, max_time=2))
        threading.Timer(3, signal.raise_signal, [signal.SIGINT]).start()
        late = seconds(partial(job, max_time=600)) - 3
        print(f"{name}, a million rows: max_time=2 took {limited:.2f} s; Ctrl-C took {late:.2f} s")


def fit(kind: type, X: pd.DataFrame, y: pd.Series, **settings: float) -> None:
    kind(random_state=0, **settings).fit(X, y)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        measure(30, 3)  # Compiles.
        times = pd.DataFrame({name: measure(*shape) for name, shape in SHAPES.items()})
        print(times.round(3).to_string())
        reading()
    stopping()
