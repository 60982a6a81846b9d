"""The work behind `semgp fit`: a model from all the rows, then an honest score."""

import contextlib
import dataclasses
import json
import math
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from semgp.aligned import table
from semgp.cli.dataset import Dataset
from semgp.errors import DataWarning
from semgp.estimators.base import FormulaEstimator
from semgp.files import is_stream
from semgp.model.model import Model
from semgp.report import terminal
from semgp.report.assessment import (
    INTERRUPTED,
    Assessment,
    NoAssessment,
    assess,
    assess_model,
    confusion,
)
from semgp.report.closer_fit import closer_fit_remarks
from semgp.report.comparison import Comparison, compare
from semgp.report.metrics import Metrics, outputs_of
from semgp.report.outliers import outlier_remarks
from semgp.report.sample import Sample

_MODEL_SHARE_OF_TIME = 0.6  # The rest goes to the search that is scored.
_MOST_CONFUSED_CLASSES = 20


class Result(NamedTuple):
    model: Model
    data: Dataset
    training: dict[str, float]
    assessment: Assessment | None
    unscored: str
    """Why there is no assessment."""
    history: pd.DataFrame
    comparison: Comparison | None = None


def fit_dataset(
    estimator: FormulaEstimator, data: Dataset, test: Sample | None, output: Path | None
) -> Result:
    """Fit a model, and score it on the `test` rows. Without any, a second search is scored.

    The caller saves the result. `output` only keeps the model from being lost while it is scored.
    """
    seconds, rows = estimator.max_time, data.rows
    estimator.verbose = estimator.verbose or int(sys.stderr.isatty())
    estimator.max_time = seconds and seconds * (_MODEL_SHARE_OF_TIME if test is None else 1)
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        model = estimator.fit(rows.X, rows.y, **rows.fit_arguments(estimator)).model_
    model = model.with_columns(list(map(data.described, model.columns)))
    data.notes.extend(estimator.notes_)
    estimator.max_time = seconds and seconds * (1 - _MODEL_SHARE_OF_TIME)
    with _kept_safe(model, output):
        return _scored(model, estimator, data, test)


def fit_beside_search(
    own: FormulaEstimator,
    search: FormulaEstimator,
    data: Dataset,
    test: Sample | None,
    output: Path | None,
) -> Result:
    """Fit and score the user's formula, then weigh it against what a search finds."""
    result, rows = fit_dataset(own, data, test, output), data.rows
    if own.interrupted_:
        return result
    search.verbose = own.verbose
    with _kept_safe(result.model, output), warnings.catch_warnings(action="ignore"):
        found = search.fit(rows.X, rows.y, **rows.fit_arguments(search)).model_
        return result._replace(comparison=compare(result.model, found, rows, own.per_group))


@contextlib.contextmanager
def _kept_safe(model: Model, output: Path | None) -> Iterator[None]:
    """Save the model to a file at once, or to a stream, which takes only one copy, on failure."""
    if output and not is_stream(output):
        with contextlib.suppress(OSError):  # The final save tries again, and reports it.
            model.save(output)
    try:
        yield
    except BaseException:
        if output and is_stream(output):
            model.save(output)
        raise


def _scored(
    model: Model, estimator: FormulaEstimator, data: Dataset, test: Sample | None
) -> Result:
    rows, assessment, metrics = data.rows, None, Metrics.of(model, data.event)
    unscored = ""
    try:
        if test is None:
            assessment = assess(estimator, rows, metrics)
        else:
            assessment = assess_model(model, rows, test, metrics)
    except (NoAssessment, KeyboardInterrupt) as reason:
        unscored = f"No held-out score: {str(reason) or INTERRUPTED}."
    if assessment:
        held_out = {f"held_out_{name}": x for name, x in assessment.scores["formula"].items()}
        model = dataclasses.replace(model, scores={**model.scores, **held_out})
    outputs = outputs_of(model, rows.X)
    training = metrics.scores(rows.y.to_numpy(), outputs, rows.weight_array, model.classes)
    return Result(model, data, training, assessment, unscored, estimator.history_)


def as_text(result: Result) -> str:
    model, data, training, assessment, unscored, _, comparison = result
    weights = data.rows.weights
    weighting = [] if weights is None else [f"Every score is weighted by {weights.name!r}."]
    kind = f"classification into {len(model.classes)} classes" if model.classes else data.task
    parts = [
        "\n".join([f"Task: {kind}, of {model.target!r}.", *weighting, *data.notes]),
        terminal.formula_lines(model),
        *outlier_remarks(model, data.rows),
        *closer_fit_remarks(model),
        *(["\n".join(comparison.lines)] if comparison else []),
        f"This model, on the {len(data.rows.y):,} rows it was fitted to:\n"
        + terminal.score_table({"formula": training}),
    ]
    if assessment is None:
        return "\n\n".join([*parts, unscored])
    scores = terminal.score_table(assessment.scores)
    parts += [f"{assessment.heading}\n{scores}", *assessment.remarks]
    if 0 < len(model.classes) <= _MOST_CONFUSED_CLASSES:
        counts = confusion(assessment)
        rows = [[str(label), *map(str, row)] for label, row in counts.iterrows()]
        parts.append(table([["actual \\ predicted", *map(str, counts.columns)], *rows]))
    return "\n\n".join(parts)


def as_page(result: Result) -> str:
    from semgp.report.page import report_page

    model, data, training, assessment, unscored, history, comparison = result
    lines = comparison.lines if comparison else ()
    return report_page(model, data.rows, history, training, assessment, data.notes, lines, unscored)


def as_json(result: Result) -> str:
    model, data, training, assessment, *_, comparison = result
    counts = confusion(assessment) if assessment and model.classes else None
    summary = {
        "task": data.task,
        "target": model.target,
        "classes": model.classes,
        "positive": data.event,
        "formula": str(model),
        "parameters": model.parameters.to_dict("index"),
        "remarks": model.estimates.remarks if model.estimates else [],
        "chi_squared": model.scores.get("chi_squared"),
        "search": comparison and {"formula": str(comparison.found), "nats": comparison.nats},
        "link": model.link,
        "size": model.size,
        "graph_size": model.graph_size,
        "rows": len(data.rows.y),
        "train": training,
        "held_out": assessment and {"rows": len(assessment.rows.y), **assessment.scores},
        "split": assessment and assessment.split,
        "confusion": None if counts is None else counts.to_numpy().tolist(),
        "notes": data.notes,
        "settings": model.settings,
    }
    return json.dumps(_without_nan(summary), indent=2)


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
