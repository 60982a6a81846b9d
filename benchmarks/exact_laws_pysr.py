"""PySR on the cases that `exact_laws.py --save` wrote, with ten times semgp's time for each.

    python benchmarks/exact_laws_pysr.py CASES [STEP]

It needs PySR, and not semgp. With STEP, it takes one case in so many. A law counts if any formula
on PySR's front passes the test.
"""

import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

TIME_FACTOR, FEWEST_SECONDS = 10, 5


def scale(values: np.ndarray) -> np.ndarray:
    """PySR draws its constants near 1, so it gets a second try with columns of that size."""
    size = np.median(abs(values), axis=0)
    return np.where(abs(np.log10(size)) > 2, size, 1)


def attempt(case: dict) -> dict:
    X, y, X_new, y_new = (np.array(case[name]) for name in ("X", "y", "X_new", "y_new"))
    found, across, up = finds(case, X, y, X_new, y_new), scale(X), scale(y)
    if not found and (np.append(across, up) != 1).any():
        found = finds(case, X / across, y / up, X_new / across, y_new / up)
    return {"set": case["set"], "cases": 1, "semgp": case["found"], "PySR": found}


def finds(case: dict, X: np.ndarray, y: np.ndarray, X_new: np.ndarray, y_new: np.ndarray) -> bool:
    from pysr import PySRRegressor

    search = PySRRegressor(
        binary_operators=["+", "-", "*", "/", "^"],
        unary_operators=["exp", "log", "sqrt", "square", "sin", "cos"],
        constraints={"^": (-1, 1)},
        maxsize=40,
        niterations=10**6,
        timeout_in_seconds=max(TIME_FACTOR * case["seconds"], FEWEST_SECONDS),
        early_stop_condition=1e-20 * float(np.median(y**2)),
        precision=64,
        procs=0,
        multithreading=False,
        update=False,
        verbosity=0,
        progress=False,
        equation_file=tempfile.mkdtemp() + "/front.csv",
    )
    weights = 1 / (y**2 + np.median(y**2))  # Or the few largest rows would be all that counts.
    search.fit(X[:1000], y[:1000], weights=weights[:1000] / weights.mean())
    return any(
        np.mean(abs(search.predict(X_new, k) / y_new - 1) < 1e-7) >= 0.95
        for k in np.flatnonzero(search.equations_.complexity <= case["largest"])
    )


if __name__ == "__main__":
    cases = pickle.loads(Path(sys.argv[1]).read_bytes())[:: int([*sys.argv, 1][2])]
    attempt(cases[0] | {"seconds": 0})  # Julia compiles, which no case should pay for.
    results = []
    for case in cases:
        results.append(attempt(case))
        print(case["name"], results[-1], flush=True)
    print(pd.DataFrame(results).groupby("set").sum())
