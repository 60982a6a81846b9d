"""The default synthesiser: from a table or a circuit to a cheap circuit that is surely right."""

import dataclasses
import math
from typing import Any

import numpy as np

from semgp.compiled.team import Team
from semgp.errors import InputError
from semgp.logic.circuit import Circuit
from semgp.logic.costs import cost_named
from semgp.logic.formats.cubes import all_rows
from semgp.logic.netlist import Netlist, hashed
from semgp.logic.rows import DONT_CARE
from semgp.logic.specification import Specification
from semgp.logic.synthesis.goal import Depth, Goal
from semgp.logic.synthesis.netlists import NetlistSearch
from semgp.logic.synthesis.proving import random_rows
from semgp.logic.synthesis.shrinking import DEPTH_SHARE, flattened, legal
from semgp.logic.synthesis.tournaments import TableSearch
from semgp.logic.table import TruthTable
from semgp.parameters import COMMON, NONE, POSITIVE, check, seed_from, whole
from semgp.progress import Show, progress_bar
from semgp.search.budget import Budget

_DEFAULT_WORK = 2e9  # In roughly nanoseconds.
_FEWEST_SAMPLED_ROWS = 100
_HELD_OUT_SHARE = 0.15
_TRIAL_SHARE = 0.3  # Of the budget, for the search that leaves those rows out.
# A circuit up to this size is also treated as a table, so that fresh starts can compete with it.
_MOST_TABLED_INPUTS, _MOST_TABLED_GATES = 16, 3000
_CHECKED_ROWS = 4096
_RULES = {"effort": POSITIVE, "max_depth": whole(0, 10**6) | NONE} | {
    k: COMMON[k] for k in ("max_time", "random_state", "n_jobs")
}


def synthesize(
    table: TruthTable | Circuit,
    cost: str = "xaig",
    max_depth: int | None = None,
    *,
    max_time: float | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    effort: float = 1.0,
    verbose: bool = False,
) -> Circuit:
    """A cheap circuit that surely matches the table, or equals the circuit, even after Ctrl-C.

    `cost` is "xaig" (any two-input gate), "aig" (no XOR), "nand", "and" (XORs are free) or
    "instructions" (and, or, xor, and-not and not). `max_depth` is a hard limit, and InputError is
    raised if no circuit within it is found.

    `effort` multiplies the work, which is a few seconds' and less for a small circuit. A seed then
    gives the same circuit for any `n_jobs`. With `max_time` the search uses that time instead.
    `verbose` shows progress on standard error.
    """
    check(locals(), _RULES)
    if not isinstance(table, TruthTable | Circuit):
        raise InputError("synthesize takes a TruthTable or a Circuit; read or load a file first")
    depth = Depth.FREE if max_depth is None else Depth.LIMITED
    goal = Goal(cost_named(cost), depth, max_depth or 0)
    with (
        Budget(max_time) as budget,
        Team.of(n_jobs) as team,
        progress_bar(verbose) as show,
    ):
        synthesis = _Synthesis(goal, effort, budget, team, seed_from(random_state), show)
        netlist = (
            synthesis.of_circuit(table) if isinstance(table, Circuit) else synthesis.of_table(table)
        )
    if isinstance(table, Circuit):
        netlist = min(netlist, under_cost(table, cost).netlist, key=goal.score)
    if goal.score(netlist).excess:
        raise InputError(
            f"no circuit of depth {max_depth} or less was found; the shallowest has depth "
            f"{netlist.depth}, so raise max_depth to that, or allow more time"
        )
    return Circuit(netlist, table.input_names, table.output_names, synthesis.accuracy, cost)


def under_cost(circuit: Circuit, cost: str) -> Circuit:
    """The circuit as it stands, in the gates that the cost counts."""
    netlist = legal(circuit.netlist, Goal(cost_named(cost)), np.random.default_rng(0))
    return dataclasses.replace(circuit, netlist=netlist, cost_name=cost)


class _Synthesis:
    def __init__(
        self, goal: Goal, effort: float, budget: Budget, team: Team, seed: int, show: Show | None
    ) -> None:
        self._goal, self._budget, self._team, self._show = goal, budget, team, show
        self._work, self._rng = effort * _DEFAULT_WORK, np.random.default_rng(seed)
        self.accuracy: float | None = None

    def of_table(self, table: TruthTable, *given: Netlist) -> Netlist:
        goal, budget, team, rng = self._goal, self._budget, self._team, self._rng
        work = self._work * (1 + math.log2(1 + len(table) / 2048))
        shuffled, trial = table.shuffled(rng), None
        if len(table) >= _FEWEST_SAMPLED_ROWS and not table.is_complete:
            unseen, seen = np.split(np.arange(len(table)), [round(_HELD_OUT_SHARE * len(table))])
            rehearsal = TableSearch(
                shuffled.select(seen), goal, budget.share(_TRIAL_SHARE), team, rng
            )
            trial, work = rehearsal.run(_TRIAL_SHARE * work), (1 - _TRIAL_SHARE) * work
            circuit = Circuit(trial, table.input_names, table.output_names)
            self.accuracy = circuit.accuracy(shuffled.select(unseen))
        search = TableSearch(shuffled, goal, budget.share(1 - DEPTH_SHARE), team, rng, given, trial)
        netlist, rows = search.run(work, self._show), search.specification
        work = 1e9 * budget.max_time if budget.is_timed else min(work, 3e6 * netlist.size**2)
        netlist = flattened(netlist, rows, goal, DEPTH_SHARE * work, rng, budget.spent)
        return _checked(hashed(netlist), rows)

    def of_circuit(self, circuit: Circuit) -> Netlist:
        netlist, dont_cares = circuit.netlist, circuit.dont_cares
        if 0 < netlist.inputs <= _MOST_TABLED_INPUTS and netlist.size <= _MOST_TABLED_GATES:
            return self.of_table(_table_of(circuit), netlist)
        work = self._work * min(1 + math.log2(1 + netlist.size / 250), (netlist.size / 25) ** 2)
        search = NetlistSearch(netlist, dont_cares, self._goal, self._budget, self._team, self._rng)
        # Every step was proved. This guards against a slip in putting the parts together.
        rows = random_rows(netlist.inputs, _CHECKED_ROWS, self._rng)
        return _checked(
            hashed(search.run(work, self._show)),
            Specification.of_circuit(netlist, rows, dont_cares),
        )


def _table_of(circuit: Circuit) -> TruthTable:
    rows = all_rows(circuit.netlist.inputs)
    outputs, names = circuit.predict(rows), (circuit.input_names, circuit.output_names)
    if circuit.dont_cares:
        outputs[Circuit(circuit.dont_cares, *names).predict(rows) == 1] = DONT_CARE
    return TruthTable(rows, outputs)


def _checked(netlist: Netlist, rows: Specification) -> Netlist:
    if len(rows.wrong_rows(netlist)):
        raise RuntimeError("the circuit failed its check by simulation; this is a bug in semgp")
    return netlist
