"""The work behind `semgp predict` and `semgp explain`."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from semgp.cli.options import names_in, tell
from semgp.errors import InputError, listed
from semgp.model.columns import UNSEEN, Column, check_present
from semgp.model.encoding import check_percent, check_unit, labels_in
from semgp.model.links import invert
from semgp.model.model import Model
from semgp.tables.options import Reading
from semgp.tables.read import read_sheet
from semgp.tables.sheet import Sheet
from semgp.tables.spelling import tidy_name
from semgp.tables.write import to_csv


def predictions(model: Model, X: Any, level: float | None = None) -> pd.DataFrame:
    """The prediction, and the chance of each class or the ends of an interval."""
    if level is not None:
        with warnings.catch_warnings(action="ignore"):  # The call below gives the same ones.
            low, high = model.predict_interval(X, level)
        return predictions(model, X).assign(low=low, high=high)
    if not model.classes:
        return pd.DataFrame({"prediction": model.predict(X)})
    scores = model.decision_function(X)
    chances = zip(model.classes, invert(model.link, scores).T, strict=True)
    results = {f"probability_{label}": chance for label, chance in chances}
    return pd.DataFrame({"prediction": model.classify(scores), **results})


def explanations(model: Model, X: Any) -> pd.DataFrame:
    """Each term's value. A CSV has one header, so a class's name goes before its terms."""
    table = model.explain(X)
    if table.columns.nlevels == 1:
        return table
    return table.set_axis([f"{label}: {term}" for label, term in table.columns], axis=1)


def results_csv(
    work: Callable[[Model, Any], pd.DataFrame],
    model: Model,
    path: Path,
    reading: Reading,
    keep: list[str] | None,
) -> str:
    """As CSV: the kept columns as they were written, and what `work` makes of the file's rows."""
    sheet = read_sheet(path, reading)
    kept = sheet.as_written(names_in(keep, sheet.names))
    X = _inputs(model, sheet) if model.variables else np.zeros((len(kept), len(model.columns)))
    for note in sheet.notes:
        tell("note", note)
    results = work(replace(model, by_name=True), X)
    if clashes := {*results.columns} & {*kept.columns}:
        raise InputError(f"column {min(clashes)!r} cannot be kept: the output has one of that name")
    return to_csv(pd.concat([kept, results.set_axis(kept.index)], axis=1))


def _inputs(model: Model, sheet: Sheet) -> pd.DataFrame:
    used = [
        replace(x, name=tidy_name(x.name))
        for x in map(model.columns.__getitem__, model.graph.columns)
    ]
    needed = {column.name for column in used}
    sheet = _in_case_of(needed, sheet)
    if not (needed <= set(sheet.names) or (model.by_name and sheet.headers)):
        sheet = _by_position(model, sheet)
    check_present(needed, sheet.names)
    categories = [column for column in used if column.kind == "category"]
    labels = sheet.as_written([column.name for column in categories])
    for column in categories:
        _point_out_unseen(column, labels[column.name])
    values = sheet.typed([column.name for column in used if column.kind != "category"])
    for column in used:
        check_unit(column, sheet.units.get(column.name, ""))
    for column in (x for x in used if x.kind == "number"):
        check_percent(column, values[column.name], sheet.units.get(column.name) == "%")
        _point_out_distant(column, values[column.name])
    return pd.concat([values, labels], axis=1)


def _in_case_of(needed: set[str], sheet: Sheet) -> Sheet:
    """With AGE renamed to the age that the model needs, if no other column could be meant."""
    keys = [name.lower() for name in sheet.names]
    absent = {name.lower(): name for name in needed.difference(sheet.names)}
    return sheet.renamed(
        [
            absent[key] if key in absent and keys.count(key) == 1 and name not in needed else name
            for key, name in zip(keys, sheet.names, strict=True)
        ]
    )


def _by_position(model: Model, sheet: Sheet) -> Sheet:
    """Name the sheet's columns after the model's, in order. A last one may be the target."""
    width, count = len(sheet.names), len(model.columns)
    if width not in (count, count + 1):
        raise InputError(f"the model reads {count} columns by position, but the data has {width}")
    return sheet.renamed([tidy_name(column.name) for column in model.columns])


def _point_out_distant(column: Column, values: pd.Series) -> None:
    """Values that lie outside the training range by more than its own width."""
    if values.dtype.kind not in "if":
        return
    width = column.high - column.low
    if count := ((values < column.low - width) | (values > column.high + width)).sum():
        tell(
            "warning",
            f"column {column.name!r} has {count:,} value(s) far outside its training range of "
            f"{column.low:g} to {column.high:g}",
        )


def _point_out_unseen(column: Column, cells: pd.Series) -> None:
    if new := [repr(label) for label in labels_in(cells)[1] if column.code(label) == UNSEEN]:
        tell("warning", f"column {column.name!r} has values unseen in training: {listed(new, 5)}")
