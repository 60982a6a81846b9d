"""A circuit under construction, with the signal of every node."""

from collections.abc import Callable, Sequence

import numpy as np

from semgp.compiled.jit import kernel
from semgp.compiled.memory import Array, on_stack
from semgp.logic.netlist import FALSE, TRUE, Builder, simulate_all
from semgp.logic.specification import Specification
from semgp.logic.synthesis import trees
from semgp.logic.synthesis.resubstitution import NONE, OFF, ON, Finder, find_gate, find_wire

_RECENT_GATES = 400
_PYTHON_WORK = 4000  # What a kernel call from here costs, in the kernels' units.


class OutOfTime(Exception):
    """Abandons a construction. There is always an earlier circuit to fall back on."""


class PartialCircuit:
    def __init__(
        self, specification: Specification, allowance: float, must_stop: Callable[[], bool]
    ) -> None:
        self.specification, self.builder = specification, Builder(len(specification.inputs))
        self.input_nodes = list(range(1, 1 + len(specification.inputs)))
        self._allowance, self._must_stop = allowance, must_stop
        self._tree_buffers = trees.DecisionTreeBuffers.of(
            specification.rows, specification.inputs.shape[1]
        )
        self._finder = Finder.of(len(self.input_nodes) + 256, specification.inputs.shape[1])
        self._finder.signals[self.input_nodes] = specification.inputs
        self._simulated = 0

    @property
    def work(self) -> float:
        return float(self._tree_buffers.work[0])

    @property
    def signals(self) -> Array:
        """By node. The last row is free for a trial."""
        gates, first = self.builder.gates, 1 + len(self.input_nodes)
        if first + len(gates) >= len(self._finder.signals):
            old = self._finder.signals
            self._finder = Finder.of(2 * (first + len(gates)), old.shape[1])
            self._finder.signals[: len(old)] = old
        if self._simulated < len(gates):
            new = np.array(gates[self._simulated :])
            simulate_all(new, self._finder.signals, first + self._simulated)
            self._simulated = len(gates)
        return self._finder.signals

    def signal(self, literal: int) -> Array:
        signal: Array = self.signals[literal >> 1] ^ -(literal & 1)
        return signal

    def recent_nodes(self) -> Array:
        end = 1 + len(self.input_nodes) + len(self.builder.gates)
        return np.arange(max(1 + len(self.input_nodes), end - _RECENT_GATES), end)

    def reuse(self, on: Array, off: Array) -> int | None:
        """A constant, a literal or one new gate that is right on the given rows."""
        signals, divisors = self.signals, np.append(self.input_nodes, self.recent_nodes())
        finder, gate = self._finder, np.zeros(3, np.int64)
        finder.divisors[: len(divisors)], finder.rows[ON], finder.rows[OFF] = divisors, on, off
        self._charge(len(divisors) * (10 + signals.shape[1] // 4) + 4 * _PYTHON_WORK)
        wire = _resubstitute(finder, len(divisors), gate)
        return wire if wire >= 0 else self.builder.gate(*gate.tolist()) if gate[0] else None

    def entropies_after(self, signals: Array, candidates: Array, on: Array, off: Array) -> Array:
        self._charge(_PYTHON_WORK)
        out = np.empty(len(candidates))
        trees.rank_splits(self._tree_buffers, signals, candidates, on, off, out)
        return out

    def tree_cost(self, features: Array, on: Array, off: Array, limit: int = 1 << 40) -> int:
        self._charge(_PYTHON_WORK)
        return trees.grow_tree(self._tree_buffers, self.signals, features, on, off, limit)

    def last_tree(self) -> Array:
        return self._tree_buffers.splits[: self._tree_buffers.split_count[0]]

    def plain_tree(self, features: Sequence[int], on: Array, off: Array) -> int:
        """The literal of a decision tree, with no search for parts to reuse."""
        self.tree_cost(np.array(features), on, off)
        literals = {trees.LEAF_0: FALSE, trees.LEAF_1: TRUE}
        for place, (node, if_zero, if_one) in reversed(list(enumerate(self.last_tree().tolist()))):
            literals[place] = self.builder.mux(2 * node, literals[if_one], literals[if_zero])
        return literals.get(0, TRUE if on.any() else FALSE)

    def _charge(self, work: int) -> None:
        self._tree_buffers.work[0] += work
        if self.work > self._allowance or self._must_stop():
            raise OutOfTime


@kernel
def _resubstitute(finder: Finder, count: int, gate: Array) -> int:
    stream, nothing = on_stack(1, np.uint64), on_stack(3, np.int64)
    stream[0], nothing[0], nothing[1], nothing[2] = count, 0, 0, 0
    wire = find_wire(finder, count, stream)
    if wire < 0 and find_gate(finder, count, nothing, gate, stream) == NONE:
        gate[0] = 0
    return wire
