"""Finding one law for many groups, each with constants of its own.

Forms come from searches on several views of the rows. Each is then fitted to all the groups.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros
from semgp.estimators.free import FreeFound, find_free
from semgp.estimators.run import Run
from semgp.expr.graph import Expr, apply, tree_size, variable
from semgp.expr.operators import Op
from semgp.expr.simplify import simplify
from semgp.fitting.curves import Curve
from semgp.fitting.forms import Form
from semgp.fitting.least_squares import FROM_AFAR
from semgp.fitting.measure import is_defined
from semgp.fitting.mixed import Mixed, MixedFitter
from semgp.fitting.problem import Problem
from semgp.fitting.solution import Residuals
from semgp.search.given import group_starts
from semgp.search.standard.forms import SAMPLE_ROWS, standard_forms
from semgp.search.steered.search import SteeredSettings
from semgp.select.choice import Choice
from semgp.select.evidence import Evidence
from semgp.select.fronts import front_through, pareto_front
from semgp.select.grouped import grouped_length, grouped_member
from semgp.select.member import Member
from semgp.select.prices import straying_price
from semgp.select.reach import Probes
from semgp.select.rule import Rule
from semgp.select.units import Units

_VIEW_SHARE = 0.2  # Of a single free search's work, for each view.
_JUDGED_ROWS = 4096
_FORMS_A_VIEW, _MOST_CONSTANTS = 12, 8
_FINALISTS, _FORMS_A_GROUP = 8, 3
_CONVINCING = 2.0  # Standard errors.
_START_EFFORT = 0.1
_NUDGE = 1 + 1e-7  # A factor of exactly 1 would not be fitted.
_MOST_LABEL_FACTORS = 4  # Such as a dose. Each costs a fit, and few tables have more.


class _Candidate(NamedTuple):
    form: Form
    is_standard: bool = False
    needs_starts: bool = False
    """Whether it is the law of one group, whose constants may be far from the others'."""


class _Judged(NamedTuple):
    candidate: _Candidate
    fit: Mixed
    length: float
    form_price: float
    size: int


def find_per_group(
    pooled: Callable[[Evidence, Run], FreeFound],
    settings: SteeredSettings,
    evidence: Evidence,
    groups: Array,
    run: Run,
    units: Units | None,
    has_template: bool,
) -> FreeFound:
    """`pooled` searches all the rows as one. A template's forms come from that alone."""
    varied, labels = _within_groups(evidence, groups)
    views = [] if has_template else list(_views(varied.problem, groups))
    found = pooled(evidence if has_template else varied, run.part(0, len(views) + 1))
    candidates = [_Candidate(x.form, x.is_standard) for x in found.choice.front if x.form]
    for place, view in enumerate(views, 1):
        candidates += _candidates(view, settings, varied, run.part(place, len(views) + 1))
    judge = _GroupJudge(evidence, groups, run, units)
    distinct = {x.form.expression: x for x in sorted(candidates, key=lambda x: x[1:])}
    short = [x for x in distinct.values() if len(x.form.names) <= _MOST_CONSTANTS or has_template]
    rough = [x for x in map(judge.judged, short) if x.size <= settings.max_size]
    rough.sort(key=lambda x: x.length)
    shown = pareto_front({x.size: x for x in reversed(rough)}.values(), lambda x: x.fit.loss)
    shown = [x for x in shown if x.size < rough[0].size and x.length < math.inf]
    known = [x for x in rough if x.candidate.is_standard][: _FINALISTS // 2]
    finalists = [
        x
        for k, x in enumerate(rough)
        if k < _FINALISTS or x.candidate.needs_starts or any(x is each for each in known)
    ]
    judged = [
        judge.judged(*_with_signs_rewritten(x, settings), thorough=x is rough[0], shares=True)
        for x in [*finalists, *shown]
    ]
    if not (judged := [x for x in judged if x.length < math.inf]):
        return found
    leader = min(judged, key=lambda x: x.length)
    variants = [_times(leader, k, evidence.problem) for k in labels]
    variants += _with_round_powers(leader, settings)
    rivals = (judge.judged(x, None, shares=True) for x in variants)
    judged += [x for x in rivals if x.size <= settings.max_size]
    best = judge.chosen([x for x in judged if x.length < math.inf])
    by_size = {x.size: x for x in sorted(judged, key=lambda x: -x.length)}
    chosen, *others = map(judge.member, [best, *(x for x in by_size.values() if x is not best)])
    return found._replace(choice=Choice(chosen, front_through(chosen, others, lambda x: x.loss)))


def _within_groups(evidence: Evidence, groups: Array) -> tuple[Evidence, list[int]]:
    """The rows with each feature hidden that is constant within groups, and the positive of those.

    Inside a formula, nothing could tell such a feature's effect from a group's own constants.
    """
    problem, firsts = evidence.problem, np.unique(groups, return_index=True)[1]
    inputs = aligned_zeros(*problem.inputs.shape)
    inputs[:] = problem.inputs
    is_label = (inputs[:, : problem.rows] == inputs[:, firsts[groups]]).all(axis=1)
    factors = np.flatnonzero(is_label & (inputs.min(axis=1) > 0))[:_MOST_LABEL_FACTORS].tolist()
    inputs[is_label] = 0
    return evidence._replace(problem=problem._replace(inputs=inputs)), factors


def _with_signs_rewritten(
    judged: _Judged, settings: SteeredSettings
) -> tuple[_Candidate, Mixed | None]:
    """The candidate and its start. If a constant has changed sign, it is written anew."""
    form, typical = judged.candidate.form, judged.fit.typical
    if any(form.names) or not (np.sign(typical) == -np.sign(form.values)).any():
        return judged.candidate, judged.fit
    curve = Curve.of(simplify(form._replace(values=typical).numeric, settings.operators))
    return judged.candidate._replace(form=Form.of(curve, form.width)), None


def _with_round_powers(judged: _Judged, settings: SteeredSettings) -> Iterator[_Candidate]:
    """With each shared exponent at the nearest half, if it has any."""
    curve = (form := judged.candidate.form._replace(values=judged.fit.typical)).curve()
    if (are_shared := curve.are_exponents & (judged.fit.scatter == 0)).any() and not any(
        form.names
    ):
        values = np.where(are_shared, np.round(2 * form.values) / 2, form.values)
        plain = Curve.of(simplify(curve.with_values(values).expression, settings.operators))
        yield judged.candidate._replace(form=Form.of(plain, form.width), needs_starts=True)


def _times(judged: _Judged, feature: int, problem: Problem) -> _Candidate:
    """In proportion to a feature, such as the dose."""
    form = judged.candidate.form._replace(values=judged.fit.typical)
    form = form._replace(expression=apply(Op.MUL, variable(feature), form.expression))
    curve = form.curve().fitted(problem.head(SAMPLE_ROWS), problem.box, FROM_AFAR)
    return judged.candidate._replace(form=form._replace(values=curve.values) if curve else form)


class _View(NamedTuple):
    problem: Problem
    restore: Callable[[Expr], Expr]
    is_one_group: bool = False


def _views(problem: Problem, groups: Array) -> Iterator[_View]:
    """The rows less their group's mean, over its size, and those of the two largest groups."""
    weights, target = problem.weights, problem.target
    totals = np.bincount(groups, weights).clip(1e-300)
    means, squares = (np.bincount(groups, weights * x) / totals for x in (target, target**2))
    sizes = np.sqrt(squares).clip(1e-100)
    level, size = problem.mean(means[groups]) or 1e-9, problem.mean(sizes[groups]) * _NUDGE
    yield _View(
        problem.with_labels(target - means[groups], weights), lambda x: apply(Op.ADD, x, level)
    )
    scaled = problem.with_labels(target / sizes[groups], weights * sizes[groups] ** 2)
    yield _View(scaled, lambda x: apply(Op.MUL, size, x))
    for code in (-np.bincount(groups)).argsort(kind="stable")[:2]:
        yield _View(problem.subset(np.flatnonzero(groups == code)), lambda x: x, True)


def _candidates(
    view: _View, settings: SteeredSettings, evidence: Evidence, run: Run
) -> Iterator[_Candidate]:
    """The search's front, and more standard forms than one group's rows could choose among."""
    settings = settings._replace(work=settings.work * _VIEW_SHARE, noise_may_grow=False)
    rows, width = evidence.about(view.problem), len(view.problem.inputs)
    chosen, front = find_free(settings, rows, (), run).choice
    sample, whole = rows.head(SAMPLE_ROWS), evidence.problem.head(SAMPLE_ROWS)
    rule = Rule.of(sample.problem, evidence.problem.box, sample.observations)
    limits = settings.operators, settings.max_size, settings.functions, _FORMS_A_VIEW

    def form_of(expression: Expr) -> Form:
        """With the view's scale or level as a constant, unless its own can take that in."""
        form = Form.of(Curve.of(simplify(view.restore(expression), settings.operators)), width)
        if not Residuals(form, whole).solution(form.values).undetermined.any():
            return form
        curve = Curve.of(expression)
        return Form.of(curve.fitted(whole, rule.box, FROM_AFAR) or curve, width)

    for place, each in enumerate(standard_forms(rule, *limits)):
        yield _Candidate(form_of(each), True, view.is_one_group and place < _FORMS_A_GROUP)
    for member in front:
        is_law = view.is_one_group and member is chosen
        yield _Candidate(form_of(member.expression), member.is_standard, is_law)


class _GroupJudge:
    def __init__(self, evidence: Evidence, groups: Array, run: Run, units: Units | None) -> None:
        sample = evidence.head(_JUDGED_ROWS)
        self._rule = Rule.of(sample.problem, evidence.problem.box, sample.observations)
        self._evidence, self._groups, self._run, self._units = evidence, groups, run, units
        self._probes, seen = Probes(sample.problem, self._rule.box), groups[: sample.problem.rows]
        self._boxes = {
            code: sample.problem.subset(np.flatnonzero(seen == code)).box
            for code in np.unique(seen)
        }

    def judged(
        self,
        candidate: _Candidate,
        start: Mixed | None = None,
        thorough: bool = False,
        shares: bool = False,
    ) -> _Judged:
        """`shares` tries each parameter as shared. `thorough` fits each group alone first."""
        form, surcharge, rule = candidate.form, 0.0, self._rule
        if self._units:
            form, surcharge = self._units.made_sound(form)
        fitter = self._fitter(form, rule.problem)
        starts = [form.values] if start is None else [form.values, start.values]
        if (thorough or candidate.needs_starts) and form.names:
            rng, open_form = (
                np.random.default_rng(self._run.seed),
                form._replace(values=form.values * np.nan),
            )
            place = rule.problem, self._groups, form.no_bounds, form.values
            starts += group_starts(open_form, *place, rng, self._run.budget, _START_EFFORT * shares)
        fit = min((fitter.fit(x, shares) for x in starts), key=fitter.length)
        length, price = grouped_length(form, fit, rule, candidate.is_standard)
        typical = form._replace(values=fit.typical)
        curve = typical.curve()
        cases = [(fit.typical, rule.box), *((fit.values[k], box) for k, box in self._boxes.items())]
        if all(is_defined(curve.with_values(values).nodes, box) for values, box in cases):
            unexplained = min(fit.loss / rule.baseline, 1)
            length += straying_price(self._probes.straying(curve.nodes), unexplained)
        else:
            length = math.inf
        size = tree_size(typical.numeric, rule.problem.leaf_sizes.tolist())
        return _Judged(candidate._replace(form=form), fit, length + surcharge, price, size)

    def chosen(self, judged: list[_Judged]) -> _Judged:
        """From the plainest form on, each takes over only if the groups agree that it is better.

        A few odd groups can give a form a lead, so that must exceed its error over the groups.
        """
        problem, groups = self._rule.problem, self._groups[: self._rule.problem.rows]

        def nats(each: _Judged) -> Array:
            outputs = self._fitter(each.candidate.form, problem).outputs(each.fit)[0]
            squares = np.bincount(groups, problem.weights * (problem.target - outputs) ** 2)
            return np.asarray(np.bincount(groups) * np.log(squares + problem.floor) / 2)

        best, *rivals = sorted(judged, key=lambda x: (x.form_price, x.length))
        for rival in rivals:
            gains = nats(best) - nats(rival)
            doubt = _CONVINCING * float(gains.std(ddof=1)) * math.sqrt(len(gains))
            # With very few groups the doubt is itself in doubt, so it is capped.
            best = rival if best.length - rival.length > min(doubt, rival.form_price) else best
        return best

    def member(self, judged: _Judged) -> Member:
        """Fitted to all the rows."""
        form, fit, problem = judged.candidate.form, judged.fit, self._evidence.problem
        fitter = self._fitter(form, problem)
        fit = fitter.fit(fit.values) if problem.rows > _JUDGED_ROWS else fit
        member = grouped_member(form, fit, fitter, self._evidence)
        return member._replace(length=judged.length, form_price=judged.form_price)

    def _fitter(self, form: Form, problem: Problem) -> MixedFitter:
        return MixedFitter(form, problem, self._groups, form.no_bounds)
