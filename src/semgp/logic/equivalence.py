"""Proving that two circuits agree on every input, with a SAT solver.

The second is laid over the first, gate by gate. A gate that simulates like one of the first is
proved equal to it and merged, so the solver only ever meets the parts that really differ.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pysat.solvers import Solver

from semgp.compiled.memory import Array
from semgp.logic.netlist import FALSE, XOR, Builder, Netlist

_CONFLICTS_A_GATE, _CONFLICTS_AN_OUTPUT = 50, 3000
# In roughly nanoseconds.
_WORK_A_GATE, _WORK_A_CLAUSE, _WORK_A_CALL, _WORK_A_PROPAGATION = 1500, 1500, 10_000, 150


class Verdict(NamedTuple):
    are_equal: bool
    counterexample: Array | None
    """The inputs' values. With neither, the solver gave up."""
    work: float


def compare(first: Netlist, second: Netlist, rows: Array, dont_cares: Netlist | None) -> Verdict:
    """`rows` are signals of the inputs. They only suggest which gates to try merging."""
    builder = Builder(first.inputs)
    literals = builder.copy(first)
    twins = dict(reversed(list(_keyed(first, literals, rows))))
    wanted = [literals[x >> 1] ^ (x & 1) for x in first.outputs.tolist()]
    are_free = builder.include(dont_cares) if dont_cares else [FALSE] * len(wanted)
    own, keys = [FALSE, *builder.inputs], _keys(second, rows)
    with Solver(name="minisat22") as solver:
        miter = _Miter(builder, solver, first.size + second.size)
        for node, (a, b, kind) in enumerate(second.gates.tolist(), len(own)):
            known = len(builder.gates)
            own.append(builder.gate(own[a >> 1] ^ (a & 1), own[b >> 1] ^ (b & 1), kind))
            key, sign = keys[node]
            if len(builder.gates) > known and key in twins:
                twin = twins[key] ^ sign
                if miter.differ(own[-1], twin, FALSE, _CONFLICTS_A_GATE) is False:
                    own[-1] = twin
        for output, literal, is_free in zip(second.outputs.tolist(), wanted, are_free, strict=True):
            found = own[output >> 1] ^ (output & 1)
            if (differ := miter.differ(found, literal, is_free, _CONFLICTS_AN_OUTPUT)) is not False:
                return Verdict(False, miter.inputs() if differ else None, miter.work)
        return Verdict(True, None, miter.work)


def _keys(netlist: Netlist, rows: Array) -> list[tuple[int, int]]:
    """For each node, a hash that its negation shares, and whether it is the negated one."""
    nodes = 2 * np.arange(1 + netlist.inputs + netlist.size)
    signals = netlist._replace(outputs=nodes).simulate(rows)
    signs, factors = signals[:, 0] & 1, np.random.default_rng(0).integers(2**62, size=rows.shape[1])
    signals ^= -signs[:, None]
    hashes = np.einsum("nw,w->n", signals ^ (signals >> 29), 2 * factors + 1)
    return list(zip(hashes.tolist(), signs.tolist(), strict=True))


def _keyed(netlist: Netlist, literals: list[int], rows: Array) -> Iterator[tuple[int, int]]:
    for (key, sign), literal in zip(_keys(netlist, rows), literals, strict=True):
        yield key, literal ^ sign


class _Miter:
    """The solver gets a gate's clauses only once a question depends on it."""

    def __init__(self, builder: Builder, solver: Solver, size: int) -> None:
        self._builder, self._solver, self._work = builder, solver, _WORK_A_GATE * size
        self._first = 1 + len(builder.inputs)
        self._variables = {node: node + 1 for node in range(self._first)}
        solver.add_clause([-1])

    @property
    def work(self) -> float:
        return float(self._work + _WORK_A_PROPAGATION * self._solver.accum_stats()["propagations"])

    def differ(self, a: int, b: int, is_free: int, conflicts: int) -> bool | None:
        """Whether two literals can differ where it matters. None if that takes more conflicts."""
        if a == b:
            return False
        x, y, free = map(self._loaded, (a, b, is_free))
        for assumptions in ([x, -y, -free], [-x, y, -free]):
            self._work += _WORK_A_CALL
            self._solver.conf_budget(conflicts)
            # Expecting an interrupt keeps the solver from taking Ctrl-C for itself.
            if (
                answer := self._solver.solve_limited(assumptions, expect_interrupt=True)
            ) is not False:
                return answer and True
        return False

    def inputs(self) -> Array:
        values = np.array(self._solver.get_model()[1 : self._first]) > 0
        return np.pad(values, (0, self._first - 1 - len(values)))

    def _loaded(self, literal: int) -> int:
        variables, gates, pending, new = self._variables, self._builder.gates, [literal >> 1], []
        while pending:
            if (node := pending.pop()) not in variables:
                variables[node] = len(variables) + 1
                a, b, _ = gates[node - self._first]
                pending += a >> 1, b >> 1
                new.append(node)
        for node in new:
            a, b, kind = gates[node - self._first]
            x, y, z = self._signed(a), self._signed(b), variables[node]
            if kind == XOR:
                clauses = [[-x, -y, -z], [x, y, -z], [x, -y, z], [-x, y, z]]
            else:
                clauses = [[x, -z], [y, -z], [-x, -y, z]]
            self._solver.append_formula(clauses)
            self._work += _WORK_A_CLAUSE * len(clauses)
        return self._signed(literal)

    def _signed(self, literal: int) -> int:
        return -self._variables[literal >> 1] if literal & 1 else self._variables[literal >> 1]
