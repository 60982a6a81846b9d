"""Draw accuracy.png, in the current folder, from what regression.py stored.

python benchmarks/plot_accuracy.py [RESULTS]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import Store

SIZES = np.arange(5, 51)


def test_by_size(front: list[dict]) -> list[float]:
    """Of the member with the best training error at each size."""
    within = ([m for m in front if m["size"] <= size] for size in SIZES)
    return [max(ms, key=lambda m: m["train"])["test"] if ms else 0 for ms in within]


def at_most_50(front: list[dict]) -> float:
    return test_by_size(front)[-1]


if __name__ == "__main__":
    results = Path([*sys.argv, "benchmarks/results"][1])
    names = ("operon", "rils_rols", "sprint", "quarter", "default")
    runs = {name: pd.DataFrame(Store(results / f"{name}.jsonl")) for name in names}
    figure, (by_size, by_time) = plt.subplots(1, 2, figsize=(10, 3.8), sharey=True, layout="tight")
    labels = {"sprint": "semgp, 0.2 to 1 s", "quarter": "semgp, 5 s", "operon": "Operon, 20 s"}
    for (name, label), colour in zip(labels.items(), ("C9", "C0", "C1"), strict=True):
        curves = np.clip(list(map(test_by_size, runs[name].front)), 0, 1)
        by_size.plot(SIZES, np.median(curves, axis=0), color=colour, label=label)
    points = [
        ("semgp, 50 nodes", "sprint", runs["sprint"].front.map(at_most_50), "C9"),
        ("semgp, default", "default", runs["default"].test, "C0"),
        ("Operon, 50 nodes", "operon", runs["operon"].front.map(at_most_50), "C1"),
        ("Operon, its pick", "operon", runs["operon"].test, "C3"),
        ("RILS-ROLS, first split", "rils_rols", runs["rils_rols"].test, "C2"),
    ]
    for label, name, scores, colour in points:
        by_time.plot(runs[name].seconds.median(), scores.median(), "o", color=colour, label=label)
    by_size.set(xlabel="nodes", ylabel="median test R² over 30 sets")
    by_time.set(xlabel="median seconds on one core", xscale="log")
    by_size.legend(frameon=False)
    by_time.legend(frameon=False, loc="lower left")
    figure.savefig("accuracy.png", dpi=110)
