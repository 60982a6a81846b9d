"""A model's terms: the summands of its formulas, their values and their importance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from semgp.expr.graph import Graph
from semgp.expr.operators import Op
from semgp.model.classes import scored_classes
from semgp.model.columns import Column, Matrix
from semgp.model.record import ModelRecord, describe_size
from semgp.model.summands import Summand, summands_of
from semgp.model.text import MAX_PRINTED_SIZE, value_text, written_out

_MOST_CELLS = 20_000_000  # Values of summands to hold at once.
_FEWEST_ROWS = 256


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """One summand of a formula. Its text has its sign."""

    size: int
    """Its nodes, without the + or - that joins it to the others."""
    variables: list[str]
    label: Any
    """The class whose formula it is part of, or None in regression."""
    importance: float | None
    """Its standard deviation over the training rows, if the model holds that."""
    summand: Summand
    _source: Graph
    _columns: Sequence[Column]

    @cached_property
    def graph(self) -> Graph:
        """The term alone, without its sign and multiplier."""
        return _subgraph(self._source, self.summand.place)

    def __str__(self) -> str:
        if self.size > MAX_PRINTED_SIZE:
            return f"<a term of {describe_size(self.size)} nodes>"
        (text,), (_, _, sign, multiplier) = written_out(self.graph, self._columns), self.summand
        if self.graph.nodes["op"][-1] in (Op.ADD, Op.SUB):
            text = f"({text})"
        is_negative, text = text.startswith("-") != (sign < 0), text.removeprefix("-")
        scale = "" if multiplier is None else f"{value_text(self._columns[multiplier])}*"
        return "-" * is_negative + scale + text

    def __repr__(self) -> str:
        return f"Term({self})"


def terms_of(model: ModelRecord) -> list[Term]:
    """The most important first, and constants last. Ties keep their written order."""
    graph, summands = model.graph, summands_of(model.graph)
    parts, labels = _parts(graph, summands), scored_classes(model.classes) or [None]
    importances = model.importances or [None] * len(summands)
    terms, masks = [], parts.fold(_column_mask)
    for summand, size, mask, importance in zip(
        summands, parts.sizes, masks, importances, strict=True
    ):
        if summand.multiplier is not None:
            size, mask = size + 2, mask | 1 << summand.multiplier
        names = [model.columns[k].name for k in graph.columns.tolist() if mask >> k & 1]
        label = labels[summand.output]
        terms.append(Term(size, names, label, importance, summand, graph, model.columns))
    return sorted(terms, key=lambda term: (not term.variables, -(term.importance or 0)))


def values_of(graph: Graph, summands: Sequence[Summand], matrix: Matrix) -> Matrix:
    """`result[row, summand]` for `matrix[row, column]`, with signs and multipliers."""
    from semgp.expr.evaluate import Program  # Numba is slow to import; showing needs none.

    values: Matrix = Program(_parts(graph, summands))(matrix)
    with np.errstate(all="ignore"):
        for row, (_, _, sign, multiplier) in zip(values, summands, strict=True):
            row *= sign if multiplier is None else sign * matrix[:, multiplier]
    values += 0.0  # -0.0 becomes 0.0.
    return values.T


def importances_of(
    graph: Graph, matrix: Matrix, weights: Matrix | None = None
) -> tuple[float, ...]:
    """Each summand's standard deviation over `matrix[row, column]`, for `Model.importances`.

    Rows where a summand is undefined are left out of its figure. Very many rows are thinned evenly.
    """
    summands = summands_of(graph)
    step = 1 + len(matrix) // max(_MOST_CELLS // len(summands), _FEWEST_ROWS)
    weights = np.ones(len(matrix)) if weights is None else weights
    values = values_of(graph, summands, matrix[::step])
    return tuple(_standard_deviation(column, weights[::step]) for column in values.T)


def _standard_deviation(values: Matrix, weights: Matrix) -> float:
    is_counted = np.isfinite(values) & (weights > 0)
    values, weights = values[is_counted], weights[is_counted]
    if not len(values) or values.min() == values.max():
        return 0.0
    scale = np.abs(values).max()  # Squares could overflow.
    gaps = values / scale - np.average(values / scale, weights=weights)
    return float(scale * np.sqrt(np.average(gaps * gaps, weights=weights)))


def _parts(graph: Graph, summands: Sequence[Summand]) -> Graph:
    return Graph(graph.nodes, np.array([summand.place for summand in summands], np.int64))


def _column_mask(op: Op, operands: Sequence[int], value: float) -> int:
    """A bit for each column that a node reads."""
    if operands:
        return operands[0] | operands[-1]
    return 1 << int(value) if op is Op.VARIABLE else 0


def _subgraph(graph: Graph, root: int) -> Graph:
    """The nodes that one node needs, with that node last."""
    ops, lefts, rights = (graph.nodes[field] for field in ("op", "left", "right"))
    needed, pending = set[int](), [root]
    while pending:
        if (place := pending.pop()) not in needed:
            needed.add(place)
            pending += [int(lefts[place]), int(rights[place])] if ops[place] > Op.VARIABLE else []
    places = np.array(sorted(needed))
    nodes = graph.nodes[places]
    is_operator = nodes["op"] > Op.VARIABLE
    for side in ("left", "right"):
        nodes[side][is_operator] = places.searchsorted(nodes[side][is_operator])
    return Graph(nodes, np.array([len(nodes) - 1], np.int64))
