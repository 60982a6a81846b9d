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
from semgp.fitting.least_squares import FINISHING, MOVING
from semgp.fitting.measure import outputs_of, sign_in
from semgp.select.evidence import Evidence
from semgp.select.noise import NoiseModel
from semgp.select.reach import Probes
from semgp.select.rounding import rounded
from semgp.select.rule import Description, Rule
from semgp.select.validation import VALIDATION_ROWS, losses_of


class Verdict(NamedTuple):
    """A candidate as it would be delivered: simplified, fitted and rounded."""

    curve: Curve
    size: int
    description: Description
    inverse_gram: Array
    corrections: Array


class Member(NamedTuple):
    """A formula of a front, with scores over all the rows under the user's own weights."""

    expression: Expr
    size: int
    loss: float
    validation_loss: float
    """With each row predicted by constants that were fitted without it."""
    corrections: Array
    """For each of the first rows, how that would change its output."""
    length: float = math.nan
    constants: Array = np.empty(0)
    """The values of those that were fitted."""
    covariance: Array = np.empty((0, 0))
    scatter: tuple[float, float, float] | None = None
    """The noise's spread, power and offset."""


class Judge:
    """Judges candidates on a table's first `rows`, which are a fair sample of it."""

    def __init__(
        self,
        evidence: Evidence,
        box: Array,
        noise: NoiseModel,
        operators: Collection[Op],
        rows: int,
    ) -> None:
        self._whole = evidence.problem._replace(threshold=noise.threshold)
        self._sample, self._noise, self._operators = evidence.head(rows), noise, operators
        self.rule = rule = noise.rule(self._sample, box)
        self._rough_rule = rule._replace(problem=rule.problem.head(VALIDATION_ROWS))
        self._leaf_sizes = evidence.problem.leaf_sizes.tolist()
        self._probes = Probes(self._sample.problem, box)

    def verdict(self, expression: Expr, is_standard: bool) -> Verdict | None:
        """None if it has a pole within the data's range."""
        rule, written = self.rule, self._written(expression)
        for _ in range(2):  # Rounding to 0 or 1, or a change of sign, allows a simpler form.
            curve = Curve.of(written).fitted(rule.problem, rule.box, FINISHING)
            if curve is None:
                return None
            short = rounded(curve, curve.curvature(rule.problem), rule).expression
            if (written := self._written(short)) == short:
                break
        curve, size = Curve.of(written), tree_size(written, self._leaf_sizes)
        description, curvature, corrections = rule.validate(curve, is_standard)
        description = description._replace(straying=self._probes.straying(curve.nodes))
        return Verdict(curve, size, description, curvature.inverse, corrections)

    def rough_length(self, expression: Expr, is_standard: bool) -> float:
        """A length without simplifying or rounding, and from fewer rows, which is far quicker."""
        rule = self._rough_rule
        curve = Curve.of(expression).fitted(rule.problem, rule.box, MOVING)
        return rule.rough_length(curve, is_standard) if curve else math.inf

    def member(self, verdict: Verdict, rule: Rule) -> Member:
        """`rule` is the one that chose, which may count fewer observations than this judge's."""
        curve, noise = verdict.curve, self._noise
        variance = self.rule.variance(verdict.description.loss, len(curve.free))
        return Member(
            curve.expression,
            verdict.size,
            *losses_of(outputs_of(curve.nodes, self._whole), verdict.corrections, self._whole),
            verdict.corrections,
            rule.length(verdict.description),
            curve.values,
            covariance=verdict.inverse_gram * (variance / rule.observations),
            scatter=(math.sqrt(variance) * self._unit_spread, noise.power, noise.offset),
        )

    def _written(self, expression: Expr) -> Expr:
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
    def _indicators(self) -> set[Expr]:
        inputs = self._whole.inputs
        candidates = np.flatnonzero((self.rule.box == (0, 1)).all(axis=1)).tolist()
        return {variable(k) for k in candidates if not (inputs[k] % 1).any()}

    @cached_property
    def _unit_spread(self) -> float:
        """What turns the standard deviation in a row of average weight into the noise's spread."""
        logs = self._noise.log_precisions(self._sample)
        mean = self._sample.problem.mean(np.exp(logs - logs.max()))
        return math.exp((math.log(mean) + logs.max()) / 2)
