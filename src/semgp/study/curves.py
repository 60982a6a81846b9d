"""Median curves with their quartiles, as a table and as a figure for each data set."""

import io
import math
import warnings
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from semgp.files import write_atomically
from semgp.study.design import Study
from semgp.study.folder import Folder, file_name
from semgp.study.trial import Trial
from semgp.tables.write import to_csv

_PANELS = {
    "train_rmse": "training RMSE",
    "test_rmse": "test RMSE",
    "crossover_success": "crossovers that beat both parents",
    "mutation_success": "mutations that beat the parent",
    "log10_size": "log10 of the best's nodes",
    "log10_mean_size": "log10 of mean nodes (dotted: the paper's estimate)",
}
_QUARTILES = {"low": 25, "median": 50, "high": 75}


def write_curves(study: Study, store: Folder) -> None:
    tables = []
    for dataset in study.data:
        curves = {}
        for method, estimator in study.methods.items():
            histories = (store.history(Trial(dataset, method, run)) for run in range(study.runs))
            if found := [each for each in histories if each is not None and "test_rmse" in each]:
                curves[method] = _quartiles(found, estimator)
                tables.append(curves[method].assign(dataset=dataset, method=method))
        if curves:
            picture = io.BytesIO()
            draw(dataset, curves).savefig(picture, format="png", dpi=100)
            write_atomically(store.path / f"curves-{file_name(dataset)}.png", picture.getvalue())
    if tables:
        table = pd.concat(tables).set_index(["dataset", "method"]).reset_index()
        write_atomically(store.path / "curves.csv", to_csv(table))


def size_estimate(estimator: Any, first: float, generations: int) -> list[float]:
    """The paper's recurrence for the mean size, in log10. It ignores selection, so is no bound."""
    largest_tree = 2 ** (estimator.max_depth + 1)
    crossover, mutation = estimator.p_crossover, estimator.p_mutation
    added = crossover * (2 * largest_tree + 5) + mutation * (2 * largest_tree + 4)
    logs = [first]
    for _ in range(generations - 1):
        logs.append(logs[-1] + math.log10(1 + crossover + added * 10 ** -logs[-1]))
    return logs


def _quartiles(histories: list[pd.DataFrame], estimator: Any) -> pd.DataFrame:
    """Over the generations that every run reached."""
    length = min(map(len, histories))
    columns: dict[str, Any] = {"generation": np.arange(length)}
    for name in _PANELS:
        series = (history[name.removeprefix("log10_")][:length] for history in histories)
        values = [list(map(_log10, each)) if name.startswith("log10") else each for each in series]
        with warnings.catch_warnings(action="ignore"):  # No run crossed over in generation 0.
            ends = np.nanpercentile(np.array(values, float), list(_QUARTILES.values()), axis=0)
        columns |= {f"{name}_{part}": end for part, end in zip(_QUARTILES, ends, strict=True)}
    if getattr(estimator, "replacement", None) == "standard":
        first = columns["log10_mean_size_median"][0]
        columns["log10_size_estimate"] = size_estimate(estimator, first, length)
    return pd.DataFrame(columns)


def _log10(size: str) -> float:
    return math.log10(float(size)) if len(size) < 300 else float(Decimal(size).log10())


def draw(title: str, curves: dict[str, pd.DataFrame]) -> Figure:
    figure = Figure(figsize=(13, 6.5 + 0.08 * len(curves)), layout="constrained")
    for ax, (name, label) in zip(figure.subplots(2, 3).T.flat, _PANELS.items(), strict=True):
        for k, (method, curve) in enumerate(curves.items()):
            low, median, high = (curve[f"{name}_{quartile}"] for quartile in _QUARTILES)
            dashes = ("-", "--", "-.")[k // 10 % 3]
            ax.plot(curve.generation, median, dashes, color=f"C{k}", label=f" {method}")
            ax.fill_between(curve.generation, low, high, color=f"C{k}", alpha=0.15, linewidth=0)
            if name == "log10_mean_size" and "log10_size_estimate" in curve:
                ax.plot(curve.generation, curve["log10_size_estimate"], ":", color=f"C{k}")
        ax.set(xlabel="generation", title=label)
    legend = figure.legend(
        *ax.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    for text in (figure.suptitle(title), *legend.get_texts()):
        text.set_parse_math(False)
    return figure
