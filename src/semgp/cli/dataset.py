"""From a file and the command's options to rows and a task."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from semgp.cli.options import names_in
from semgp.cli.roles import Roles, notes_on_subjects
from semgp.data.columns import read_columns
from semgp.data.labels import MAX_CLASSES
from semgp.data.training import notes_on_missing_targets, numeric_target
from semgp.errors import InputError, check_known
from semgp.model.columns import Column, to_matrix
from semgp.model.encoding import check_percent, check_unit
from semgp.report.metrics import event_of
from semgp.report.sample import Sample
from semgp.tables.dataset import inputs_and_target, last_column
from semgp.tables.options import Reading
from semgp.tables.read import read_sheet
from semgp.tables.sheet import Sheet
from semgp.tables.spelling import LOCAL_TRUTH, bare, notes_on_case, usual_spellings

TASKS = ("regression", "classification")
_MOST_NUMBERED_CLASSES = 10
_FEWEST_NUMBERED = 10
_UNLIKELY_TIES = 7  # Where so many are expected, none turns up about once in a thousand tables.
_EXACT_INTEGERS = 2**53  # From here on, floats cannot tell neighbours apart.


class Choice(NamedTuple):
    """Which columns to use, and how. A string in a list may hold several names."""

    target: str | None = None
    task: str | None = None
    features: list[str] | None = None
    drop: list[str] | None = None
    categorical: list[str] | None = None
    roles: Roles = Roles()
    positive: str | None = None
    inputs: Collection[str] = ()
    """Names that a formula uses, of which none is the default target."""


class Dataset(NamedTuple):
    rows: Sample
    task: str
    notes: list[str]
    headers: Mapping[str, str]
    units: Mapping[str, str]
    event: Any = None
    """For classes, the one that AUC, calibration and lift are about."""

    def described(self, column: Column) -> Column:
        """The column with what only the file knows of it: its header as written, and its unit."""
        header, unit = self.headers.get(column.name, ""), self.units.get(column.name, "")
        return replace(column, header=header * (header != column.name), unit=unit)


def load_dataset(path: Path, choice: Choice, reading: Reading) -> Dataset:
    check_known("task", filter(None, [choice.task]), TASKS)
    sheet = read_sheet(path, reading)
    features, drop, categorical = (
        names_in(texts, sheet.names) for texts in (choice.features, choice.drop, choice.categorical)
    )
    roles = choice.roles
    taken = {*features, *drop, *roles.named.values(), *choice.inputs}
    target = choice.target or _default_target(sheet, taken)
    roles.check(sheet, target, features, drop)
    features += [
        x for x in (roles.exposure, roles.per_group) if features and x and x not in features
    ]
    categorical += [roles.per_group] if roles.per_group else []
    has_classes, drop = choice.task == "classification", [*drop, *roles.non_inputs]
    X, y = inputs_and_target(sheet, path, target, features, drop, categorical, has_classes)
    has_target = y.notna()
    notes = [*sheet.notes, *notes_on_missing_targets(has_target, target), *_notes_on_numbering(X)]
    if not (roles.groups or roles.order_by or roles.per_group or choice.inputs):
        notes += notes_on_subjects(X.join(sheet.cells[[x for x in sheet.names if x in drop]]))
    rows = roles.sample(sheet, X[has_target], y[has_target], notes)
    if choice.task != "regression" and _holds_codes(rows.y, sheet):
        rows = rows._replace(y=sheet.as_written([target])[target].loc[rows.y.index])
    task = choice.task or _infer_task(rows.y)
    if task == "classification":
        rows = rows._replace(y=_labels(rows.y, sheet, notes))
        event = event_of(rows.y, rows.weights, choice.positive)
        return Dataset(rows, task, notes, sheet.headers, sheet.units, event)
    if choice.positive is not None:
        raise InputError("--positive is for classes; if the target has them, --task says so")
    return Dataset(rows, task, notes, sheet.headers, sheet.units)


def load_test_rows(path: Path, data: Dataset, roles: Roles, reading: Reading) -> Sample:
    """A second file's rows, read as those of `data` were. Its notes join those of `data`."""
    sheet, (X, y, *_), notes = read_sheet(path, reading), data.rows, list[str]()
    has_classes = data.task == "classification"
    try:
        columns = read_columns(X, np.ones(len(X), bool)).columns
        texts = [column.name for column in columns if column.kind == "category"]
        texts += [y.name] if has_classes and y.dtype == "str" else []
        X_new, y_new = inputs_and_target(sheet, path, y.name, list(X), (), texts, has_classes)
        has_target = y_new.notna()
        notes += [*sheet.notes, *notes_on_missing_targets(has_target, y.name)]
        rows = Roles(weights=roles.weights).sample(
            sheet, X_new[has_target], y_new[has_target], notes
        )
        for column in map(data.described, columns):
            check_unit(column, unit := sheet.units.get(column.name, ""))
            if column.kind == "number":
                check_percent(column, rows.X[column.name], unit == "%")
        # Cells that cannot be scored are refused now, and not after the search.
        to_matrix(rows.X, columns, range(len(columns)), by_name=True)
        if has_classes:
            rows = rows._replace(y=_known_labels(rows.y, y.unique().tolist()))
        else:
            numeric_target(rows.y, y.name)
    except InputError as error:
        raise InputError(f"in the test file {path}: {error}") from None
    data.notes.extend(f"In the test file: {note}" for note in notes)
    return rows


def _known_labels(y: pd.Series, classes: list[Any]) -> pd.Series:
    """The labels as training spelled them. A new class is an error, as no model can give it."""
    by_key = {str(label).lower(): label for label in classes} | {x: x for x in classes}
    known = {x: by_key.get(x, by_key.get(str(x).lower())) for x in y.unique().tolist()}
    if new := [label for label, match in known.items() if match is None]:
        raise InputError(f"the class {new[0]!r} is not among the training rows")
    return y.astype(object).map(known)


def _default_target(sheet: Sheet, excluded: set[str]) -> str:
    """The last column, unless it looks like remarks, which would pass for classes."""
    last = last_column(sheet, excluded)
    if last and sheet.cells[last].isna().mean() > 0.5 and sheet.typed([last])[last].dtype == "str":
        raise InputError(f"the last column, {last!r}, is mostly empty; name the --target")
    return last


def _holds_codes(y: pd.Series, sheet: Sheet) -> bool:
    """Whether a target's few numbers are labels that a float would harm: 1.1 and 1.10, or 007."""
    if y.dtype.kind != "f" or sheet.cells[y.name].dtype != "str" or y.nunique() > MAX_CLASSES:
        return False
    labels = sheet.as_written([y.name])[y.name].loc[y.index].drop_duplicates().map(bare)
    is_few = 3 * len(labels) <= len(y)
    merges = labels.nunique() > y.nunique() and len(labels) <= _MOST_NUMBERED_CLASSES
    is_padded = labels.str.match(r"0\d").any()
    is_long = labels.str.isdecimal().all() and y.max() >= _EXACT_INTEGERS
    return bool(is_few and (merges or is_padded or is_long))


def _labels(y: pd.Series, sheet: Sheet, notes: list[str]) -> pd.Series:
    if y.dtype.kind in "if" and (y % 1 == 0).all():
        first_cell = str(sheet.cells.at[y.index[0], y.name])
        return y.astype(bool if first_cell.strip().lower() in LOCAL_TRUTH else int)
    counts = y.value_counts().to_dict()
    if not all(isinstance(label, str) for label in counts):
        return y
    usual = usual_spellings(counts)
    if "NA" in usual:
        notes.append(f"NA counts as a class of {y.name!r}; for a gap, leave the cell empty.")
    notes += notes_on_case(str(y.name), usual)
    return y.astype("str").map(usual)


def _notes_on_numbering(X: pd.DataFrame) -> list[str]:
    if X.shape[1] == 1:  # It is then a time or a dose, and could not be dropped.
        return []
    numbers = X.select_dtypes("number", exclude="timedelta")
    first = numbers.iloc[:_FEWEST_NUMBERED]  # A look at these keeps wide tables quick.
    may_number = (first % 1 == 0).all() & (first.nunique() == _FEWEST_NUMBERED)
    return [
        f"Column {name!r} looks like a row number. It is used; --drop leaves it out."
        for name, column in numbers.loc[:, may_number].items()
        if _is_numbering(column)
    ]


def _is_numbering(column: pd.Series) -> bool:
    """Whether it counts up by one, or is shuffled and lacks the ties that chance would give."""
    if column.is_monotonic_increasing or column.is_monotonic_decreasing:
        return bool((column.diff().iloc[1:] == 1).all())
    expected_ties = len(column) ** 2 / (2 * (float(column.max()) - float(column.min()) + 1))
    return bool(expected_ties > _UNLIKELY_TIES and column.is_unique and (column % 1 == 0).all())


def _infer_task(y: pd.Series) -> str:
    """A few whole numbers are classes, unless they rise to one peak and fall, as ratings do."""
    if y.dtype.kind not in "iuf":
        return "classification"
    counts = y.value_counts().sort_index().to_numpy()
    if (y % 1 != 0).any() or len(counts) == 1 or len(y) < 3 * len(counts):
        return "regression"
    if len(counts) == 2:
        return "classification"
    peak = counts.argmax()
    has_one_peak = (np.diff(counts[: peak + 1]) >= 0).all() and (np.diff(counts[peak:]) <= 0).all()
    is_rating = has_one_peak and counts.max() >= 3 * counts.min()
    is_few = len(counts) <= _MOST_NUMBERED_CLASSES
    is_numbering = is_few and y.min() in (-1, 0, 1) and np.ptp(y) < len(counts) + 2
    return "classification" if is_numbering and not is_rating else "regression"
