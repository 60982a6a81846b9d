"""Other tools on one split of a regression set, each on one core."""

import contextlib
import io
import time
from typing import Any

import numpy as np
from common import Split, r2

PEER_SECONDS = 20


def operon(split: Split, seed: int) -> dict[str, Any]:
    from pyoperon.sklearn import SymbolicRegressor

    search = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,exp,log,sqrt,square,tanh,constant,variable",
        objectives=["r2", "length"],
        population_size=500,
        optimizer_iterations=1,
        generations=10**6,
        max_evaluations=10**12,
        max_time=PEER_SECONDS,
        # Its description length needs the noise level; a linear fit's error is the usual stand-in.
        uncertainty=[_linear_error(split)],
        random_state=seed,
    )
    start, cpu_start = time.perf_counter(), time.process_time()
    search.fit(np.asfortranarray(split.X), split.y)
    spent, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    front = [
        {
            "size": member["complexity"],
            "train": r2(split.y, search.evaluate_model(member["tree"], split.X)),
            "test": r2(split.y_test, search.evaluate_model(member["tree"], split.X_test)),
        }
        for member in search.pareto_front_
    ]
    return {
        "seconds": spent,
        "cpu_seconds": cpu,
        "front": front,
        "size": search.stats_["model_complexity"],
        "test": r2(split.y_test, search.predict(split.X_test)),
    }


def _linear_error(split: Split) -> float:
    from sklearn.model_selection import cross_val_predict

    return float(np.std(split.y - cross_val_predict(_ridge(), split.X, split.y)))


def _ridge() -> Any:
    from sklearn.linear_model import RidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), RidgeCV(np.logspace(-4, 5, 19)))


def rils_rols(split: Split, seed: int) -> dict[str, Any]:
    from rils_rols.rils_rols import RILSROLSRegressor
    from sympy import preorder_traversal

    with contextlib.redirect_stdout(io.StringIO()):
        search = RILSROLSRegressor(
            max_fit_calls=10**9,
            max_time=PEER_SECONDS,
            sample_size=min(1.0, 10_000 / len(split.y)),
            random_state=seed,
        )
        start = time.perf_counter()
        search.fit(split.X, split.y)
    return {
        "seconds": time.perf_counter() - start,
        "size": sum(1 for _ in preorder_traversal(search.model_simp)),
        "train": r2(split.y, np.asarray(search.predict(split.X))),
        "test": r2(split.y_test, np.asarray(search.predict(split.X_test))),
    }


def black_boxes(split: Split, seed: int) -> dict[str, Any]:
    from lightgbm import LGBMRegressor
    from sklearn.ensemble import RandomForestRegressor

    models = {"ridge": _ridge()}
    if len(split.y) + len(split.y_test) <= 2000:
        models["forest"] = RandomForestRegressor(random_state=seed)
        models["lightgbm"] = LGBMRegressor(random_state=seed, n_jobs=1, verbose=-1)
    return {
        name: r2(split.y_test, model.fit(split.X, split.y).predict(split.X_test))
        for name, model in models.items()
    }
