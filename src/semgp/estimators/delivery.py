"""From a chosen expression of the features to a formula in the user's columns and units."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.estimators.request import Request
from semgp.estimators.run import Formula
from semgp.estimators.scoring import LENGTH, Scoring
from semgp.estimators.uncertainty import Uncertainty, uncertainty_of
from semgp.expr.compose import stack, substitute
from semgp.expr.graph import Expr, Graph, apply, constant, variable
from semgp.expr.numbers import to_digits
from semgp.expr.operators import Op
from semgp.fitting.forms import Form
from semgp.fitting.losses import LossKind
from semgp.model.estimates import Estimates, GroupEstimates
from semgp.model.links import link_size
from semgp.select.member import Member

_EXPOSURE_NODES = 3  # + log(exposure)


class _Written(NamedTuple):
    graph: Graph
    sources: tuple[int, ...]
    """For each parameter, the node that gives its value."""
    places: tuple[int, ...]
    """The constant nodes of the parameters, and then of each group's that differ."""


def added_nodes(request: Request) -> int:
    """How many nodes the loss's link, the exposure and the output range add to a formula."""
    wrapper = link_size(request.evidence.problem.family.link, request.output_range)
    return wrapper + _EXPOSURE_NODES * (request.exposure is not None)


def formula_of(member: Member, request: Request) -> Formula:
    """With its scores and its uncertainty."""
    problem, link, limits = request.evidence.problem, member.link, request.output_range
    bare = Form(member.expression, len(problem.inputs), (), np.empty(0))
    form = member.form or bare
    if request.exposure is not None:
        amount, body = variable(form.width + len(form.names)), form.expression
        joint = (Op.ADD, body, apply(Op.LOG, amount)) if link == "log" else (Op.MUL, amount, body)
        form = form._replace(expression=apply(*joint))
    elif member.expression.op is Op.CONSTANT and link != "logit" and (limits or link != "identity"):
        low, high = limits or (-math.inf, math.inf)  # It needs no link or clamp round it.
        value = member.expression.value
        value = min(max(value if link == "identity" else to_digits(math.exp(value), 7), low), high)
        form, link, limits = bare._replace(expression=constant(value)), "identity", None
    written, uncertainty = _written(form, member, request), uncertainty_of(member, request)
    scale, scoring = request.loss_scale, Scoring(LossKind(problem.loss))
    scores = scoring.scores(train=scale * member.loss, validation=scale * member.validation_loss)
    scores |= {LENGTH: member.length} if math.isfinite(member.length) else {}
    is_law = member.is_free_formula or member.origin == "given"
    return Formula(
        written.graph,
        {**scores, **uncertainty.scores},
        _estimates(form, member, written, uncertainty, request) if form.names else None,
        uncertainty.noise,
        member.corrections,
        link,
        limits,
        {} if is_law else request.data.fills_for(written.graph),
    )


def _written(form: Form, member: Member, request: Request) -> _Written:
    """The graph in the columns. Parameters stay variables until last, so that none is merged."""
    first, count, values = len(request.data.columns), len(form.names), form.values
    sources = [variable(first + k) for k in range(count)]
    if member.mixed and request.per_group is not None:
        own = member.mixed.values[:, (varying := np.flatnonzero(member.mixed.scatter))]
        numbers = first + count + np.arange(own.size).reshape(own.shape)
        for k, each in zip(varying, numbers.T, strict=True):
            sources[k] = _lookup(request.per_group, each, sources[k])
        values = np.append(values, own)
    extras = Graph.of(*sources, request.exposure or constant(0))
    outer = Graph.of(form.expression, *map(variable, range(form.width, form.width + count)))
    graph = substitute(outer, stack([request.data.plain.graph, extras]))
    nodes = graph.nodes.copy()
    places = np.flatnonzero((nodes["op"] == Op.VARIABLE.value) & (nodes["left"] >= first))
    places = places[nodes["left"][places].argsort()]
    nodes[places] = Graph.of(constant(0)).nodes
    nodes["shift"][places] = values
    outputs = graph.outputs
    return _Written(Graph(nodes, outputs[:1]), tuple(outputs[1:].tolist()), tuple(places.tolist()))


def _lookup(column: int, numbers: Array, typical: Expr) -> Expr:
    """The variable of the row's level, or the typical one for a level that is new."""
    tests = [apply(Op.IS, variable(column), code) for code in range(len(numbers))]
    own = [apply(Op.MUL, variable(k), test) for k, test in zip(numbers, tests, strict=True)]
    return apply(Op.ADD, _total(own), apply(Op.MUL, typical, apply(Op.SUB, 1, _total(tests))))


def _total(parts: Sequence[Expr]) -> Expr:
    """In halves, as a chain of a thousand would be too deep to walk."""
    half = len(parts) // 2
    return apply(Op.ADD, _total(parts[:half]), _total(parts[half:])) if half else parts[0]


def _estimates(
    form: Form, member: Member, written: _Written, uncertainty: Uncertainty, request: Request
) -> Estimates:
    names, groups = form.labels([column.name for column in request.data.columns]), None
    mixed, count = member.mixed, len(names)
    if mixed and request.per_group is not None and mixed.scatter.any():
        varying, unit = np.flatnonzero(mixed.scatter).tolist(), mixed.unit
        groups = GroupEstimates(
            request.per_group,
            tuple(varying),
            tuple(written.sources[k] for k in varying),
            tuple(map(tuple, np.reshape(written.places[count:], (-1, len(varying))).tolist())),
            tuple(mixed.values[:, varying].std(axis=0, ddof=1).tolist()),
            mixed.inverses * unit * uncertainty.factor,
        )
    units = request.units.of_parameters(member.form) if request.units and member.form else ()
    return Estimates(
        names,
        written.places[:count],
        member.covariance * uncertainty.factor,
        member.origin,
        member.form_price,
        units,
        tuple(names[k] for k in member.undetermined),
        (*uncertainty.remarks(names), *member.remarks),
        groups,
    )
