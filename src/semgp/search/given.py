"""The best constants for a form that the user gave, for all the rows or for each group."""

import math
from collections.abc import Iterator

import numpy as np

from semgp.compiled.memory import Array
from semgp.errors import InputError
from semgp.expr.graph import tree_size
from semgp.expr.numbers import to_digits
from semgp.fitting.forms import Form
from semgp.fitting.least_squares import FROM_AFAR
from semgp.fitting.measure import outputs_of
from semgp.fitting.mixed import Mixed, MixedFitter
from semgp.fitting.multistart import best_starts
from semgp.fitting.problem import Problem
from semgp.fitting.solution import Residuals, least_loss
from semgp.search.budget import Budget
from semgp.select.evidence import Evidence
from semgp.select.grouped import grouped_member
from semgp.select.member import Member
from semgp.select.validation import VALIDATION_ROWS, corrections_of

_FEWEST_DIGITS = 8  # More than any measurement has, so that results match other programs'.
_REWEIGHTINGS = 6
_SAME_LOSS = 1e-10
_SEARCHED_GROUPS = 12  # So many get starts of their own. The rest start from theirs.
_GROUP_EFFORT = 0.25
_FAR_BETTER = 0.5  # As a ratio of losses: only that takes a group away from its neighbours' fit.


class Undefined(Exception):
    """No values of the parameters make the form defined on every row."""


def fit_given(
    form: Form,
    evidence: Evidence,
    bounds: Array,
    groups: Array | None,
    rng: np.random.Generator,
    budget: Budget,
    searches: bool = True,
) -> Member:
    """`form.values` are the user's starts, or NaN."""
    problem, starts = evidence.problem, form.values[None]
    if searches and form.names:
        starts = best_starts(form, problem, bounds, rng, budget.spent)
    if (best := least_loss(form, problem, starts, bounds)) is None:
        raise Undefined
    member = _pooled(form._replace(values=best), evidence, bounds)
    if groups is not None and form.names:
        fitter = MixedFitter(form, problem, groups, bounds)
        own = group_starts(form, problem, groups, bounds, best, rng, budget)
        fit: Mixed = min(map(fitter.fit, [best, *own]), key=fitter.length)
        if fit.scatter.any():
            open_places = member.undetermined
            member = grouped_member(form, fit, fitter, evidence)._replace(undetermined=open_places)
        else:
            member = member._replace(remarks=("The groups do not differ, and share every value.",))
    remarks = (*member.remarks, *_on_bounds(form, member.constants, bounds))
    return member._replace(origin="given", remarks=remarks)


def fit_relative(
    form: Form,
    evidence: Evidence,
    bounds: Array,
    groups: Array | None,
    rng: np.random.Generator,
    budget: Budget,
) -> Member:
    """For noise in proportion to the value. Each fit's values set the next one's weights."""
    problem, sizes = evidence.problem, np.abs(evidence.problem.target)
    if not (least := sizes.min()) > 1e-100:
        raise InputError("the relative loss needs a target that is never zero; use loss='squared'")
    for count in range(_REWEIGHTINGS):
        weights = (least / sizes) ** 2
        weighted = problem.with_labels(problem.target, problem.weights * weights)
        within = evidence._replace(problem=weighted)
        member = fit_given(form, within, bounds, groups, rng, budget, searches=not count)
        form = form._replace(values=member.constants)
        sizes = np.abs(member.outputs[: problem.rows]).clip(least / 10)
    spread = (member.scatter or [0])[0] * math.sqrt(problem.mean(weights)) / least
    loss, validation_loss = evidence.losses(member.outputs, member.corrections, "identity")
    return member._replace(loss=loss, validation_loss=validation_loss, scatter=(spread, 1.0, 0.0))


def group_starts(
    form: Form,
    problem: Problem,
    groups: Array,
    bounds: Array,
    pooled: Array,
    rng: np.random.Generator,
    budget: Budget,
    effort: float = _GROUP_EFFORT,
) -> list[Array]:
    """`starts[group, parameter]`, for groups too unlike to be reached from one fit to them all."""
    rows = [np.flatnonzero(groups[: problem.rows] == code) for code in range(groups.max() + 1)]
    order, found = sorted(range(len(rows)), key=lambda code: -len(rows[code])), list[Array]()
    starts, curve = np.tile(pooled, (len(rows), 1)), form._replace(values=pooled).curve()
    for code in (code for code in order if len(rows[code]) > len(pooled)):
        own, fresh = problem.subset(rows[code]), None
        near = np.array([*found[:_SEARCHED_GROUPS]] or [pooled])
        values, losses = curve.fits_from(near, own, own.inputs[:, [0, 0]].copy(), FROM_AFAR)
        starts[code] = values[(losses <= 1.01 * losses.min()).argmax()].clip(*bounds)
        if effort and len(found) < _SEARCHED_GROUPS and not budget.spent():
            draws = best_starts(form, own, bounds, rng, budget.spent, effort)
            fresh = least_loss(form._replace(values=near[0]), own, draws, bounds)
        if fresh is not None and Residuals(form, own).loss(fresh) < _FAR_BETTER * losses.min():
            starts[code] = fresh
        found.append(starts[code])
    if not found:
        return []
    too_small = [len(each) <= len(pooled) for each in rows]
    starts[too_small] = np.median(found, axis=0)
    return [starts]


def _pooled(form: Form, evidence: Evidence, bounds: Array) -> Member:
    problem, residuals = evidence.problem, Residuals(form, evidence.problem)
    bar = residuals.loss(form.values) * (1 + _SAME_LOSS)
    shorter = ([to_digits(x, digits) for x in form.values] for digits in range(_FEWEST_DIGITS, 18))
    inside = (np.clip(values, *bounds) for values in shorter)
    form = form._replace(values=next(x for x in inside if residuals.loss(x) <= bar))
    solution, rows = residuals.solution(form.values), problem.head(VALIDATION_ROWS)
    outputs, freedom = (
        outputs_of(form.curve().nodes, problem),
        evidence.observations - solution.rank,
    )
    first = outputs[: rows.inputs.shape[1]]
    corrections = corrections_of(first, solution.leverages[: rows.rows], rows)
    unit = (solution.loss + 1e-300) / max(freedom, 1)
    return Member(
        form.numeric,
        "identity",
        tree_size(form.expression),
        *evidence.losses(outputs, corrections, "identity"),
        corrections,
        outputs,
        form=form,
        covariance=solution.inverse * unit,
        scatter=(math.sqrt(unit * evidence.observations), 0.0, 0.0),
        freedom=freedom,
        undetermined=tuple(np.flatnonzero(solution.undetermined).tolist()),
    )


def _on_bounds(form: Form, values: Array, bounds: Array) -> Iterator[str]:
    for name, value, ends in zip(form.names, values, bounds.T, strict=True):
        if value in ends:
            yield f"{name} is at its bound, so its error is only a guide."
