"""From a candidate to the formula that a user would get, with its description and scores."""

import math
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import Expr, tree_size, variable
from semgp.expr.operators import Op
from semgp.expr.simplify import simplify, without_inner_fractions
from semgp.fitting.convert import to_formula
from semgp.fitting.curves import Curve
from semgp.fitting.forms import Form
from semgp.fitting.least_squares import FINISHING, MOVING
from semgp.fitting.measure import outputs_of, sign_in
from semgp.select.dependence import design_effect, neighbour_correlation, saving_by_levels
from semgp.select.evidence import Evidence
from semgp.select.member import Member
from semgp.select.noise import NoiseModel
from semgp.select.reach import Probes
from semgp.select.rounding import rounded
from semgp.select.rule import Description, Rule
from semgp.select.units import Units
from semgp.select.validation import VALIDATION_ROWS

_FOLDS = 5
_SHORT_STRUCTURE = 30.0  # In nats: about fifteen plain nodes.


class Verdict(NamedTuple):
    """A candidate as it would be delivered: simplified, fitted and rounded."""

    curve: Curve
    size: int
    is_standard: bool
    description: Description
    inverse_gram: Array
    corrections: Array
    names: tuple[str, ...] = ()
    """Of the curve's constants, where the user gave any."""


class Judge:
    """Judges candidates on a table's first `rows`, which are a fair sample of it."""

    def __init__(
        self,
        evidence: Evidence,
        box: Array,
        noise: NoiseModel,
        operators: Collection[Op],
        rows: int,
        units: Units | None = None,
    ) -> None:
        self._units = units
        self._whole = evidence._replace(
            problem=evidence.problem._replace(threshold=noise.threshold)
        )
        self._sample, self._noise, self._operators = evidence.head(rows), noise, operators
        self.rule = rule = noise.rule(self._sample, box)
        self._rough_rule = rule._replace(problem=rule.problem.head(VALIDATION_ROWS))
        self._leaf_sizes = evidence.problem.leaf_sizes.tolist()

    def verdict(self, expression: Expr, is_standard: bool, probed: bool = True) -> Verdict | None:
        """None if it is not admissible. Unless `probed`, nothing beyond the data is looked at."""
        rule, written = self.rule, self.written(expression)
        for _ in range(2):  # Rounding to 0 or 1, or a change of sign, allows a simpler form.
            curve = Curve.of(written).fitted(rule.problem, rule.box, FINISHING)
            if curve is None:
                return None
            are_pure = self._units.are_pure(Form.of(curve, len(rule.box))) if self._units else False
            short = rounded(curve, curve.curvature(rule.problem), rule, are_pure).expression
            if (written := self.written(short)) == short:
                break
        return self.verdict_on(Curve.of(written), is_standard, probed)

    def verdict_on(
        self, curve: Curve, is_standard: bool, probed: bool = True, names: tuple[str, ...] = ()
    ) -> Verdict:
        """For a fitted curve as it stands, but for any factors that its units call for."""
        rule, surcharge = self.rule, 0.0
        if self._units:
            form = Form.of(curve, len(rule.box), names)
            sound, surcharge = self._units.made_sound(form)
            if len(sound.names) > len(form.names):
                fit = (curve := sound.curve()).fitted(rule.problem, rule.box, FINISHING) or curve
                curve, names = rounded(fit, fit.curvature(rule.problem), rule), sound.names
        size = tree_size(curve.expression, self._leaf_sizes)
        description, curvature, corrections = rule.validate(curve, is_standard)
        description = description._replace(structure=description.structure + surcharge)
        if self._sample.splits or self._sample.groups is not None:
            corrections = self._refitted(curve, corrections)
            description = rule.with_corrections(description, curve, corrections)
        if probed:
            description = description._replace(straying=self._probes.straying(curve.nodes))
        return Verdict(curve, size, is_standard, description, curvature.inverse, corrections, names)

    def rough_length(self, expression: Expr, is_standard: bool) -> float:
        """A length without simplifying or rounding, and from fewer rows, which is far quicker."""
        rule = self._rough_rule
        curve = Curve.of(expression).fitted(rule.problem, rule.box, MOVING)
        return rule.rough_length(curve, is_standard) if curve else math.inf

    def rule_given(self, verdicts: Collection[Verdict]) -> Rule:
        """The rule with fewer observations, if even the best formula's residuals are related."""
        rule, groups = self.rule, self._sample.groups

        def length(verdict: Verdict) -> float:
            """A formula that has learnt the groups' levels by heart must not pass for the best."""
            nodes = verdict.curve.nodes
            saving = 0 if groups is None else saving_by_levels(nodes, rule.problem, groups)
            return rule.length(verdict.description) - saving

        formula = min(verdicts, key=lambda verdict: (length(verdict), verdict.size)).curve.nodes
        if groups is not None:
            factor = design_effect(formula, rule.problem, groups)
            rule = rule._replace(observations=max(rule.observations / factor, 1))
        if not rule.problem.is_least_squares:
            return rule
        return rule.for_smooth_residuals(neighbour_correlation(formula, rule.problem))

    def member(self, verdict: Verdict, rule: Rule) -> Member:
        """`rule` is the one that chose, which may count fewer observations than this judge's."""
        curve, noise, whole = verdict.curve, self._noise, self._whole
        link, outputs = whole.problem.family.link, outputs_of(curve.nodes, whole.problem)
        variance = self.rule.variance(verdict.description.loss, len(curve.free))
        return Member(
            curve.expression,
            link,
            verdict.size,
            *whole.losses(outputs, verdict.corrections, link),
            verdict.corrections,
            outputs[:VALIDATION_ROWS].copy(),
            rule.length(verdict.description),
            Form.of(curve, len(rule.box), verdict.names),
            covariance=verdict.inverse_gram * (variance / rule.observations),
            scatter=(math.sqrt(variance) * self._unit_spread, noise.power, noise.offset),
            is_standard=verdict.is_standard,
            is_short=verdict.is_standard or verdict.description.structure <= _SHORT_STRUCTURE,
            unexplained=verdict.description.loss / rule.baseline,
            freedom=whole.observations - len(curve.free),
            form_price=verdict.description.structure,
        )

    def _refitted(self, curve: Curve, corrections: Array) -> Array:
        """The corrections, with those of each split's unseen rows found by really refitting."""
        rows, box = self._rough_rule.problem, self.rule.box
        sample, fitted = self._sample.head(rows.rows), outputs_of(curve.nodes, rows)[: rows.rows]
        changes, visits = np.zeros((2, rows.rows))
        for seen, unseen in sample.splits or sample.folds(_FOLDS, 1, seed=0):
            refit = curve.fitted(rows.with_labels(rows.target, rows.weights * seen), box, MOVING)
            changes += unseen * (outputs_of((refit or curve).nodes, rows)[: rows.rows] - fitted)
            visits += unseen
        return np.where(visits > 0, changes / visits.clip(1e-9), corrections)

    def written(self, expression: Expr) -> Expr:
        """The shortest way to write it. Of two as short, the one without a fraction in another."""
        simple = self._simplified(expression)
        cleared = without_inner_fractions(simple)
        return (
            simple if cleared == simple else min(self._simplified(cleared), simple, key=tree_size)
        )

    def _simplified(self, expression: Expr) -> Expr:
        def sign_of(part: Expr) -> int:
            return sign_in(to_formula(part), self.rule.box)

        return simplify(expression, self._operators, sign_of, self._indicators)

    @cached_property
    def _probes(self) -> Probes:
        return Probes(self._sample.problem, self.rule.box)

    @cached_property
    def _indicators(self) -> set[Expr]:
        inputs = self._whole.problem.inputs
        candidates = np.flatnonzero((self.rule.box == (0, 1)).all(axis=1)).tolist()
        return {variable(k) for k in candidates if not (inputs[k] % 1).any()}

    @cached_property
    def _unit_spread(self) -> float:
        """What turns the standard deviation in a row of average weight into the noise's spread."""
        logs = self._noise.log_precisions(self._sample)
        mean = self._sample.problem.mean(np.exp(logs - logs.max()))
        return math.exp((math.log(mean) + logs.max()) / 2)
