"""Decomposition: peel a signal off the target, and solve what is left with its don't-cares."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.logic.synthesis.conditional import PAIRINGS, paired
from semgp.logic.synthesis.partial_circuit import PartialCircuit

_MOST_PAIRED_INPUTS = 32
_SHORTLIST = 10
_DEEPEST = 300  # Python's stack is not much deeper.


class _Candidate(NamedTuple):
    signal: Array
    node: int = 0
    gate: tuple[int, int, int] | None = None
    """For one that is not built yet."""


class Decomposer:
    """With `lookahead`, each peel is the one that leaves the cheapest trees, and may be an XOR.

    Without, it is a split on the most informative of the `members`.
    """

    def __init__(
        self, circuit: PartialCircuit, members: list[int], lookahead: bool, rng: np.random.Generator
    ) -> None:
        self._circuit, self._members, self._lookahead, self._rng = circuit, members, lookahead, rng
        inputs = rng.permutation(circuit.input_nodes)[: _MOST_PAIRED_INPUTS * lookahead].tolist()
        self._pairs = [
            (a, b, *how) for a, b in itertools.combinations(inputs, 2) for how in PAIRINGS
        ]
        self._pair_signals = np.array(
            [paired(circuit.signals[a], circuit.signals[b], *how) for a, b, *how in self._pairs]
        )

    def solve(self, on: Array, off: Array, depth: int = 0) -> int:
        circuit, builder = self._circuit, self._circuit.builder
        if (literal := circuit.reuse(on, off)) is not None:
            return literal
        if depth > _DEEPEST:
            return circuit.plain_tree(self._members, on, off)
        literal, is_xor = self._peel(on, off)
        signal = circuit.signal(literal)
        if is_xor:
            return builder.xor(literal, self.solve(*_flipped(on, off, signal), depth + 1))
        if_one = self.solve(on & signal, off & signal, depth + 1)
        on, off = on & ~signal, off & ~signal
        # The other branch may be the first one again, or its negation.
        for twin in (if_one, if_one ^ 1):
            if not _flipped(on, off, circuit.signal(twin))[0].any():
                return builder.mux(literal, if_one, twin)
        return builder.mux(literal, if_one, self.solve(on, off, depth + 1))

    def _peel(self, on: Array, off: Array) -> tuple[int, bool]:
        circuit, members = self._circuit, np.array(self._members[::-1])
        if not self._lookahead:
            entropies = circuit.entropies_after(circuit.signals, members, on, off)
            return 2 * int(members[entropies.argmin()]), False
        whole = circuit.tree_cost(members, on, off)
        least, chosen, is_xor = np.inf, _Candidate(on), False
        for candidate in self._candidates(members, on, off):
            signal, price = candidate.signal, (candidate.gate is not None) + self._rng.random()
            sides = [(on & side, off & side) for side in (signal, ~signal)]
            if all((a | b).any() for a, b in sides):
                cost = price + (3 if all(a.any() and b.any() for a, b in sides) else 1)
                for side in sides:
                    cost += circuit.tree_cost(members, *side, int(min(least - cost, 1e9)))
                if cost < least:
                    least, chosen, is_xor = cost, candidate, False
            rest = circuit.tree_cost(members, *_flipped(on, off, signal), int(min(least, whole)))
            if rest < whole and price + 1 + rest < least:
                least, chosen, is_xor = price + 1 + rest, candidate, True
        return circuit.builder.gate(*chosen.gate) if chosen.gate else 2 * chosen.node, is_xor

    def _candidates(self, members: Array, on: Array, off: Array) -> Iterator[_Candidate]:
        """The most informative members, gates built so far, and pairs of inputs."""
        circuit, recent = self._circuit, self._circuit.recent_nodes()
        for nodes, count in ((members, _MOST_PAIRED_INPUTS), (recent, _SHORTLIST // 2)):
            ranks = circuit.entropies_after(circuit.signals, nodes, on, off).argsort(kind="stable")
            for node in nodes[ranks[:count]].tolist():
                yield _Candidate(circuit.signals[node], node)
        if self._pairs:
            entropies = circuit.entropies_after(
                self._pair_signals, np.arange(len(self._pairs)), on, off
            )
            for k in entropies.argsort(kind="stable")[:_SHORTLIST]:
                a, b, negate_a, negate_b, kind = self._pairs[k]
                gate = 2 * a + negate_a, 2 * b + negate_b, kind
                yield _Candidate(self._pair_signals[k], gate=gate)


def _flipped(on: Array, off: Array, signal: Array) -> tuple[Array, Array]:
    """The target XOR the signal."""
    return (on & ~signal) | (off & signal), (on & signal) | (off & ~signal)
