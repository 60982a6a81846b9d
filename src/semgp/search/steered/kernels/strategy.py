"""The settings under which the kernels explore an island."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import NODE, to_postfix, tree_size
from semgp.expr.parse import Function
from semgp.search.steered.kernels.pricing import Pricing

MAX_FRAGMENT_NODES = 16


class Functions(NamedTuple):
    """Those of the user's functions that are short enough for a fragment, as postfix trees."""

    nodes: Array
    lengths: Array
    arities: Array

    @classmethod
    def of(cls, functions: Sequence[Function]) -> Self:
        short = [x for x in functions if tree_size(x.body) <= MAX_FRAGMENT_NODES]
        nodes, lengths = np.zeros((len(short), MAX_FRAGMENT_NODES), NODE), np.zeros(len(short), int)
        for k, tree in enumerate(to_postfix(x.body) for x in short):
            nodes[k, : len(tree)], lengths[k] = tree, len(tree)
        return cls(nodes, lengths, np.array([x.arity for x in short], int))


class Strategy(NamedTuple):
    operators: int
    """A bit for each operator that may appear."""
    wrappers: Array
    """Operators to wrap an expression in, each as often as it should be drawn."""
    bare: float
    """The chance that a new part comes without constants, as those of laws do."""
    slack: float
    """How much worse than a smaller formula an archived one may be, as a ratio."""
    give_up_ratio: float
    """A fit is given up once it cannot come within this ratio of the loss that it must beat."""
    pricing: Pricing
    floor: float = 0.0
    """Losses below this are rounding error, and count as equal."""
    window: int = 0
    """The first of the rows on which moves are steered."""
    focus: int = 0
    """The largest size of parent."""
    functions: Functions = Functions.of(())
