"""A study's tables: medians, and tests of every pair of methods."""

import itertools
import math
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from semgp.compiled.memory import Array
from semgp.export.latex import upright
from semgp.files import write_atomically
from semgp.tables.write import to_csv

_TESTED = ("train_rmse", "test_rmse", "log10_size")


def write_tables(runs: pd.DataFrame, folder: Path) -> None:
    runs = runs.assign(log10_size=[math.log10(size) if size else math.nan for size in runs["size"]])
    # A formula that is undefined on a test row is worse than any other.
    runs = runs.fillna({"train_rmse": math.inf, "test_rmse": math.inf})
    with warnings.catch_warnings(action="ignore"):  # Equal or infinite values.
        tables = {"summary": summary(runs), "tests": comparisons(runs)}
    for name, table in tables.items():
        for ending, write in ((".csv", to_csv), (".md", _markdown), (".tex", _latex)):
            write_atomically(folder / f"{name}{ending}", write(table))


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    """Medians, the test error's interquartile range, and Shapiro-Wilk's p for normality."""
    rows = [
        (
            *names,
            len(group),
            *group[[*_TESTED, "seconds"]].median(),
            stats.iqr(group.test_rmse),
            *(
                stats.shapiro(group[metric]).pvalue if len(group) > 2 else math.nan
                for metric in _TESTED[1:]
            ),
        )
        for names, group in runs.groupby(["dataset", "method"], sort=False)
    ]
    spread = ["test_rmse_iqr", "test_rmse_shapiro_p", "size_shapiro_p"]
    return pd.DataFrame(rows, columns=["dataset", "method", "runs", *_TESTED, "seconds", *spread])


def comparisons(runs: pd.DataFrame) -> pd.DataFrame:
    """Mann-Whitney tests, corrected within each data set and metric.

    `a12` is Vargha and Delaney's effect size: the chance that the first method's value is larger.
    """
    rows = []
    for (dataset, group), metric in itertools.product(runs.groupby("dataset", sort=False), _TESTED):
        samples = {
            name: x.to_numpy()
            for name, x in group.groupby("method", sort=False)[metric]
            if x.notna().all()
        }
        for first, second in itertools.combinations(samples, 2):
            u, p = stats.mannwhitneyu(samples[first], samples[second])
            rows.append(
                (dataset, metric, first, second, u / len(samples[first]) / len(samples[second]), p)
            )
    table = pd.DataFrame(rows, columns=["dataset", "metric", "first", "second", "a12", "p"]).fillna(
        {"p": 1.0}
    )
    return table.assign(
        p_holm=table.groupby(["dataset", "metric"]).p.transform(lambda p: holm(p.to_numpy(float)))
    )


def holm(p_values: Array) -> Array:
    order, adjusted = p_values.argsort(), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(adjusted.clip(max=1))


def _cells(table: pd.DataFrame) -> list[list[str]]:
    def cell(value: object) -> str:
        return (
            " ".join(str(value).split())
            if not isinstance(value, float)
            else ""
            if math.isnan(value)
            else f"{value:.4g}"
        )

    return [list(table.columns), *([*map(cell, row)] for row in table.itertuples(index=False))]


def _markdown(table: pd.DataFrame) -> str:
    header, *rows = (
        [re.sub(r"([\\`*|<>\[\]&~$]|\b_|_\b)", r"\\\1", cell) for cell in row]
        for row in _cells(table)
    )
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def _latex(table: pd.DataFrame) -> str:
    header, *rows = (
        " & ".join(
            f"${upright(cell)}$" if re.search(r"[^\w .=+-]|_", cell) else cell for cell in row
        )
        + r" \\"
        for row in _cells(table)
    )
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}",
            header,
            r"\hline",
            *rows,
            "\\end{tabular}\n",
        ]
    )
