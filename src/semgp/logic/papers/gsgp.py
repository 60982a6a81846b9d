"""Boolean geometric semantic GP (Moraglio, Krawiec and Johnson), one output after another."""

import functools
from typing import Any

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros
from semgp.errors import InputError
from semgp.logic.circuit import Circuit
from semgp.logic.netlist import Builder, Netlist
from semgp.logic.papers.breeding import (
    BOOLEAN_ANCESTOR,
    BooleanGSGPSettings,
    Goal,
    Population,
    advance,
)
from semgp.logic.papers.run import Run
from semgp.logic.rows import DONT_CARE
from semgp.logic.specification import Specification
from semgp.logic.synthesis.shrinking import shrink_briefly
from semgp.logic.table import TruthTable
from semgp.parameters import (
    CHANCE,
    COMMON,
    NONE,
    check,
    check_rates,
    derived_seed,
    one_of,
    seed_from,
    whole,
)
from semgp.search.budget import Budget
from semgp.search.gsgp.lineage import living
from semgp.search.gsgp.records import Birth

MAX_ROWS = 1 << 14  # A mutation mends one row, so the generations grow with the rows.
_GENERATIONS_A_CALL = 64
_EVOLVING_SHARE = 0.8  # Of the time. The rest is for simplifying.
_RULES = {
    "replacement": one_of("elitist", "standard"),
    "survivor": one_of("best", "random"),
    "population_size": whole(2, 10_000),
    "generations": whole(0, 10**7) | NONE,
    "p_crossover": CHANCE,
    "p_mutation": CHANCE,
    "tournament_size": whole(1, 10_000),
    "max_time": COMMON["max_time"],
    "random_state": COMMON["random_state"],
}


def evolve(
    table: TruthTable,
    replacement: str = "elitist",
    survivor: str = "best",
    population_size: int = 200,
    generations: int | None = None,
    p_crossover: float = 0.6,
    p_mutation: float = 0.3,
    tournament_size: int = 4,
    max_time: float | None = None,
    random_state: Any = None,
) -> Run:
    """Evolve each output until it is right, then simplify. It may fail: see `Run.solved`.

    `generations` limits each output's run; the default is 1,000 and five for each row.
    """
    import pandas as pd

    check(locals(), _RULES)
    check_rates(p_crossover, p_mutation)
    if len(table) > MAX_ROWS:
        raise InputError(f"Boolean GSGP takes at most {MAX_ROWS:,} rows; use the default method")
    rates = float(p_crossover), float(p_mutation), int(tournament_size)
    seed = seed_from(random_state)
    settings = BooleanGSGPSettings(seed, replacement == "elitist", survivor == "random", *rates)
    limit = 1000 + 5 * len(table) if generations is None else generations
    with Budget(max_time) as budget:
        evolving = budget.share(_EVOLVING_SHARE)
        netlist, size, log = _evolve_outputs(table, settings, population_size, limit, evolving)
        circuit, errors = _simplified(netlist, table, seed, budget)
    history = pd.DataFrame(log, columns=["output", "generation", "errors"])
    return Run(circuit, errors, len(log) - len(netlist.outputs), history, unsimplified_gates=size)


def _evolve_outputs(
    table: TruthTable,
    settings: BooleanGSGPSettings,
    population_size: int,
    limit: int,
    budget: Budget,
) -> tuple[Netlist, int, list[tuple[str, int, int]]]:
    """The circuit, its gates if it were written out as trees, and the rows of the history."""
    inputs, on, off, rows = Specification.of(table)
    builder, built, log = Builder(len(inputs)), [], []
    for k, name in enumerate(table.output_names):
        own = settings._replace(seed=derived_seed(settings.seed, k))
        goal = Goal(inputs, on[k], off[k], rows)
        ancestry, errors = _evolve_output(own, goal, population_size, limit, budget)
        built.append(_build(ancestry, table, builder))
        log += [(name, generation, count) for generation, count in enumerate(errors)]
    literals, sizes = zip(*built, strict=True)
    return builder.finish(literals), sum(sizes), log


def _simplified(
    netlist: Netlist, table: TruthTable, seed: int, budget: Budget
) -> tuple[Circuit, int]:
    """A smaller circuit that does just what the evolved one does, mistakes included."""
    names = table.input_names, table.output_names
    actual = Circuit(netlist, *names).predict(table.inputs)
    actual[table.outputs == DONT_CARE] = DONT_CARE
    smaller = shrink_briefly(netlist, TruthTable(table.inputs, actual), seed, budget)
    return Circuit(smaller, *names), int(np.count_nonzero(actual != table.outputs))


def _evolve_output(
    settings: BooleanGSGPSettings, goal: Goal, size: int, limit: int, budget: Budget
) -> tuple[Array, list[int]]:
    """The winner's ancestry, and the fewest errors of each generation."""
    semantics = aligned_zeros(2, size + 3, len(goal.on), dtype=np.int64)
    even, odd = (Population(each, np.zeros(size), np.zeros(size, np.int64)) for each in semantics)
    ancestors, errors = np.empty(0, BOOLEAN_ANCESTOR), list[int]()
    while not errors or (errors[-1] and len(errors) <= limit and not budget.spent()):
        start = len(errors)
        log = np.empty(min(max(_GENERATIONS_A_CALL, start // 64), limit + 1 - start), np.int64)
        room = np.empty(len(ancestors) + len(log) * size, BOOLEAN_ANCESTOR)
        room[: len(ancestors)] = ancestors
        done, count = advance(settings, goal, (even, odd), start, room, len(ancestors), log)
        errors += log[:done].tolist()
        last = even if len(errors) % 2 else odd
        ancestors, last.ancestors[:] = living(room[:count], last.ancestors)
    return living(ancestors, last.ancestors[[last.errors.argmin()]])[0], errors


def _build(ancestry: Array, table: TruthTable, builder: Builder) -> tuple[int, int]:
    """The last ancestor's literal, and its gates if it were written out as a tree."""
    built: list[tuple[int, int]] = []
    names = "birth", "parents", "literals", "kinds", "row", "value"
    fields = (ancestry[name].tolist() for name in names)
    for birth, parents, literals, kinds, row, value in zip(*fields, strict=True):
        (first, first_size), (second, second_size) = (
            built[k] if k >= 0 else (0, 0) for k in parents
        )
        if birth == Birth.MUTATION:
            bits = zip(builder.inputs, table.inputs[row].tolist(), strict=True)
            minterm = functools.reduce(builder.and_, (x ^ 1 ^ bit for x, bit in bits))
            built.append((builder.mux(minterm, value, first), first_size + len(builder.inputs)))
            continue
        a, b, c, d = (builder.inputs[0] + literal for literal in literals)
        mask = builder.gate(builder.gate(a, b, kinds[0]), builder.gate(c, d, kinds[1]), kinds[2])
        crossed = builder.mux(mask, first, second), first_size + second_size + 9
        built.append((mask, 3) if birth == Birth.TREE else crossed)
    return built[-1]
