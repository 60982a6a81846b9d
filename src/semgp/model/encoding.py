"""Frames' columns as numbers."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from semgp.errors import InputError
from semgp.model.columns import Column, Kind, Matrix
from semgp.tables.cells import interpret
from semgp.tables.options import Conventions
from semgp.tables.spelling import bare

_EPOCH, _DAY = pd.Timestamp(0, tz="UTC").as_unit("us"), pd.Timedelta(days=1)
_KINDS: dict[str, Kind] = {"M": "date", "m": "duration", "O": "category", "U": "category"}


def as_frame(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, str | os.PathLike):
        raise InputError(f"expected a table, not a name; use semgp.read_table({str(table)!r:.80})")
    return table.to_pandas() if hasattr(table, "to_pandas") else pd.DataFrame(table)


class Understood(NamedTuple):
    kind: Kind
    values: pd.Series
    unit: str = ""


def understood(series: pd.Series, name: str) -> Understood:
    """What a column holds. Text that is all numbers or dates counts as those."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return Understood("category", series)
    if series.dtype.kind == "c":
        raise InputError(f"column {name!r}: Complex data not supported")
    unit = ""
    if series.dtype.kind not in "biufMm":
        if series.dtype != "str":
            series = series.astype(object).map(label_of, "ignore").astype("str")
        series, unit, _ = interpret(series.rename(name).reset_index(drop=True), Conventions())
    return Understood(_KINDS.get(series.dtype.kind, "number"), series, unit)


def check_unit(column: Column, unit: str) -> None:
    """A bare number is taken to be in the training unit, and another unit is refused."""
    if unit and column.unit and unit != column.unit:
        raise InputError(f"column {column.name!r} is in {unit}, but the model needs {column.unit}")


def check_percent(column: Column, values: pd.Series, has_signs: bool) -> None:
    """Refuse 14% where training had 14, and the reverse. Beside 0.14 it is right."""
    if values.dtype.kind not in "if" or has_signs == (column.unit == "%"):
        return
    typical, middle = values.median(), (column.low + column.high) / 2
    whole, share = (100 * typical, typical) if has_signs else (typical, typical / 100)
    was_whole = abs(whole - middle) < abs(share - middle)
    if was_whole == has_signs and (column.high > 1 if has_signs else typical > max(column.high, 1)):
        mend = "remove" if has_signs else "add"
        raise InputError(
            f"column {column.name!r} ran from {column.low:g} to {column.high:g} in training, and "
            f"14% means 0.14; {mend} the percent signs"
        )


def label_of(value: Any) -> str:
    """1 and 1.0 are one category: a gap in a column of whole numbers makes floats of them."""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def labels_in(series: pd.Series) -> tuple[Any, list[str | None]]:
    """Each row's place among the distinct labels, and those."""
    codes, distinct = pd.factorize(series, use_na_sentinel=False)
    pairs = zip(distinct, pd.isna(distinct), strict=True)
    return codes, [None if is_gap else label_of(value) for value, is_gap in pairs]


def label_counts(series: pd.Series) -> Counter[str]:
    """Without spaces round them, and with "" for an empty cell."""
    counts: Counter[str] = Counter()
    codes, labels = labels_in(series)
    for label, count in zip(labels, np.bincount(codes).tolist(), strict=True):
        counts[bare(label or "")] += count
    return counts


def numeric_places(frame: pd.DataFrame) -> set[int]:
    return {k for k, kind in enumerate(frame.dtypes) if kind.kind in "biuf"}


def encode_frame(
    frame: pd.DataFrame, columns: Sequence[Column], sources: Mapping[int, int]
) -> Matrix:
    """`sources` gives the frame's place for each column that is needed. The others are 0."""
    matrix, numeric = np.zeros((len(frame), len(columns)), order="F"), numeric_places(frame)
    # A call to pandas for each column would be most of the time on a wide table.
    plain = {k: x for k, x in sources.items() if x in numeric and columns[k].kind == "number"}
    matrix[:, list(plain)] = frame.iloc[:, list(plain.values())].to_numpy(float, na_value=np.nan)
    for k in (k for k in sources if k not in plain):
        matrix[:, k] = encode(frame.iloc[:, sources[k]], columns[k])
    return matrix


def encode(series: pd.Series, column: Column) -> Matrix:
    if column.kind == "category":
        codes, labels = labels_in(series)
        values: Matrix = np.array(list(map(column.code, labels)), float)[codes]
        return values
    is_categorical = isinstance(series.dtype, pd.CategoricalDtype)
    kind, series, unit = understood(
        series.astype(object) if is_categorical else series, column.name
    )
    check_unit(column, unit)
    if kind != column.kind and {kind, column.kind} != {"number", "duration"}:
        if series.isna().all():
            return np.full(len(series), np.nan)
        value = series.dropna().iloc[0]
        raise InputError(f"column {column.name!r} must hold {column.kind}s, not {value!r:.40}")
    if kind == "date":
        series = pd.to_datetime(series, utc=True).dt.as_unit("us") - _EPOCH
    series = series / _DAY if series.dtype.kind == "m" else series
    return np.asarray(series.to_numpy(float, na_value=np.nan))
