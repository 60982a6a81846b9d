"""Constants as a person would write them: exact where the data says so, and short otherwise.

Constants are fixed one by one, and the rest move to make up for each, as the loss's curvature
tells. The formula is then measured again, so the rounded one is the model.
"""

import bisect
import functools
import math
from collections.abc import Iterator

import numpy as np

from semgp.compiled.jit import kernel
from semgp.compiled.memory import Array
from semgp.expr.numbers import Exact, exact_numbers
from semgp.expr.operators import Op
from semgp.fitting.least_squares import CODES, FitBuffers, invert_gram, linearize, list_constants
from semgp.fitting.measure import is_admissible, outputs_of
from semgp.fitting.problem import Problem, loss_of
from semgp.search.steered.island import Island

_ROUNDING_SHARE = 1e-5  # Of the loss, for each constant.
_MOST_EVIDENCE = 12.0  # In squared standard errors: no nice number is believed further out.


def snapped(formula: Array, island: Island, snap: bool = True) -> Array:
    """With `snap` off, or where the formula is not at its best fit, constants are only rounded."""
    problem, formula = island.problem, _without_dust(formula, island)
    codes, gram, inverse, loss = _measured(formula, island)
    cells = np.column_stack([formula["scale"], formula["shift"]]).ravel()
    variance = problem.noise(loss)
    noise = variance / max(problem.rows - len(codes), 1) if snap else 0.0
    together = _fix_in_turn(cells[codes], inverse, noise, _ROUNDING_SHARE * variance)
    unlinked = np.diag(1 / (gram.diagonal() + 1e-300))
    apart = _fix_in_turn(cells[codes], unlinked, 0.0, 0.1 * _ROUNDING_SHARE * variance)
    for values, allowance in (together, apart):
        cells[codes] = values
        result = formula.copy()
        result["scale"], result["shift"] = cells[::2], cells[1::2]
        limit = loss + 1e-3 * variance + 2 * allowance
        if loss_of(outputs_of(result, problem), problem) <= limit and is_admissible(
            result, island.box
        ):
            return result
    return formula


def _without_dust(formula: Array, island: Island) -> Array:
    """An exact fit can leave a shift of 1e-17, which no row notices."""
    if not island.is_exact:
        return formula
    codes, gram, _, _ = _measured(formula, island)
    formula = formula.copy()
    for code, curvature in zip(codes, gram.diagonal(), strict=True):
        node = formula[code >> 1]
        is_shift = code & 1 and node["op"] != Op.CONSTANT
        if is_shift and 0 < node["shift"] ** 2 * curvature < island.strategy.floor:
            node["shift"] = 0
    return formula


def _measured(formula: Array, island: Island) -> tuple[Array, Array, Array, float]:
    """The constants' codes, their Gram matrix and its inverse, and the loss."""
    with island.scratch_pool.borrow() as scratch:
        count, loss = _curvature(island.problem, scratch.fit, formula)
        gram, inverse = scratch.fit.grams[:, :count, :count].copy()
        return (
            scratch.fit.lists[CODES, :count].copy(),
            gram,
            inverse,
            max(loss, island.strategy.floor),
        )


@kernel
def _curvature(problem: Problem, fit: FitBuffers, formula: Array) -> tuple[int, float]:
    count = list_constants(formula, fit.lists[CODES])
    loss = linearize(problem, fit, formula, count, (0, problem.inputs.shape[1]), 0)
    invert_gram(fit, count)
    return count, loss


def _fix_in_turn(
    values: Array, inverse: Array, noise: float, harmless: float
) -> tuple[Array, float]:
    """The new values, and the rise in loss that they should cause."""
    free, rise = list(range(len(values))), 0.0

    def fix(k: int, target: float) -> None:
        nonlocal rise, values, inverse
        if inverse[k, k] > 0:
            shares = inverse[k] / inverse[k, k]
            rise += (target - values[k]) ** 2 / inverse[k, k]
            values = values + (target - values[k]) * shares
            inverse = inverse - shares[:, None] * inverse[k]
            inverse[k] = inverse[:, k] = 0
        values[k] = target
        free.remove(k)

    with np.errstate(all="ignore"):
        while noise and free:
            errors = np.sqrt(inverse.diagonal() * noise).tolist()
            odds, target, k = max((*_nicest(float(values[k]), errors[k]), k) for k in free)
            if odds <= 0:
                break
            fix(k, target)
        for k in list(free):
            fix(k, _shortest(float(values[k]), math.sqrt(max(inverse[k, k], 0) * harmless)))
    return values, rise


def _shortest(value: float, leeway: float) -> float:
    for digits in range(3, 17):
        if abs((rounded := float(f"{value:.{digits}g}")) - value) <= leeway:
            return rounded
    return value


def _nicest(value: float, error: float) -> tuple[float, float]:
    """The likeliest nice number, after twice the log odds that it is no coincidence.

    A number is convincing if it lies much nearer than others as simple lie to each other.
    """
    best, size = (0.0, value), abs(value)
    if not 0 < 5 * error < size < math.inf:
        return best
    for number, spacing in _nice_numbers_near(size, error):
        distance = min(abs(number - size) / error, 1e9) ** 2
        if distance < _MOST_EVIDENCE:
            odds = 2 * math.log(spacing / error / 4) - distance
            best = max(best, (odds, math.copysign(number, value)))
    return best


def _nice_numbers_near(size: float, error: float) -> Iterator[tuple[float, float]]:
    """Named numbers, short decimals and their reciprocals, each with its kind's spacing."""
    named = _named_numbers()
    near = bisect.bisect(named, (size, math.inf))
    yield from named[max(near - 3, 0) : near + 3]
    unit = 10.0 ** math.floor(math.log10(size))
    for digits in range(7):
        if unit / 10**digits > 20 * error:
            yield float(f"{size:.{digits}e}"), unit / 10**digits / 3
        if digits < 5 and size / 10**digits > 1e4 * error:
            yield 1 / float(f"{1 / size:.{digits}e}"), size / 10**digits / 30


@functools.cache
def _named_numbers() -> list[tuple[float, float]]:
    """The numbers in order, each with about how far off lies another that is as simple."""

    def rarity(x: Exact) -> float:
        return float((x.ratio.numerator * x.ratio.denominator) ** 1.3 * (1, 6, 30)[abs(x.pi_power)])

    return sorted((value, value / rarity(exact)) for value, exact in exact_numbers().items())
