"""Filling in a template's unknown functions, one at a time, with all the constants refitted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semgp.errors import InputError
from semgp.estimators.free import FreeFound, find_free
from semgp.estimators.run import Run
from semgp.expr.graph import Graph
from semgp.expr.operators import Op
from semgp.expr.simplify import simplify
from semgp.expr.text import quoted, to_text
from semgp.fitting.least_squares import FROM_AFAR
from semgp.fitting.measure import is_admissible
from semgp.fitting.multistart import best_starts
from semgp.search.history import Generation
from semgp.search.steered.schedule import Allotment
from semgp.search.steered.search import SteeredSettings
from semgp.search.templates import Bodies, Template, body_of, with_one_fixed
from semgp.select.choice import Choice, choose_among
from semgp.select.evidence import Evidence
from semgp.select.judge import Judge, Verdict
from semgp.select.member import Member
from semgp.select.noise import NoiseModel
from semgp.select.rounding import rounded
from semgp.select.units import Units

_ROUNDS = 3  # Each function is sought so often, with the others ever better known.
_WORK_SHARE = 0.25  # Of a single free search's, for each.
_LARGEST_BODY, _MOST_PRUNED = 40, 5  # In nodes, and in constants.
_START_EFFORT, _START_ROWS = 0.1, 512


class _Fit(NamedTuple):
    template: Template
    bodies: Bodies
    verdict: Verdict


def find_in_template(
    template: Template,
    settings: SteeredSettings,
    evidence: Evidence,
    run: Run,
    units: Units | None,
    feature_names: Sequence[str],
) -> FreeFound:
    rows = Allotment(settings.work).fitted_rows(in_haste=False)
    judge = Judge(evidence, evidence.problem.box, NoiseModel(), settings.operators, rows, units)
    fitter, history = _Fitter(judge, settings), list[Generation]()
    best = fitter.start(template, np.random.default_rng(run.seed))
    sites = [*range(len(template.calls))] * (_ROUNDS if template.calls[1:] else 2)
    size = min(settings.max_size, _LARGEST_BODY)
    inner = settings._replace(work=settings.work * _WORK_SHARE, max_size=size, noise_may_grow=False)
    for step, place in enumerate(sites):
        part, name = run.part(step, len(sites)), template.calls[place].name
        if problem := best.template.problem_of(place, best.bodies, judge.rule.problem):
            found = find_free(inner, evidence.about(problem), (), part)
            bodies = (body_of(x.expression, len(problem.inputs)) for x in found.choice.front)
            trials = [fitter.fit(best.template, {**best.bodies, name: x}) for x in bodies]
            best = fitter.pruned(min([best, *filter(None, trials)], key=fitter.length))
            history += found.history
        is_exact = best.verdict.description.loss <= judge.rule.floor
        if run.budget.interrupted or (is_exact and step + 1 >= len(template.calls)):
            break
    fits = [x for x in fitter.seen if fitter.is_deliverable(x)]
    if not fits:
        raise InputError(
            "no formula was found that keeps to the template, has no pole within the columns' "
            f"ranges, and has at most {settings.max_size} nodes"
        )
    chosen, front = choose_among(
        [x.verdict for x in fits], judge, settings.serves_the_rule, run.team
    )
    sources = {x.verdict.curve.expression: x for x in fits}

    def with_bodies(member: Member) -> Member:
        return member._replace(remarks=_definitions(sources[member.expression], feature_names))

    last = Generation(chosen.loss, np.nan, chosen.size, chosen.size, 1, np.nan, np.nan)
    return FreeFound(Choice(with_bodies(chosen), list(map(with_bodies, front))), [*history, last])


class _Fitter:
    def __init__(self, judge: Judge, settings: SteeredSettings) -> None:
        self._judge, self._rule, self._settings = judge, judge.rule, settings
        self._point = judge.rule.problem.inputs[:, [0, 0]].copy()  # On the way, poles are allowed.
        self.seen: list[_Fit] = []

    def start(self, template: Template, rng: np.random.Generator) -> _Fit:
        """With lines, or polynomials where those do better, as only then do the others show."""
        sample, fits = self._rule.problem.head(_START_ROWS), list[_Fit]()
        bodies = template.linear_bodies()
        template = template._replace(
            form=template.form._replace(values=template.form.values * np.nan)
        )
        for _ in range(2):
            form = template.filled(bodies)
            starts = best_starts(form, sample, form.no_bounds, rng, effort=_START_EFFORT)
            if not len(starts):
                break
            template, bodies = template.split(bodies, starts[0])
            fits += filter(None, [self.fit(template, bodies)])
            bodies = template.polynomial_bodies(bodies, sample)
        if not fits:
            raise InputError("the template is undefined on some rows, whatever is filled in")
        return min(fits, key=lambda fit: fit.verdict.description.loss)

    def fit(self, template: Template, bodies: Bodies) -> _Fit | None:
        """With all the constants fitted and rounded. The template's own numbers stay as typed."""
        problem, point = self._rule.problem, self._point
        for _ in range(3):  # Rounding to 0 or 1 allows a simpler body.
            if not (curve := template.filled(bodies).curve().fitted(problem, point, FROM_AFAR)):
                return None
            short = rounded(curve, curve.curvature(problem), self._rule._replace(box=point))
            template, bodies = template.split(bodies, short.values)
            before = [body.numeric for body in bodies.values()]
            bodies = {
                name: body_of(simplify(body.numeric, self._settings.operators), body.width)
                for name, body in bodies.items()
            }
            if before == [body.numeric for body in bodies.values()]:
                break
        form = template.filled(bodies)
        verdict = self._judge.verdict_on(form.curve(), False, names=form.names)
        self.seen.append(_Fit(template, bodies, verdict))
        return self.seen[-1]

    def pruned(self, best: _Fit) -> _Fit:
        """Without the constants that are not needed, as in a*f times b*g."""
        while True:
            trials = (
                self.fit(best.template, {**best.bodies, name: body_of(each, body.width)})
                for name, body in best.bodies.items()
                if len(body.names) <= _MOST_PRUNED
                for each in with_one_fixed(body)
            )
            better = (x for x in trials if x and self.length(x) < self.length(best) - 1e-3)
            if (fit := next(better, None)) is None:
                return best
            best = fit

    def length(self, fit: _Fit) -> float:
        return self._rule.length(fit.verdict.description)

    def is_deliverable(self, fit: _Fit) -> bool:
        is_small = fit.verdict.size <= self._settings.max_size
        return is_small and is_admissible(
            fit.verdict.curve.nodes, self._rule.box, self._rule.problem
        )


def _definitions(fit: _Fit, feature_names: Sequence[str]) -> tuple[str, ...]:
    """Each function as it was found, in the columns of its first call where those are plain."""
    lines = {}
    for name, arguments in reversed(fit.template.calls):
        is_plain = all(x.op is Op.VARIABLE and x.value < len(feature_names) for x in arguments)
        own = [feature_names[int(x.value)] for x in arguments] if is_plain else []
        names = own or [f"u{k + 1}" if arguments[1:] else "u" for k in range(len(arguments))]
        (text,) = to_text(Graph.of(fit.bodies[name].numeric), names)
        lines[name] = f"{name}({', '.join(map(quoted, names))}) = {text}"
    return tuple(lines[name] for name in fit.bodies)
