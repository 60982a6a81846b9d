"""A study's tables: medians, and tests of every pair of methods."""

import itertools
import math
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from semgp.compiled.memory import Array
from semgp.files import write_atomically
from semgp.study.typesetting import to_latex, to_markdown
from semgp.tables.write import to_csv

_TESTED = ("train_rmse", "test_rmse", "log10_size")


def write_tables(runs: pd.DataFrame, folder: Path) -> None:
    runs = runs.assign(log10_size=[math.log10(size) if size else math.nan for size in runs["size"]])
    # A formula that is undefined on a test row is worse than any other.
    runs = runs.fillna({"train_rmse": math.inf, "test_rmse": math.inf})
    with warnings.catch_warnings(action="ignore"):  # Equal or infinite values.
        tables = {"summary": summary(runs), "tests": comparisons(runs)}
    for name, table in tables.items():
        for ending, write in ((".csv", to_csv), (".md", to_markdown), (".tex", to_latex)):
            write_atomically(folder / f"{name}{ending}", write(table))


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    """Medians, the test error's interquartile range, and Shapiro-Wilk's p for normality."""
    rows = []
    for names, group in runs.groupby(["dataset", "method"], sort=False):
        medians = group[[*_TESTED, "seconds"]].median()
        normality = (_shapiro_p(group[metric]) for metric in _TESTED[1:])
        rows.append((*names, len(group), *medians, stats.iqr(group.test_rmse), *normality))
    spread = ["test_rmse_iqr", "test_rmse_shapiro_p", "size_shapiro_p"]
    return pd.DataFrame(rows, columns=["dataset", "method", "runs", *_TESTED, "seconds", *spread])


def _shapiro_p(values: pd.Series) -> float:
    return float(stats.shapiro(values).pvalue) if len(values) > 2 else math.nan


def comparisons(runs: pd.DataFrame) -> pd.DataFrame:
    """Mann-Whitney tests, corrected within each data set and metric.

    `a12` is Vargha and Delaney's effect size: the chance that the first method's value is larger.
    """
    rows = []
    for (dataset, group), metric in itertools.product(runs.groupby("dataset", sort=False), _TESTED):
        by_method = group.groupby("method", sort=False)[metric]
        samples = {name: x.to_numpy() for name, x in by_method if x.notna().all()}
        for first, second in itertools.combinations(samples, 2):
            u, p = stats.mannwhitneyu(samples[first], samples[second])
            a12 = u / len(samples[first]) / len(samples[second])
            rows.append((dataset, metric, first, second, a12, 1.0 if math.isnan(p) else p))
    table = pd.DataFrame(rows, columns=["dataset", "metric", "first", "second", "a12", "p"])
    families = table.groupby(["dataset", "metric"]).p
    return table.assign(p_holm=families.transform(lambda p: holm(p.to_numpy(float))))


def holm(p_values: Array) -> Array:
    order, adjusted = p_values.argsort(), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(adjusted.clip(max=1))
