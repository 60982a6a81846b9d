"""A data set: a sheet's target column, and the columns that are to predict it."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from semgp.errors import InputError, check_known
from semgp.tables.sheet import Sheet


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
    return sheet.typed(names, categorical), y


def last_column(sheet: Sheet, excluded: Collection[str]) -> str:
    """The default target's name, or "" if every column is excluded."""
    return next((name for name in reversed(sheet.names) if name not in excluded), "")


def _target(sheet: Sheet, name: str, categorical: Collection[str], has_classes: bool) -> pd.Series:
    try:
        return sheet.typed([name], categorical)[name]
    except InputError:
        if not has_classes:
            raise
        return sheet.typed([name], [name])[name]
