"""Frames' columns as numbers."""

from typing import Any

import numpy as np
import pandas as pd

from semgp.errors import InputError
from semgp.model.columns import Column, Kind, Matrix
from semgp.tables.cells import Conventions, interpret

UNSEEN = -1.0
_EPOCH, _DAY = pd.Timestamp(0), pd.Timedelta(days=1)


def as_frame(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    return table.to_pandas() if hasattr(table, "to_pandas") else pd.DataFrame(table)


def understood(series: pd.Series, name: str) -> tuple[Kind, pd.Series]:
    """What a column holds. Text that is all numbers or dates counts as those."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return "category", series
    if series.dtype.kind == "c":
        raise InputError(f"column {name!r}: Complex data not supported")
    if series.dtype.kind not in "biufMm":
        if series.dtype != "str":
            series = series.astype(object).map(label_of, "ignore").astype("str")
        series = interpret(series.rename(name).reset_index(drop=True), Conventions(decimal="."))
    kinds: dict[str, Kind] = {"M": "date", "O": "category", "U": "category"}
    return kinds.get(series.dtype.kind, "number"), series


def label_of(value: Any) -> str:
    """1 and 1.0 are one category: a gap in a column of whole numbers makes floats of them."""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def labels_in(series: pd.Series) -> tuple[Any, list[str | None]]:
    """Each row's place among the distinct labels, and those."""
    codes, distinct = pd.factorize(series, use_na_sentinel=False)
    return codes, [None if pd.isna(value) else label_of(value) for value in distinct]


def encode(series: pd.Series, column: Column) -> Matrix:
    if column.kind == "category":
        codes, labels = labels_in(series)
        known: dict[str | None, float] = {None: np.nan}
        known |= {level: k for k, level in enumerate(column.levels)}
        values: Matrix = np.array([known.get(label, UNSEEN) for label in labels], float)[codes]
        return values
    is_categorical = isinstance(series.dtype, pd.CategoricalDtype)
    kind, series = understood(series.astype(object) if is_categorical else series, column.name)
    if kind != column.kind:
        if series.isna().all():
            return np.full(len(series), np.nan)
        value = series.dropna().iloc[0]
        raise InputError(f"column {column.name!r} must hold {column.kind}s, not {value!r:.40}")
    if kind == "date":
        series = series.dt.tz_convert(None) if series.dt.tz else series
        series = series.dt.as_unit("us") - _EPOCH.as_unit("us")
    series = series / _DAY if series.dtype.kind == "m" else series
    return np.asarray(series.to_numpy(float, na_value=np.nan))
