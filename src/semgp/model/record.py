"""A model's content. The file and the exports read this, and `Model` adds what users do with it."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

from semgp.documents import expect
from semgp.expr.graph import Expr, Graph, variable
from semgp.expr.operators import Op
from semgp.model.columns import Column
from semgp.model.estimates import NO_ESTIMATES, Estimates, GroupEstimates, Noise
from semgp.model.links import IDENTITY, LINKS, LOGIT, OutputRange, inverse_graph, link_size, wrapped
from semgp.model.summands import summands_of


@dataclass(frozen=True, eq=False, repr=False)
class ModelRecord:
    graph: Graph
    """The formulas' values before the link."""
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
    output_range: OutputRange | None = None
    """For regression: the limits to which the prediction is clamped, after the link."""
    importances: tuple[float, ...] | None = None
    """Each summand's standard deviation over the training rows, in written order."""
    fills: Mapping[int, float] = field(default_factory=dict)
    """By column, the number that an empty cell counts as, though training had none."""

    def __post_init__(self) -> None:
        """Refuse here what loading would refuse, so that no such file is ever written."""
        object.__setattr__(self, "link", self.link or (LOGIT if self.classes else IDENTITY))
        expect(self.link in LINKS, f"this semgp knows no link {self.link!r:.40}")
        fewest = LINKS[self.link].fewest_classes
        suits_task = len(self.classes) >= fewest if fewest else not self.classes
        expect(suits_task, f"the link {self.link!r} does not suit its task")
        ops = self.graph.nodes["op"]
        places, groups = self.estimates.places if self.estimates else (), self.groups
        if groups:
            is_known = 0 <= groups.column < len(self.columns)
            is_known = is_known and len(self.columns[groups.column].levels) == len(groups.places)
            expect(
                is_known and all(0 <= k < len(ops) for k in groups.lookups), "it misreads groups"
            )
        for place in itertools.chain(places, *(groups.places if groups else ())):
            is_constant = 0 <= place < len(ops) and ops[place] == Op.CONSTANT
            expect(is_constant, f"a parameter's place, {place}, is not a constant")
        for k, value in self.fills.items():
            is_number = 0 <= k < len(self.columns) and self.columns[k].kind != "category"
            expect(is_number and math.isfinite(value), "it fills a column that holds no numbers")
        if self.output_range is not None:
            low, high = map(float, self.output_range)
            expect(low <= high and low < math.inf and high > -math.inf, "its output range is empty")
            expect(not self.classes, "classes have no output range")
            is_open = math.isinf(low) and math.isinf(high)
            object.__setattr__(self, "output_range", None if is_open else (low, high))
        if self.importances is not None:
            object.__setattr__(self, "importances", tuple(map(float, self.importances)))
            is_complete = len(self.importances) == len(summands_of(self.graph))
            expect(is_complete, "it needs one importance for each term")
            is_sound = all(0 <= x < math.inf for x in self.importances)
            expect(is_sound, "an importance is negative or not finite")

    @property
    def groups(self) -> GroupEstimates | None:
        return self.estimates.groups if self.estimates else None

    @property
    def size(self) -> int:
        """Nodes of the formula as a tree. A constant with a value for each group counts as one."""
        if self.groups:
            lookups = dict.fromkeys(self.groups.lookups, 1)
            return sum(self.graph.fold(lambda op, operands, value: 1 + sum(operands), lookups))
        return self.graph.size + link_size(self.link, self.output_range)

    @property
    def law(self) -> Expr:
        """The formula before its link, with the parameters as variables after the columns."""
        fitted = self.estimates or NO_ESTIMATES
        numbers = {place: k for k, place in enumerate(fitted.places)} | fitted.lookups
        given = {place: variable(len(self.columns) + k) for place, k in numbers.items()}
        return self.graph.expressions(given)[0]

    @property
    def graph_size(self) -> int:
        """Nodes when shared parts count once."""
        return len(self.written_graph)

    @property
    def variables(self) -> list[str]:
        """The names of the columns that the formula uses."""
        return [self.columns[k].name for k in self.graph.columns]

    @property
    def link_graph(self) -> Graph:
        """The link's inverse: from the formulas' values to the prediction, or to the chances."""
        return inverse_graph(self.link, len(self.graph.outputs), self.output_range)

    @property
    def has_link(self) -> bool:
        """Whether `link_graph` changes the formulas' values."""
        return self.link != IDENTITY or self.output_range is not None

    @cached_property
    def written_graph(self) -> Graph:
        """What the text shows: a regression's whole prediction, or the classes' formulas."""
        is_bare = self.classes or not self.has_link
        return self.graph if is_bare else wrapped(self.graph, self.link_graph)

    def with_columns(self, columns: Sequence[Column]) -> Self:
        """The model and its front, with their columns described otherwise."""
        front = tuple(member.with_columns(columns) for member in self.front)
        return replace(self, columns=tuple(columns), front=front)

    def with_fills_written(self) -> Self:
        """The same predictions, from a graph that fills the empty cells itself."""
        if not self.fills:
            return self
        graph = self.graph.with_filled(self.fills)
        return replace(self, graph=graph, fills={}, estimates=None, importances=None)


def describe_size(size: int) -> str:
    """Exact up to a billion, then in powers of ten, even past the largest float."""
    return f"{size:,}" if size < 10**9 else f"{Decimal(size):.2e}"
