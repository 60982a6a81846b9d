"""The user's formula beside the search's, weighed by the rule that the search chooses with."""

import math
import warnings
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros
from semgp.fitting.forms import Form
from semgp.fitting.mixed import MixedFitter
from semgp.fitting.problem import Problem, with_padding
from semgp.model.columns import to_matrix
from semgp.model.estimates import NO_ESTIMATES
from semgp.model.model import Model
from semgp.model.parameters import parameter_rows
from semgp.report.sample import Sample
from semgp.select.dependence import neighbour_correlation
from semgp.select.grouped import grouped_length
from semgp.select.prices import structure_price
from semgp.select.rule import Rule

# Kass and Raftery's scale for Bayes factors, in nats.
_STRENGTHS = {1: "", 3: " somewhat", 5: " strongly", math.inf: " very strongly"}
_SAME_CURVE = 0.01  # Of the noise's variance.
_SAMPLE_ROWS = 4096


class Comparison(NamedTuple):
    found: Model
    nats: float
    """By how much the user's formula describes the table more briefly."""
    is_same_curve: bool
    errors: tuple[float, float]
    """The root mean squared errors of the user's formula and the search's."""

    @property
    def lines(self) -> list[str]:
        return [
            f"The search finds: {' = '.join(*self.found.formulas().items())}",
            "Its RMSE on these rows is {1:.5g}, and that of yours {0:.5g}.".format(*self.errors),
            self._verdict,
        ]

    @property
    def _verdict(self) -> str:
        if self.is_same_curve and self.nats > -min(_STRENGTHS):
            return "That is the same curve as yours."
        strength = next(word for limit, word in _STRENGTHS.items() if abs(self.nats) <= limit)
        if not strength:
            return "The evidence favours neither."
        odds = f"10^{abs(self.nats) / math.log(10):.0f}"
        odds = f"{float(f'{math.exp(abs(self.nats)):.1g}'):,.0f}" if abs(self.nats) < 14 else odds
        side = "your formula" if self.nats > 0 else "the search's formula"
        return f"The evidence favours {side}{strength}, at odds of about {odds} to 1."


def compare(given: Model, found: Model, rows: Sample, per_group: str | None) -> Comparison:
    """On the rows where both have a value, each with the price of its constants and its form."""
    with warnings.catch_warnings(action="ignore"):
        outputs = np.array([model.predict(rows.X) for model in (given, found)])
    usable = np.flatnonzero(np.isfinite(outputs).all(axis=0))
    usable = np.random.default_rng(0).permutation(usable)[:_SAMPLE_ROWS]
    matrix = to_matrix(rows.X, given.columns, range(len(given.columns)), by_name=True)
    inputs = aligned_zeros(matrix.shape[1], len(with_padding(usable)))
    inputs[:] = matrix[with_padding(usable)].T
    weights = rows.weight_array if rows.sigma is None else rows.sigma.to_numpy(float) ** -2
    if given.settings["loss"] == "relative":
        weights = weights / np.mean(np.square(outputs), axis=0).clip(1e-200)
    target, sizes = rows.y.to_numpy(float)[usable], np.ones(len(inputs), int)
    problem = Problem.of(inputs, target, weights[usable], sizes)
    losses = [problem.mean((each[usable] - target) ** 2) for each in outputs]
    rule, groups = Rule.of(problem, problem.box, problem.rows), None
    if per_group is not None:
        groups = matrix[usable, [x.name for x in given.columns].index(per_group)].astype(int)
    elif min(losses) > rule.floor:
        better = _form_of(given if losses[0] < losses[1] else found).curve().nodes
        filled = problem._replace(inputs=np.nan_to_num(inputs, copy=False))
        rule = rule.for_smooth_residuals(neighbour_correlation(better, filled))
    # The user's form was not picked to fit, but may be no likelier than a standard one.
    price = (found.estimates or NO_ESTIMATES).form_price
    own_price = min(structure_price(_form_of(given).curve(), len(inputs), is_standard=True), price)
    nats = _length(found, rule, groups) + price - _length(given, rule, groups) - own_price
    gap = problem.mean(np.subtract(*outputs)[usable] ** 2)
    is_same = gap <= _SAME_CURVE * min(losses) + rule.floor
    errors = np.sqrt(np.mean((outputs[:, usable] - target) ** 2, axis=1)).tolist()
    return Comparison(found, float(np.nan_to_num(nats)), is_same, (errors[0], errors[1]))


def _form_of(model: Model) -> Form:
    values = np.array([row.value for row in parameter_rows(model)])
    return Form(model.law, len(model.columns), ("",) * len(values), values)


def _length(model: Model, rule: Rule, groups: Array | None) -> float:
    """Without the price of its form."""
    form = _form_of(model)
    if groups is None or not model.groups:
        curve = form.curve()
        description = rule.describe(curve, curve.curvature(rule.problem), False)
        return rule.length(description._replace(structure=0, coincidences=0))
    starts = np.tile(form.values, (groups.max() + 1, 1))
    own = model.graph.nodes["shift"][np.array(model.groups.places)]
    starts[:, model.groups.varying] = own[: len(starts)]
    fit = MixedFitter(form, rule.problem, groups, form.no_bounds).fit(starts)
    length, own_price = grouped_length(form, fit, rule, False)
    return length - own_price
