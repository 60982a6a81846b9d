"""The fitted model."""

import bisect
import contextlib
import itertools
import math
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semgp.errors import DataWarning, InputError, UndefinedWarning, listed
from semgp.export import export
from semgp.files import PathLike
from semgp.model import storage
from semgp.model.classes import by_class
from semgp.model.columns import UNSEEN, Matrix, to_matrix
from semgp.model.estimates import NO_ESTIMATES
from semgp.model.links import invert
from semgp.model.parameters import Parameter, group_rows, parameter_rows
from semgp.model.record import ModelRecord, describe_size
from semgp.model.scores import loss_measure
from semgp.model.summary import summary_text
from semgp.model.terms import Term, terms_of, values_of
from semgp.model.text import formula_texts, output_names, spelled_nodes

if TYPE_CHECKING:
    import pandas as pd

    from semgp.expr.evaluate import Program

MAX_SYMPY_SIZE = 20_000


class FrontRows(NamedTuple):
    """The rows of every table and plot of a front."""

    models: list[Model]
    """By rising size: the front's members, and the model itself if it is none of them."""
    chosen: int
    """The model's own place among them."""

    @property
    def metrics(self) -> list[str]:
        """The names of the scores that any row has."""
        return list(dict.fromkeys(name for model in self.models for name in model.scores))


@dataclass(frozen=True, eq=False, repr=False)
class Model(ModelRecord):
    """A formula and the columns it reads. It holds nothing of the search that made it."""

    @property
    def parameters(self) -> pd.DataFrame:
        """The fitted constants by name, with `value`, `stderr` and, if units were given, `unit`.

        With `per_group`, `Vm` is the typical value, and rows such as `Vm[a]` follow.
        """
        import pandas as pd

        rows = [*parameter_rows(self), *itertools.chain(*group_rows(self).values())]
        table = pd.DataFrame(rows, columns=Parameter._fields)
        table = table.astype({"name": "str", "value": float, "stderr": float}).set_index("name")
        return table if self.estimates and self.estimates.units else table.drop(columns="unit")

    @property
    def correlations(self) -> pd.DataFrame:
        """Between the errors of the parameters."""
        import pandas as pd

        fitted = self.estimates or NO_ESTIMATES
        return pd.DataFrame(fitted.correlations, list(fitted.names), list(fitted.names))

    @property
    def group_constants(self) -> pd.DataFrame:
        """With `per_group`, a row for each group and a column for each constant that differs."""
        import pandas as pd

        fitted, groups = self.estimates or NO_ESTIMATES, self.groups
        values = {level: [x.value for x in row] for level, row in group_rows(self).items()}
        names = [fitted.names[k] for k in fitted.lookups.values()]
        table = pd.DataFrame.from_dict(values, "index", columns=names)
        return table.rename_axis(groups and self.columns[groups.column].name)

    @property
    def terms(self) -> list[Term]:
        """The summands of the formulas before the link: most important first, constants last."""
        return list(self._terms)

    def explain(self, X: Any) -> pd.DataFrame:
        """Each term's value for each row. A row sums to `decision_function`'s value.

        With more than two classes the columns have two levels, the class and then the term.
        """
        from semgp.model.explanation import explanation

        terms = sorted(self._terms, key=lambda term: term.summand.output)
        matrix = self._matrix(X)
        values = values_of(self.graph, [term.summand for term in terms], matrix)
        self._blank_undefined(values, values, matrix, stacklevel=3)
        return explanation(terms, values, X)

    def summary(self) -> str:
        """The model for reading. A long sum gets a line for each term, tables and a legend."""
        return summary_text(self, self._terms)

    def front_rows(self) -> FrontRows:
        """The rows of `front_table`, without pandas."""
        members = list(self.front)
        for place, member in enumerate(members):
            if member.size == self.size and member.formulas() == self.formulas():
                return FrontRows(members, place)
        place = bisect.bisect([member.size for member in members], self.size)
        return FrontRows([*members[:place], self, *members[place:]], place)

    def front_table(self) -> pd.DataFrame:
        """A row for each member of the front: `size`, its own scores, `formula` and `chosen`.

        A score that a member lacks is NaN. A model that is no member gets a row of its own.
        """
        import pandas as pd

        rows = self.front_rows()
        sizes = [model.size for model in rows.models]
        scores = {
            metric: [model.scores.get(metric, math.nan) for model in rows.models]
            for metric in rows.metrics
        }
        return pd.DataFrame(
            {
                "size": pd.Series(sizes, dtype=np.int64 if max(sizes) < 2**63 else object),
                **scores,
                "formula": list(map(str, rows.models)),
                "chosen": np.arange(len(sizes)) == rows.chosen,
            }
        )

    def at_size(self, size: int) -> Model:
        """The front's member with the lowest training loss, of those with at most `size` nodes."""
        members = self.front or (self,)
        fitting = [member for member in members if member.size <= size]
        if not fitting:
            smallest = describe_size(members[0].size)
            raise InputError(f"no formula has {size} nodes or fewer; the smallest has {smallest}")
        loss = f"train_{loss_measure(name for member in fitting for name in member.scores)}"
        # A file leaves out a score that is not finite, so NaN must rank as a missing one does.
        return min(fitting, key=lambda member: np.fmin(member.scores.get(loss, np.inf), np.inf))

    def predict(self, X: Any) -> NDArray[Any]:
        """A value or label for each row. Arrays are read by position, frames by column name."""
        if self.classes:
            return self.classify(self._outputs(self._matrix(X)))
        return self._outputs(self._matrix(X), through_link=True)

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[Matrix, Matrix]:
        """The low and the high ends, between which a new observation falls with that chance."""
        from semgp.model.intervals import check_interval, interval

        check_interval(self, level)
        return interval(self, matrix := self._matrix(X), self._outputs(matrix, True), level)

    def predict_proba(self, X: Any) -> Matrix:
        """The chance of each of `classes`, a row for each row."""
        if not self.classes:
            raise InputError("a regression model gives no probabilities; use predict")
        return self._outputs(self._matrix(X), through_link=True)

    def decision_function(self, X: Any) -> Matrix:
        """The formulas' values before the link: one a row, or one for each row and class."""
        return self._outputs(self._matrix(X))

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
        graph, names = self.written_graph, [column.name for column in self.columns]
        first, *rest = to_sympy(graph, names, spelled_nodes(graph, self.columns))
        return sympy.Tuple(first, *rest) if rest else first

    def export(self, kind: str, *, dialect: str | None = None, table: str | None = None) -> Any:
        """Text for "python", "c", "sql", "excel" and "latex", and bytes for "onnx".

        SQL reads `table`, by default `data`. Its `dialect` is "sqlite", "duckdb" or "postgresql";
        without one the query is longer, and keeps to what those have in common.
        """
        return export(self, kind, dialect=dialect, table=table)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON. If that fails, an older file is left whole."""
        storage.write(self, Path(path))

    def formulas(self) -> dict[str, str]:
        """Each formula's text, or its size if it is too long, under the name of what it gives."""
        return formula_texts(self)

    @property
    def output_names(self) -> list[str]:
        return output_names(self)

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

    def _matrix(self, X: Any) -> Matrix:
        matrix = to_matrix(X, self.columns, self.graph.columns, self.by_name)
        if self.groups and (count := np.count_nonzero(matrix[:, self.groups.column] == UNSEEN)):
            name = self.columns[self.groups.column].name
            message = f"{count:,} row(s) of a new {name!r} get the typical constants"
            warnings.warn(message, DataWarning, stacklevel=3)
        if self.fills and (is_empty := np.isnan(matrix)).any():
            fills = [self.fills.get(k, math.nan) for k in range(len(self.columns))]
            return np.where(is_empty, fills, matrix)
        return matrix

    def _outputs(self, matrix: Matrix, through_link: bool = False) -> Matrix:
        outputs = self._program(matrix)
        scores: Matrix = outputs[0] if len(outputs) == 1 else outputs.T
        result = invert(self.link, scores, self.output_range) if through_link else scores
        self._blank_undefined(result, scores, matrix, stacklevel=4)
        return result

    def _blank_undefined(
        self, result: Matrix, scores: Matrix, matrix: Matrix, stacklevel: int
    ) -> None:
        """Set a row of the result to NaN, with a warning, if it or its scores are not finite."""
        if not (np.isfinite(scores).all() and np.isfinite(result).all()):
            undefined = ~np.isfinite(np.column_stack([scores, result])).all(axis=1)
            result[undefined] = np.nan
            message = self._describe_undefined(matrix[undefined])
            warnings.warn(message, UndefinedWarning, stacklevel=stacklevel)

    @cached_property
    def _terms(self) -> list[Term]:
        return terms_of(self)

    @cached_property
    def _program(self) -> Program:
        from semgp.expr.evaluate import Program  # Numba is slow to import; showing needs none.

        return Program(self.graph)

    def _describe_undefined(self, rows: Matrix) -> str:
        used = [(self.columns[k], rows[:, k]) for k in self.graph.columns]
        empty = [c.name for c, x in used if not np.isfinite(x).all()]
        outside = [c.name for c, x in used if ((x < c.low) | (x > c.high)).any()]
        causes = {"empty or infinite": empty, "outside the training range": outside}
        found = [f"{cause}: {listed(map(repr, x))}" for cause, x in causes.items() if x]
        detail = "; ".join(found) or f"it reads {listed(map(repr, self.variables))}"
        return f"the formula is undefined for {len(rows)} row(s), which get NaN ({detail})"


def load(path: PathLike) -> Model:
    """Read a model that `Model.save` wrote."""
    return storage.read(Path(path), Model)
