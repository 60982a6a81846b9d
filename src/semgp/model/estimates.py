"""How uncertain a model is: the covariance of its fitted constants, and the noise round it."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from semgp.documents import expect
from semgp.model.columns import Matrix

Origin = Literal["given", "searched", "terms"]


@dataclass(frozen=True, eq=False)
class GroupEstimates:
    """The parameters that have a value for each level of a category column."""

    column: int
    varying: tuple[int, ...]
    """Their places among all the parameters."""
    lookups: tuple[int, ...]
    """For each, the node that gives a row's value: its group's, or else the typical one."""
    places: tuple[tuple[int, ...], ...]
    """For each level, their constant nodes."""
    spreads: tuple[float, ...]
    """For each, the standard deviation between groups."""
    covariances: Matrix
    """For each level, of all the parameters."""


@dataclass(frozen=True, eq=False)
class Estimates:
    """The constants that were fitted. Their values are in the graph."""

    names: tuple[str, ...]
    places: tuple[int, ...]
    """For each name, its constant node in the model's graph."""
    covariance: Matrix
    """Kept as a symmetric, read-only copy, with NaN for every entry that is not finite."""
    origin: Origin = "searched"
    """Whether the form is the user's, a free formula that was searched for, or a sum of terms."""
    form_price: float = 0.0
    """The nats that the rule charged for the form."""
    units: tuple[str, ...] = ()
    """For each name, if the columns' units were given."""
    undetermined: tuple[str, ...] = ()
    """The names that the rows leave open. The covariance then holds only for predictions."""
    remarks: tuple[str, ...] = ()
    """What a reader of the standard errors must know."""
    groups: GroupEstimates | None = None

    def __post_init__(self) -> None:
        count, given = len(self.names), np.asarray(self.covariance, np.float64)
        expect(len(set(self.names)) == count, "its parameters' names are not distinct")
        expect(len(self.places) == count, "its parameters need one place each")
        is_square = given.shape == (count, count) or given.size == count == 0
        expect(is_square, "its covariance needs a row and a column for each parameter")
        known = np.where(np.isfinite(given), given, np.nan).reshape(count, count)
        covariance = known / 2 + known.T / 2
        expect(not (covariance.diagonal() < 0).any(), "a parameter has a negative variance")
        covariance.flags.writeable = False
        object.__setattr__(self, "covariance", covariance)
        expect(self.origin in get_args(Origin), "its parameters are of an unknown origin")
        expect(len(self.units) in (0, count), "its parameters need one unit each")
        if groups := self.groups:
            rows = (groups.varying, groups.lookups, groups.spreads, *groups.places)
            is_whole = groups.covariances.shape == (len(groups.places), count, count)
            is_whole &= len(set(map(len, rows))) == 1 and set(groups.varying) <= set(range(count))
            expect(is_whole, "its table of groups is incomplete")

    @property
    def standard_errors(self) -> Matrix:
        is_open = [name in self.undetermined for name in self.names]
        return np.where(is_open, np.inf, np.sqrt(self.covariance.diagonal()))

    @property
    def correlations(self) -> Matrix:
        errors = np.where(np.isinf(self.standard_errors), np.nan, self.standard_errors)
        with np.errstate(all="ignore"):
            return np.asarray((self.covariance / errors / errors[:, None]).clip(-1, 1))

    @property
    def lookups(self) -> dict[int, int]:
        """For each node that gives a parameter's value by group, which parameter that is."""
        groups = self.groups
        return dict(zip(groups.lookups, groups.varying, strict=True)) if groups else {}


NO_ESTIMATES = Estimates((), (), np.empty((0, 0)))


@dataclass(frozen=True)
class Noise:
    """How observations scatter round the formula.

    A power of 0 is constant noise, and 1 is noise in proportion to the value.
    """

    spread: float
    power: float = 0
    offset: float = 0
    freedom: float | None = None
    """The degrees of freedom behind the spread. None if it is known."""
    quantiles: tuple[float, ...] = ()
    """Of held-out errors, in standard deviations, at equal steps. Without any, they are normal."""

    def __post_init__(self) -> None:
        numbers = self.spread, self.power, self.offset, self.freedom or 0, *self.quantiles
        expect(all(map(math.isfinite, numbers)), "its noise is not finite")
        expect(self.freedom is None or self.freedom > 0, "its noise has no degrees of freedom")
        expect(self.spread >= 0, "its noise has a negative spread")

    def standard_deviation(self, values: Matrix) -> Matrix:
        """spread*(f^2 + offset^2)^(power/2), for each of the formula's values f."""
        return np.asarray(self.spread * np.hypot(values, self.offset) ** self.power)
