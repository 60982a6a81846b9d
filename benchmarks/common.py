"""What the benchmarks share: data sets, splits, timing and a store of finished measurements."""

import json
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import cpu_count

CORES = cpu_count()


class Split(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def regression_sets(data: Path) -> dict[str, Path]:
    paths = [*data.glob("paper/*.csv"), *data.glob("regression/*.csv")]
    return {path.stem: path for path in sorted(paths, key=lambda path: path.stem)}


def held_out_sets(data: Path) -> set[str]:
    """Every third set by name. Nothing is tuned on these."""
    return set(list(regression_sets(data))[2::3])


def numeric_split(path: Path, seed: int) -> Split:
    """A 70/30 split that every tool can read: text as indicators, gaps as training medians."""
    frame = pd.read_csv(path)
    y = frame.pop(frame.columns[-1]).to_numpy(float)
    X = pd.get_dummies(frame).to_numpy(float)
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [int(0.7 * len(y))])
    X = np.where(np.isnan(X), np.nanmedian(X[train], axis=0), X)
    return Split(X[train], y[train], X[test], y[test])


def r2(y: np.ndarray, predicted: np.ndarray) -> float:
    """R2, with an undefined or wild prediction scored as -1."""
    with np.errstate(all="ignore"):
        score = 1 - np.mean((y - predicted) ** 2) / np.var(y)
    return float(score) if score > -1 else -1.0


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    """The shortest wall time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


class Store:
    """Measurements as JSON lines, so that a long benchmark can be stopped and taken up again."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self.path = path
        self.rows = {row["key"]: row for row in map(json.loads, path.read_text().splitlines())}

    def measure(self, key: str, job: Callable[..., dict[str, Any]], *args: Any) -> dict[str, Any]:
        if key not in self.rows:
            self.rows[key] = {"key": key, **job(*args)}
            with self.path.open("a") as file:
                print(json.dumps(self.rows[key]), file=file)
        return self.rows[key]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows.values())


def in_parallel(job: Callable[..., Any], cases: Iterable[tuple]) -> list[Any]:
    """`job(*case)` for each case, with one core each."""
    with ProcessPoolExecutor(CORES, initializer=warnings.simplefilter, initargs=["ignore"]) as pool:
        return [future.result() for future in [pool.submit(job, *case) for case in cases]]
