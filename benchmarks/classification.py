"""The default classifier beside logistic regression and boosted trees, and the speed of reading.

python benchmarks/classification.py DATA
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from semgp import SemanticClassifier


def peer(model):
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(columns, model)


def measure(path: Path, seed: int) -> dict:
    X = pd.read_csv(path)
    y = X.pop(X.columns[-1])
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, random_state=seed, stratify=y)
    models = {
        "semgp": SemanticClassifier(random_state=seed),
        "logistic": peer(LogisticRegression(max_iter=2000)),
        "boosted": peer(HistGradientBoostingClassifier(random_state=seed)),
    }
    row = {"set": path.stem}
    for name, model in models.items():
        start = time.perf_counter()
        model.fit(X, y)
        row.setdefault("seconds", time.perf_counter() - start)
        chances = np.nan_to_num(model.predict_proba(X_test), nan=1 / y.nunique())
        row[name] = accuracy_score(y_test, model.classes_[chances.argmax(axis=1)])
        row[f"{name} loss"] = log_loss(y_test, chances)
    return row | {"size": models["semgp"].model_.size}


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1], "classification").glob("*.csv"))
    SemanticClassifier(effort=0.05).fit(np.random.default_rng(0).random((99, 2)), [0, 1, 1] * 33)
    sets = (
        pd.DataFrame(measure(path, seed) for path in paths for seed in range(3))
        .groupby("set")
        .mean()
    )
    print(sets.round(3).to_string())
    print("within 0.01 of logistic regression:", (sets.semgp >= sets.logistic - 0.01).sum())
    print("within 0.02 of boosted trees:", (sets.semgp >= sets.boosted - 0.02).sum())
