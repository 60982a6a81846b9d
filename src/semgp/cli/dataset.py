"""From a file and the command's options to X, y and a task."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from semgp.cli.options import names_in
from semgp.data.training import notes_on_missing_targets
from semgp.errors import InputError, check_known
from semgp.tables.dataset import inputs_and_target, last_column
from semgp.tables.read import Reading, read_sheet
from semgp.tables.sheet import Sheet
from semgp.tables.spelling import TRUTH, notes_on_case, usual_spellings

TASKS = ("regression", "classification")
_MOST_NUMBERED_CLASSES = 10
_CLASS_WORDS = re.compile(r"(?i)(?<![a-z])(class|label|category|type|species|group)")


class Choice(NamedTuple):
    """Which columns to use, and how. A string in a list may hold several names."""

    target: str | None = None
    task: str | None = None
    features: list[str] | None = None
    drop: list[str] | None = None
    categorical: list[str] | None = None


class Dataset(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    task: str
    notes: list[str]


def load_dataset(path: Path, choice: Choice, reading: Reading) -> Dataset:
    check_known("task", filter(None, [choice.task]), TASKS)
    sheet = read_sheet(path, reading)
    features, drop, categorical = (
        names_in(texts, sheet.names) for texts in (choice.features, choice.drop, choice.categorical)
    )
    target = choice.target or _default_target(sheet, {*features, *drop})
    has_classes = choice.task == "classification"
    X, y = inputs_and_target(sheet, path, target, features, drop, categorical, has_classes)
    has_target = y.notna()
    notes = [*sheet.notes, *notes_on_missing_targets(has_target, target), *_notes_on_numbering(X)]
    X, y = X[has_target], y[has_target]
    task = choice.task or _infer_task(y)
    return Dataset(X, _labels(y, sheet, notes) if task == "classification" else y, task, notes)


def _default_target(sheet: Sheet, excluded: set[str]) -> str:
    """The last column, unless it looks like remarks, which would pass for classes."""
    last = last_column(sheet, excluded)
    if last and sheet.cells[last].dtype == "str" and sheet.cells[last].isna().mean() > 0.5:
        raise InputError(f"the last column, {last!r}, is mostly empty; name the --target")
    return last


def _labels(y: pd.Series, sheet: Sheet, notes: list[str]) -> pd.Series:
    if y.dtype.kind in "if" and (y % 1 == 0).all():
        first_cell = str(sheet.cells.at[y.index[0], y.name])
        return y.astype(bool if first_cell.lower() in TRUTH else int)
    counts = y.value_counts().to_dict()
    if not all(isinstance(label, str) for label in counts):
        return y
    usual = usual_spellings(counts)
    notes += notes_on_case(str(y.name), usual)
    return y.astype("str").map(usual)


def _notes_on_numbering(X: pd.DataFrame) -> list[str]:
    numbers = X.select_dtypes("number", exclude="timedelta")
    starts_so = numbers.loc[:, (numbers.iloc[:10].diff() == 1).sum() == 9]
    return [
        f"Column {name!r} looks like a row number. It is used; --drop leaves it out."
        for name, column in starts_so.items()
        if (column.diff().iloc[1:] == 1).all()
    ]


def _infer_task(y: pd.Series) -> str:
    """A few whole numbers are classes, unless they rise to one peak and fall, as ratings do."""
    if y.dtype.kind not in "iuf":
        return "classification"
    counts = y.value_counts().sort_index().to_numpy()
    if (y % 1 != 0).any() or len(counts) == 1 or len(y) < 3 * len(counts):
        return "regression"
    if len(counts) == 2 or _CLASS_WORDS.search(str(y.name)):
        return "classification"
    peak = counts.argmax()
    has_one_peak = (np.diff(counts[: peak + 1]) >= 0).all() and (np.diff(counts[peak:]) <= 0).all()
    is_rating = has_one_peak and counts.max() >= 3 * counts.min()
    is_few = len(counts) <= _MOST_NUMBERED_CLASSES
    is_numbering = is_few and y.min() in (-1, 0, 1) and np.ptp(y) < len(counts) + 2
    return "classification" if is_numbering and not is_rating else "regression"
