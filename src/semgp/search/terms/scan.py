"""Finding the best new factor for a term, among all the ramps or merged levels of an axis.

One pass over the rows adds up each bin's sums. Every ramp between two knots is a weighted sum of
the ramps over single bins, so its least-squares gain follows from those sums alone:

    <r, g>^2 / (|g|^2 - |Q g|^2 + ridge),

where `g` is the parent times the ramp, and `Q` an orthonormal basis of the terms already held.
"""

from typing import NamedTuple

import numpy as np

from semgp.compiled.algebra import solve_lower
from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array, Record, address, on_stack

MOST_BINS = 66
# Of the gain. A factor and its complement often gain alike, and the rising one is easier to read.
_FALLING_SHARE = 0.98

PROPOSAL = np.dtype(
    [(name, np.int64) for name in ("parent", "axis", "sign", "most_levels")]
    + [("merit", np.float64)]
    + [(name, np.int64) for name in ("first", "last", "levels", "falls")]
)
"""A parent, an axis and limits on the way in. The best factor on the way out: a ramp from the knot
`first` to `last`, or a bit for each of its `levels`."""

# Columns of a bin's sums. Those for the terms already held follow.
_PULL, _MASS, _SQUARES, _HELD = range(4)


class Bins(NamedTuple):
    codes: Array
    """codes[axis, row] is the segment between two knots, or the level."""
    fractions: Array
    """How far through its segment the row lies."""
    widths: Array
    """widths[axis, segment], as shares of the axis."""
    counts: Array
    is_category: Array
    directions: Array
    """1 or -1 if the formula must rise or fall along the axis."""


class Residuals(NamedTuple):
    """A sum of terms at its weighted least-squares fit."""

    weights: Array
    pulls: Array
    """Each row's residual times its weight."""
    design: Array
    """design[row, term]"""
    factor: Array
    """The Cholesky factor of the terms' Gram matrix."""
    held: int
    """How many terms to allow for. With none, only the parent is, which is rough and quick."""


class Costs(NamedTuple):
    """All in units of the loss."""

    ridge: float
    knot: float
    """For a knot inside the axis, and for each level of a merged category but the first."""
    least_mass: float
    """That of the rows on either side of a factor."""


@kernel
def scan(
    bins: Bins, parents: Array, fit: Residuals, costs: Costs, proposals: Array, sums: Array
) -> None:
    """Fill in each proposal. `sums` is scratch: [2, MOST_BINS + 1, terms + 3]."""
    whole, partial = sums[0], sums[1]
    for proposal in proposals:
        count, width = bins.counts[proposal.axis], _HELD + fit.held
        _add_up(bins, proposal.axis, parents[proposal.parent], fit, whole, partial)
        total = address(whole, MOST_BINS, 0)
        for place in range(count, -1, -1):
            # A ramp over one segment is partial on its rows, and whole on all the higher ones.
            row, own = address(partial, place, 0), address(whole, place, 0)
            for k in range(width):
                row[k] = own[k] if bins.is_category[proposal.axis] else row[k] + total[k]
                total[k] += own[k]
            solve_lower(fit.factor, fit.held, address(partial, place, _HELD))
        solve_lower(fit.factor, fit.held, address(whole, MOST_BINS, _HELD))
        proposal.merit = -np.inf
        if bins.is_category[proposal.axis]:
            _best_levels(count, partial, whole[MOST_BINS], fit.held, costs, proposal)
        else:
            _best_ramp(bins, partial, whole[MOST_BINS], fit.held, costs, proposal)


@compiled
def _add_up(
    bins: Bins, axis: int, parent: Array, fit: Residuals, whole: Array, partial: Array
) -> None:
    """Each bin's sums for the parent, and for the parent times the fraction."""
    for place in range(bins.counts[axis] + 1):
        for k in range(_HELD + fit.held):
            whole[place, k] = partial[place, k] = whole[MOST_BINS, k] = 0.0
    codes, fractions = address(bins.codes, axis, 0), address(bins.fractions, axis, 0)
    for row in range(len(parent)):
        weight = fit.weights[row] * parent[row]
        if weight == 0:
            continue
        a, b, t = address(whole, codes[row], 0), address(partial, codes[row], 0), fractions[row]
        pull, mass = fit.pulls[row] * parent[row], weight * parent[row]
        a[_PULL], a[_MASS], a[_SQUARES] = a[_PULL] + pull, a[_MASS] + mass, a[_SQUARES] + mass
        b[_PULL], b[_MASS] = b[_PULL] + pull * t, b[_MASS] + mass * t
        b[_SQUARES] += mass * t * t
        terms, share = address(fit.design, row, 0), weight * t
        for k in range(fit.held):
            a[_HELD + k] += weight * terms[k]
            b[_HELD + k] += share * terms[k]


@compiled
def _best_ramp(
    bins: Bins, segments: Array, total: Array, held: int, costs: Costs, proposal: Record
) -> None:
    count, direction = bins.counts[proposal.axis], bins.directions[proposal.axis]
    sums = address(segments, MOST_BINS, 0)
    for first in range(count):
        for k in range(_HELD + held):
            sums[k] = 0.0
        height = 0.0
        for last in range(first + 1, count + 1):
            step, own = bins.widths[proposal.axis, last - 1], address(segments, last - 1, 0)
            squares = sums[_SQUARES] + step * (2 * height * own[_MASS] + step * own[_SQUARES])
            for k in range(_HELD + held):
                sums[k] += step * own[k]
            sums[_SQUARES], height = squares, height + step
            cost = costs.knot * ((first > 0) + (last < count))
            if _is_best(segments, height, total, held, direction, cost, costs, proposal):
                proposal.first, proposal.last = first, last


@compiled
def _best_levels(
    count: int, levels: Array, total: Array, held: int, costs: Costs, proposal: Record
) -> None:
    """Merge the levels with the highest mean residuals, and those with the lowest."""
    sums, means = address(levels, MOST_BINS, 0), on_stack(MOST_BINS, np.float64)
    for side in (1, -1):
        for place in range(count):
            # Shrunk, so that a rare level does not lead by chance.
            means[place] = side * levels[place, _PULL] / (levels[place, _MASS] + costs.least_mass)
        for k in range(_HELD + held):
            sums[k] = 0.0
        members = 0
        for merged in range(min(proposal.most_levels, count)):
            best = 0
            for place in range(count):
                best = place if means[place] > means[best] else best
            means[best], members = -np.inf, members | (1 << best)
            for k in range(_HELD + held):
                sums[k] += levels[best, k]
            if _is_best(levels, 1.0, total, held, 0, costs.knot * merged / 2, costs, proposal):
                proposal.levels = members


@compiled
def _is_best(
    table: Array,
    height: float,
    total: Array,
    held: int,
    direction: int,
    cost: float,
    costs: Costs,
    proposal: Record,
) -> bool:
    """Weigh the factor in the table's last row and its complement. Note either if it leads."""
    sums, scale = address(table, MOST_BINS, 0), 1 / height
    pull, mass, squares = sums[_PULL] * scale, sums[_MASS] * scale, sums[_SQUARES] * scale * scale
    if not min(mass, total[_MASS] - mass) >= costs.least_mass:
        return False
    known = rest = 0.0
    for k in range(_HELD, _HELD + held):
        known, rest = known + (sums[k] * scale) ** 2, rest + (total[k] - sums[k] * scale) ** 2
    pulls, novelties = (
        (pull, total[_PULL] - pull),
        (squares - known, total[_MASS] - 2 * mass + squares - rest),
    )
    if held == 0:
        pull, novelty = (
            pull - mass / total[_MASS] * total[_PULL],
            squares - mass * mass / total[_MASS],
        )
        pulls, novelties = (pull, -pull), (novelty, novelty)
    leads = False
    for falls in range(2):
        sign = direction * (1 - 2 * falls)
        if min(sign * proposal.sign, sign * pulls[falls], proposal.sign * pulls[falls]) < 0:
            continue
        gain = pulls[falls] ** 2 / (max(novelties[falls], 0.0) + costs.ridge + 1e-12 * total[_MASS])
        merit = gain * (_FALLING_SHARE if falls else 1.0) - cost
        if merit > proposal.merit:
            proposal.merit, proposal.falls, leads = merit, falls, True
    return leads
