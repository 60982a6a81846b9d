"""The work behind `semgp predict`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from semgp.cli.options import names_in
from semgp.errors import InputError
from semgp.model.classes import probabilities
from semgp.model.model import Model
from semgp.tables.read import Sheet


def predictions(model: Model, sheet: Sheet, keep: str | None) -> pd.DataFrame:
    """The kept columns as they were written, the prediction, and the chance of each class."""
    kept = sheet.cells[names_in(keep, list(sheet.cells.columns))]
    is_named = set(model.variables) <= set(sheet.cells.columns)
    if not is_named and not (model.by_name and sheet.has_header):
        sheet = _by_position(model, sheet)
    for name in set(model.variables) - set(sheet.cells.columns):
        raise InputError(f"the data has no column {name!r}, which the formula needs")
    texts = [column.name for column in model.columns if column.kind == "category"]
    X = sheet.typed(model.variables, set(texts) & set(model.variables))
    model = replace(model, by_name=True)
    X = X if model.variables else np.zeros((len(X), len(model.columns)))
    if model.classes:
        scores = model.decision_function(X)
        chances = {
            f"probability_{label}": x
            for label, x in zip(model.classes, probabilities(scores).T, strict=True)
        }
        results = {"prediction": model.classify(scores), **chances}
    else:
        results = {"prediction": model.predict(X)}
    for name in results.keys() & set(kept.columns):
        raise InputError(f"column {name!r} cannot be kept, as the output has one of that name")
    return kept.assign(**results)


def _by_position(model: Model, sheet: Sheet) -> Sheet:
    """Where either side has no names. A last column may be the target."""
    width, names = sheet.cells.shape[1], [column.name for column in model.columns]
    if width not in (len(names), len(names) + 1):
        raise InputError(
            f"the model reads {len(names)} columns by position, but the data has {width}"
        )
    return replace(sheet, cells=sheet.cells.iloc[:, : len(names)].set_axis(names, axis=1))
