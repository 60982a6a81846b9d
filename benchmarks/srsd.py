"""Feynman's laws at their real scales (SRSD, by Matsubara and others), with default settings.

    python benchmarks/srsd.py DATA

A law is found if it is right to 1e-7 on 95% of fresh rows, in at most 1.5 times its nodes plus 8.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from common import in_parallel
from lab import nodes_of

from semgp import SemanticRegressor


def draw(variable: dict, rows: int, rng: np.random.Generator) -> np.ndarray:
    low, high = variable["low"], variable["high"]
    match variable["draw"]:
        case "log":
            values = np.exp(rng.uniform(np.log(low), np.log(high), rows))
        case "integer":
            values = rng.integers(low, high, rows).astype(float)
        case _:
            values = rng.uniform(low, high, rows)
    signs = {"-": -1, "both": rng.choice([-1, 1], rows)}
    return values * signs.get(variable.get("sign"), 1)


def sample(law: dict, rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = np.array([draw(variable, 20 * rows, rng) for variable in law["variables"]])
    y = sympy.lambdify(sympy.symbols(f"x:{len(X)}"), sympy.sympify(law["formula"]))(*X)
    kept = np.flatnonzero((abs(y) > 1.2e-38) & (abs(y) < 3.4e38))[:rows]
    return X.T[kept], y[kept]


def attempt(law: dict) -> dict:
    (X, y), (X_new, y_new) = sample(law, law["rows"], 0), sample(law, 1000, 1)
    start = time.perf_counter()
    model = SemanticRegressor(random_state=0).fit(X, y).model_
    spent = time.perf_counter() - start
    is_right = np.mean(abs(model.predict(X_new) / y_new - 1) < 1e-7) >= 0.95
    found = is_right and model.size <= 1.5 * nodes_of(law["formula"]) + 8
    return {"name": law["name"], "found": found, "seconds": spent, "formula": str(model)}


if __name__ == "__main__":
    for level in ("easy", "medium", "hard"):
        laws = json.loads(Path(sys.argv[1], "laws", f"srsd-{level}.json").read_text())
        results = pd.DataFrame(in_parallel(attempt, [(law,) for law in laws]))
        print(
            f"{level}: {results.found.sum()} of {len(laws)};",
            f"median {results.seconds.median():.1f} s; missed {list(results.name[~results.found])}",
            flush=True,
        )
