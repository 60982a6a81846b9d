"""Finding the sums of two cubes that divide several parts of a set of covers."""

import heapq
from collections import defaultdict

from semgp.logic.formats.products import Products

type Cube = frozenset[int]
type _Divisor = frozenset[Cube]

_MOST_LITERALS = 4
_MOST_PAIRS = 150_000  # Of cubes in one cover, over all covers. With more, none are divided.


def divided(network: Products, covers: list[list[Cube]]) -> list[list[Cube]]:
    """Where ac + bc and ad + bd both occur, make a + b once. What saves most goes first."""
    if sum(len(cover) ** 2 for cover in covers) > 2 * _MOST_PAIRS:
        return covers
    sums = [dict[Cube, None]() for _ in covers]
    bases = defaultdict[_Divisor, list[tuple[int, Cube]]](list)
    savings = defaultdict[_Divisor, int](int)
    heap: list[tuple[int, int, _Divisor]] = []
    ranks: dict[_Divisor, int] = {}

    def saving(divisor: _Divisor, base: Cube) -> int:
        return len(base) + sum(map(len, divisor)) - 1

    def offer(divisor: _Divisor) -> None:
        if len(bases[divisor]) > 1:
            rank = ranks.setdefault(divisor, len(ranks))
            heapq.heappush(heap, (-savings[divisor], rank, divisor))

    def add(k: int, cube: Cube) -> None:
        for other in [x for x in sums[k] if len(x ^ cube) <= _MOST_LITERALS]:
            if all(divisor := frozenset([cube - other, other - cube])):
                bases[divisor].append((k, base := cube & other))
                savings[divisor] += saving(divisor, base)
                offer(divisor)
        sums[k][cube] = None

    for k, cover in enumerate(covers):
        for cube in cover:
            add(k, cube)
    while heap:
        promised, _, divisor = heapq.heappop(heap)
        if savings[divisor] != -promised:
            continue
        a, b = divisor
        uses = [(k, x) for k, x in bases.pop(divisor, ()) if x | a in sums[k] and x | b in sums[k]]
        savings[divisor] = sum(saving(divisor, base) for _, base in uses)
        if savings[divisor] < -promised:
            bases[divisor] = uses
            offer(divisor)
            continue
        literal, savings[divisor] = network.any_of(map(network.all_of, (a, b))), 0
        for k, base in uses:
            sums[k].pop(base | a, None)
            sums[k].pop(base | b, None)
            add(k, base | {literal})
    return [list(cubes) for cubes in sums]
