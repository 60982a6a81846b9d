"""Other tools on a split of a real table. Each gives its predictions, and any details."""

import numpy as np
import pandas as pd
from real_table_sets import RealSplit
from sklearn.linear_model import LogisticRegressionCV, PoissonRegressor, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def linear(split: RealSplit) -> tuple[np.ndarray, dict]:
    """Ridge or logistic regression with the penalty cross-validated, or a plain Poisson GLM."""
    model = {
        "numbers": RidgeCV(np.logspace(-4, 5, 19)),
        "classes": LogisticRegressionCV(
            Cs=np.logspace(-3, 3, 7), scoring="neg_log_loss", max_iter=500
        ),
        "counts": PoissonRegressor(alpha=1e-6, max_iter=1000),
    }[split.task]
    pipeline = make_pipeline(StandardScaler(), model)
    numbers = pd.get_dummies(pd.concat([split.X, split.X_test])).astype(float)
    numbers = numbers.fillna(numbers[: len(split.y)].median())
    return _predicted(pipeline, split, numbers, f"{pipeline.steps[-1][0]}__sample_weight"), {}


def lightgbm(split: RealSplit) -> tuple[np.ndarray, dict]:
    from lightgbm import LGBMClassifier, LGBMRegressor

    settings = {"n_estimators": 300, "learning_rate": 0.04, "n_jobs": 1, "verbose": -1}
    settings |= {"subsample": 0.7, "subsample_freq": 1, "colsample_bytree": 0.7}
    settings |= {"min_child_samples": int(np.clip(len(split.y) / 50, 5, 20))}
    objective = {"objective": "poisson"} if split.task == "counts" else {}
    model = (LGBMClassifier if split.task == "classes" else LGBMRegressor)(**settings, **objective)
    table = pd.concat([split.X, split.X_test])
    table = table.astype(dict.fromkeys(table.select_dtypes("str"), "category"))
    return _predicted(model, split, table), {}


def ebm(split: RealSplit) -> tuple[np.ndarray, dict]:
    """Its defaults, but with two bags of fourteen, which takes a seventh of the time."""
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = (
        ExplainableBoostingClassifier if split.task == "classes" else ExplainableBoostingRegressor
    )
    objective = {"objective": "poisson_deviance"} if split.task == "counts" else {}
    table = pd.concat([split.X, split.X_test])
    table = table.astype(dict.fromkeys(table.select_dtypes("str"), object))
    return _predicted(kind(outer_bags=2, n_jobs=1, **objective), split, table), {}


def _predicted(model, split: RealSplit, table: pd.DataFrame, weights="sample_weight") -> np.ndarray:
    """`table` is the training rows, then the test rows. With an exposure, rates are fitted."""
    seen = len(split.y)
    if split.task == "classes":
        return model.fit(table[:seen], split.y).predict_proba(table[seen:])
    exposure = table.pop(split.exposure).to_numpy() if split.exposure else np.ones(len(table))
    model.fit(table[:seen], split.y / exposure[:seen], **{weights: exposure[:seen]})
    return model.predict(table[seen:]) * exposure[seen:]
