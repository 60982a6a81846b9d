"""Finding the constants that have a value for each group, which a graph holds as long sums."""

from collections.abc import Iterable
from typing import NamedTuple

from semgp.export.listing import constants_of, merged_tests
from semgp.expr.graph import Graph
from semgp.expr.operators import Op


class Lookup(NamedTuple):
    column: int
    values: dict[int, float]
    """By the level's place."""
    typical: float
    """For any other level."""


def lookups_in(graph: Graph) -> dict[int, Lookup]:
    """Each `v1*[g = 1] + v2*[g = 2] + typical*(1 - ([g = 1] + [g = 2]))`, by rising place.

    They are found by their shape, which outlasts the writing of fills and links into a graph.
    """
    if not graph.category_tests:
        return {}
    constants, tests, found = constants_of(graph), merged_tests(graph), {}
    others: dict[int, int] = {}  # For each 1 - tests, the place of the tests.
    rests: dict[int, tuple[float, int]] = {}
    sums: dict[int, dict[tuple[int, int], float]] = {}
    for place, (op, operands, _) in enumerate(graph):
        if len(operands) < 2:
            continue
        left, right = operands
        if op is Op.SUB and constants.get(left) == 1 and right in tests:
            others[place] = right
        elif op is Op.MUL and left in constants and right in others:
            rests[place] = constants[left], others[right]
        elif op is Op.MUL and left in constants and right in graph.category_tests:
            sums[place] = {graph.category_tests[right]: constants[left]}
        elif op is Op.ADD and left in sums and right in sums:
            if sums[left].keys().isdisjoint(sums[right]):
                sums[place] = sums[left] | sums[right]
        elif op is Op.ADD and left in sums and right in rests:
            typical, tested = rests[right]
            column, codes = tests[tested]
            if sums[left].keys() == {(column, code) for code in codes}:
                values = {code: sums[left][column, code] for code in sorted(codes)}
                found[place] = Lookup(column, values, typical)
    return found


def size_with(graph: Graph, lookups: Iterable[int]) -> int:
    """The graph's size as a tree, where each lookup is one node."""
    return sum(graph.fold(lambda op, operands, value: 1 + sum(operands), dict.fromkeys(lookups, 1)))
