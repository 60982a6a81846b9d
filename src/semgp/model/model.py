"""The fitted model."""

import contextlib
import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from semgp.errors import InputError, UndefinedWarning, listed
from semgp.expr.graph import Graph
from semgp.expr.operators import Op
from semgp.expr.text import quoted, to_text
from semgp.files import PathLike
from semgp.model.classes import by_class, probabilities, scored_classes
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
    classes: tuple[Any, ...] = ()
    """The labels. Two have one formula, the second's log odds; more have one each."""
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

    def predict(self, X: Any) -> NDArray[Any]:
        """A value or label for each row. Arrays are read by position, frames by column name."""
        outputs = self._outputs(X)
        return self.classify(outputs) if self.classes else outputs

    def predict_proba(self, X: Any) -> Matrix:
        """The chance of each of `classes`, a row for each row."""
        if not self.classes:
            raise InputError("a regression model gives no probabilities; use predict")
        return probabilities(self._outputs(X))

    def decision_function(self, X: Any) -> Matrix:
        """The formulas' own values: one a row, or one for each row and class."""
        return self._outputs(X)

    def classify(self, scores: Matrix, labels: NDArray[Any] | None = None) -> NDArray[Any]:
        """The likeliest labels for `decision_function`'s scores, and None where those are NaN."""
        table = by_class(scores)
        chosen = (np.array(self.classes) if labels is None else labels)[table.argmax(axis=1)]
        undefined = np.isnan(table[:, 0])
        return np.where(undefined, np.array(None), chosen) if undefined.any() else chosen

    def to_sympy(self) -> Any:
        """A SymPy expression, with a `Symbol` for each column and each category test.

        More than two classes give a `Tuple` of them.
        """
        import sympy

        from semgp.expr.symbolic import to_sympy

        if self.size > MAX_SYMPY_SIZE:
            raise InputError(
                f"SymPy would write out all {describe_size(self.size)} nodes, and the limit is "
                f"{MAX_SYMPY_SIZE:,}; use export('python'), which shares them"
            )
        first, *rest = to_sympy(self.graph, self._names, self._spelled_nodes())
        return sympy.Tuple(first, *rest) if rest else first

    def export(self, kind: str) -> Any:
        """Text for "python", "c", "sql", "excel" and "latex", and bytes for "onnx"."""
        from semgp.export import export

        return export(self, kind)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON. If that fails, an older file is left whole."""
        from semgp.model.storage import save

        save(self, path)

    def formulas(self) -> dict[str, str]:
        """Each formula's text, or a summary if it is too long, under the name of what it gives."""
        if max(self.graph.sizes) <= MAX_PRINTED_SIZE:
            texts = to_text(self.graph, self._names, self._spelled_nodes())
        else:
            graph = f"{len(self.variables)} variables, held in a graph of {self.graph_size:,} nodes"
            texts = [
                f"<a formula of {describe_size(size)} nodes in {graph}>"
                for size in self.graph.sizes
            ]
        return dict(zip(self.output_names, texts, strict=True))

    @property
    def output_names(self) -> list[str]:
        target = quoted(self.target)
        scored = scored_classes(self.classes)
        return [f"log odds of [{target} = {_label(label)}]" for label in scored] or [target]

    def __str__(self) -> str:
        formulas = self.formulas()
        if len(formulas) == 1:
            return formulas.popitem()[1]
        return "\n".join(f"{name} = {text}" for name, text in formulas.items())

    def __repr__(self) -> str:
        return f"Model({'; '.join(' = '.join(pair) for pair in self.formulas().items())})"

    def _repr_latex_(self) -> str | None:
        """Notebooks fall back on the plain form for a model too large to typeset."""
        with contextlib.suppress(InputError):
            return f"$$\n{self.export('latex')}\n$$"
        return None

    def _outputs(self, X: Any) -> Matrix:
        matrix = to_matrix(X, self.columns, self.graph.columns, self.by_name)
        outputs = self._program(matrix)
        if not np.isfinite(outputs).all():
            undefined = ~np.isfinite(outputs).all(axis=0)
            outputs[:, undefined] = np.nan
            warnings.warn(self._explain(matrix[undefined]), UndefinedWarning, stacklevel=3)
        result: Matrix = outputs[0] if len(outputs) == 1 else outputs.T
        return result

    def _spelled_nodes(self) -> dict[int, str]:
        """Category tests and dates, which the graph holds as mere numbers."""
        nodes, spelled = self.graph.nodes, {}
        for place in np.flatnonzero(nodes["op"] == Op.VARIABLE).tolist():
            if (column := self.columns[nodes["left"][place]]).kind == "date":
                spelled[place] = f"days({quoted(column.name)})"
        for place, (k, code) in self.graph.category_tests.items():
            level = self.columns[k].levels[code]
            test = "is empty" if level is None else f"= {_label(level)}"
            spelled[place] = f"[{quoted(self.columns[k].name)} {test}]"
        return spelled

    @property
    def _names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _program(self) -> "Program":
        from semgp.expr.evaluate import Program  # Numba is slow to import; showing needs none.

        return Program(self.graph)

    def _explain(self, rows: Matrix) -> str:
        used = [(self.columns[k], rows[:, k]) for k in self.graph.columns]
        empty = [c.name for c, x in used if not np.isfinite(x).all()]
        outside = [c.name for c, x in used if ((x < c.low) | (x > c.high)).any()]
        causes = {"empty or infinite": empty, "outside the training range": outside}
        found = [f"{cause}: {listed(map(repr, x))}" for cause, x in causes.items() if x]
        detail = "; ".join(found) or f"it reads {listed(map(repr, self.variables))}"
        return f"the formula is undefined for {len(rows)} row(s), which get NaN ({detail})"


def _label(label: Any) -> str:
    return json.dumps(label, ensure_ascii=False)


def describe_size(size: int) -> str:
    """Exact up to a billion, then in powers of ten, even past the largest float."""
    return f"{size:,}" if size < 10**9 else f"{Decimal(size):.2e}"
