"""How far to trust a formula: its noise, its held-out errors, and the user's error bars."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from semgp.compiled.memory import Array
from semgp.estimators.request import Request
from semgp.expr.numbers import to_digits
from semgp.fitting.losses import relinked
from semgp.fitting.problem import Problem
from semgp.model.estimates import Noise
from semgp.select.member import Member
from semgp.select.noise import likeliest_growth

_IMPLAUSIBLE = 1e-3  # If so large a chi-squared is less likely, the error bars are too small.
_INSEPARABLE = 0.9999  # A correlation. Either error is then 70 times what it would be alone.
_VAGUE = 0.25  # Of its value. With a smaller error a parameter is known, however correlated.
_MOST_QUANTILES = 199  # Steps of half a percent.
_FEWEST_FOR_A_SHAPE = 50  # Rows. Fewer cannot show that errors are not normal.
_NOT_NORMAL = 9.2  # Jarque and Bera's statistic passes this once in a hundred normal samples.
# The search fitted the form to the same rows. So many nats of its price cost a degree of freedom.
_NATS_A_DEGREE = 5.0


class Uncertainty(NamedTuple):
    member: Member
    noise: Noise | None = None
    factor: float = 1.0
    """For the covariance, if error bars and not the residuals set its scale."""
    scores: Mapping[str, float] = {}
    widening: float = 1.0
    """The factor on error bars that the residuals belie."""
    grows: bool = False
    """Whether the noise grows with the value, though the fit took it to be even."""

    def remarks(self, names: Sequence[str]) -> Iterator[str]:
        member = self.member
        if open_names := [names[k] for k in member.undetermined]:
            yield (
                f"The rows leave {open_names[0]} open: it has no effect on the fit."
                if len(open_names) == 1
                else f"{', '.join(open_names[:-1])} and {open_names[-1]} cannot be told apart: "
                "other values fit as well. Give one of them a number."
            )
        elif member.origin != "terms":
            errors = np.sqrt(member.covariance.diagonal())
            vague = np.flatnonzero(errors > _VAGUE * np.abs(member.constants)).tolist()
            for j, k in itertools.combinations(vague, 2):
                if abs(member.covariance[j, k]) > _INSEPARABLE * errors[j] * errors[k] > 0:
                    yield f"{names[j]} and {names[k]} can hardly be told apart by these rows."
                    break
        if self.grows:
            yield "The noise seems to grow with the value; loss='relative' allows for that."
        if self.widening > 1:
            yield (
                f"The rows scatter {self.widening:.2g} times as widely as their error bars allow, "
                "so the errors are scaled up by that. The form may be wrong."
            )


def uncertainty_of(member: Member, request: Request) -> Uncertainty:
    data, problem = request.data, request.evidence.problem
    if len(data.classes):
        return Uncertainty(member)
    rows, fitted, left_out = _predictions(member, request)
    is_plain = member.scatter and problem.is_least_squares and request.exposure is None
    if is_plain and data.has_sigma:
        return _under_error_bars(member, request, rows, fitted)
    if not is_plain:
        return Uncertainty(member, _held_out_noise(rows, left_out))
    if member.freedom <= 0:
        return Uncertainty(member, factor=math.nan)
    spread, power, offset = member.scatter or (0, 0, 0)
    freedom = max(member.freedom - member.form_price / _NATS_A_DEGREE, min(member.freedom, 2))
    noise = Noise(spread * math.sqrt(member.freedom / freedom), power, offset, freedom)
    grows = False
    if member.origin == "given" and not power and member.loss > problem.floor:
        scale = _scale(rows, fitted, rows.target - fitted)
        if grows := scale.power > 0:  # The fit was plain least squares, but the interval can tell.
            spread = scale.spread * math.sqrt(request.evidence.observations / freedom)
            noise = Noise(spread, power := scale.power, offset := scale.offset, freedom)
    with np.errstate(all="ignore"):
        errors = (rows.target - left_out) / noise.standard_deviation(fitted)
    if member.mixed or member.loss <= problem.floor or _may_be_normal(errors):
        return Uncertainty(member, noise, grows=grows)
    quantiles = _quantiles(errors, rows.weights)
    return Uncertainty(member, Noise(noise.spread, power, offset, freedom, quantiles), grows=grows)


def _predictions(member: Member, request: Request) -> tuple[Problem, Array, Array]:
    """The first rows in the target's own units, their fitted values, and their held-out ones."""
    data, count = request.data, len(member.corrections)
    rows = Problem.of(
        request.evidence.problem.inputs[:0],
        data.target[:count],
        data.rows.weights[:count],
        np.empty(0),
    )
    exposure, places = request.exposure, data.rows.places[:count]
    amounts = 1 if exposure is None else data.matrix[places, int(exposure.value)]
    outputs, limits = member.outputs[:count], request.output_range or (-math.inf, math.inf)
    fitted, left_out = (
        (amounts * relinked(each, member.link, "identity")).clip(*limits)
        for each in (outputs, outputs + member.corrections)
    )
    return rows, fitted, left_out


def _under_error_bars(
    member: Member, request: Request, rows: Problem, fitted: Array
) -> Uncertainty:
    weights, freedom = request.data.rows.weights, member.freedom
    chi_squared = float(weights.sum()) * member.loss
    scores = {"chi_squared": chi_squared}
    scores |= {"reduced_chi_squared": chi_squared / freedom} if freedom > 0 else {}
    is_belied = freedom > 0 and chdtrc(freedom, chi_squared) < _IMPLAUSIBLE
    widening = math.sqrt(chi_squared / freedom) if is_belied else 1.0
    spread = member.scatter[0] if member.scatter else 1.0
    factor = (widening / spread) ** 2 * request.evidence.observations / float(weights.sum())
    # A new row's error bar is not known, so it is taken to be like those of its neighbours.
    evenly = rows.with_labels(rows.target, np.ones(rows.rows))
    typical = _scale(evenly, fitted, widening / np.sqrt(weights[: rows.rows]))
    noise = Noise(typical.spread, typical.power, typical.offset, freedom if is_belied else None)
    return Uncertainty(member, noise, factor, scores, widening)


def _held_out_noise(rows: Problem, left_out: Array) -> Noise | None:
    errors = rows.target - left_out
    if rows.rows < 2 or not np.abs(errors).max() < 1e150:
        return None
    scale = _scale(rows, left_out, errors)
    errors = errors / (scale.standard_deviation(left_out) + 1e-300)
    return Noise(scale.spread, scale.power, scale.offset, None, _quantiles(errors, rows.weights))


def _scale(rows: Problem, values: Array, errors: Array) -> Noise:
    """How the errors' size goes with the values."""
    power, offset = likeliest_growth(values, errors, rows)
    sizes = Noise(1, power, offset).standard_deviation(values).clip(1e-150)
    return Noise(
        math.sqrt(min(rows.mean((errors / sizes).clip(-1e150, 1e150) ** 2), 1e300)), power, offset
    )


def _may_be_normal(errors: Array) -> bool:
    if len(errors) < _FEWEST_FOR_A_SHAPE or not 0 < errors.std() < 1e50:
        return True
    scaled = (errors - errors.mean()) / errors.std()
    skewness, kurtosis = np.mean(scaled**3), np.mean(scaled**4) - 3
    return bool(len(errors) * (skewness**2 / 6 + kurtosis**2 / 24) < _NOT_NORMAL)


def _quantiles(errors: Array, weights: Array) -> tuple[float, ...]:
    """A new error is as likely to fall in any of the gaps that the seen ones leave."""
    order, count = errors.argsort(), min(len(errors), _MOST_QUANTILES)
    shares = weights[order] * len(errors)
    ranks = (shares.cumsum() - shares / 2 + 0.5) / (len(errors) + 1)
    values = np.interp(np.arange(1, count + 1) / (count + 1), ranks, errors[order])
    return tuple(to_digits(x, 4) for x in values.tolist())
