"""What many cores would gain, counted on one: the critical path of a long search.

    python benchmarks/cores.py [EFFORT]

Each batch of tasks is run in turn and timed, and then dealt out to so many workers, each task to
the first that is free. All else counts as serial. Threads must also take turns at the Python
between kernels, which processes need not. Sending tasks to a cluster is not counted.
"""

import heapq
import sys
import time
from unittest import mock

import numpy as np

from semgp import SemanticRegressor
from semgp.compiled.team import Team
from semgp.search.steered.kernels import explore

CORES = (8, 32, 64)


def tables() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(0)
    X, noise = rng.uniform(1, 5, (1000, 5)), rng.normal(size=1000)
    law = X[:, 0] * np.exp(-X[:, 1] / X[:, 2]) + np.sqrt(X[:, 3])
    return {"a noisy law": (X, law + 0.01 * noise), "a trend": (X, law + 0.5 * noise)}


def makespan(tasks: list[float], workers: int) -> float:
    ends = [0.0] * workers
    for seconds in tasks:
        heapq.heapreplace(ends, ends[0] + seconds)
    return max(ends)


def timed(function, times: list[float]):
    def call(*arguments):
        start = time.thread_time()
        result = function(*arguments)
        times.append(time.thread_time() - start)
        return result

    return call


def measure(X, y, effort: float) -> str:
    batches, in_kernels = [], []

    def spread(_, job, items, gives_up):
        batches.append(times := [])
        return list(map(timed(job, times), items))

    kernels = {name: timed(getattr(explore, name), in_kernels) for name in ("explore", "adopt")}
    with mock.patch.object(Team, "spread", spread), mock.patch.multiple(explore, **kernels):
        start = time.thread_time()
        SemanticRegressor(form="free", effort=effort, random_state=0).fit(X, y)
        total = time.thread_time() - start
    serial = total - sum(map(sum, batches))
    gains = {n: total / (serial + sum(makespan(x, n) for x in batches)) for n in CORES}
    return (
        f"{total:.0f} s in up to {max(map(len, batches))} lanes; "
        + ", ".join(f"{n} processes {gain:.1f}x" for n, gain in gains.items())
        + f"; threads at most {total / (total - sum(in_kernels)):.0f}x"
    )


if __name__ == "__main__":
    SemanticRegressor(effort=0.1).fit(*tables()["a trend"])  # Compiles.
    for name, (X, y) in tables().items():
        print(f"{name}: {measure(X, y, float([*sys.argv, 50][1]))}", flush=True)
