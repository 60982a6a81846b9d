"""The columns that weigh, group and order a table's rows."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from semgp.errors import InputError, check_known
from semgp.report.sample import Sample
from semgp.tables.sheet import Sheet

_SUBJECT_WORDS = re.compile(
    r"(?i:(?<![a-z])(id|subject|patient|participant|person|customer|client|user|household))$"
    r"|[a-z](ID|Id)$"
)
_FEWEST_NAMED_SUBJECTS, _FEWEST_UNNAMED_SUBJECTS = 5, 30


class Roles(NamedTuple):
    """The column that each option names."""

    exposure: str | None = None
    weights: str | None = None
    groups: str | None = None
    order_by: str | None = None
    sigma: str | None = None
    per_group: str | None = None

    @property
    def named(self) -> dict[str, str]:
        """By option, such as "--order-by"."""
        return {f"--{k.replace('_', '-')}": name for k, name in self._asdict().items() if name}

    @property
    def non_inputs(self) -> list[str]:
        return [name for name in (self.weights, self.groups, self.sigma) if name]

    def check(self, sheet: Sheet, target: str, features: list[str], drop: list[str]) -> None:
        check_known("column", self.named.values(), sheet.names)
        if self.groups and self.order_by:
            raise InputError("give --groups or --order-by, not both: rows are held out in one way")
        inputs = *features, self.exposure, self.per_group
        for option, name in self.named.items():
            if name == target:
                raise InputError(f"{option} cannot name the target, {name!r}")
            if option in ("--weights", "--groups", "--sigma") and name in inputs:
                raise InputError(f"{option} makes {name!r} no input, so nothing else may use it")
        for role, column in (("exposure", self.exposure), ("group", self.per_group)):
            if column in drop:
                raise InputError(f"the {role} {column!r} is an input, and cannot be dropped")

    def sample(self, sheet: Sheet, X: pd.DataFrame, y: pd.Series, notes: list[str]) -> Sample:
        """The rows with their weights and groups, in time order, without those of weight 0."""
        weights = groups = times = None
        if self.weights:
            weights = _complete(sheet.typed([self.weights]), y, "--weights")
            is_sound = weights.dtype.kind in "biuf" and weights.between(0, np.inf, "left").all()
            if not is_sound or not weights.any():
                raise InputError(
                    f"--weights needs numbers of 0 or more in {self.weights!r}, and not all 0"
                )
        if self.groups:
            groups = _complete(sheet.typed([self.groups], [self.groups]), y, "--groups")
        if self.order_by:
            times = _complete(sheet.typed([self.order_by]), y, "--order-by")
            if times.dtype.kind not in "iufMm":
                raise InputError(f"--order-by needs numbers or dates in {self.order_by!r}")
        sigma = _complete(sheet.typed([self.sigma]), y, "--sigma") if self.sigma else None
        if sigma is not None and sigma.dtype.kind not in "iuf":
            raise InputError(f"--sigma needs numbers in {self.sigma!r}")
        sample = Sample(X, y, weights, groups, times, sigma)
        if count := np.sum(sample.weight_array == 0):
            notes.append(f"{count:,} row(s) with a weight of 0 were set aside.")
            sample = sample.take(sample.weight_array > 0)
        for option, labels in (("--groups", sample.groups), ("--order-by", sample.times)):
            if labels is not None and labels.nunique() < 2:
                raise InputError(f"{option} needs two or more values in {labels.name!r}")
        if sample.times is None:
            return sample
        return sample.take(sample.times.argsort(kind="stable").to_numpy())


def notes_on_subjects(cells: pd.DataFrame) -> list[str]:
    """A note on the first column that seems to tell whose each row is, if several are one's."""
    # Only a name or a repeat in the first two rows earns a look, which keeps wide tables quick.
    first_rows = cells.iloc[:2].to_numpy().astype(str)
    repeats_at_once = (first_rows[:1] == first_rows[1:]).any(axis=0)
    for name, repeats in zip(cells.columns, repeats_at_once, strict=True):
        is_named = bool(_SUBJECT_WORDS.search(name))
        if (is_named or repeats) and _holds_subjects(cells[name], is_named):
            return [
                f"Column {name!r} looks like an identifier of repeated subjects. If the model is "
                f"for new ones, the scores below are too good: use --groups {name}."
            ]
    return []


def _holds_subjects(column: pd.Series, is_named: bool) -> bool:
    """Without a telling name it must be text or the numbers 1, 2, 3, with one run of rows each."""
    codes, labels = pd.factorize(column, use_na_sentinel=False)
    fewest = _FEWEST_NAMED_SUBJECTS if is_named else _FEWEST_UNNAMED_SUBJECTS
    if not fewest <= len(labels) <= len(column) / 1.5:
        return False
    is_numbering = labels.dtype.kind in "iuf" and labels.tolist() == [*range(1, len(labels) + 1)]
    is_in_runs = bool((np.diff(codes) >= 0).all())
    return is_named or (is_in_runs and (is_numbering or labels.dtype == "str"))


def _complete(frame: pd.DataFrame, y: pd.Series, option: str) -> pd.Series:
    """The frame's one column, at the rows that have a target."""
    column = frame.iloc[:, 0].loc[y.index]
    if count := column.isna().sum():
        raise InputError(f"{option} needs every row's {column.name!r}, but {count:,} are empty")
    return column
