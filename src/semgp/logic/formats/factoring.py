"""From sums of products to gates, by algebraic factoring.

A cube is a set of literals. A set of cubes is an integer, with a bit for each.
"""

import copy
import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from semgp.logic.formats.divisors import Cube, divided
from semgp.logic.formats.products import Products
from semgp.logic.netlist import Builder

_DEEPEST = 200  # Nested factors, to stay within Python's stack.
_MOST_COMPARED = 512  # Sums. Each is compared with every other.
_MOST_PARTS = 400
_MOST_TRIED_FLAT = 4000  # Cubes.


def sums_of_products(builder: Builder, covers: Sequence[Iterable[Cube]]) -> list[int]:
    """For each cover, the OR of its cubes.

    Cubes that covers have in common are summed once, and so are common divisors. What is left is
    tried both factored by literals and flat, and then common pairs of operands are shared.
    """
    merged = [_merged(cover) for cover in covers]
    cubes = Cubes(list(dict.fromkeys(itertools.chain(*merged))))
    places = {cube: k for k, cube in enumerate(cubes.cubes)}
    sums = [cubes.uncontained(sum(1 << places[cube] for cube in cover)) for cover in merged]
    own, parts = _common_parts(sums)
    start = Products(2 * (1 + len(builder.inputs) + len(builder.gates)))
    rest = divided(start, [[cubes.cubes[k] for k in members(chosen)] for chosen in own])
    trials = []
    for depth in (_DEEPEST, 0) if sum(map(len, rest)) <= _MOST_TRIED_FLAT else (_DEEPEST,):
        network, roots = copy.deepcopy(start), dict[int, int]()
        for k in reversed(range(len(rest))):
            terms = Cubes(rest[k]).factored(network, (1 << len(rest[k])) - 1, frozenset(), depth)
            roots[k] = network.any_of([*terms, *(roots[part] for part in parts[k])])
        network.share_pairs()
        trials.append((network, [roots[k] for k in range(len(sums))]))
    network, outputs = min(trials, key=lambda trial: trial[0].size)
    return network.build(builder, outputs)


def members(cubes: int) -> Iterator[int]:
    while cubes:
        yield (last := cubes.bit_length() - 1)
        cubes ^= 1 << last


class Cubes:
    def __init__(self, cubes: list[Cube]) -> None:
        self.cubes, self.holders = cubes, defaultdict[int, int](int)
        for k, cube in enumerate(cubes):
            for literal in cube:
                self.holders[literal] |= 1 << k

    def uncontained(self, chosen: int) -> int:
        """Without the cubes that lie inside another of them."""
        for k in members(chosen):
            inside = chosen & ~(1 << k)
            for literal in self.cubes[k]:
                if not (inside := inside & self.holders[literal]):
                    break
            chosen ^= inside
        return chosen

    def factored(self, network: Products, chosen: int, outside: Cube, depth: int) -> list[int]:
        """Terms whose OR is that of the cubes, less the literals `outside`, which all hold."""
        factors = defaultdict[int, list[Cube]](list)  # By the quotient that they multiply.
        literals = frozenset[int]().union(*(self.cubes[k] for k in members(chosen))) - outside
        heap = sorted((-(self.holders[x] & chosen).bit_count(), x) for x in literals)
        while heap and heap[0][0] < -1 and depth:
            promised, literal = heapq.heappop(heap)
            group = self.holders[literal] & chosen
            if group.bit_count() < -promised:
                heapq.heappush(heap, (-group.bit_count(), literal))
                continue
            common = frozenset.intersection(*(self.cubes[k] for k in members(group)))
            quotient = network.any_of(self.factored(network, group, common, depth - 1))
            factors[quotient].append(common - outside)
            chosen ^= group
        terms = [network.all_of(self.cubes[k] - outside) for k in members(chosen)]
        for quotient, cubes in factors.items():
            factor = [network.any_of(map(network.all_of, cubes))] if len(cubes) > 1 else cubes[0]
            terms.append(network.all_of([*factor, quotient]))
        return terms


def _merged(cover: Iterable[Cube]) -> list[Cube]:
    """With each two cubes that differ only in the sign of one literal made one."""
    cubes = dict.fromkeys(cover)
    queue = list(cubes)
    for cube in queue:
        for literal in sorted(cube) if cube in cubes else ():
            if literal ^ 1 not in cube and (twin := cube ^ {literal, literal ^ 1}) in cubes:
                del cubes[cube], cubes[twin]
                cubes[cube & twin] = None
                queue.append(cube & twin)
                break
    return list(cubes)


def _common_parts(given: list[int]) -> tuple[list[int], list[list[int]]]:
    """Move what sums have in common to new ones. Each keeps some cubes, and includes later sums."""
    sums, parts = list(given), [list[int]() for _ in given]

    def shared(a: int, b: int) -> int:
        return (sums[a] & sums[b]).bit_count()

    pairs = itertools.combinations(range(len(sums) if len(sums) <= _MOST_COMPARED else 0), 2)
    heap = sorted((-count, a, b) for a, b in pairs if (count := shared(a, b)) > 1)
    while heap and len(sums) < len(given) + _MOST_PARTS:
        promised, a, b = heapq.heappop(heap)
        if (count := shared(a, b)) < -promised:
            if count > 1:
                heapq.heappush(heap, (-count, a, b))
            continue
        common, new = sums[a] & sums[b], len(sums)
        sums.append(common)
        parts.append([])
        for k in range(new):
            if (overlap := sums[k] & common) == common:
                sums[k] ^= common
                parts[k].append(new)
            elif overlap.bit_count() > 1:
                heapq.heappush(heap, (-overlap.bit_count(), k, new))
    return sums, parts
