"""Networks of ANDs with any number of operands, and the two-input gates that they share."""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from semgp.logic.formats.networks import in_order
from semgp.logic.netlist import FALSE, TRUE, Builder

_WIDEST = 48  # Operands. The pairs in a product grow with the square of their number.


def all_of(builder: Builder, literals: Sequence[int]) -> int:
    """Their AND, as a balanced tree."""
    queue = list(literals) or [TRUE]
    for k in range(0, 2 * len(queue) - 2, 2):
        queue.append(builder.and_(queue[k], queue[k + 1]))
    return queue[-1]


class Products:
    """Literals from `first` on stand for products, and those below for a builder's signals."""

    def __init__(self, first: int) -> None:
        self._first = first
        self._operands: dict[int, set[int]] = {}
        self._known: dict[frozenset[int], int] = {}

    @property
    def size(self) -> int:
        """In two-input gates."""
        return sum(len(operands) - 1 for operands in self._operands.values())

    def all_of(self, literals: Iterable[int]) -> int:
        operands = frozenset(literals) - {TRUE}
        if FALSE in operands or len(operands) < 2:
            return min(operands, default=TRUE)
        if len(operands) > _WIDEST:
            parts = itertools.batched(sorted(operands), _WIDEST, strict=False)
            return self.all_of(map(self.all_of, parts))
        if operands not in self._known:
            self._known[operands] = self._add(set(operands))
        return self._known[operands]

    def any_of(self, literals: Iterable[int]) -> int:
        return self.all_of(literal ^ 1 for literal in literals) ^ 1

    def share_pairs(self) -> None:
        """While two products have two operands in common, make the commonest such pair a gate."""
        users, counts = defaultdict[int, set[int]](set), Counter[tuple[int, int]]()
        for product, operands in self._operands.items():
            counts.update(itertools.combinations(sorted(operands), 2))
            for operand in operands:
                users[operand].add(product)
        heap = sorted((-count, a, b) for (a, b), count in counts.items() if count > 1)
        while heap:
            promised, a, b = heapq.heappop(heap)
            if len(both := users[a] & users[b]) < -promised:
                if len(both) > 1:
                    heapq.heappush(heap, (-len(both), a, b))
                continue
            pair, partners = self._add({a, b}), Counter[int]()
            users[a] -= both
            users[b] -= both
            users[pair] = both
            for product in both:
                self._operands[product] -= {a, b}
                partners.update(self._operands[product])
                self._operands[product].add(pair)
            for partner, count in partners.items():
                if count > 1:
                    heapq.heappush(heap, (-count, partner, pair))

    def build(self, builder: Builder, roots: list[int]) -> list[int]:
        built: dict[int, int] = {}

        def products(literals: Iterable[int]) -> list[int]:
            return [literal & ~1 for literal in literals if literal >= self._first]

        def resolve(literal: int) -> int:
            return literal if literal < self._first else built[literal & ~1] ^ (literal & 1)

        for x in in_order(products(roots), lambda x: products(self._operands[x]), built, str):
            built[x] = all_of(builder, sorted(map(resolve, self._operands[x])))
        return [resolve(root) for root in roots]

    def _add(self, operands: set[int]) -> int:
        literal = self._first + 2 * len(self._operands)
        self._operands[literal] = operands
        return literal
