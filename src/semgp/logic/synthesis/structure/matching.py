"""Finding a table's outputs among a circuit's, under any order and polarity of both sides' ports.

Counts that no such change alters pick the candidates. Inputs are then paired one at a time, and
a pairing stands while the Walsh coefficients on the inputs paired so far agree.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.logic.bits import pack, unpack
from semgp.logic.netlist import Builder, Netlist

FEWEST_INPUTS = 6  # Their rows fill one word.
_MOST_PAIRINGS = 600


class Functions:
    """Complete truth tables, with input i as bit i of the row number."""

    def __init__(self, signals: Array, inputs: int) -> None:
        self.inputs = inputs
        self.signals = signals[:, : 1 << inputs - FEWEST_INPUTS].view(np.uint64)
        self._spectra: dict[int, Array] = {}

    @classmethod
    def of(cls, netlist: Netlist) -> Functions:
        return cls(netlist.simulate(_input_signals(netlist.inputs)), netlist.inputs)

    def select(self, which: Array) -> Functions:
        return Functions(self.signals[which], self.inputs)

    @functools.cached_property
    def biases(self) -> Array:
        return np.abs(_ones(self.signals) - (1 << self.inputs - 1))

    @functools.cached_property
    def influences(self) -> Array:
        """By function and input, the pairs of rows on which flipping the input flips it."""
        signals, counts = self.signals, []
        for k, ones in enumerate(_input_signals(FEWEST_INPUTS)[:, 0].view(np.uint64)):
            counts.append(_ones((signals ^ signals << (1 << k)) & ones))
        for k in range(self.inputs - FEWEST_INPUTS):
            halves = signals.reshape(len(signals), -1, 2, 1 << k)
            counts.append(_ones(halves[:, :, 0] ^ halves[:, :, 1]))
        return np.stack(counts, axis=1)

    @functools.cached_property
    def signatures(self) -> list[tuple[int, ...]]:
        return list(map(tuple, np.column_stack([self.biases, np.sort(self.influences)]).tolist()))

    def spectrum(self, function: int) -> Array:
        """The Walsh coefficients, by set of inputs."""
        if function not in self._spectra:
            values = 1 - 2 * unpack(self.signals[function], 1 << self.inputs).astype(np.int32)
            for _ in range(self.inputs):
                even, odd = values[::2], values[1::2]
                values = np.concatenate([even + odd, even - odd])
            self._spectra[function] = values
        return self._spectra[function]


class _Pairing(NamedTuple):
    literals: dict[int, tuple[int, bool]]
    """For the circuit's inputs paired so far, the table's input and whether it is negated."""
    candidates: dict[int, list[tuple[int, int]]]
    """For each of the table's outputs, those of the circuit that it may be, with a sign."""
    sets: Array
    """Every set of paired inputs: as the circuit's, as the table's, and the sign between them."""


class Matcher:
    """`found` is the number of the table's outputs that have a likeness in the circuit."""

    def __init__(self, wanted: Functions, netlist: Netlist) -> None:
        offered = Functions.of(netlist)
        is_kept = np.isin(offered.biases, wanted.biases)
        offered = offered.select(is_kept)
        self._netlist = netlist._replace(outputs=netlist.outputs[is_kept])
        self._wanted, self._offered = wanted, offered
        signatures = offered.signatures if len(offered.signals) else []
        self._alike = {
            output: alike
            for output, signature in enumerate(wanted.signatures)
            if (alike := [k for k, other in enumerate(signatures) if other == signature])
        }
        self.found = len(self._alike)

    def wired(self, builder: Builder, columns: list[int]) -> list[int] | None:
        """Those outputs or their negations, built on the literals of the table's inputs."""
        if (pairing := self._pairing()) is None:
            return None
        wires = (pairing.literals[port] for port in range(len(columns)))
        outputs = builder.include(self._netlist, [columns[k] ^ negated for k, negated in wires])
        return [outputs[candidates[0][0]] for candidates in pairing.candidates.values()]

    def _pairing(self) -> _Pairing | None:
        wanted, offered = self._wanted, self._offered
        candidates = {
            output: [
                (k, sign)
                for k in alike
                for sign in (1, -1)
                if sign * offered.spectrum(k)[0] == wanted.spectrum(output)[0]
            ]
            for output, alike in self._alike.items()
        }
        # The weightiest inputs go first: without them, many coefficients are 0 and tell nothing.
        influences = offered.influences[np.concatenate(list(self._alike.values()))]
        order = np.argsort(-influences.max(axis=0), kind="stable").tolist()
        stack = [iter([_Pairing({}, candidates, np.array([[0], [0], [1]]))])]
        for _ in range(_MOST_PAIRINGS):
            if (pairing := next(stack[-1], None)) is None:
                stack.pop()
                if not stack:
                    break
            elif len(pairing.literals) == len(order):
                return pairing
            else:
                stack.append(self._extensions(pairing, order[len(pairing.literals)]))
        return None

    def _extensions(self, pairing: _Pairing, port: int) -> Iterator[_Pairing]:
        wanted, offered = self._wanted, self._offered
        taken = {column for column, _ in pairing.literals.values()}
        for column in sorted(set(range(wanted.inputs)) - taken):
            for negated in (False, True):
                ports, columns, signs = pairing.sets
                new = ports | 1 << port, columns | 1 << column, -signs if negated else signs
                left = {}
                for output, candidates in pairing.candidates.items():
                    left[output] = [
                        (k, sign)
                        for k, sign in candidates
                        if offered.influences[k, port] == wanted.influences[output, column]
                        and np.array_equal(
                            sign * offered.spectrum(k)[new[0]],
                            new[2] * wanted.spectrum(output)[new[1]],
                        )
                    ]
                    if not left[output]:
                        break
                else:
                    literals = pairing.literals | {port: (column, negated)}
                    yield _Pairing(literals, left, np.hstack([pairing.sets, new]))


@functools.cache
def _input_signals(inputs: int) -> Array:
    return pack(np.indices([2] * inputs, np.int8).reshape(inputs, -1)[::-1].T)


def _ones(signals: Array) -> Array:
    counts: Array = np.bitwise_count(signals).reshape(len(signals), -1).sum(axis=1, dtype=np.int64)
    return counts
