"""How fast models predict, save, load and export, and how long a report takes.

python benchmarks/deployment.py
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from common import seconds
from regression_time import table

import semgp
from semgp.cli import fitting
from semgp.cli.dataset import Dataset


def prediction() -> None:
    search = semgp.SemanticRegressor(max_size=50, selection="loss", effort=0.3, random_state=0)
    model, X = search.fit(*table(1000, 10)).model_, table(1_000_000, 10)[0]
    plain = sympy.lambdify(sympy.symbols("x:10"), model.to_sympy(), "numpy")
    for order, rows in (("C", X), ("Fortran", np.asfortranarray(X))):
        ours, theirs = (
            seconds(lambda x=rows: model.predict(x), 7),
            seconds(lambda x=rows: plain(*x.T), 7),
        )
        print(f"{model.size} nodes, {order} order: {ours * 1e3:.1f} ms, {theirs / ours:.1f}x NumPy")
    print(f"one row: {seconds(lambda: model.predict(X[:1]), 2000) * 1e6:.1f} microseconds")


def large_graph() -> None:
    search = semgp.GSGPRegressor(replacement="standard", generations=360, random_state=0)
    model = search.fit(*table(300, 10)).model_
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "m.json")
        jobs = {"save": lambda: model.save(path), "load": lambda: semgp.load(path)}
        jobs |= {
            kind: lambda kind=kind: model.export(kind) for kind in ("python", "c", "sql", "onnx")
        }
        times = ", ".join(f"{name} {seconds(job):.2f} s" for name, job in jobs.items())
    print(f"{model.graph_size:,} nodes: {times}")


def report() -> None:
    X, y = table(5000, 10)
    data = Dataset(pd.DataFrame(X).add_prefix("x"), pd.Series(y, name="y"), "regression", [])
    result = fitting.fit_dataset(semgp.SemanticRegressor(effort=0.3, random_state=0), data, None)
    print(f"report, with its imports: {seconds(lambda: fitting.as_page(result)):.2f} s")


if __name__ == "__main__":
    prediction()
    large_graph()
    report()
