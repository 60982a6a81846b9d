"""From a file and the command's options to X, y and a task."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from semgp.cli.options import names_in
from semgp.errors import InputError, unknown
from semgp.estimators.training import notes_on_missing_targets
from semgp.tables.read import Reading, read_sheet

TASKS = ("regression", "classification")
_MOST_NUMBERED_CLASSES = 10
_CLASS_WORDS = re.compile(r"(?i)(?<![a-z])(class|label|category|type|species|group)")


class Choice(NamedTuple):
    """Which columns to use, and how. Each list is a string with commas."""

    target: str | None = None
    task: str | None = None
    features: str | None = None
    drop: str | None = None
    categorical: str | None = None


class Dataset(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    task: str
    notes: list[str]


def load_dataset(path: Path, choice: Choice, reading: Reading) -> Dataset:
    if choice.task not in (None, *TASKS):
        raise unknown("task", str(choice.task), TASKS)
    sheet = read_sheet(path, reading)
    known = list(sheet.cells.columns)
    wanted, dropped, categorical = (names_in(text, known) for text in choice[2:])
    kept = [name for name in known if name not in dropped]
    target = choice.target or next((name for name in reversed(kept) if name not in wanted), "")
    names = [name for name in wanted or known if name != target and name not in dropped]
    if not names or not target or sheet.cells.empty:
        raise InputError(f"{path} needs a row of data, a target column and at least one other")
    try:
        y = sheet.typed([target], categorical)[target]
    except InputError:
        if choice.task != "classification" or target not in known:
            raise
        y = sheet.typed([target], [target])[target]
    X, notes, has_target = sheet.typed(names, categorical), list(sheet.notes), y.notna()
    notes += notes_on_missing_targets(has_target, target)
    notes += [
        f"Column {name!r} looks like a row number. It is used; --drop leaves it out."
        for name in names
        if _counts_rows(X[name])
    ]
    X, y = X[has_target], y[has_target]
    if y.empty:
        raise InputError(f"column {target!r} is empty; choose another --target")
    task = choice.task or _infer_task(y)
    if task == "classification" and y.dtype.kind == "f" and (y % 1 == 0).all():
        is_truth = sheet.cells[target].astype(str).str.lower().isin(["true", "false"]).any()
        y = y.astype(bool if is_truth else int)
    return Dataset(X, y, task, notes)


def _counts_rows(column: pd.Series) -> bool:
    return (
        column.dtype.kind in "iuf"
        and len(column) >= 10
        and bool((column.diff().iloc[1:] == 1).all())
    )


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
    is_numbering = (
        len(counts) <= _MOST_NUMBERED_CLASSES
        and y.min() in (-1, 0, 1)
        and np.ptp(y) < len(counts) + 2
    )
    return "classification" if is_numbering and not is_rating else "regression"
