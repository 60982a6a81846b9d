"""From a chosen expression of the features to a formula in the user's columns and units."""

import math

from semgp.estimators.request import Request
from semgp.estimators.run import Formula
from semgp.estimators.scoring import LENGTH, Scoring
from semgp.expr.compose import stack, substitute
from semgp.expr.graph import Graph, apply, constant, variable
from semgp.expr.numbers import to_digits
from semgp.expr.operators import Op
from semgp.fitting.losses import LossKind
from semgp.model.estimates import Estimates, Noise
from semgp.model.links import link_size
from semgp.select.judge import Member

_EXPOSURE_NODES = 3  # + log(exposure)


def added_nodes(request: Request) -> int:
    """How many nodes the loss's link, the exposure and the output range add to a formula."""
    wrapper = link_size(request.evidence.problem.family.link, request.output_range)
    return wrapper + _EXPOSURE_NODES * (request.exposure is not None)


def formula_of(member: Member, request: Request) -> Formula:
    """With its scores and its uncertainty."""
    features, problem = request.data.plain.graph, request.evidence.problem
    expression, link, limits = member.expression, member.link, request.output_range
    if request.exposure is not None:
        amount, features = (
            variable(len(features.outputs)),
            stack([features, Graph.of(request.exposure)]),
        )
        joint = (
            (Op.ADD, expression, apply(Op.LOG, amount))
            if link == "log"
            else (Op.MUL, amount, expression)
        )
        expression = apply(*joint)
    elif expression.op is Op.CONSTANT and link != "logit":  # It needs no link or clamp round it.
        low, high = limits or (-math.inf, math.inf)
        value = expression.value if link == "identity" else to_digits(math.exp(expression.value), 7)
        value = min(max(value, low), high)
        expression, link, limits = constant(value), "identity", None
    graph, scale = substitute(Graph.of(expression), features), request.loss_scale
    scoring = Scoring(LossKind(problem.loss))
    scores = scoring.scores(train=scale * member.loss, validation=scale * member.validation_loss)
    scores |= {LENGTH: member.length} if math.isfinite(member.length) else {}
    has_noise = member.scatter and problem.is_least_squares and request.exposure is None
    noise = Noise(*member.scatter) if member.scatter and has_noise else None
    fills = {} if member.may_be_a_law else request.data.fills_for(graph)
    estimates = _estimates(member, graph)
    return Formula(graph, scores, estimates, noise, member.corrections, link, limits, fills)


def _estimates(member: Member, graph: Graph) -> Estimates | None:
    constants = {value: place for place, (op, _, value) in enumerate(graph) if op is Op.CONSTANT}
    values = member.constants.tolist()
    if not values or not constants.keys() >= set(values):
        return None
    names = tuple(f"c{k + 1}" for k in range(len(values)))
    return Estimates(names, tuple(constants[value] for value in values), member.covariance)
