"""Scores on rows that a search did not see, beside those of simple baselines."""

import warnings
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from semgp.compiled.memory import Array
from semgp.data.columns import read_columns
from semgp.data.rows import row_hashes
from semgp.data.splits import latest_rows, split_rows
from semgp.errors import InputError
from semgp.estimators.base import FormulaEstimator
from semgp.model.model import Model
from semgp.model.scores import loss_measure
from semgp.report.baselines import baseline_outputs
from semgp.report.metrics import Metrics, outputs_of
from semgp.report.sample import Sample

Split = Literal["random", "groups", "latest", "test"]

INTERRUPTED = "the run was interrupted"
_HELD_OUT_SHARE = 0.25
_BRIEF_EFFORT = 0.15  # It finds nearly as good a model, since most of a search gains little.
_FAR_BEHIND = 1.25  # As a ratio of validation errors. Fewer rows alone seldom cost so much.
_ROUNDING = 1e-9  # Of the error of the front's constant. Exact laws differ by less.
_FEWEST_DISTINCT_ROWS, _FEWEST_GROUPS = 12, 3


class NoAssessment(Exception):
    """There is no held-out score. The message says why, to follow "No held-out score:"."""


class Assessment(NamedTuple):
    scores: dict[str, dict[str, float]]
    """For the formula and for each baseline."""
    model: Model
    """The one that was scored."""
    rows: Sample
    """The held-out rows where the formula has a value."""
    undefined_rows: int
    split: Split
    metrics: Metrics

    @property
    def heading(self) -> str:
        """What was scored on which rows."""
        count, groups = f"{len(self.rows.y) + self.undefined_rows:,}", self.rows.groups
        if self.split == "test":
            return f"This model, on the {count} rows of the test file:"
        left_out = f"{count} of the rows"
        if groups is not None:
            left_out += f" ({groups.nunique():,} whole groups of {groups.name!r})"
        elif (times := self.rows.times) is not None:
            left_out = f"the latest {count} rows by {times.name!r}"
        work = "fit" if "formula" in self.model.settings else "search"
        return f"A second {work} without {left_out}, on those:"

    @property
    def remarks(self) -> list[str]:
        event, count = self.metrics.event, self.undefined_rows
        remarks = [f"Not scored: {count:,} rows where its formula was undefined."] if count else []
        if self.model.classes:
            remarks.append(f"The event for AUC is {event!r}; --positive names another.")
        return remarks


def assess(estimator: FormulaEstimator, data: Sample, metrics: Metrics) -> Assessment:
    """Search again without a quarter of the rows, and score that model on them.

    A brief search serves, unless it ends far behind the fitted estimator on its own rows.
    """
    if estimator.interrupted_:
        raise NoAssessment(INTERRUPTED)
    held_out = _held_out_rows(data, estimator.random_state)
    seen = data.take(~held_out)
    if is_classifier(estimator) and seen.y.nunique() < 2:
        raise NoAssessment("the rows that would be left are all of one class")
    with warnings.catch_warnings(action="ignore"):  # The full fit gave the same ones.
        trial = clone(estimator).set_params(checkpoint=None)
        try:
            for settings in _budgets(estimator):
                trial.set_params(**settings).fit(seen.X, seen.y, **seen.fit_arguments(trial))
                if trial.interrupted_ or _keeps_up(trial.model_, estimator.model_):
                    break
        except InputError as error:
            raise NoAssessment(f"with a quarter of the rows set aside, {error}") from None
    if trial.interrupted_:
        raise NoAssessment(INTERRUPTED)
    split: Split = "random" if data.times is None else "latest"
    split = split if data.groups is None else "groups"
    return assess_model(trial.model_, seen, data.take(held_out), metrics, split)


def _budgets(estimator: FormulaEstimator) -> list[dict[str, float]]:
    effort = getattr(estimator, "effort", None)
    if effort is None or estimator.max_time:
        return [{}]
    return [{"effort": _BRIEF_EFFORT * effort}, {"effort": effort}]


def _keeps_up(trial: Model, model: Model) -> bool:
    name = f"validation_{loss_measure(model.scores)}"
    rounding = _ROUNDING * max((x.scores.get(name, 0) for x in model.front), default=0)
    return trial.scores.get(name, 0) <= _FAR_BEHIND * model.scores.get(name, 0) + rounding


def assess_model(
    model: Model, seen: Sample, new: Sample, metrics: Metrics, split: Split = "test"
) -> Assessment:
    """Score a model that was fitted to `seen` on the `new` rows where it has a value."""
    ours = outputs_of(model, new.X)
    defined = ~np.isnan(ours.reshape(len(ours), -1)[:, 0])
    if not defined.any():
        raise NoAssessment("the formula is undefined on all the new rows")
    new = new.take(defined)
    actual, weights = new.y.to_numpy(), new.weight_array
    with warnings.catch_warnings(action="ignore"):  # A baseline's troubles are not the user's.
        outputs = {"formula": ours[defined], **baseline_outputs(model, seen, new.X, metrics)}
        scores = {k: metrics.scores(actual, x, weights, model.classes) for k, x in outputs.items()}
    return Assessment(scores, model, new, int(np.sum(~defined)), split, metrics)


def confusion(assessment: Assessment) -> pd.DataFrame:
    """Counts of rows, with a row for each actual class and a column for each predicted one."""
    actual, predicted = assessment.rows.y.to_numpy(), assessment.model.predict(assessment.rows.X)
    labels = pd.Index([*actual.tolist(), *predicted.tolist()]).unique().sort_values()
    return pd.crosstab(actual, predicted).reindex(index=labels, columns=labels, fill_value=0)


def _held_out_rows(data: Sample, seed: int) -> Array:
    """Whole groups, the latest rows, or else random rows together with their twins in X."""
    count = len(data.y)
    if data.groups is None and data.times is None:
        groups = row_hashes(read_columns(data.X, np.ones(count, bool)).matrix)
        _require(_FEWEST_DISTINCT_ROWS, "rows with different inputs", len(np.unique(groups)))
    else:
        groups = pd.factorize(data.times if data.groups is None else data.groups)[0]
        _require(_FEWEST_DISTINCT_ROWS, "rows", count)
        _require(_FEWEST_GROUPS, "times" if data.groups is None else "groups", groups.max() + 1)
    if data.times is not None:
        test = latest_rows(groups, _HELD_OUT_SHARE)
    else:
        _, test = split_rows(groups, _HELD_OUT_SHARE, np.random.default_rng(seed))
    held_out = np.isin(np.arange(count), test)
    # The search itself validates on groups or on later rows, so it must be left two of them.
    if len(np.unique(groups[~held_out])) < 2:
        raise NoAssessment("one group or time has nearly all the rows")
    return held_out


def _require(fewest: int, things: str, count: int) -> None:
    if count < fewest:
        raise NoAssessment(f"that takes {fewest} {things}, and the table has {count}")
