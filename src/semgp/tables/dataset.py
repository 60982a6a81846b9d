"""A data set: a sheet's target column, and the columns that are to predict it."""

import math
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from semgp.errors import InputError, check_known
from semgp.tables.sheet import Sheet

_ROUNDING_OF_TOTALS = 1e-3  # A total is of the exact values, and the cells may be rounded.
_FEWEST_TOTALLED_ROWS = 4  # Among fewer, such a row could be chance.


def inputs_and_target(
    sheet: Sheet,
    path: Path,
    target: str | None = None,
    features: Sequence[str] = (),
    drop: Collection[str] = (),
    categorical: Collection[str] = (),
    has_classes: bool = False,
) -> tuple[pd.DataFrame, pd.Series]:
    """X and y, with every row. By default y is the last column not in `features` or `drop`.

    With `has_classes` the target may mix numbers and words. `path` is for error messages.
    """
    check_known("column", [*features, *drop], sheet.names)
    target = target or last_column(sheet, {*features, *drop})
    names = [name for name in features or sheet.names if name not in (target, *drop)]
    if not names or not target or sheet.cells.empty:
        raise InputError(f"{path} needs a row of data, a target column and at least one other")
    y = _target(sheet, target, categorical, has_classes)
    if y.isna().all():
        raise InputError(f"column {target!r} is empty; choose another --target")
    if y.dtype.kind == "m" and not has_classes:
        sheet.notes.append(f"The durations of {target!r} are predicted in days.")
        y = y / pd.Timedelta(days=1)
    X = sheet.typed(names, categorical)
    if not features and len(names) > 1 and _is_row_names(sheet, X.iloc[:, 0]):
        sheet.notes.append("The first column was set aside: it has no name, and numbers the rows.")
        X = X.iloc[:, 1:]
    if _ends_in_totals(X, y):
        sheet.notes.append("The last row was set aside: it holds the totals of the others.")
        return X.iloc[:-1], y.iloc[:-1]
    return X, y


def last_column(sheet: Sheet, excluded: Collection[str]) -> str:
    """The default target's name, or "" if every column is excluded."""
    return next((name for name in reversed(sheet.names) if name not in excluded), "")


def _is_row_names(sheet: Sheet, column: pd.Series) -> bool:
    """Whether it is the index that R and pandas write before the named columns."""
    is_unnamed = bool(sheet.headers) and column.name == "x0" and "x0" not in sheet.headers
    is_whole = column.dtype.kind in "if" and (column % 1 == 0).all()
    return bool(is_unnamed and is_whole and column.is_unique)


def _ends_in_totals(X: pd.DataFrame, y: pd.Series) -> bool:
    """Whether the last row's target, and each number beside it, is the sum of those above."""

    def is_total(column: pd.Series) -> bool:
        total, rest = column.iloc[-1], column.iloc[:-1]
        is_sum = pd.notna(total) and math.isclose(total, rest.sum(), rel_tol=_ROUNDING_OF_TOTALS)
        return bool(is_sum and abs(total) > rest.abs().max())

    if y.dtype.kind not in "if" or len(y) <= _FEWEST_TOTALLED_ROWS or not is_total(y):
        return False
    return all(is_total(x) for _, x in X.select_dtypes("floating").items() if pd.notna(x.iloc[-1]))


def _target(sheet: Sheet, name: str, categorical: Collection[str], has_classes: bool) -> pd.Series:
    try:
        return sheet.typed([name], categorical)[name]
    except InputError:
        if not has_classes:
            raise
        return sheet.typed([name], [name])[name]
