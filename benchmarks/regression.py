"""The default method beside Operon, RILS-ROLS, ridge, a random forest and LightGBM.

    python benchmarks/regression.py DATA [RESULTS]

Each measurement has one core. They are stored as they finish; delete a file in RESULTS to redo it.
"""

import gc
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import regression_peers as peers
from common import CORES, Split, Store, held_out_sets, numeric_split, r2, regression_sets

from semgp import SemanticRegressor

SEEDS = range(3)
LONG, SHORT = 10_000, 2_000


def ours(split: Split, seed: int, **settings) -> dict:
    start = time.perf_counter()
    search = SemanticRegressor(random_state=seed, **settings).fit(split.X, split.y)
    spent = time.perf_counter() - start

    def describe(model) -> dict:
        train, test = (
            r2(split.y, model.predict(split.X)),
            r2(split.y_test, model.predict(split.X_test)),
        )
        return {"size": model.size, "train": train, "test": test}

    return {
        "seconds": spent,
        "front": list(map(describe, search.front_)),
        **describe(search.model_),
    }


def sprint(split: Split, seed: int) -> dict:
    # Aiming a tenth short leaves room for finishing; the measured time is what counts.
    share = 1 / 20 if len(split.y) + len(split.y_test) > LONG else 1 / 100
    row = ours(
        split, seed, max_size=50, selection="loss", max_time=0.9 * share * peers.PEER_SECONDS
    )
    return row | {"allowed": share * peers.PEER_SECONDS}


def quarter(split: Split, seed: int) -> dict:
    return ours(split, seed, max_size=50, selection="loss", max_time=0.24 * peers.PEER_SECONDS)


def default(split: Split, seed: int) -> dict:
    return ours(split, seed)


def ensemble(split: Split, seed: int) -> dict:
    return ours(split, seed, n_models=10) if len(split.y) + len(split.y_test) <= SHORT else {}


def warm_up() -> None:
    X = np.random.default_rng(0).random((200, 3))
    SemanticRegressor(effort=0.05).fit(X, np.sin(9 * X).sum(axis=1)).predict(X)
    gc.freeze()  # A collection of all the imported libraries takes a third of a short run.


def measure(data: Path, results: Path) -> dict[str, pd.DataFrame]:
    tables = {}
    warm_up()
    jobs = [peers.operon, peers.rils_rols, peers.black_boxes, sprint, quarter, default, ensemble]
    with ProcessPoolExecutor(CORES, initializer=warm_up) as pool:
        for job in jobs:
            store = Store(results / f"{job.__name__}.jsonl")
            pending = {
                key: pool.submit(job, numeric_split(path, seed), seed)
                for name, path in regression_sets(data).items()
                for seed in (SEEDS[:1] if job is peers.rils_rols else SEEDS)
                if (key := f"{name}/{seed}") not in store.rows
            }
            for key, future in pending.items():
                store.measure(key, future.result)
            tables[job.__name__] = pd.DataFrame(store).set_index("key")
    return tables


def by_split(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    operon = tables["operon"].front.map(
        lambda front: max((m["train"], -m["size"]) for m in front if m["size"] <= 50)
    )
    reached = {
        key: min((m["size"] for m in front if m["train"] >= operon[key][0]), default=np.inf)
        / -operon[key][1]
        for key, front in tables["quarter"].front.items()
    }
    sprints, boxes = tables["sprint"], tables["black_boxes"]
    table = pd.DataFrame(
        {
            "sprint_wins": (sprints.train - operon.str[0] >= 0)
            & (sprints.seconds <= sprints.allowed),
            "long": sprints.allowed > sprints.allowed.min(),
            "node_ratio": pd.Series(reached),
            "semgp": tables["default"].test,
            "size": tables["default"]["size"],
            "seconds": tables["default"].seconds,
            "operon": tables["operon"].test,
            "operon_size": tables["operon"]["size"],
            "rils_rols": tables["rils_rols"].test,
            "ridge": boxes.ridge,
            "ensemble": tables["ensemble"].test,
            "forest": boxes.forest,
            "lightgbm": boxes.lightgbm,
        }
    )
    return table.assign(set=table.index.str.split("/").str[0])


def report(title: str, splits: pd.DataFrame) -> None:
    splits = splits.assign(
        **{tool: splits[tool].clip(-1) for tool in ("operon", "rils_rols", "ridge")}
    )
    sets = splits.groupby("set").mean()
    short, first = sets.dropna(subset="ensemble"), splits.dropna(subset="rils_rols")

    def share(wins: pd.Series) -> str:
        return f"{wins.sum()} of {len(wins)}, not {list(wins.index[~wins])}"

    print(f"\n{title}")
    print(sets.drop(columns=["sprint_wins", "long"]).round(3).to_string())
    print("as low in 1/100 of the time:", share(splits.sprint_wins[~splits.long]))
    print("as low in 1/20 of the time, long sets:", share(splits.sprint_wins[splits.long]))
    print(f"nodes to reach Operon's error, median ratio: {splits.node_ratio.median():.2f}")
    print("test R2 at least Operon's less 0.005:", share(sets.semgp >= sets.operon - 0.005))
    print("at least RILS-ROLS's less 0.005:", share(first.semgp >= first.rils_rols - 0.005))
    print(f"furthest below ridge: {(sets.ridge - sets.semgp).max():.3f}")
    print(f"worst split: {splits.semgp.min():.3f}")
    print(
        "10 models within 0.01 of trees:",
        share(short.ensemble >= short[["forest", "lightgbm"]].max(axis=1) - 0.01),
    )


if __name__ == "__main__":
    data, results = Path(sys.argv[1]), Path([*sys.argv, "benchmarks/results"][2])
    splits = by_split(measure(data, results))
    is_held_out = splits.set.isin(held_out_sets(data))
    report("Sets used in tuning", splits[~is_held_out])
    report("Sets kept out of tuning", splits[is_held_out])
