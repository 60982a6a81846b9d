"""A model's content. The file and the exports read this, and `Model` adds what users do with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Self

from semgp.documents import expect
from semgp.expr.graph import Graph
from semgp.expr.operators import Op
from semgp.model.columns import Column
from semgp.model.estimates import Estimates, Noise
from semgp.model.links import IDENTITY, LINKS, LOGIT


@dataclass(frozen=True, eq=False, repr=False)
class ModelRecord:
    graph: Graph
    columns: tuple[Column, ...]
    target: str = "y"
    by_name: bool = True
    """False if it was fitted on an array: frames are then read by position too."""
    classes: tuple[Any, ...] = ()
    """The labels. Two have one formula, the second's log odds; more have one each."""
    scores: Mapping[str, float] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The estimator and the parameters that reproduce it."""
    front: tuple[Self, ...] = ()
    """The best formulas of other sizes, by rising size."""
    link: str = ""
    """A name in `LINKS`. If none is given it is "logit" for classes, and otherwise "identity"."""
    estimates: Estimates | None = None
    noise: Noise | None = None

    def __post_init__(self) -> None:
        """Refuse here what loading would refuse, so that no such file is ever written."""
        object.__setattr__(self, "link", self.link or (LOGIT if self.classes else IDENTITY))
        expect(self.link in LINKS, f"this semgp knows no link {self.link!r:.40}")
        suits_task = LINKS[self.link].is_for_classes == bool(self.classes)
        expect(suits_task, f"the link {self.link!r} does not suit its task")
        ops = self.graph.nodes["op"]
        for place in self.estimates.places if self.estimates else ():
            is_constant = 0 <= place < len(ops) and ops[place] == Op.CONSTANT
            expect(is_constant, f"a parameter's place, {place}, is not a constant")

    @property
    def size(self) -> int:
        """Nodes of the formula written out as a tree: variables, constants and operators."""
        return self.graph.size

    @property
    def graph_size(self) -> int:
        """Nodes when shared parts count once."""
        return len(self.graph)

    @property
    def variables(self) -> list[str]:
        """The names of the columns that the formula uses."""
        return [self.columns[k].name for k in self.graph.columns]

    @property
    def link_graph(self) -> Graph:
        """The link's inverse: from the formulas' values to the prediction, or to the chances."""
        return LINKS[self.link].inverse(len(self.graph.outputs))


def describe_size(size: int) -> str:
    """Exact up to a billion, then in powers of ten, even past the largest float."""
    return f"{size:,}" if size < 10**9 else f"{Decimal(size):.2e}"
