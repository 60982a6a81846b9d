"""Finding a signal, or one gate over two, that is 1 on some given rows and 0 on others.

The signals to choose from are the divisors. Each has a price: the weight of the gates that using
it would keep alive. The cheapest answer wins, and chance breaks ties.
"""

from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, inlined
from semgp.compiled.memory import Address, Array, address, aligned_zeros, on_stack
from semgp.compiled.streams import below, random_bits
from semgp.logic import bits
from semgp.logic.bits import ALL_OVERLAPS, CHUNK, OFF_AT_0, OFF_AT_1, ON_AT_0, ON_AT_1
from semgp.logic.netlist import AND, NEGATED, XOR

NONE = 1 << 40  # The price of an answer that was not found.
PRICE_UNIT = 256  # Prices count weights in this unit; the rest is for breaking ties.
ON, OFF, ZEROS, _CARE, _TRIAL, SPARE_ROWS = range(6)
_KEY, _NEXT = range(2)  # The columns of `chain`.
_MOST_COVERS = 24
_MOST_MATCHES = 4


class Finder(NamedTuple):
    signals: Array
    divisors: Array
    prices: Array
    """By node."""
    rows: Array
    """The rows that must be 1 and 0, and scratch."""
    covers: Array
    """Literals that are 1 on all the ON rows, then likewise for OFF."""
    cover_counts: Array
    buckets: Array
    chain: Array
    and_weight: int
    xor_weight: int
    """0 if no XOR is wanted."""

    @classmethod
    def of(cls, nodes: int, words: int, and_weight: int = 1, xor_weight: int = 1) -> Finder:
        return cls(
            signals=aligned_zeros(nodes, words, dtype=np.int64),
            divisors=np.zeros(nodes, np.int64),
            prices=np.zeros(nodes, np.int64),
            rows=aligned_zeros(SPARE_ROWS + 2, words, dtype=np.int64),
            covers=np.zeros((2, nodes + 1), np.int64),
            cover_counts=np.zeros(2, np.int64),
            buckets=np.zeros(16 << nodes.bit_length(), np.int32),
            chain=np.zeros((nodes + 1, 2), np.int64),
            and_weight=and_weight,
            xor_weight=xor_weight,
        )


@inlined
def all_overlaps(signal: Address, rows: Array) -> int:
    on, off = address(rows, ON, 0), address(rows, OFF, 0)
    flags, word = bits.overlaps(signal, on, off, 0), CHUNK
    while flags != ALL_OVERLAPS and word < rows.shape[1]:
        flags, word = flags | bits.overlaps(signal, on, off, word), word + CHUNK
    return int(flags)


@inlined
def _separates(flags: int) -> bool:
    """Whether a signal with these overlaps, or else its negation, does the job."""
    return flags == ON_AT_1 | OFF_AT_0 or flags == ON_AT_0 | OFF_AT_1


@inlined
def _price(finder: Finder, a: int, b: int, stream: Array) -> int:
    gates = finder.prices[a >> 1] + finder.prices[b >> 1]
    return int(gates * PRICE_UNIT + np.int64(random_bits(stream) >> np.uint64(56)))


@compiled
def find_wire(finder: Finder, count: int, stream: Array) -> int:
    """A literal that does the job alone, or -1. Lists the covers, which `find_gate` needs."""
    flags = all_overlaps(address(finder.rows, ZEROS, 0), finder.rows)
    if flags != ON_AT_0 | OFF_AT_0:
        return int(flags == ON_AT_0)
    covers, best, wire, ons, offs = finder.covers, NONE, -1, 0, 0
    for k in range(count):
        node = finder.divisors[k]
        flags = all_overlaps(address(finder.signals, node, 0), finder.rows)
        covers[ON, ons] = 2 * node + (flags & ON_AT_1 == 0)
        covers[OFF, offs] = 2 * node + (flags & OFF_AT_1 == 0)
        # A constant on the rows that matter covers both sides, and helps with neither.
        is_useful = (flags != ON_AT_1 | OFF_AT_1) & (flags != ON_AT_0 | OFF_AT_0)
        ons += is_useful & (flags & 3 != ON_AT_1 | ON_AT_0)
        offs += is_useful & (flags & 12 != OFF_AT_1 | OFF_AT_0)
        if _separates(flags):
            price = _price(finder, 2 * node, 0, stream)
            if price < best:
                best, wire = price, 2 * node + (flags & ON_AT_1 == 0)
    finder.cover_counts[ON], finder.cover_counts[OFF] = ons, offs
    return wire


@compiled
def find_gate(finder: Finder, count: int, avoid: Array, gate: Array, stream: Array) -> int:
    """Write the cheapest gate other than `avoid`, and return its price."""
    best = _find_xor(finder, count, avoid, gate, stream) if finder.xor_weight else NONE
    for side in range(2):
        best = _find_and(finder, side, avoid, gate, best, stream)
    return best


@inlined
def _propose(
    finder: Finder, a: int, b: int, kind: int, avoid: Array, gate: Array, best: int, stream: Array
) -> int:
    is_same = (kind ^ avoid[2]) & XOR == 0 and (a ^ b) >> 1 == (avoid[0] ^ avoid[1]) >> 1
    if is_same and (a >> 1 == avoid[0] >> 1 or a >> 1 == avoid[1] >> 1):
        return best
    own = finder.xor_weight if kind & XOR else finder.and_weight
    price = own * PRICE_UNIT + _price(finder, a, b, stream)
    if price < best:
        gate[0], gate[1], gate[2] = a, b, kind
    return min(price, best)


@compiled
def _find_and(
    finder: Finder, side: int, avoid: Array, gate: Array, best: int, stream: Array
) -> int:
    """Two covers of one side that are never both 1 on the other."""
    covers, words = finder.covers[side], finder.rows.shape[1]
    others, total = address(finder.rows, OFF - side, 0), finder.cover_counts[side]
    for k in range(_MOST_COVERS if total > _MOST_COVERS else 0):
        pick = k + below(stream, total - k)
        covers[k], covers[pick] = covers[pick], covers[k]
    for i in range(min(total, _MOST_COVERS)):
        a, first = covers[i], address(finder.signals, covers[i] >> 1, 0)
        for j in range(i):
            b, second, word = covers[j], address(finder.signals, covers[j] >> 1, 0), 0
            while word < words and not bits.meet(first, -(a & 1), second, -(b & 1), others, word):
                word += CHUNK
            if word == words:
                best = _propose(finder, a, b, AND + side * NEGATED, avoid, gate, best, stream)
    return best


@compiled
def _find_xor(finder: Finder, count: int, avoid: Array, gate: Array, stream: Array) -> int:
    """Pairs are matched through a hash table, in time linear in the divisors."""
    rows, buckets, chain, words = finder.rows, finder.buckets, finder.chain, finder.rows.shape[1]
    on, care, trial = address(rows, ON, 0), address(rows, _CARE, 0), address(rows, _TRIAL, 0)
    bits.choose(care, on, 0, on, address(rows, OFF, 0), words)
    hashed = min(words, 16 * CHUNK)
    wanted, flip = bits.fingerprint(on, care, hashed), bits.fingerprint(care, care, hashed)
    mask, best = _clear_buckets(buckets, count), NONE
    pair = on_stack(3, np.int64)
    pair[0], pair[1], pair[2] = 0, 0, XOR
    for k in range(count):
        node = finder.divisors[k]
        own = bits.fingerprint(address(finder.signals, node, 0), care, hashed)
        needed = min(own ^ wanted, own ^ wanted ^ flip)
        entry, tries = buckets[_slot(needed, mask)], 0
        while entry and tries < _MOST_MATCHES:
            if chain[entry, _KEY] == needed:
                other, tries = finder.divisors[entry - 1], tries + 1
                a, b = address(finder.signals, node, 0), address(finder.signals, other, 0)
                bits.simulate_gate(trial, a, b, pair, words)
                flags = all_overlaps(trial, rows)
                if _separates(flags):
                    kind = XOR + NEGATED * (flags & ON_AT_1 == 0)
                    best = _propose(finder, 2 * node, 2 * other, kind, avoid, gate, best, stream)
            entry = chain[entry, _NEXT]
        key = min(own, own ^ flip)
        chain[k + 1, _KEY], chain[k + 1, _NEXT] = key, buckets[_slot(key, mask)]
        buckets[_slot(key, mask)] = k + 1
    return best


@inlined
def _clear_buckets(buckets: Array, count: int) -> int:
    """Enough of them for `count` entries. Return their mask."""
    mask = 63
    while mask < 8 * count:  # A nearly empty table spares the processor wrong guesses.
        mask = 2 * mask + 1
    for k in range(mask + 1):
        buckets[k] = 0
    return mask


@inlined
def _slot(key: int, mask: int) -> int:
    return int(np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)) & mask)
