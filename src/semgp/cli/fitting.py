"""The work behind `semgp fit`: a model from all the rows, then an honest score."""

import contextlib
import dataclasses
import json
import math
import sys
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from semgp.cli.dataset import Dataset
from semgp.errors import DataWarning
from semgp.estimators.base import FormulaEstimator
from semgp.model.model import Model
from semgp.report import terminal
from semgp.report.assessment import Assessment, assess, confusion, outputs_of, score

_MODEL_SHARE_OF_TIME = 0.6  # The rest goes to the search that is scored.
_MOST_CONFUSED_CLASSES = 20


class Result(NamedTuple):
    model: Model
    data: Dataset
    training: dict[str, float]
    assessment: Assessment | None
    history: pd.DataFrame


def fit_dataset(estimator: FormulaEstimator, data: Dataset, output: Path | None) -> Result:
    seconds = estimator.max_time
    estimator.verbose = estimator.verbose or int(sys.stderr.isatty())
    estimator.max_time = seconds and seconds * _MODEL_SHARE_OF_TIME
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        model = estimator.fit(data.X, data.y).model_
    data.notes.extend(estimator.notes_)
    if output:  # Now, so that nothing that happens while scoring can lose it.
        model.save(output)
    estimator.max_time = seconds and seconds * (1 - _MODEL_SHARE_OF_TIME)
    assessment = None
    with contextlib.suppress(KeyboardInterrupt):
        assessment = None if estimator.interrupted_ else assess(estimator, data.X, data.y)
    if assessment:
        held_out = {f"held_out_{name}": x for name, x in assessment.scores["formula"].items()}
        model = dataclasses.replace(model, scores={**model.scores, **held_out})
        if output:
            model.save(output)
    classes = getattr(estimator, "classes_", None)
    training = score(data.y.to_numpy(), outputs_of(model, data.X), classes)
    return Result(model, data, training, assessment, estimator.history_)


def as_text(result: Result) -> str:
    model, data, training, assessment, _ = result
    kind = f"classification into {len(model.classes)} classes" if model.classes else data.task
    parts = [
        "\n".join([f"Task: {kind}, of {model.target!r}.", *data.notes]),
        terminal.formula_lines(model),
        f"This model, on the {len(data.y):,} rows it was fitted to:\n"
        + terminal.score_table({"formula": training}),
    ]
    if assessment is None:
        return "\n\n".join(
            [*parts, "No held-out score: the rows are too few, or the run was interrupted."]
        )
    unseen = len(assessment.actual) + assessment.undefined_rows
    parts.append(
        f"The same search without {unseen:,} of the rows, on those:\n"
        + terminal.score_table(assessment.scores)
    )
    if assessment.undefined_rows:
        parts.append(
            f"Not scored: {assessment.undefined_rows} rows where its formula was undefined."
        )
    if 0 < len(model.classes) <= _MOST_CONFUSED_CLASSES:
        counts = confusion(assessment)
        rows = [[str(label), *map(str, row)] for label, row in counts.iterrows()]
        parts.append(terminal.table([["actual \\ predicted", *map(str, counts.columns)], *rows]))
    return "\n\n".join(parts)


def as_page(result: Result) -> str:
    from semgp.report.page import report_page

    model, data, training, assessment, history = result
    return report_page(model, data.X, data.y, history, training, assessment, data.notes)


def as_json(result: Result) -> str:
    model, data, training, assessment, _ = result
    counts = confusion(assessment) if assessment and model.classes else None
    summary = {
        "task": data.task,
        "target": model.target,
        "classes": model.classes,
        "formula": str(model),
        "size": model.size,
        "graph_size": model.graph_size,
        "rows": len(data.y),
        "train": training,
        "held_out": assessment and {"rows": len(assessment.actual), **assessment.scores},
        "confusion": None if counts is None else counts.to_numpy().tolist(),
        "notes": data.notes,
        "settings": model.settings,
    }
    return json.dumps(_without_nan(summary), indent=2)


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
