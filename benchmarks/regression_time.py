"""The default fit's time and memory as the table grows, and what a second thread gives.

python benchmarks/regression_time.py
"""

import tracemalloc

import numpy as np
from common import seconds

from semgp import SemanticRegressor


def table(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.random((rows, columns))
    trend = (
        np.sin(3 * X[:, 0] * X[:, 1])
        + np.abs(X[:, 2] - X[:, 3])
        + (X[:, 4:9] > 0.5).sum(axis=1) / 4
    )
    return X, trend + rng.normal(0, 0.2, rows)


def fit(X, y, **settings):
    return lambda: SemanticRegressor(random_state=0, **settings).fit(X, y)


if __name__ == "__main__":
    fit(*table(300, 10), effort=0.1)()
    for shape in ((1_000, 10), (100_000, 20), (1_000_000, 20)):
        X, y = table(*shape)
        one, two = (seconds(fit(X, y, n_jobs=jobs)) for jobs in (1, 2))
        limited = seconds(fit(X, y, max_time=2))
        print(
            f"{shape}: {one:.1f} s; two threads {one / two:.2f}x; max_time=2 took {limited:.2f} s"
        )
    tracemalloc.start()
    fit(X, y)()
    print(f"memory beyond the table: {tracemalloc.get_traced_memory()[1] / X.nbytes:.2f}x its size")
