"""The real tables without a law, their splits, and how each kind is scored."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import r2
from sklearn.metrics import mean_poisson_deviance

FIRST_COLUMN_IS_TARGET = {"hotel_rates"}
CLASSES = {"default", "lending_club"}
EXPOSURES = {"insurance": "Holders", "nmes": None}  # The tables of counts.
IDENTIFIERS = {"psid": "id"}


class RealSplit(NamedTuple):
    task: str
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray
    exposure: str | None

    def score(self, predicted: np.ndarray) -> float:
        if self.task == "classes":
            chances = (predicted * (self.y_test[:, None] == np.unique(self.y))).sum(axis=1)
            return float(-np.log(np.nan_to_num(chances).clip(1e-15)).mean())
        if self.task == "counts":
            return float(mean_poisson_deviance(self.y_test, predicted.clip(1e-9)))
        return r2(self.y_test, predicted)


def real_tables(data: Path, held_out: bool) -> list[Path]:
    folders = ("regression", "business", "classification")
    lists = (sorted((data / folder).glob("*.csv")) for folder in folders)
    return [path for each in lists for k, path in enumerate(each) if (k % 3 == 2) == held_out]


def real_split(path: Path, seed: int) -> RealSplit:
    """The rows of one person stay on one side. A gap that training lacks gets a usual value."""
    X, name, rng = pd.read_csv(path), path.stem, np.random.default_rng(seed)
    y = X.pop(X.columns[0 if name in FIRST_COLUMN_IS_TARGET else -1]).to_numpy()
    for column in X.columns[X.columns.str.endswith("_date")]:
        X[column] = (pd.to_datetime(X[column]) - pd.Timestamp(0)).dt.days
    groups = pd.factorize(X.pop(IDENTIFIERS[name]))[0] if name in IDENTIFIERS else X.index
    seen = rng.permutation(groups.max() + 1)[groups] < 0.7 * (groups.max() + 1)
    X = X.fillna(X[seen].mode().iloc[0][X[seen].notna().all()])
    is_classes = path.parent.name == "classification" or name in CLASSES
    task = "classes" if is_classes else "counts" if name in EXPOSURES else "numbers"
    return RealSplit(task, X[seen], y[seen], X[~seen], y[~seen], EXPOSURES.get(name))
