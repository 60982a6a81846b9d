"""Published sets of laws without noise, with default settings.

    python benchmarks/exact_laws.py DATA [--half tuning|other] [--verbose] [--save CASES] [SET...]

Every other law of a set, from the first, is its tuning half. A set's dummy columns are included.
A law is found if it is right to 1e-7 on 95% of fresh rows, in at most 1.5 times its nodes plus 8.
"""

import argparse
import itertools
import json
import pickle
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from common import in_parallel
from lab import nodes_of

from semgp import SemanticRegressor

SETS = ["livermore2", "classic", "eponymous", "srsd-easy", "srsd-medium", "srsd-hard"]
HALVES = ["tuning", "other"]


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
    rng, formula = np.random.default_rng(seed), sympy.sympify(law["formula"])
    variables = law["variables"] + law.get("dummies", [])
    function = sympy.lambdify(sympy.symbols(f"x:{len(variables)}"), formula)
    X, y = np.empty((0, len(variables))), np.empty(0)
    while len(y) < rows:
        drawn = np.array([draw(variable, 20 * rows, rng) for variable in variables])
        with np.errstate(all="ignore"):
            values = function(*drawn)
        kept = (abs(values) > 1.2e-38) & (abs(values) < 3.4e38)
        X, y = np.vstack([X, drawn.T[kept]]), np.append(y, values[kept])
    return X[:rows], y[:rows]


def is_found(law: dict, predict: Callable[[np.ndarray], np.ndarray], size: int) -> bool:
    X, y = sample(law, 1000, 1)
    is_right = np.mean(abs(predict(X) / y - 1) < 1e-7) >= 0.95
    return bool(is_right and size <= largest_size(law))


def largest_size(law: dict) -> float:
    return 1.5 * nodes_of(law["formula"]) + 8


def case_of(law: dict) -> dict:
    """Its rows as plain lists, which a peer's older NumPy can read."""
    arrays = (*sample(law, law["rows"], 0), *sample(law, 1000, 1))
    rows = dict(zip(("X", "y", "X_new", "y_new"), (x[:1000].tolist() for x in arrays), strict=True))
    return rows | {"largest": largest_size(law)}


def attempt(law: dict) -> dict:
    X, y = sample(law, law["rows"], 0)
    start = time.perf_counter()
    model = SemanticRegressor(random_state=0).fit(X, y).model_
    spent = time.perf_counter() - start
    return {
        "name": law["name"],
        "found": is_found(law, model.predict, model.size),
        "exact": is_found(law, model.predict, 0),
        "seconds": spent,
        "law": law["formula"],
        "model": str(model),
    }


def laws_of(data: Path, name: str, half: str) -> list[dict]:
    return json.loads((data / "laws" / f"{name}.json").read_text())[HALVES.index(half) :: 2]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--half", choices=HALVES)
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--save", type=Path)
    options, cases = parser.parse_intermixed_args(), []
    for name, half in itertools.product(options.sets, [options.half] if options.half else HALVES):
        laws = laws_of(options.data, name, half)
        results = pd.DataFrame(in_parallel(attempt, [(law,) for law in laws]))
        print(
            f"{name}, {half} half: {results.found.sum()} of {len(laws)};",
            f"{results.exact.sum()} exact at any size; mean {results.seconds.mean():.1f} s",
            flush=True,
        )
        for x in results[~results.found & options.verbose].itertuples():
            print(f"  {x.name} {x.seconds:.1f} s exact={x.exact}: {x.law}\n      {x.model:.150}")
        if options.save and half == "other":
            pairs = zip(laws, results.to_dict("records"), strict=True)
            cases += [case_of(law) | result | {"set": name} for law, result in pairs]
            options.save.write_bytes(pickle.dumps(cases))
