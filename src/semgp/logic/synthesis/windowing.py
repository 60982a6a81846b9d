"""Shrinking a circuit a window at a time. Simulation on all a window's rows is a proof."""

import functools
from collections.abc import Callable

import numpy as np

from semgp.compiled.memory import Array
from semgp.logic.bits import pack
from semgp.logic.costs import COSTS, Inverters
from semgp.logic.formats.cubes import all_rows
from semgp.logic.netlist import Netlist
from semgp.logic.specification import Specification
from semgp.logic.synthesis.goal import Goal
from semgp.logic.synthesis.shrinking import Shrinker, legal
from semgp.logic.synthesis.windows import MOST_GATES, Window, grown_window, replaced

_WINDOW_INPUTS = (9, 9, 9, 10, 11, 12)  # Nine fill the 512 rows that are simulated at once.
_WINDOW_GATES = (24, 48, 96, MOST_GATES)
_FEWEST_GATES = 4
LEAST_WORK, SETUP_WORK = 2e4, 5e5  # For each gate of a window, and for each window.


def improved_by_windows(
    netlist: Netlist,
    goal: Goal,
    work: float,
    work_a_gate: float,
    rng: np.random.Generator,
    must_stop: Callable[[], bool],
) -> Netlist:
    """A window that comes back no better is put in all the same, which opens new ways."""
    # Where NOTs go is a matter for the whole circuit.
    goal = (
        goal._replace(cost=COSTS["xaig"]) if goal.cost.inverters == Inverters.INSTRUCTIONS else goal
    )
    score = goal.score(netlist)
    while work > 0 and netlist.size and not must_stop():
        limits = (
            _WINDOW_INPUTS[rng.integers(len(_WINDOW_INPUTS))],
            _WINDOW_GATES[rng.integers(len(_WINDOW_GATES))],
        )
        window = grown_window(netlist, *limits, int(rng.integers(2**62)))
        part, work = window.part, work - SETUP_WORK
        if part.size < _FEWEST_GATES and netlist.size >= _FEWEST_GATES:
            continue
        rows = Specification.of_circuit(part, _every_row(part.inputs))
        shrinker = Shrinker(rows, part, _goal_for(window, netlist, goal))
        length = work_a_gate * part.size * (1 + part.size / 50)
        shrinker.run(0.85 * length, rng, must_stop)
        shrinker.advance(0.15 * length, 0, rng)
        current, work = legal(shrinker.current, goal, rng), work - length
        drifted = shrinker.goal.score(current)
        is_as_good = drifted[:2] <= shrinker.score[:2] and drifted.lateness <= score.lateness
        part = current if is_as_good else shrinker.best
        if len(rows.wrong_rows(part)):
            raise RuntimeError("a window failed its check by simulation; this is a bug in semgp")
        trial = replaced(netlist, [window._replace(part=part)])
        if (new := goal.score(trial)) <= score:
            netlist, score = trial, new
    return netlist


def _goal_for(window: Window, netlist: Netlist, goal: Goal) -> Goal:
    levels = netlist.levels(goal.arrivals)
    deadlines = netlist.deadlines(goal.deadlines)[window.tops >> 1]
    return goal._replace(arrivals=levels[window.leaves >> 1], deadlines=deadlines)


@functools.cache
def _every_row(inputs: int) -> Array:
    return pack(all_rows(max(inputs, min(_WINDOW_INPUTS))))[:inputs]
