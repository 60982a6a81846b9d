"""NIST's 27 problems of nonlinear regression: from both given starts, and from none.

python benchmarks/nist.py DATA [SEEDS]
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from scipy.optimize import least_squares

from semgp import FormulaRegressor

# Double precision leaves Lanczos1's residual of 1e-25, and so its deviations, only two digits.
SAME_RESIDUAL = {"rtol": 1e-6, "atol": 1e-24}


def digits(found, certified) -> float:
    return float(-np.log10(np.max(np.abs(np.divide(found, certified) - 1)) + 1e-12))


def scipy_residual(formula: str, names: list[str], X: pd.DataFrame, y: pd.Series) -> float:
    """From all ones, with its default method and as many steps as it wants."""
    function = sympy.lambdify([*names, *X], sympy.sympify(formula))
    try:
        fit = least_squares(
            lambda b: function(*b, *X.to_numpy().T) - y, np.ones(len(names)), max_nfev=10**4
        )
    except ValueError:
        return np.inf
    return 2 * fit.cost


def main(folder: Path, seeds: int) -> None:
    rows = []
    for problem in json.loads((folder / "certified.json").read_text()):
        X = pd.read_csv(folder / f"{problem['name']}.csv")
        y, formula = X.pop(X.columns[0]), problem["formula"]
        y = np.log(y) if problem["target"].startswith("log") else y
        certified = pd.DataFrame(problem["parameters"]).set_index("name")
        row = {"problem": problem["name"], "values": 12.0, "deviations": 12.0, "reached": 0}
        for start in ("start1", "start2"):
            found = FormulaRegressor(formula, dict(certified[start])).fit(X, y).model_.parameters
            found = found.loc[certified.index]
            row["values"] = min(row["values"], digits(found.value, certified.value))
            row["deviations"] = min(row["deviations"], digits(found.stderr, certified.sd))
        for seed in range(seeds):
            began = time.perf_counter()
            fit = FormulaRegressor(formula, random_state=seed).fit(X, y)
            row["seconds"] = max(row.get("seconds", 0), time.perf_counter() - began)
            residual = ((fit.predict(X) - y) ** 2).sum()
            row["reached"] += np.isclose(residual, problem["rss"], **SAME_RESIDUAL) / seeds
        theirs = scipy_residual(formula, list(certified.index), X, y)
        rows.append(row | {"scipy": np.isclose(theirs, problem["rss"], **SAME_RESIDUAL)})
    table = pd.DataFrame(rows).set_index("problem")
    print(table.round(2))
    print(f"From the starts: values to 6 digits on {(table['values'] >= 6).sum()},", end=" ")
    print(f"deviations to 3 on {(table.deviations >= 3).sum()}")
    print(f"From none: {table.reached.sum():.1f}, in at most {table.seconds.max():.2f} s;", end=" ")
    print(f"SciPy from all ones: {table.scipy.sum()}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1], "nist"), int(sys.argv[2]) if sys.argv[2:] else 5)
