"""The default beside the explainable boosting machine (EBM), LightGBM and linear models.

    python benchmarks/real_tables.py DATA RESULTS tuning|held-out [TOOL...]

Three 70/30 splits of each real table, one core each. Every third table by name is held out of all
tuning. Measurements are stored as they finish; delete a file in RESULTS to redo it.
"""

import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from common import CORES, Store
from real_table_peers import ebm, lightgbm, linear
from real_table_sets import RealSplit, real_split, real_tables

SEEDS = range(3)
SHORT = 2000  # Rows.


def semgp(split: RealSplit, **settings) -> tuple[np.ndarray, dict]:
    from semgp import SemanticClassifier, SemanticRegressor

    settings = {"random_state": 0} | settings
    if split.task == "classes":
        model = SemanticClassifier(**settings).fit(split.X, split.y).model_
        predicted = model.predict_proba(split.X_test)
    else:
        counts = {"loss": "poisson", "exposure": split.exposure} if split.task == "counts" else {}
        model = SemanticRegressor(**settings, **counts).fit(split.X, split.y).model_
        predicted = model.predict(split.X_test)
    leading = sorted({name for term in model.terms[:5] for name in term.variables})
    return predicted, {"size": model.size, "terms": len(model.terms), "leading": leading}


def other_seed(split: RealSplit) -> tuple[np.ndarray, dict]:
    return semgp(split, random_state=1)


def average(split: RealSplit) -> tuple[np.ndarray, dict]:
    return semgp(split, n_models=10)


TOOLS = {tool.__name__: tool for tool in (linear, lightgbm, ebm, semgp, other_seed, average)}


def measure(tool: str, path: Path, seed: int) -> dict:
    split, start = real_split(path, seed), time.process_time()
    predicted, details = TOOLS[tool](split)
    row = {
        "set": path.stem,
        "seed": seed,
        "task": split.task,
        "seconds": time.process_time() - start,
    }
    return (
        row | details | {"rows": len(split.y) + len(split.y_test), "score": split.score(predicted)}
    )


def report(results: pd.DataFrame) -> None:
    splits = results.pivot_table("score", ["task", "set", "rows", "seed"], "tool")
    sets = splits.groupby(["task", "set", "rows"]).mean()
    print("Test R2 for numbers, log loss for classes, and deviance for counts.")
    print(sets.round(3).to_string(), sets.groupby("task").mean().round(4).to_string(), sep="\n")
    print("seconds:", results.groupby("tool").seconds.mean().round(2).to_dict())
    if not {"semgp", "linear"} <= set(sets):
        return
    below = (splits.linear - splits.semgp).loc["numbers"]
    print(f"furthest below ridge: {below.max():.3f} on a split,", end=" ")
    print(f"{below.groupby('set').mean().max():.3f} on a set")
    for task in ("classes", "counts"):
        wins = (sets.semgp <= sets.linear)[sets.index.get_level_values("task") == task]
        print(f"{task}: as low as the linear model on {wins.sum()} of {len(wins)}")
    if "average" in sets:
        numbers = sets.loc["numbers"].dropna(subset="average")
        is_short = numbers.index.get_level_values("rows") <= SHORT
        print(numbers.groupby(np.where(is_short, "short", "long")).mean().round(4).to_string())
    if "other_seed" in sets:
        leading = results[results.seed == 0].pivot(index="set", columns="tool", values="leading")
        same = leading.semgp == leading.other_seed
        print(f"the five leading terms use the same columns on {same.sum()} of {len(same)}")


if __name__ == "__main__":
    data, folder, half, *tools = sys.argv[1:]
    paths, rows = real_tables(Path(data), held_out=half == "held-out"), []
    with ProcessPoolExecutor(CORES, initializer=warnings.simplefilter, initargs=["ignore"]) as pool:
        for tool in TOOLS:
            store = Store(Path(folder, f"{tool}.jsonl"))
            seeds = SEEDS[:1] if tool in ("other_seed", "average") else SEEDS
            cases = {f"{path.stem}/{seed}": (path, seed) for seed in seeds for path in paths}
            wanted = cases.keys() - store.rows.keys() if tool in (tools or TOOLS) else ()
            jobs = {key: pool.submit(measure, tool, *cases[key]) for key in cases if key in wanted}
            for key, job in jobs.items():
                store.measure(key, job.result)
            rows += [row | {"tool": tool} for row in store if row["key"] in cases]
    report(pd.DataFrame(rows))
