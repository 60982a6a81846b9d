"""Constants as a person would write them: exact where the data says so, and short otherwise.

Constants are fixed one by one, and the rest move to make up for each, as the loss's curvature
tells. The formula is then measured again, so the rounded one is the model.
"""

import bisect
import functools
import math

import numpy as np

from semgp.compiled.jit import kernel
from semgp.compiled.memory import Array
from semgp.expr.numbers import exact_numbers
from semgp.search.problem import Problem
from semgp.search.steered.fitting import CODES, Bench, invert_gram, linearize, list_constants
from semgp.search.steered.habitat import Island
from semgp.search.steered.measure import is_tame, loss_of, outputs_of

_ROUNDING_SHARE = 1e-5  # Of the loss, for each constant.
_MOST_EVIDENCE = 12.0  # In squared standard errors: no nice number is believed further out.


def snapped(formula: Array, island: Island, snap: bool = True) -> Array:
    """With `snap` off, or where the formula is not at its best fit, constants are only rounded."""
    problem = island.problem
    with island.workshops.borrow() as shop:
        count, loss = _curvature(problem, shop.bench, formula)
        codes = shop.bench.lists[CODES, :count].copy()
        curvatures, inverse = (
            shop.bench.grams[0].diagonal()[:count].copy(),
            shop.bench.grams[1, :count, :count].copy(),
        )
    loss = max(loss, island.style.floor)
    cells = np.column_stack([formula["scale"], formula["shift"]]).ravel()
    variance = problem.noise(loss)
    noise = variance / max(problem.rows - count, 1)
    for values, allowance in (
        _fix_in_turn(cells[codes], inverse, noise * snap, _ROUNDING_SHARE * variance),
        _fix_in_turn(
            cells[codes], np.diag(1 / (curvatures + 1e-300)), 0.0, 0.1 * _ROUNDING_SHARE * variance
        ),
    ):
        cells[codes] = values
        result = formula.copy()
        result["scale"], result["shift"] = cells[::2], cells[1::2]
        is_close = (
            loss_of(outputs_of(result, problem), problem) <= loss + 1e-3 * variance + 2 * allowance
        )
        if is_close and is_tame(result, island.box):
            return result
    return formula


@kernel
def _curvature(problem: Problem, bench: Bench, formula: Array) -> tuple[int, float]:
    count = list_constants(formula, bench.lists[CODES])
    loss = linearize(problem, bench, formula, count, (0, problem.inputs.shape[1]), 0)
    invert_gram(bench, count)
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
    size = abs(value)
    if not 0 < 5 * error < size < math.inf:
        return 0.0, value
    named, spacings = _named_numbers()
    near = bisect.bisect(named, size)
    candidates = [
        (named[k], spacings[k]) for k in range(max(near - 3, 0), min(near + 3, len(named)))
    ]
    unit = 10.0 ** math.floor(math.log10(size))
    candidates += [
        (float(f"{size:.{d}e}"), unit / 10**d / 3) for d in range(7) if unit / 10**d > 20 * error
    ]
    candidates += [
        (1 / float(f"{1 / size:.{d}e}"), size / 10**d / 30)
        for d in range(5)
        if size / 10**d > 1e4 * error
    ]
    best = 0.0, value
    for number, spacing in candidates:
        distance = min(abs(number - size) / error, 1e9) ** 2
        if distance < _MOST_EVIDENCE:
            best = max(
                best, (2 * math.log(spacing / error / 4) - distance, math.copysign(number, value))
            )
    return best


@functools.cache
def _named_numbers() -> tuple[list[float], list[float]]:
    """The numbers in order, and about how far from each lies another that is as simple."""
    numbers = sorted(exact_numbers().items())
    rarities = (1, 6, 30)
    return [value for value, _ in numbers], [
        value / ((x.ratio.numerator * x.ratio.denominator) ** 1.3 * rarities[abs(x.pi_power)])
        for value, x in numbers
    ]
