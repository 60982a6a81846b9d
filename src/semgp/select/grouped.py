"""Judging one form for many groups, each with its own constants."""

import math
from collections.abc import Iterable

import numpy as np

from semgp.expr.graph import tree_size
from semgp.expr.numbers import to_digits
from semgp.fitting.curves import Curvature
from semgp.fitting.forms import Form
from semgp.fitting.mixed import Mixed, MixedFitter
from semgp.fitting.problem import with_padding
from semgp.select.evidence import Evidence
from semgp.select.member import Member
from semgp.select.rule import Rule
from semgp.select.validation import VALIDATION_ROWS, corrections_of

_FEWEST_DIGITS = 4
_ROUNDING_NATS = 0.01  # So much may the loss gain from writing the constants short.


def grouped_length(form: Form, fit: Mixed, rule: Rule, is_standard: bool) -> tuple[float, float]:
    """The nats of the whole description, and of the form alone."""
    if not (fit.loss + fit.cost < math.inf and np.isfinite(fit.gram).all()):
        return math.inf, math.inf
    curvature = Curvature(fit.loss, fit.gram, fit.inverse, np.empty(0))
    description = rule.describe(form._replace(values=fit.typical).curve(), curvature, is_standard)
    return rule.length(description) + fit.cost, description.structure


def grouped_member(form: Form, fit: Mixed, fitter: MixedFitter, evidence: Evidence) -> Member:
    """With the constants as short as they can be."""
    problem = evidence.problem

    def loss_of(trial: Mixed) -> float:
        return problem.mean((fitter.outputs(trial)[0] - problem.target) ** 2)

    bar = loss_of(fit) + 2 * _ROUNDING_NATS * fit.unit
    shorter = (_to_digits(fit, digits) for digits in range(_FEWEST_DIGITS, 17))
    fit = next((trial for trial in shorter if loss_of(trial) <= bar), fit)
    outputs, leverages = fitter.outputs(fit)
    rows, form = problem.head(VALIDATION_ROWS), form._replace(values=fit.typical)
    corrections = corrections_of(with_padding(outputs[: rows.rows]), leverages[: rows.rows], rows)
    freedom = evidence.observations - leverages.sum()
    losses = evidence.losses(outputs, corrections, "identity")
    variance = max(losses[0], problem.floor) * evidence.observations / max(freedom, 1)
    return Member(
        form.numeric,
        "identity",
        tree_size(form.numeric, problem.leaf_sizes.tolist()),
        *losses,
        corrections,
        outputs,
        form=form,
        covariance=fit.inverse * fit.unit,
        scatter=(math.sqrt(variance), 0.0, 0.0),
        freedom=float(freedom),
        mixed=fit,
    )


def _to_digits(fit: Mixed, digits: int) -> Mixed:
    def short(values: Iterable[float]) -> list[float]:
        return [to_digits(x, digits) for x in values]

    values = np.array(list(map(short, fit.values)))
    return fit._replace(typical=np.array(short(fit.typical)), values=values)
