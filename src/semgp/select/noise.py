"""Noise models, which compete as likelihoods: each gives the rows their weights."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import NODE
from semgp.fitting.curves import Curve
from semgp.fitting.least_squares import FINISHING, MOVING
from semgp.fitting.measure import outputs_of
from semgp.fitting.problem import Problem
from semgp.select.candidates import Candidates
from semgp.select.evidence import Evidence
from semgp.select.rule import Rule

# Counts have a power of 1/2, and measurements to a given number of digits a power of 1.
# Each comes with its price in nats, as does any other departure from even noise.
_POWER_PRICES = {0.0: 0.0, 0.5: 3.0, 1.0: 1.5}
_OFFSET_PRICE, _GAPS_PRICE = 2.0, 3.0
_OFFSET_QUANTILES = (0.2, 0.5)
_FIRST_GAP_WEIGHT = 1e-30  # As good as none, so that a law on the complete rows shows.
_SAMPLE_ROWS = 1024
_MOST_ROUNDS = 8
_SETTLED = 0.1  # A change in nats that is not worth another round.
_NO_PILOT = np.empty(0, NODE)


class _Pilot(NamedTuple):
    curve: Curve
    is_standard: bool


class NoiseModel(NamedTuple):
    """The noise's standard deviation is in proportion to (f^2 + offset^2)^(power/2)."""

    pilot: Array = _NO_PILOT
    """The formula that gives f. Until there is one, the target stands in."""
    power: float = 0.0
    offset: float = 0.0
    gap_weight: float = 1.0
    """For rows with a filled-in value, whose error adds to their noise."""
    threshold: float = 0.0
    """For the Huber loss."""

    @property
    def price(self) -> float:
        growth = _POWER_PRICES[self.power] + _OFFSET_PRICE * (self.offset > 0)
        return growth + _GAPS_PRICE * (self.gap_weight < 1)

    @property
    def is_even(self) -> bool:
        return self.power == 0 and self.gap_weight == 1

    def log_precisions(self, evidence: Evidence) -> Array:
        """For each row, minus the logarithm of its variance, but for a shared factor."""
        problem, logs = evidence.problem, evidence.gaps * math.log(self.gap_weight)
        if self.power:
            values = outputs_of(self.pilot, problem) if len(self.pilot) else problem.target
            # A pilot that may have poles was fitted to a sample, and can be undefined beyond it.
            values = values[: problem.rows]
            values = np.where(np.isnan(values), problem.target, values)
            logs = logs - 2 * self.power * _log_sizes(values, self.offset)
        return np.asarray(logs)

    def weigh(self, evidence: Evidence) -> Problem:
        """The problem whose least loss is the greatest likelihood under this noise."""
        problem = evidence.problem._replace(threshold=self.threshold)
        if self.is_even:
            return problem
        logs = self.log_precisions(evidence)
        return problem.with_labels(problem.target, problem.weights * np.exp(logs - logs.max()))

    def rule(self, evidence: Evidence, box: Array) -> Rule:
        """The rule for these rows under this noise."""
        rule = Rule.of(self.weigh(evidence), box, evidence.observations)
        rule = rule._replace(leniency=evidence.leniency)
        return (
            rule._replace(own_noise=self._own_noise(evidence.head(_SAMPLE_ROWS)))
            if self.power
            else rule
        )

    def _own_noise(self, sample: Evidence) -> Callable[[Array], float]:
        """Under a good pilot's weights even a constant would pass, by fitting the small values."""
        problem, weighted = sample.problem, self.weigh(sample)
        pilots = self._replace(gap_weight=1.0).log_precisions(sample)

        def factor(formula: Array) -> float:
            values = outputs_of(formula, problem)[: problem.rows]
            logs = -2 * self.power * _log_sizes(values, self.offset) - pilots
            with np.errstate(all="ignore"):
                squares = (problem.target - values) ** 2 + weighted.floor
                ratio = weighted.mean(squares * np.exp(logs - problem.mean(logs))) / weighted.mean(
                    squares
                )
            return max(ratio, 1.0) if ratio < 1e100 else 1e100

        return factor


def first_noise(problem: Problem) -> NoiseModel:
    """Even noise. A robust loss takes its threshold from the target's own spread."""
    return NoiseModel(threshold=_threshold(problem, problem.target - np.median(problem.target)))


def relative_noise(problem: Problem) -> list[NoiseModel]:
    """Noise in proportion to the target, but for its smallest values if it reaches zero."""
    sizes = np.abs(problem.target[problem.target != 0])
    if not len(sizes):
        return []
    reaches_zero = problem.target.min() <= 0 <= problem.target.max()
    offset = float(np.quantile(sizes, _OFFSET_QUANTILES[0])) if reaches_zero else 0.0
    return [NoiseModel(power=1.0, offset=offset)]


def likeliest_noise(
    evidence: Evidence, box: Array, candidates: Candidates, current: NoiseModel, may_grow: bool
) -> NoiseModel:
    """The noise model that, with the best of the formulas under it, describes the rows best."""
    sample, family = evidence.head(_SAMPLE_ROWS), evidence.problem.family
    may_be_uneven = evidence.problem.is_least_squares and (may_grow or _has_few_gaps(sample))
    if not (may_be_uneven or family.threshold):
        return current
    groups = [
        [_Pilot(Curve.of(each), is_standard) for each in expressions]
        for expressions, is_standard in ((candidates.searched, False), (candidates.standard, True))
    ]
    if family.threshold:
        # Outliers may hide a trend until the threshold tightens, so the constant gets no start.
        shaped = [x for group in groups for x in group if len(x.curve.nodes) > 1] or groups[0]
        pilot = _best_pilot(shaped, current.rule(sample, box))
        *_, (_, noise) = _refinements(sample, box, pilot, current, may_grow=False)
        return noise
    # A pilot and its weights confirm each other, so several pairs get a start.
    starts = [
        NoiseModel(),
        *([current] if current.power else relative_noise(sample.problem) * may_grow),
    ]
    starts += [NoiseModel(gap_weight=_FIRST_GAP_WEIGHT)] * _has_few_gaps(sample)
    rivals: list[tuple[float, NoiseModel]] = []
    for start in starts:
        rule = start.rule(sample, box)
        for group in filter(None, groups):
            rivals += _refinements(sample, box, _best_pilot(group, rule), start, may_grow)
    return min(rivals, key=lambda rival: rival[0])[1]


def _best_pilot(pilots: Sequence[_Pilot], rule: Rule) -> _Pilot:
    fits = (_Pilot(x.fitted(rule.problem, rule.box, MOVING) or x, kind) for x, kind in pilots)
    return min(fits, key=lambda fit: rule.rough_length(*fit))


def _refinements(
    sample: Evidence, box: Array, start: _Pilot, noise: NoiseModel, may_grow: bool
) -> Iterator[tuple[float, NoiseModel]]:
    """Fit the formula and the noise in turn, giving each noise model and its length."""
    rule, (pilot, is_standard), before = noise.rule(sample, box), start, math.inf
    for _ in range(_MOST_ROUNDS):
        pilot = pilot.fitted(rule.problem, box, FINISHING) or pilot
        # Weights that come from the target itself are no likelihood.
        is_likelihood = len(noise.pilot) or not noise.power
        length = (
            _length(_Pilot(pilot, is_standard), noise, sample, rule) if is_likelihood else 1e300
        )
        yield length, noise
        if abs(length - before) < _SETTLED:
            return
        before, noise = length, _fitted_noise(pilot.nodes, sample, may_grow)
        rule = noise.rule(sample, box)


def _length(pilot: _Pilot, noise: NoiseModel, sample: Evidence, rule: Rule) -> float:
    """The description's length, with what uneven weights add to it or save."""
    problem, logs = sample.problem, noise.log_precisions(sample)
    logs = logs - logs.max()
    unevenness = math.log(problem.mean(np.exp(logs))) - problem.mean(logs)
    # Setting rows aside must not lower the loss that counts as exact.
    floor = noise._replace(gap_weight=1.0).weigh(sample).floor
    rule = rule._replace(systematic_error=0.0, floor=floor)
    length = rule.length(rule.validate(*pilot)[0])
    return length + sample.observations * unevenness / 2 + noise.price


def _fitted_noise(pilot: Array, sample: Evidence, may_grow: bool) -> NoiseModel:
    """The noise model under which a formula's residuals are likeliest."""
    problem = sample.problem
    values = outputs_of(pilot, problem)[: problem.rows]
    errors = problem.target - values
    if problem.family.threshold:
        return NoiseModel(threshold=_threshold(problem, errors))
    return _likeliest(values, errors, sample, may_grow)._replace(pilot=pilot)


def likeliest_growth(values: Array, errors: Array, rows: Problem) -> tuple[float, float]:
    """The power and the offset by which these errors grow with these values."""
    noise = _likeliest(values, errors, Evidence(rows, rows.rows, np.zeros(rows.rows, bool)), True)
    return noise.power, noise.offset


def _likeliest(values: Array, errors: Array, sample: Evidence, may_grow: bool) -> NoiseModel:
    problem, gaps = sample.problem, sample.gaps
    growths = _growths(values, problem) if may_grow else []
    log_squares, rivals = np.log(errors**2 + 1e-9 * problem.floor), []
    for power, offset in [(0.0, 0.0), *growths]:
        logs = -2 * power * _log_sizes(values, offset)
        peak = (log_squares + logs).max()
        squares = np.exp(log_squares + logs - peak)
        for weight in (1.0, *([_gap_weight(squares, sample)] if _has_few_gaps(sample) else [])):
            noise = NoiseModel(_NO_PILOT, power, offset, weight)
            variance = problem.mean(squares * np.where(gaps, weight, 1))
            misfit = math.log(variance) + peak - problem.mean(logs + gaps * math.log(weight))
            rivals.append((sample.observations * misfit / 2 + noise.price, noise))
    return min(rivals, key=lambda rival: rival[0])[1]


def _growths(values: Array, problem: Problem) -> list[tuple[float, float]]:
    """The powers and offsets worth trying, given a formula's values."""
    least = _least_offset(problem)
    offsets = {least, *np.quantile(np.abs(values), _OFFSET_QUANTILES).clip(least).tolist()}
    return [(power, offset) for power in _POWER_PRICES if power for offset in sorted(offsets)]


def _least_offset(problem: Problem) -> float:
    """A target of zero is known only to be below the least that is not, so it has some noise."""
    sizes = np.abs(problem.target)
    return 0.0 if sizes.all() or not sizes.any() else float(sizes[sizes > 0].min())


def _log_sizes(values: Array, offset: float) -> Array:
    return np.asarray(np.log(np.hypot(values, offset).clip(1e-150, 1e150)))


def _has_few_gaps(sample: Evidence) -> bool:
    """Whether rows with gaps exist, and complete rows outnumber them and so set the standard."""
    return 0 < sample.problem.mean(sample.gaps) < 0.5


def _gap_weight(squares: Array, sample: Evidence) -> float:
    problem, gaps = sample.problem, sample.gaps
    complete, filled = (problem.mean(squares * x) / problem.mean(x) for x in (~gaps, gaps))
    return min(max(complete / (filled + 1e-300), 1e-100), 1.0)


def _threshold(problem: Problem, errors: Array) -> float:
    """Where a robust loss should turn from square to straight."""
    if not problem.family.threshold:
        return 0.0
    spread = np.abs(problem.target - np.median(problem.target))
    # Most targets may be equal, as with counts that are mostly zero, or be fitted exactly.
    least = 1e-6 * float(np.median(spread)) or float(spread.mean()) or 1.0
    return max(problem.family.threshold * float(np.median(np.abs(errors))), least)
