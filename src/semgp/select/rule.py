"""The rule of choice: the best formula is the one that describes the table in the fewest nats.

A description gives the formula's structure, its constants to the precision that they need, and
the residuals. docs/steered-search.md explains each part.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.operators import Op
from semgp.fitting.curves import Curvature, Curve
from semgp.fitting.measure import outputs_of, ranges_in, row_losses
from semgp.fitting.problem import Problem
from semgp.select.coincidences import count_coincidences
from semgp.select.prices import (
    UNDETERMINED_PRICE,
    coincidence_price,
    kinks_price,
    straying_price,
    structure_price,
    waves_price,
)
from semgp.select.reach import Straying
from semgp.select.validation import VALIDATION_ROWS, corrections_of, losses_of

# Instruments and numerical methods have systematic errors, which no number of rows averages away.
# Their presumed size, as a share of the target's spread: always, and where residuals are smooth.
_SYSTEMATIC_ERROR, _SMOOTH_ERROR = 1e-3, 1e-2
# So many rows still count in full below that size, so that an exact law beats any approximation.
_DECISIVE_ROWS = 8
_NO_HOLD = 10  # The rows have no hold on a constant whose variance is so many times its square.
_FEWEST_SMOOTH_OBSERVATIONS = 20  # Even a noiseless curve has about so many features to match.


class Description(NamedTuple):
    """What the rule needs to know about a fitted formula."""

    structure: float
    """In nats."""
    coincidences: int
    sensitivities: Array
    """The rise in loss from moving the constants by their own size, along each principal axis."""
    loss: float
    left_out_loss: float = 0.0
    """With each row predicted by the others, if that was measured."""
    straying: Straying = Straying(is_undefined=False, excess=0.0)
    least_variance: float = 0.0
    """Residuals below it make the description no shorter."""


class Rule(NamedTuple):
    problem: Problem
    """Weighted by the noise model."""
    box: Array
    observations: float
    baseline: float
    """The best constant's loss."""
    floor: float
    systematic_error: float = _SYSTEMATIC_ERROR
    leniency: float = 1.0
    """By how much the price of structure is divided."""
    own_noise: Callable[[Array], float] = lambda formula: 1.0
    """The factor on a formula's loss if its own values, and not the pilot's, set the weights."""

    @classmethod
    def of(cls, problem: Problem, box: Array, observations: float) -> Rule:
        level = np.full(problem.inputs.shape[1], problem.level)
        baseline, floor = _loss_of(level, problem), problem.floor
        return cls(problem, box, observations, max(baseline, floor), floor)

    def for_smooth_residuals(self, correlation: float) -> Rule:
        """With fewer observations, as the share of the residuals that neighbours explain rises."""
        smooth = correlation**2
        independent = self.observations * (1 - smooth) / (1 + smooth)
        return self._replace(
            observations=max(independent, min(self.observations, _FEWEST_SMOOTH_OBSERVATIONS)),
            systematic_error=self.systematic_error + _SMOOTH_ERROR * smooth,
        )

    def length(self, description: Description) -> float:
        """In nats, up to an amount that is the same for every formula."""
        n, sensitivities = self.observations, description.sensitivities
        spare = n - len(sensitivities)
        if spare < 1 < len(sensitivities):  # It could pass through every row.
            return math.inf
        unexplained = min(description.loss / self.baseline, 1)
        prices = description.structure + coincidence_price(description.coincidences, unexplained)
        prices = prices / self.leniency + straying_price(description.straying, unexplained)
        if not self.problem.family.has_scale:
            return prices + _precision(sensitivities, 1.0, n) + n * description.loss / 2
        variance = self.variance(description.loss, len(sensitivities))
        if description.left_out_loss:  # A second estimate, higher if constants rest on a few rows.
            variance = math.sqrt(variance) * math.sqrt(
                description.left_out_loss * max(spare, 1) / n
            )
        undetermined = int(np.count_nonzero(n * sensitivities < variance / _NO_HOLD))
        prices += UNDETERMINED_PRICE * max(undetermined - 1, 0)  # One may just be near zero.
        blurred = variance + n * self.systematic_error**2 * self.baseline
        decisive = min(_DECISIVE_ROWS, max(spare, 1))
        credited = max(variance, description.least_variance)
        residuals = decisive * math.log(credited) + (n - decisive) * math.log(blurred) + spare
        return prices + _precision(sensitivities, blurred, n) + residuals / 2

    def rough_length(self, curve: Curve, is_standard: bool) -> float:
        """Of a fitted curve as it stands, to tell which are worth a closer look."""
        return self.length(self.describe(curve, curve.curvature(self.problem), is_standard))

    def describe(self, curve: Curve, curvature: Curvature, is_standard: bool) -> Description:
        widths = _widths(curve, ranges_in(curve.nodes, self.box))
        with np.errstate(all="ignore"):
            scaled = np.nan_to_num(curvature.gram * widths * widths[:, None]).clip(-1e300, 1e300)
        unseen = waves_price(curve, self.problem) + kinks_price(curve, self.problem)
        return Description(
            structure_price(curve, len(self.box), is_standard) + unseen,
            count_coincidences(curve),
            np.linalg.eigvalsh(scaled).clip(0),
            self.loss(curve, curvature) * self.own_noise(curve.nodes),
        )

    def validate(self, curve: Curve, is_standard: bool) -> tuple[Description, Curvature, Array]:
        """The description with its left-out loss, the curvature, and the rows' corrections."""
        problem, rows = self.problem, self.problem.head(VALIDATION_ROWS)
        curvature, outputs = curve.curvature(problem, rows.rows), outputs_of(curve.nodes, rows)
        leverages = curvature.leverages
        if self.observations > problem.rows:  # Only one of a row's copies is left out.
            leverages = leverages / np.maximum(problem.weights[: rows.rows] * self.observations, 1)
        corrections = corrections_of(outputs, leverages, rows)
        description = self.describe(curve, curvature, is_standard)
        return self.with_corrections(description, curve, corrections), curvature, corrections

    def with_corrections(
        self, description: Description, curve: Curve, corrections: Array
    ) -> Description:
        """With the left-out loss that these changes to the first rows' outputs give."""
        rows = self.problem.head(len(corrections))
        losses = losses_of(outputs_of(curve.nodes, rows), corrections, rows)
        fitted, left_out = (max(loss, self.floor) for loss in losses)
        return description._replace(
            left_out_loss=min(description.loss * (left_out / fitted), 1e300)
        )

    def loss(self, curve: Curve, curvature: Curvature) -> float:
        if not self.problem.family.has_outliers:
            return max(curvature.loss, self.floor)
        return max(_loss_of(outputs_of(curve.nodes, self.problem), self.problem), self.floor)

    def variance(self, loss: float, constants: int) -> float:
        """The noise's variance in a row of average weight."""
        spare = max(self.observations - constants, 1)
        return loss * self.observations / spare if self.problem.family.has_scale else 1.0


def _loss_of(outputs: Array, problem: Problem) -> float:
    """The loss. An outlier counts as a value that has to be given anew, however far off it is.

    Under the Huber loss itself, a formula could pay for its size by reaching for one.
    """
    losses, threshold = row_losses(outputs, problem), problem.threshold
    if not problem.family.has_outliers:
        return problem.mean(losses)
    most = 3 * threshold**2  # That of a row at twice the threshold.
    spread = max(float(np.median(np.abs(problem.target - np.median(problem.target)))), threshold)
    anew = (spread / threshold) ** (2 * problem.mean(losses > most))
    return float(problem.mean(losses.clip(max=most)) * anew)


def _precision(sensitivities: Array, variance: float, observations: float) -> float:
    """The nats for the constants' digits. Rounding to a step d adds a variance of d^2/12."""
    logs = np.log(sensitivities + 1e-300) + math.log(observations / 3) - math.log(variance)
    return float(np.logaddexp(0, logs).sum()) / 2


def _widths(curve: Curve, ranges: Array) -> Array:
    """For each free constant, the span within which it has to be found.

    That is its own size. But a constant that is added only moves an origin, so it needs no more
    than the size of the sum: t - 2459000 in Julian days costs what t - 30 does.
    """
    nodes, sizes = curve.nodes, np.abs(curve.nodes["shift"])
    sums = np.flatnonzero((nodes["op"] == Op.ADD.value) | (nodes["op"] == Op.SUB.value))
    reaches = np.abs(ranges[sums]).max(axis=1)
    for side in ("left", "right"):
        sizes[nodes[side][sums]] = np.fmin(sizes[nodes[side][sums]], reaches)
    widths: Array = sizes[curve.free]
    return widths
