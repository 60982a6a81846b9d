"""Growing a sum by its best new term: a factor times a part of a term that it already holds."""

import itertools
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.search.terms.factors import MOST_COLUMNS, MOST_NODES, Factor, Term, fewest_rows
from semgp.search.terms.regression import TermRegression
from semgp.search.terms.scan import MOST_BINS, PROPOSAL, Costs, scan
from semgp.select.prices import FACTOR_PRICE, KNOT_PRICE

_PARENTS_A_STEP = 5  # Besides the constant. The others wait their turn, by their last merit.
_FEWEST_AXES = 3
# Drawn for a product at each step, besides the axes in use. Columns that act together mostly have
# effects of their own, so a very wide table need not try every pair.
_MOST_NEW_PARTNERS = 256
_SHORTLIST, _REVISITS = 6, 2
_NODES_A_LEVEL, _NODES_A_RAMP = 4, 8  # With the sign that joins it on.


class Proposal(NamedTuple):
    term: Term
    values: Array
    merit: float
    """The fall in loss, less the price of the term's knots and factors."""


class Grower:
    def __init__(
        self, regression: TermRegression, rng: np.random.Generator, axis_share: float
    ) -> None:
        """Each step looks at a random `axis_share` of the axes."""
        self.regression, self._factors = regression, regression.factors
        self._rng, self._axis_share = rng, axis_share
        self._is_delivered = axis_share == 1  # A path of an average needs less care.
        self._merits: dict[Term, float] = {}
        self._fitting: dict[Term, tuple[Array, int]] = {}
        self._sums = np.zeros((2, MOST_BINS + 1, regression.residuals().design.shape[1] + 3))

    def best(self, nat: float, parents: tuple[Term, ...] = ()) -> Proposal | None:
        """The best new term. `nat` is the loss that a nat is worth. `parents` are surely tried."""
        fit = self.regression.residuals()
        rows = int(np.count_nonzero(fit.weights))
        # Half, as a ramp's rows count only in part.
        least_mass = fewest_rows(rows) / 2 * fit.weights.sum() / rows
        costs = Costs(self.regression.ridge, KNOT_PRICE * nat, least_mass)
        parents = tuple(dict.fromkeys([(), *parents, *self._due_parents()]))
        values = np.array(list(map(self._factors.values, parents)))
        prices = FACTOR_PRICE * nat * np.array(list(map(len, parents)))

        def scanned(proposals: Array, held: int) -> Array:
            scan(self._factors.bins, values, fit._replace(held=held), costs, proposals, self._sums)
            proposals["merit"] -= prices[proposals["parent"]]
            return proposals[(-proposals["merit"]).argsort(kind="stable")]

        rough = scanned(np.concatenate([self._openings(*pair) for pair in enumerate(parents)]), 0)
        self._merits |= dict.fromkeys(parents, -np.inf)
        places, firsts = np.unique(rough["parent"], return_index=True)
        self._merits |= dict(zip([parents[k] for k in places], rough["merit"][firsts], strict=True))
        for found in scanned(self._shortlist(rough), fit.held):
            if found["merit"] > -np.inf and (
                proposal := self._checked(found, parents, fit.weights)
            ):
                return proposal
        return None

    def price(self, term: Term) -> float:
        """The nats for a term's factors, and for the cheapest one's knots or levels."""
        bins = self._factors.bins
        knots = (
            (len(parts) - 1) / 2
            if bins.is_category[axis]
            else (parts[0] > 0) + (parts[1] < bins.counts[axis])
            for axis, parts, _ in term
        )
        return float(FACTOR_PRICE * (len(term) - 1) + KNOT_PRICE * min(knots))

    def _due_parents(self) -> list[Term]:
        """Those not tried yet, those that last did best, and one at random."""
        parents = list(dict.fromkeys(x for term in self.regression.terms for x in parents_in(term)))
        parents.sort(key=lambda parent: -self._merits.get(parent, np.inf))
        due, waiting = parents[: _PARENTS_A_STEP - 1], parents[_PARENTS_A_STEP - 1 :]
        return [*due, waiting[self._rng.integers(len(waiting))]] if waiting else due

    def _openings(self, place: int, parent: Term) -> Array:
        """A blank proposal for each axis that the parent has room for, and that is drawn."""
        if parent not in self._fitting:
            self._fitting[parent] = self._room(parent)
        axes, most_levels = self._fitting[parent]
        if (count := max(round(self._axis_share * len(axes)), _FEWEST_AXES)) < len(axes):
            axes = self._rng.permutation(axes)[:count]
        if parent and len(axes) > _MOST_NEW_PARTNERS:
            is_used = self._used_axes()[axes]
            drawn = self._rng.permutation(axes[~is_used])[:_MOST_NEW_PARTNERS]
            axes = np.concatenate([axes[is_used], drawn])
        proposals = np.zeros(len(axes), PROPOSAL)
        proposals["parent"], proposals["axis"] = place, axes
        proposals["sign"], proposals["most_levels"] = self._factors.sign(parent), most_levels
        return proposals

    def _room(self, parent: Term) -> tuple[Array, int]:
        factors, bins = self._factors, self._factors.bins
        nodes, columns = MOST_NODES - factors.size(parent), factors.columns(parent)
        fits = np.where(bins.is_category, nodes >= _NODES_A_LEVEL + 2, nodes >= _NODES_A_RAMP)
        if len(columns) + 1 >= MOST_COLUMNS:
            fits &= [len(columns | axis.columns) <= MOST_COLUMNS for axis in factors.axes]
        # Two ramps of one axis make a parabola. Two tests, or two with a constraint, make nothing.
        own = [factor.axis for factor in parent]
        fits[own] &= ~bins.is_category[own] & (bins.directions[own] == 0) & (bins.counts[own] > 1)
        return np.flatnonzero(fits), (nodes - 2 * bool(parent)) // _NODES_A_LEVEL

    def _shortlist(self, rough: Array) -> Array:
        """The roughly best, and a few along axes in use, whose gain the rough scan understates."""
        rest = rough[_SHORTLIST:]
        revisits = np.flatnonzero(self._used_axes()[rest["axis"]])
        plain = revisits[rest["parent"][revisits] == 0]
        drawn = [self._rng.permutation(each)[:_REVISITS] for each in (plain, revisits[:16])]
        return np.concatenate([rough[:_SHORTLIST], rest[np.union1d(*drawn)]])

    def _used_axes(self) -> Array:
        is_used = np.zeros(len(self._factors.axes), bool)
        is_used[[factor.axis for term in self.regression.terms for factor in term]] = True
        return is_used

    def _checked(self, found: Array, parents: tuple[Term, ...], weights: Array) -> Proposal | None:
        """The proposal as a term, unless it is held already, too large, or rests on few rows."""
        factors, axis = self._factors, int(found["axis"])
        parts = int(found["first"]), int(found["last"])
        if factors.bins.is_category[axis]:
            parts = tuple(k for k in range(64) if int(found["levels"]) >> k & 1)  # type: ignore[assignment]
        term = tuple(sorted([*parents[found["parent"]], Factor(axis, parts, bool(found["falls"]))]))
        if term in self.regression.terms or factors.size(term) > MOST_NODES:
            return None
        values = factors.values(term)
        if len(factors.columns(term)) > MOST_COLUMNS or _rests_on_few(values[weights > 0]):
            return None
        # Two terms that nearly cancel can single out a few rows between them.
        if self._is_delivered and _rests_on_few(self.regression.novel_part(values)[weights > 0]):
            return None
        return Proposal(term, values, float(found["merit"]))


def parents_in(term: Term) -> list[Term]:
    """The parts of a term that another factor could join, and its factors' complements."""
    counts = range(1, min(len(term), MOST_COLUMNS - 1) + 1)
    parts = (part for count in counts for part in itertools.combinations(term, count))
    return [*parts, *((factor.complement,) for factor in term)]


def _rests_on_few(values: Array) -> bool:
    """By the participation ratio: the number of rows that share the term's variance."""
    squares = np.square(values - values.mean())
    return bool(squares.sum() ** 2 <= 0.7 * fewest_rows(len(values)) * np.square(squares).sum())
