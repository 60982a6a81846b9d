"""One law with constants for each group, beside the textbook form fitted to each group apart.

python benchmarks/groups.py DATA

Each fold holds out every fourth row of every group, but never a group's first or last.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import in_parallel

from semgp import FormulaRegressor, SemanticRegressor

FOLDS = 4
# The group, the input, and the form that Pinheiro and Bates (2000) fit.
TABLES = {
    "theoph": ("Subject", "Time", "a*(exp(-b*Time) - exp(-c*Time))"),
    "loblolly": ("Seed", "age", "a + b*exp(-c*age)"),
    "dnase": ("Run", "conc", "a + (b - a)/(1 + (c/conc)^d)"),
}


def errors(path: Path, fold: int) -> tuple[np.ndarray, str, float]:
    """The held-out errors of the search and of the textbook. Fold -1 holds nothing out."""
    (group, x, textbook), X = TABLES[path.stem], pd.read_csv(path)
    y, ranks = X.pop(X.columns[-1]), X.groupby(group)[x].rank(method="first")
    is_inner = (ranks > 1) & (ranks < X.groupby(group)[x].transform("size"))
    new = is_inner & ((ranks + pd.factorize(X[group])[0]) % FOLDS == fold)
    began = time.perf_counter()
    model = SemanticRegressor(per_group=group, random_state=0).fit(X[~new], y[~new]).model_
    seconds, theirs = time.perf_counter() - began, pd.Series(np.nan, X.index)
    for _, rows in X.groupby(group):
        seen = rows[~new[rows.index]]
        theirs[rows.index] = FormulaRegressor(textbook).fit(seen, y[seen.index]).predict(rows)
    return np.array([model.predict(X) - y, theirs - y])[:, new], str(model), seconds


if __name__ == "__main__":
    for name in TABLES:
        cases = [(Path(sys.argv[1], "lab", f"{name}.csv"), fold) for fold in range(-1, FOLDS)]
        gaps, formulas, seconds = zip(*in_parallel(errors, cases), strict=True)
        ours, theirs = np.sqrt(np.mean(np.hstack(gaps) ** 2, axis=1))
        print(f"{name}: RMSE {ours:.4g}, textbook {theirs:.4g}, ratio {ours / theirs:.2f}")
        print(f"  all rows, in {seconds[0]:.1f} s:", *formulas, sep="\n    ")
