"""How uncertain a model is: the covariance of its fitted constants, and the noise round it."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from semgp.documents import expect
from semgp.model.columns import Matrix


@dataclass(frozen=True, eq=False)
class Estimates:
    """The constants that were fitted. Their values are in the graph."""

    names: tuple[str, ...]
    places: tuple[int, ...]
    """For each name, its constant node in the model's graph."""
    covariance: Matrix
    """Kept as a symmetric, read-only copy, with NaN for every entry that is not finite."""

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

    @property
    def standard_errors(self) -> Matrix:
        return np.sqrt(self.covariance.diagonal())


@dataclass(frozen=True)
class Noise:
    """How observations scatter round the formula.

    A power of 0 is constant noise, and 1 is noise in proportion to the value.
    """

    spread: float
    power: float = 0
    offset: float = 0

    def __post_init__(self) -> None:
        expect(all(map(math.isfinite, astuple(self))), "its noise is not finite")
        expect(self.spread >= 0, "its noise has a negative spread")

    def standard_deviation(self, values: Matrix) -> Matrix:
        """spread*(f^2 + offset^2)^(power/2), for each of the formula's values f."""
        return np.asarray(self.spread * np.hypot(values, self.offset) ** self.power)
