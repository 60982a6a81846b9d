"""The fitted model."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from semgp.errors import InputError, UndefinedWarning
from semgp.expr.graph import Graph
from semgp.expr.text import quoted, to_text
from semgp.files import PathLike
from semgp.model.columns import Column, Matrix, to_matrix

if TYPE_CHECKING:
    from semgp.expr.evaluate import Program

MAX_PRINTED_SIZE = 2_000
MAX_SYMPY_SIZE = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A formula and the columns it reads. It holds nothing of the search that made it."""

    graph: Graph
    columns: tuple[Column, ...]
    target: str = "y"
    by_name: bool = True
    """False if it was fitted on an array: frames are then read by position too."""
    scores: Mapping[str, float] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The estimator and the parameters that reproduce it."""
    front: tuple["Model", ...] = ()
    """The best formulas of other sizes, by rising size."""

    @property
    def size(self) -> int:
        """Nodes of the formula written out as a tree: variables, constants and operators."""
        return sum(self.graph.sizes)

    @property
    def graph_size(self) -> int:
        """Nodes when shared parts count once."""
        return len(self.graph)

    @property
    def variables(self) -> list[str]:
        """The names of the columns that the formula uses."""
        return [self.columns[k].name for k in self.graph.columns]

    def at_size(self, size: int) -> "Model":
        """The most accurate member of the front with at most this many nodes."""
        members = self.front or (self,)
        fitting = [member for member in members if member.size <= size]
        if not fitting:
            smallest = describe_size(members[0].size)
            raise InputError(f"no formula has {size} nodes or fewer; the smallest has {smallest}")
        return fitting[-1]

    def predict(self, X: Any) -> Matrix:
        """One value a row. Arrays are read by position, and data frames by column name."""
        matrix = to_matrix(X, self.columns, self.graph.columns, self.by_name)
        outputs = self._program(matrix)
        if not np.isfinite(outputs).all():
            undefined = ~np.isfinite(outputs).all(axis=0)
            outputs[:, undefined] = np.nan
            warnings.warn(self._explain(matrix[undefined]), UndefinedWarning, stacklevel=2)
        result: Matrix = outputs[0]
        return result

    def to_sympy(self) -> Any:
        """A SymPy expression, with a `Symbol` named for each column."""
        from semgp.expr.symbolic import to_sympy

        if self.size > MAX_SYMPY_SIZE:
            raise InputError(
                f"SymPy would write out all {describe_size(self.size)} nodes, and the limit is "
                f"{MAX_SYMPY_SIZE:,}; fit a smaller model"
            )
        return to_sympy(self.graph, self._names)[0]

    def save(self, path: PathLike) -> None:
        """Write the model as JSON. If that fails, an older file is left whole."""
        from semgp.model.storage import save

        save(self, path)

    def __str__(self) -> str:
        if self.size <= MAX_PRINTED_SIZE:
            return to_text(self.graph, self._names)[0]
        return (
            f"<a formula of {describe_size(self.size)} nodes in {len(self.variables)} variables, "
            f"held as a graph of {self.graph_size:,} nodes>"
        )

    def __repr__(self) -> str:
        return f"Model({quoted(self.target)} = {self})"

    @property
    def _names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _program(self) -> "Program":
        from semgp.expr.evaluate import Program  # Numba is slow to import; showing needs none.

        return Program(self.graph)

    def _explain(self, rows: Matrix) -> str:
        used = [(self.columns[k], rows[:, k]) for k in self.graph.columns]
        causes = {
            "empty or infinite": [c.name for c, x in used if not np.isfinite(x).all()],
            "outside the training range": [
                c.name for c, x in used if ((x < c.low) | (x > c.high)).any()
            ],
        }
        found = [
            f"{cause}: {', '.join(map(repr, names))}" for cause, names in causes.items() if names
        ]
        detail = "; ".join(found) or f"it reads {', '.join(map(repr, self.variables))}"
        return f"the formula is undefined for {len(rows)} row(s), which get NaN ({detail})"


def describe_size(size: int) -> str:
    """Exact up to a billion, then in powers of ten, even past the largest float."""
    return f"{size:,}" if size < 10**9 else f"{Decimal(size):.2e}"
