"""The settings under which the kernels explore an island."""

from typing import NamedTuple

from semgp.compiled.memory import Array
from semgp.search.steered.kernels.pricing import Pricing


class Strategy(NamedTuple):
    operators: int
    """A bit for each operator that may appear."""
    wrappers: Array
    """Operators to wrap an expression in, each as often as it should be drawn."""
    bare: float
    """The chance that a new part comes without constants, as those of laws do."""
    slack: float
    """How much worse than a smaller formula an archived one may be, as a ratio."""
    patience: float
    """A fit is given up once it cannot come within this ratio of the loss that it must beat."""
    pricing: Pricing
    floor: float = 0.0
    """Losses below this are rounding error, and count as equal."""
    window: int = 0
    """The first of the rows on which moves are steered."""
    focus: int = 0
    """The largest size of parent."""
