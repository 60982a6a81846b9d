"""What a search hands over for choosing: plain expressions."""

from collections.abc import Sequence
from typing import NamedTuple

from semgp.expr.graph import Expr


class Candidates(NamedTuple):
    """Expressions of the features, with constants near their best fit."""

    searched: Sequence[Expr]
    standard: Sequence[Expr] = ()
    """The forms that a scientist would try first."""
    given: Sequence[Sequence[Expr]] = ()
    """For each of the user's formulas, its versions. The best of them is always on the front."""
