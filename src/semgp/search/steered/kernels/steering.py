"""Choosing where a formula should grow, and by what.

Adding `e*g` to a node, or multiplying it by `1 + e*g`, moves the output along `u*g`, where `u`
is the node's adjoint, or that times its value. With `Q` an orthonormal basis of the slopes by
the constants, the loss that refitting would remove is about

    <r, u*g>^2 / (|u*g|^2 - |Q(u*g)|^2).

A rough form of this ranks the whole pool, and the exact one is worked out for its best few.
"""

import math
from typing import NamedTuple

import numpy as np

from semgp.compiled import algebra
from semgp.compiled.algebra import TILE, adjacent_rows, dot, listed_rows, mix, multiply, put_tile
from semgp.compiled.jit import compiled
from semgp.compiled.lanes import Lanes
from semgp.compiled.memory import LANES, Array, Record, address, aligned_zeros, on_stack
from semgp.compiled.streams import below, uniform
from semgp.compiled.vectorize import Row, steps, vectorized
from semgp.expr.evaluate import Operand, operand
from semgp.fitting.formula import is_exponent
from semgp.fitting.least_squares import RIDGE, FitBuffers, orthonormal_row
from semgp.search.steered.kernels.fragments import PartBuffers, Pool

_SITES = TILE
_SHORTLIST = 32
_JOINING_NODES = 4
# In `SteeringBuffers.rows`: four tiles with a row for each site, the residual, and the basis.
_U, _U_SQUARED, _U_RESIDUAL, _U_NOVEL = range(0, 4 * _SITES, _SITES)
_RESIDUAL = 4 * _SITES
_BASIS = _RESIDUAL + 1

SITE = np.dtype(
    [("place", np.int64), ("multiplies", np.bool_)]
    + [(name, np.float64) for name in ("norm", "novelty", "pull")],
    align=True,
)


class SteeringBuffers(NamedTuple):
    """Scratch for steering, in single precision where it is long."""

    rows: Array
    products: Array
    rough: Array
    exact: Array
    sites: Array
    correction: Array
    """How each constant should move to make way for the chosen growth."""

    @classmethod
    def of(cls, constants: int, fragments: int, rows: int) -> SteeringBuffers:
        order = constants + 2 * TILE
        return cls(
            rows=aligned_zeros(_BASIS + order, rows + LANES, dtype=np.float32),
            products=aligned_zeros(order, rows + LANES, dtype=np.float32),
            rough=np.zeros((fragments, 3 * _SITES)),
            exact=np.zeros((_SHORTLIST, order)),
            sites=np.zeros(_SITES, SITE),
            correction=np.zeros((1, order)),
        )


class Growth(NamedTuple):
    """Add `step*(fragment - its mean) + offset` to a node, or multiply by 1 plus that."""

    place: int
    multiplies: bool
    fragment: int
    """-1 for none: the node only gains a constant."""
    step: float
    offset: float


@vectorized()
def _scaled_product(out: Row, a: Row, b: Operand, count: Lanes) -> None:
    for i in steps(count):
        out[i] = a[i] * b.at(i)


@compiled
def steer(
    formula: Array,
    constants: int,
    fit: FitBuffers,
    trial: PartBuffers,
    pool: Pool,
    steering: SteeringBuffers,
    only_at: int,
    stream: Array,
) -> Growth:
    """The most promising growth of a linearized formula. Its place is -1 if there is none."""
    count = trial.rows
    error = _orthonormalize(fit, constants, steering.rows, count)
    sites = 1 if only_at >= 0 else _SITES
    for k in range(sites):
        _pick_site(formula, only_at, steering.sites[k], stream)
        _fill_site_rows(formula, constants, fit, trial, steering, k)
    _screen(pool, steering, count)
    best, growth = 0.0, Growth(-1, False, -1, 0.0, 0.0)
    shortlist = on_stack(_SHORTLIST, np.int64)
    for k in range(sites):
        site = steering.sites[k]
        if site.norm == 0:
            continue
        _shortlist(pool, steering.rough, k, shortlist, stream)
        score, entry, step = _best_exact_gain(
            pool, steering, constants, k, shortlist, count, stream
        )
        if score > best:
            best, fragment = score, shortlist[entry] if entry >= 0 else -1
            offset = _correct_constants(
                fit, steering, constants, k, entry, step * error, error, count
            )
            step = step * error / site.norm / pool.fragments[fragment].spread
            growth = Growth(site.place, site.multiplies, fragment, step, offset)
    dots = 3 * _SITES * len(pool.fragments) + sites * (len(shortlist) + 16) * (constants + 3)
    fit.work[0] += dots * (0.014 * count + 2.5) + 0.06 * count * constants**2
    return growth


@compiled
def _orthonormalize(fit: FitBuffers, constants: int, rows: Array, count: int) -> float:
    """Fill the basis, and the unit residual that refitting cannot remove. Return its length."""
    algebra.cholesky(fit.gram, constants + 1, RIDGE, fit.factor)
    for k in range(constants + 1):
        row = orthonormal_row(fit, k, count)
        mix(address(rows, _BASIS + k if k < constants else _RESIDUAL, 0), 1.0, row, 0.0, row, count)
    return float(fit.factor[constants, constants])


@compiled
def _pick_site(formula: Array, only_at: int, site: Record, stream: Array) -> None:
    place = len(formula) - 1 if uniform(stream) < 0.15 else below(stream, len(formula))
    place += is_exponent(formula, place)  # Exponents stay plain numbers.
    site.place = only_at if only_at >= 0 else place
    site.multiplies = only_at < 0 and uniform(stream) < 0.55


@compiled
def _fill_site_rows(
    formula: Array,
    constants: int,
    fit: FitBuffers,
    trial: PartBuffers,
    steering: SteeringBuffers,
    k: int,
) -> None:
    """Fill a site's rows: `u` at unit length, and what a new constant there could explain."""
    site, rows, count = steering.sites[k], steering.rows, trial.rows
    raw = address(fit.tape, len(fit.tape) - 1, 0)
    value = operand(formula, site.place, trial.inputs, trial.start, fit.tape)
    factor = value if site.multiplies else Operand(value.row, 0.0, 1.0)
    adjoint = address(fit.tape, fit.adjoint_rows[site.place], 0)
    _scaled_product(raw, adjoint, factor, count)
    site.norm = math.sqrt(dot(raw, raw, count))
    if not 1e-150 < site.norm < 1e150:
        site.norm = 0.0
        return
    u, novel = address(rows, _U + k, 0), address(rows, _U_NOVEL + k, 0)
    mix(u, 1 / site.norm, raw, 0.0, raw, count)
    mix(novel, 1.0, u, 0.0, u, count)
    for j in range(constants):
        axis = address(rows, _BASIS + j, 0)
        mix(novel, 1.0, novel, -dot(novel, axis, count), axis, count)
    site.novelty = math.sqrt(dot(novel, novel, count))
    mix(novel, 1 / site.novelty if site.novelty > 1e-3 else 0.0, novel, 0.0, novel, count)
    residual, along = address(rows, _RESIDUAL, 0), address(rows, _U_RESIDUAL + k, 0)
    site.pull = dot(residual, novel, count)
    mix(along, 1.0, residual, -site.pull, novel, count)
    multiply(along, along, u, count)
    multiply(address(rows, _U_SQUARED + k, 0), u, u, count)


@compiled
def _screen(pool: Pool, steering: SteeringBuffers, count: int) -> None:
    """For each fragment and site: <r, u*g>, <u, u*g> and |u*g|^2."""
    along = adjacent_rows(steering.rows, _U_RESIDUAL)
    squared = adjacent_rows(steering.rows, _U_SQUARED)
    for first in range(0, len(pool.fragments), TILE):
        values = adjacent_rows(pool.values, first)
        put_tile(steering.rough, first, 0, algebra.tile_dots(values, along, count), False)
        put_tile(steering.rough, first, _SITES, algebra.tile_dots(values, squared, count), False)
        squares = algebra.tile_square_dots(values, squared, count)
        put_tile(steering.rough, first, 2 * _SITES, squares, False)


@compiled
def _shortlist(pool: Pool, rough: Array, k: int, shortlist: Array, stream: Array) -> None:
    """The roughly best fragment from each of as many interleaved groups."""
    scores = on_stack(_SHORTLIST, np.float64)
    scores[:] = -1.0
    shortlist[:] = 0
    group = 0
    for place in range(len(pool.fragments)):
        sums, fragment = address(rough, place, k), pool.fragments[place]
        variance = sums[2 * _SITES] * 1.0001 - sums[_SITES] ** 2
        price = variance * (fragment.size + _JOINING_NODES)
        score = sums[0] ** 2 / price * (0.3 + uniform(stream))
        if fragment.length and score > scores[group]:
            scores[group], shortlist[group] = score, place
        group = group + 1 if group + 1 < len(shortlist) else 0
        fragment.merit *= 0.995


@compiled
def _best_exact_gain(
    pool: Pool,
    steering: SteeringBuffers,
    constants: int,
    k: int,
    shortlist: Array,
    count: int,
    stream: Array,
) -> tuple[float, int, float]:
    """The best gain a node at one site: its score, shortlist entry and step in unit lengths."""
    rows, exact, u = steering.rows, steering.exact, address(steering.rows, _U + k, 0)
    for j in range(constants + 1):
        axis = address(rows, _BASIS + j if j < constants else _U_NOVEL + k, 0)
        multiply(address(steering.products, j, 0), u, axis, count)
    for i in range(0, len(shortlist), TILE):
        values = listed_rows(pool.values, shortlist, i)
        for j in range(0, constants + 1, TILE):
            tile = algebra.tile_dots(values, adjacent_rows(steering.products, j), count)
            put_tile(exact, i, j, tile, False)
    best, winner, step = steering.sites[k].pull ** 2 * uniform(stream), -1, 0.0
    for entry in range(len(shortlist)):
        fragment = pool.fragments[shortlist[entry]]
        sums = address(steering.rough, shortlist[entry], k)
        novel = sums[2 * _SITES]
        for j in range(constants + 1):
            novel -= exact[entry, j] ** 2
        if fragment.length and novel > 5e-6 * sums[2 * _SITES]:
            gain = sums[0] ** 2 / novel
            score = gain / (fragment.size + _JOINING_NODES) * (1 + uniform(stream))
            fragment.merit += 0.02
            if score > best:
                best, winner, step = score, entry, sums[0] / novel
    if winner >= 0:
        pool.fragments[shortlist[winner]].merit += 0.1
    return best, winner, step


@compiled
def _correct_constants(
    fit: FitBuffers,
    steering: SteeringBuffers,
    constants: int,
    k: int,
    entry: int,
    step: float,
    error: float,
    count: int,
) -> float:
    """Set the constants' correction for a step, and return the offset that goes with it."""
    site, correction = steering.sites[k], address(steering.correction, 0, 0)
    offset, entry = 0.0, max(entry, 0)
    if site.novelty > 1e-3:
        offset = (site.pull * error - step * steering.exact[entry, constants]) / site.novelty
    for j in range(constants):
        overlap = dot(
            address(steering.rows, _U + k, 0), address(steering.rows, _BASIS + j, 0), count
        )
        correction[j] = -step * steering.exact[entry, j] - offset * overlap
    algebra.solve_upper(fit.factor, constants, correction)
    return float(offset / site.norm)
