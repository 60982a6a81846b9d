"""Random skewed tables: does the default crash, go undefined or spike on fresh rows?

python benchmarks/spikes.py [TABLES] [FIRST SEED]
"""

import sys

import numpy as np
import pandas as pd
from common import in_parallel, r2
from sklearn.linear_model import LinearRegression

from semgp import SemanticRegressor

FRESH_ROWS = 1000
WILD = 10  # In ranges of the training target.
COLUMNS = [
    lambda rng, n: rng.lognormal(rng.normal(), rng.uniform(0.5, 1.3), n),
    lambda rng, n: rng.lognormal(0, 1, n).round(2),
    lambda rng, n: rng.exponential(10 ** rng.uniform(-1, 3), n),
    lambda rng, n: rng.standard_t(4, n),
    lambda rng, n: rng.negative_binomial(2, 0.3, n).astype(float),
    lambda rng, n: rng.uniform(0, 10, n),
]
EFFECTS = [
    lambda u, v: u,
    lambda u, v: u,
    lambda u, v: np.log1p(abs(u)),
    lambda u, v: np.sqrt(abs(u)),
    lambda u, v: np.tanh(u - 1),
    lambda u, v: 1.0 * (u > 1),
    lambda u, v: u * np.tanh(v),
    lambda u, v: u / (1 + abs(v)),
    lambda u, v: 0 * u,
]


def table(seed: int) -> tuple[pd.DataFrame, np.ndarray, int]:
    """All the rows, and how many of them are for training."""
    rng = np.random.default_rng(seed)
    rows = round(np.exp(rng.uniform(np.log(10), np.log(500))))
    n, width = rows + FRESH_ROWS, rng.integers(1, 7)
    X = pd.DataFrame({f"v{k}": rng.choice(COLUMNS)(rng, n) for k in range(width)})
    scaled = (X / X.abs().mean()).to_numpy().T
    y = sum(rng.normal() * rng.choice(EFFECTS)(u, rng.choice(scaled)) for u in scaled)
    if seed % 2:
        codes = rng.geometric(0.45, n).clip(max=6) - 1
        X["kind"], y = np.array(list("ABCDEF"))[codes], y + rng.normal(0, 0.7, 6)[codes]
    noise = rng.choice([rng.normal(size=n), rng.standard_t(3, n), rng.lognormal(0, 0.8, n)])
    y = y + noise * (y.std() or 1) * 10 ** rng.uniform(-1.3, 0)
    return X, y * 10 ** rng.uniform(-1, 3), rows


def attempt(seed: int) -> dict:
    X, y, rows = table(seed)
    row = {"seed": seed, "rows": rows}
    try:
        model = SemanticRegressor(random_state=0).fit(X[:rows], y[:rows]).model_
    except Exception as error:
        return row | {"fault": "crash", "formula": repr(error)}
    numbers = pd.get_dummies(X).to_numpy(float)
    linear = LinearRegression().fit(numbers[:rows], y[:rows]).predict(numbers[rows:])
    ours, limit = model.predict(X[rows:]), WILD * np.ptp(y[:rows])
    spikes = (abs(ours - y[rows:]) > limit) & (abs(linear - y[rows:]) <= limit)
    fault = "undefined" if np.isnan(ours).any() else "spike" if spikes.any() else ""
    scores = {"semgp": r2(y[rows:], ours), "linear": r2(y[rows:], linear), "size": model.size}
    return row | scores | {"fault": fault, "formula": str(model)}


if __name__ == "__main__":
    count, first = map(int, [*sys.argv[1:], *(500, 0)[len(sys.argv) - 1 :]])
    results = pd.DataFrame(in_parallel(attempt, [(k,) for k in range(first, first + count)]))
    for row in results[results.fault != ""].itertuples():
        print(f"seed {row.seed}, {row.rows} rows, {row.fault}: {row.formula:.150}")
    for fault in ("crash", "undefined", "spike"):
        print(f"{fault}: {(results.fault == fault).sum()} of {count}")
    print("means:", results[["semgp", "linear", "size"]].mean().round(3).to_dict())
