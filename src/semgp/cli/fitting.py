"""The work behind `semgp fit`: a model from all the rows, then an honest score."""

import dataclasses
import json
import math
import sys
from pathlib import Path
from typing import Any, NamedTuple

from semgp.errors import InputError, unknown
from semgp.estimators.methods import make_estimator
from semgp.model.model import Model
from semgp.report import terminal
from semgp.report.assessment import Assessment, assess, score
from semgp.tables.read import read_table

_MODEL_SHARE_OF_TIME = 0.6  # The rest goes to the search that is scored.


class Result(NamedTuple):
    model: Model
    rows: int
    training: dict[str, float]
    assessment: Assessment | None


def fit_table(
    data: Path, target: str | None, method: str, settings: dict[str, Any], output: Path | None
) -> Result:
    estimator = make_estimator(method, {"verbose": int(sys.stderr.isatty()), **settings})
    X = read_table(data)
    if target is not None and target not in X.columns:
        raise unknown("column", target, X.columns)
    if X.shape[1] < 2 or X.empty:
        raise InputError(f"{data} needs a row of data, a target column and at least one other")
    y = X.pop(X.columns[-1] if target is None else target)
    seconds = estimator.max_time
    estimator.max_time = seconds and seconds * _MODEL_SHARE_OF_TIME
    model = estimator.fit(X, y).model_
    if output:  # Now, so that nothing that happens while scoring can lose it.
        model.save(output)
    estimator.max_time = seconds and seconds * (1 - _MODEL_SHARE_OF_TIME)
    assessment = None if estimator.interrupted_ else assess(estimator, X, y)
    if assessment:
        held_out = {f"held_out_{name}": x for name, x in assessment.scores["formula"].items()}
        model = dataclasses.replace(model, scores={**model.scores, **held_out})
        if output:
            model.save(output)
    return Result(model, len(y), score(y.to_numpy(), model.predict(X)), assessment)


def as_text(result: Result, output: Path | None) -> str:
    parts = [
        terminal.formula_lines(result.model),
        f"This model, on the {result.rows:,} rows it was fitted to:\n"
        + terminal.score_table({"formula": result.training}),
    ]
    if result.assessment:
        parts.append(
            f"The same search without {result.assessment.held_out_rows:,} of the rows, on those:\n"
            + terminal.score_table(result.assessment.scores)
        )
    else:
        parts.append("No held-out score: the rows are too few, or the run was interrupted.")
    return "\n\n".join(parts + [f"Saved to {output}"] * bool(output))


def as_json(result: Result) -> str:
    model, assessment = result.model, result.assessment
    summary = {
        "target": model.target,
        "formula": str(model),
        "size": model.size,
        "graph_size": model.graph_size,
        "rows": result.rows,
        "train": result.training,
        "held_out": assessment and {"rows": assessment.held_out_rows, **assessment.scores},
        "settings": model.settings,
    }
    return json.dumps(_without_nan(summary), indent=2)


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value
