"""The ways of building a first circuit. Each gives one that is right on every row, or none."""

import functools
import math
from collections.abc import Callable
from enum import IntEnum

import numpy as np

from semgp.compiled.memory import Array
from semgp.logic.netlist import Netlist
from semgp.logic.rows import DONT_CARE
from semgp.logic.specification import Specification
from semgp.logic.synthesis.arithmetic import add_up, counted_literals, polynomial_circuit
from semgp.logic.synthesis.conditional import grow_construction_set, parity
from semgp.logic.synthesis.decomposition import Decomposer
from semgp.logic.synthesis.diagram import diagram_circuit
from semgp.logic.synthesis.partial_circuit import OutOfTime, PartialCircuit
from semgp.logic.synthesis.structure.starts import structured_starts
from semgp.logic.table import TruthTable

_SAMPLE_ROWS = 8192
_CORRECTIONS = 4


class Way(IntEnum):
    CONDITIONAL = 0
    """Splits on a construction set that conditional TDF has grown."""
    PEEL = 1
    """Decomposition that looks ahead."""
    SPLIT = 2
    """Splits on the inputs."""


class Constructors:
    """The table's rows are in random order, so its first ones are a fair sample."""

    def __init__(self, table: TruthTable, specification: Specification) -> None:
        self._table, self._specification = table, specification
        self._structured: list[Netlist] | None = None

    def quickest(self, rng: np.random.Generator) -> Netlist:
        """Never fails, and heeds no budget."""
        if (values := self._by_row_number) is not None:
            return polynomial_circuit(values) or diagram_circuit(values, rng)
        circuit = PartialCircuit(self._specification, math.inf, bool)
        on, off = self._specification.on, self._specification.off
        pairs = zip(on, off, strict=True)
        return circuit.builder.finish(
            [
                parity(circuit, *pair) or circuit.plain_tree(circuit.input_nodes, *pair)
                for pair in pairs
            ]
        )

    def repaired(self, netlist: Netlist) -> Netlist:
        """A circuit that is right on most rows, with a tree that flips it on the others."""
        circuit = PartialCircuit(self._specification, math.inf, bool)
        on, off = self._specification.on, self._specification.off
        outputs = circuit.builder.include(netlist)
        for k, literal in enumerate(outputs):
            wrong = (on[k] & ~circuit.signal(literal)) | (off[k] & circuit.signal(literal))
            flip = circuit.plain_tree(circuit.input_nodes, wrong, (on[k] | off[k]) & ~wrong)
            outputs[k] = circuit.builder.xor(literal, flip)
        return circuit.builder.finish(outputs)

    def structured(self, must_stop: Callable[[], bool]) -> list[Netlist]:
        """A few circuits from the table's arithmetic, weighted sum or order of inputs, if any.

        They are the same in every call, the smallest first. A search that was cut short is redone.
        """
        if (starts := self._structured) is None:
            values = self._by_row_number
            starts = structured_starts(self._table, self._specification, values, must_stop)
            self._structured = None if must_stop() else starts
        return list(starts)

    def build(
        self, turn: int, allowance: float, must_stop: Callable[[], bool], rng: np.random.Generator
    ) -> tuple[Netlist | None, float]:
        """The ways take turns. Also gives the work done.

        A long table is learnt from a sample, which grows by the rows that the result gets wrong.
        """
        rows, work = np.arange(min(len(self._table), _SAMPLE_ROWS)), 0.0
        for _ in range(_CORRECTIONS):
            circuit = PartialCircuit(
                Specification.of(self._table, rows), allowance - work, must_stop
            )
            try:
                netlist = self._decompose(
                    circuit, Way(turn % len(Way)), 0.6 * (allowance - work), rng
                )
            except OutOfTime:
                return None, work + circuit.work
            wrong, work = self._specification.wrong_rows(netlist), work + circuit.work
            if not len(wrong):
                return netlist, work
            rows = np.append(rows, wrong[:_SAMPLE_ROWS])
        return None, work

    def _decompose(
        self, circuit: PartialCircuit, way: Way, work: float, rng: np.random.Generator
    ) -> Netlist:
        on, off = circuit.specification.on, circuit.specification.off
        members, outputs = rng.permutation(circuit.input_nodes).tolist(), [0] * len(on)
        decomposer = Decomposer(circuit, members, way == Way.PEEL, rng)
        # Simple outputs first, as the others can often build on them.
        costs = [
            circuit.tree_cost(np.array(members), *pair, 200) * rng.uniform(1, 1.5)
            for pair in zip(on, off, strict=True)
        ]
        for k in np.argsort(costs, kind="stable").tolist():
            literal = parity(circuit, on[k], off[k])
            counted = self._counted[k] if literal is None else None
            if counted and (way != Way.PEEL or rng.random() < 0.5):
                # Several outputs can share their adders only if they count in the same order.
                counted = rng.permutation(counted).tolist() if len(on) == 1 else counted
                literal = _from_count(circuit, counted, on[k], off[k], rng)
            if literal is None and way == Way.CONDITIONAL:
                grow_construction_set(circuit, members, on[k], off[k], work / len(on), rng)
            outputs[k] = decomposer.solve(on[k], off[k]) if literal is None else literal
            if way == Way.CONDITIONAL and outputs[k] >> 1 not in (0, *members):
                members.append(outputs[k] >> 1)
        return circuit.builder.finish(outputs)

    @functools.cached_property
    def _counted(self) -> list[list[int] | None]:
        sample = self._table.select(np.arange(min(len(self._table), 4 * _SAMPLE_ROWS)))
        return [counted_literals(sample, k) for k in range(len(sample.output_names))]

    @functools.cached_property
    def _by_row_number(self) -> Array | None:
        """The outputs with input i as bit i of the row number, if most rows are listed."""
        table, inputs = self._table, len(self._table.input_names)
        if 1 << inputs > 1.5 * len(table):
            return None
        values = np.full((1 << inputs, len(table.output_names)), DONT_CARE, np.int8)
        values[np.einsum("ri,i->r", table.inputs, 1 << np.arange(inputs))] = table.outputs
        return values


def _from_count(
    circuit: PartialCircuit, literals: list[int], on: Array, off: Array, rng: np.random.Generator
) -> int:
    """The target as a function of how many of the literals are 1."""
    count = add_up(circuit.builder, [(each, 1) for each in literals], len(literals).bit_length())
    return Decomposer(circuit, [bit >> 1 for bit in count], False, rng).solve(on, off)
