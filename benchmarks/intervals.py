"""How many new rows fall within 90% intervals: in simulation, and on the real regression sets.

python benchmarks/intervals.py DATA [simulated|real] [DRAWS]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import in_parallel, regression_sets

from semgp import FormulaRegressor, SemanticRegressor

LEVEL, EFFORT = 0.9, 0.3
LAWS = {
    "a*x + b": lambda x: 2 * x + 3,
    "a*x/(b + x)": lambda x: 9 * x / (2 + x),
    "a*exp(-b*x) + c": lambda x: 7 * np.exp(-0.4 * x) + 1,
    "a*x^b": lambda x: 0.8 * x**1.4,
    "a/(1 + exp(b - c*x))": lambda x: 5 / (1 + np.exp(4 - 0.9 * x)),
}


def coverage(fitted, X, y) -> float:
    low, high = fitted.predict_interval(X, LEVEL)
    return float(np.mean((low <= y) & (y <= high)))


def simulated(rows: int, draw: int) -> tuple[float, float]:
    """With noise of 5% of the law's spread: the user's formula, and the default method."""
    formula, rng = list(LAWS)[draw % len(LAWS)], np.random.default_rng([rows, draw])
    X = pd.DataFrame({"x": rng.uniform(0.5, 10, rows + 1000)})
    y = (clean := LAWS[formula](X.x.to_numpy())) + rng.normal(0, 0.05 * clean.std(), len(X))
    both = FormulaRegressor(formula), SemanticRegressor(effort=EFFORT, random_state=0)
    own, searched = (coverage(x.fit(X[:rows], y[:rows]), X[rows:], y[rows:]) for x in both)
    return own, searched


def real(path: Path, seed: int) -> float:
    X = pd.read_csv(path).sample(frac=1, random_state=seed)
    y, rows = X.pop(X.columns[-1]).to_numpy(), int(0.7 * len(X))
    fitted = SemanticRegressor(random_state=0).fit(X[:rows], y[:rows])
    return coverage(fitted, X[rows:], y[rows:])


if __name__ == "__main__":
    which, draws = (*sys.argv[2:], *("simulated real", 100)[len(sys.argv) - 2 :])
    for rows in (10, 20, 50, 200) if "simulated" in which else ():
        shares = np.array(in_parallel(simulated, [(rows, k) for k in range(int(draws))]))
        own, searched = (f"{x.mean():.1%} ± {x.std() / len(x) ** 0.5:.1%}" for x in shares.T)
        print(f"{rows} rows: own formula {own}, searched {searched}")
    if "real" in which:
        sets = regression_sets(Path(sys.argv[1]))
        shares = pd.Series(in_parallel(real, [(x, 0) for x in sets.values()]), list(sets))
        tested = pd.Series([len(pd.read_csv(x)) * 3 // 10 for x in sets.values()], list(sets))
        print(pd.DataFrame({"covered": shares.round(3), "new rows": tested}))
        print(
            f"Mean {shares.mean():.1%}; {shares.between(0.87, 0.93).sum()} of {len(sets)} in range"
        )
