"""Splitting a graph's formulas into their top-level summands."""

from collections.abc import Iterator
from typing import NamedTuple

from semgp.expr.graph import Graph
from semgp.expr.operators import Op

FEWEST_OF_A_SUM = 3  # With fewer summands a formula is read as a whole.


class Summand(NamedTuple):
    output: int
    """Which of the graph's formulas it belongs to."""
    place: int
    sign: int
    multiplier: int | None = None
    """The column that multiplies the whole sum, if the formula is `exposure*(a + b + c)`."""


def summands_of(graph: Graph) -> list[Summand]:
    """Every formula's summands, in written order. Nested sums are flattened."""
    nodes, summands = graph.nodes, list[Summand]()
    for output, root in enumerate(graph.outputs.tolist()):
        op, left, right = (int(nodes[field][root]) for field in ("op", "left", "right"))
        is_scaled = op == Op.MUL and nodes["op"][left] == Op.VARIABLE
        inner = list(_signed_parts(graph, right)) if is_scaled else []
        if len(inner) >= FEWEST_OF_A_SUM:
            summands += [Summand(output, *part, int(nodes["left"][left])) for part in inner]
        else:
            summands += [Summand(output, *part) for part in _signed_parts(graph, root)]
    return summands


def _signed_parts(graph: Graph, root: int) -> Iterator[tuple[int, int]]:
    """A sum that occurs again is not split again, or the parts could outnumber the nodes by far."""
    ops, lefts, rights = (graph.nodes[field] for field in ("op", "left", "right"))
    pending, split = [(root, 1)], set()
    while pending:
        place, sign = pending.pop()
        if (op := int(ops[place])) in (Op.ADD, Op.SUB) and place not in split:
            split.add(place)
            pending.append((int(rights[place]), sign if op == Op.ADD else -sign))
            pending.append((int(lefts[place]), sign))
        else:
            yield place, sign
