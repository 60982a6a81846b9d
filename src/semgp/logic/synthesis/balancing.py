"""Making a circuit shallower, by writing its latest gates as balanced trees or sums of products.

The second is SOP balancing (Mishchenko and others, 2011). Truth tables are integers.
"""

import functools
import heapq
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from semgp.logic.netlist import AND, FALSE, TRUE, XOR, Builder, Netlist, hashed
from semgp.logic.synthesis.goal import Goal
from semgp.logic.synthesis.shrinking import legal

_MOST_LEAVES, _MOST_EXPANSIONS, _MOST_CUBES = 8, 24, 24
_LONGEST_CHAIN = 256
_ALL = (1 << (1 << _MOST_LEAVES)) - 1
_VARIABLES = [
    sum(1 << row for row in range(1 << _MOST_LEAVES) if row >> k & 1) for k in range(_MOST_LEAVES)
]

Cube = tuple[int, ...]
"""Literals of a cut's leaves."""


class _Chain(NamedTuple):
    """A gate as one AND or XOR of many literals."""

    kind: int
    leaves: frozenset[int]
    sign: int


def within_depth(
    netlist: Netlist, goal: Goal, rng: np.random.Generator, must_stop: Callable[[], bool]
) -> Netlist:
    """The circuit itself if it keeps to the goal's limit, and otherwise as near as may be."""
    excess = goal.score(netlist).excess
    while excess and not must_stop():
        trial = legal(
            _Balancer(hashed(netlist), goal.cost.has_xors).rebuilt(goal, must_stop), goal, rng
        )
        if (new := goal.score(trial).excess) >= excess:
            break
        netlist, excess = trial, new
    return netlist


class _Balancer:
    def __init__(self, netlist: Netlist, has_xors: bool) -> None:
        self._netlist, self._has_xors, self._builder = netlist, has_xors, Builder(netlist.inputs)
        self._first, self._gates = 1 + netlist.inputs, netlist.gates.tolist()
        self._literals, self._levels = [FALSE, *self._builder.inputs], [0] * self._first
        self._chains: dict[int, _Chain] = {}

    def rebuilt(self, goal: Goal, must_stop: Callable[[], bool]) -> Netlist:
        literals, deadlines = self._literals, self._netlist.deadlines(goal.deadlines).tolist()
        for node, (a, b, kind) in enumerate(self._gates, self._first):
            best = self._builder.gate(literals[a >> 1] ^ (a & 1), literals[b >> 1] ^ (b & 1), kind)
            self._note_chain(node)
            is_late = self._level(best) > deadlines[node] and not must_stop()
            best = min(best, self._balanced_chain(node), key=self._level) if is_late else best
            for leaves in self._cuts(node) if is_late else ():
                options = self._written(self._table(node, leaves), [literals[x] for x in leaves])
                best = min([best, *options], key=self._level)
            literals.append(best)
        return self._builder.finish(
            literals[x >> 1] ^ (x & 1) for x in self._netlist.outputs.tolist()
        )

    def _level(self, literal: int) -> int:
        levels = self._levels
        for a, b, kind in self._builder.gates[len(levels) - self._first :]:
            own = 2 if kind == XOR and not self._has_xors else 1
            levels.append(own + max(levels[a >> 1], levels[b >> 1]))
        return levels[literal >> 1]

    def _note_chain(self, node: int) -> None:
        """Join its operands' chains, if they are of its own kind. Three ANDs may make an XOR."""
        a, b, kind = self._gates[node - self._first]
        if kind == AND and a & b & 1 and min(a, b) >> 1 >= self._first:
            (p, q, one), (r, s, other) = (self._gates[(x >> 1) - self._first] for x in (a, b))
            if one == other == AND and {p, q} == {r ^ 1, s ^ 1}:
                a, b, kind = p, q, XOR
        leaves, sign = frozenset[int](), 0
        for literal in (a, b):
            chain = self._chains.get(literal >> 1)
            joins = chain and chain.kind == kind and len(chain.leaves) <= _LONGEST_CHAIN
            if kind == XOR:
                leaves ^= chain.leaves if chain and joins else {literal & ~1}
                sign ^= (literal & 1) ^ (chain.sign if chain and joins else 0)
            else:
                leaves |= chain.leaves if chain and joins and not literal & 1 else {literal}
        self._chains[node] = _Chain(kind, leaves, sign)

    def _balanced_chain(self, node: int) -> int:
        kind, leaves, sign = self._chains[node]
        literals = [self._literals[x >> 1] ^ (x & 1) for x in leaves] or [FALSE]
        return self._tree(self._builder.xor if kind == XOR else self._builder.and_, literals) ^ sign

    def _cuts(self, node: int) -> Iterator[list[int]]:
        """Ever deeper, each time opening the gate that was latest before this pass."""
        leaves = {node}
        for count in range(_MOST_EXPANSIONS):
            if (latest := max(leaves, key=self._old_levels.__getitem__)) < self._first:
                return
            leaves = leaves - {latest} | {x >> 1 for x in self._gates[latest - self._first][:2]}
            if count and len(leaves) <= _MOST_LEAVES:
                yield sorted(leaves)

    @functools.cached_property
    def _old_levels(self) -> list[int]:
        levels: list[int] = self._netlist.levels().tolist()
        return levels

    def _table(self, node: int, leaves: Sequence[int]) -> int:
        tables = dict(zip(leaves, _VARIABLES, strict=False))

        def table(literal: int) -> int:
            if (own := literal >> 1) not in tables:
                a, b, kind = self._gates[own - self._first]
                tables[own] = table(a) ^ table(b) if kind == XOR else table(a) & table(b)
            return tables[own] ^ _ALL * (literal & 1)

        return table(2 * node)

    def _written(self, table: int, leaves: Sequence[int]) -> Iterator[int]:
        """For the function and its negation, with the leaves that only flip it joined by XOR."""
        builder, flips = self._builder, list[int]()
        for k, leaf in enumerate(leaves):
            if (halves := _cofactors(table, k))[0] == halves[1] ^ _ALL:
                table, flips = halves[0], [*flips, leaf]
        for sign in (0, 1):
            if len(cubes := _cover(table ^ _ALL * sign, table ^ _ALL * sign)[0]) <= _MOST_CUBES:
                factors = ([leaves[x >> 1] ^ (x & 1) for x in cube] for cube in cubes)
                products = [self._tree(builder.and_, each or [TRUE]) for each in factors]
                total = self._tree(builder.or_, products or [FALSE]) ^ sign
                yield self._tree(builder.xor, [total, *flips])

    def _tree(self, join: Callable[[int, int], int], literals: Sequence[int]) -> int:
        """The two earliest are always joined first."""
        heap = sorted((self._level(literal), literal) for literal in literals)
        while len(heap) > 1:
            literal = join(heapq.heappop(heap)[1], heapq.heappop(heap)[1])
            heapq.heappush(heap, (self._level(literal), literal))
        return heap[0][1]


def _cofactors(table: int, k: int) -> tuple[int, int]:
    low, high = table & ~_VARIABLES[k], table & _VARIABLES[k]
    return low | low << (1 << k), high | high >> (1 << k)


@functools.lru_cache(1 << 14)
def _cover(on: int, allowed: int, k: int = _MOST_LEAVES - 1) -> tuple[list[Cube], int]:
    """Minato and Morreale's irredundant cubes between two functions, and what they cover."""
    if not on or allowed == _ALL:
        return ([()], _ALL) if on else ([], 0)
    (on_0, on_1), (may_0, may_1) = _cofactors(on, k), _cofactors(allowed, k)
    (cubes_0, low), (cubes_1, high) = (
        _cover(on_0 & ~may_1, may_0, k - 1),
        _cover(on_1 & ~may_0, may_1, k - 1),
    )
    shared, both = _cover((on_0 & ~low) | (on_1 & ~high), may_0 & may_1, k - 1)
    cubes = [*((*x, 2 * k + 1) for x in cubes_0), *((*x, 2 * k) for x in cubes_1), *shared]
    return cubes, (low & ~_VARIABLES[k]) | (high & _VARIABLES[k]) | both
