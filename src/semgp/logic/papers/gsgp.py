"""Boolean geometric semantic GP (Moraglio, Krawiec and Johnson), on bit vectors.

Crossover is `(P1 and R) or (P2 and not R)` for a random R of three gates. Mutation ORs in, or
ANDs out, the minterm of a random row. Outputs evolve one after another.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array, address, aligned_zeros, on_stack
from semgp.compiled.streams import below, subkey, uniform
from semgp.errors import InputError
from semgp.logic import bits
from semgp.logic.circuit import Circuit
from semgp.logic.netlist import Builder, Netlist
from semgp.logic.papers.run import Run
from semgp.logic.specification import Specification
from semgp.logic.synthesis.shrinking import shrink_briefly
from semgp.logic.table import DONT_CARE, TruthTable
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
from semgp.search.gsgp.records import ANCESTOR, Birth
from semgp.search.selection import fittest, improves, survivor, tournament

MAX_ROWS = 1 << 14  # A mutation mends one row, so the generations grow with the rows.
_GENERATIONS_A_CALL = 64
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


class _Settings(NamedTuple):
    seed: int
    elitist: bool
    random_survivor: bool
    p_crossover: float
    p_mutation: float
    tournament_size: int
    rows: int


class _Population(NamedTuple):
    """Each array holds two generations, which take turns."""

    semantics: Array
    errors: Array
    heirs: Array
    scratch: Array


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
    seed, specification = seed_from(random_state), Specification.of(table)
    rates = float(p_crossover), float(p_mutation), int(tournament_size), len(table)
    limit = 1000 + 5 * len(table) if generations is None else generations
    builder, outputs, sizes, history = Builder(len(table.input_names)), [], [], []
    with Budget(max_time and 0.8 * max_time) as budget:
        for k, name in enumerate(table.output_names):
            settings = _Settings(
                derived_seed(seed, k),
                replacement == "elitist",
                survivor == "random",
                *rates,
            )
            ancestry, errors = _evolve_output(
                settings, specification, k, population_size, limit, budget
            )
            literal, size = _build(ancestry, table, builder)
            outputs.append(literal)
            sizes.append(size)
            history += [(name, generation, count) for generation, count in enumerate(errors)]
        budget.max_time /= 0.8
        circuit, errors_left = _simplified(builder.finish(outputs), table, seed, budget)
    frame = pd.DataFrame(history, columns=["output", "generation", "errors"])
    return Run(
        circuit, errors_left, len(frame) - len(outputs), frame, unsimplified_gates=sum(sizes)
    )


def _simplified(
    netlist: Netlist, table: TruthTable, seed: int, budget: Budget
) -> tuple[Circuit, int]:
    """A smaller circuit that does just what the evolved one does, mistakes included."""
    names = table.input_names, table.output_names
    actual = np.where(
        table.outputs == DONT_CARE, DONT_CARE, Circuit(netlist, *names).predict(table.inputs)
    )
    smaller = shrink_briefly(netlist, TruthTable(table.inputs, actual), seed, budget)
    return Circuit(smaller, *names), int(np.count_nonzero(actual != table.outputs))


def _evolve_output(
    settings: _Settings,
    specification: Specification,
    output: int,
    size: int,
    limit: int,
    budget: Budget,
) -> tuple[Array, list[int]]:
    """The winner's ancestry, and the fewest errors of each generation."""
    words = specification.inputs.shape[1]
    semantics, scratch = (
        aligned_zeros(*shape, words, dtype=np.int64) for shape in ((2, size), (3,))
    )
    population = _Population(semantics, np.zeros((2, size)), np.zeros((2, size), np.int64), scratch)
    goal = specification.inputs, specification.on[output], specification.off[output]
    ancestors, errors = np.empty(0, ANCESTOR), list[int]()
    while not errors or (errors[-1] and len(errors) <= limit and not budget.spent()):
        log = np.empty(
            min(max(_GENERATIONS_A_CALL, len(errors) // 64), limit + 1 - len(errors)), np.int64
        )
        room = np.empty(len(ancestors) + len(log) * size, ANCESTOR)
        room[: len(ancestors)] = ancestors
        done, count = _advance(settings, goal, population, len(errors), room, len(ancestors), log)
        errors += log[:done].tolist()
        now = (len(errors) - 1) % 2
        ancestors, population.heirs[now] = living(room[:count], population.heirs[now])
    winner = population.heirs[now, population.errors[now].argmin()]
    return living(ancestors, np.array([winner]))[0], errors


@kernel
def _advance(
    settings: _Settings,
    goal: tuple[Array, Array, Array],
    population: _Population,
    start: int,
    ancestors: Array,
    count: int,
    log: Array,
) -> tuple[int, int]:
    """Fill the log, or stop at a solution. Return the generations run and the ancestors' count."""
    stream, (inputs, on, off) = on_stack(1, np.uint64), goal
    for step in range(len(log)):
        new, old = (start + step) % 2, (start + step + 1) % 2
        errors, heirs, before = population.errors, population.heirs, population.semantics[old]
        for slot in range(heirs.shape[1]):
            stream[0] = subkey(subkey(settings.seed, start + step), slot)
            birth, child = ancestors[count], population.semantics[new, slot]
            first = (
                fittest(errors[old])
                if slot == 0
                else tournament(errors[old], settings.tournament_size, stream)
            )
            second = _breed(
                settings,
                birth,
                start + step,
                slot,
                first,
                errors[old],
                before,
                child,
                inputs,
                population.scratch,
                stream,
            )
            wrong = 0
            for word in range(len(on)):
                wrong += bits.count_ones((on[word] & ~child[word]) | (off[word] & child[word]))
            enters = not settings.elitist or improves(
                wrong, errors[old, first], errors[old, second]
            )
            if birth.birth == Birth.TREE or (birth.birth != Birth.COPY and enters):
                birth.parents[0] = -1 if birth.birth == Birth.TREE else heirs[old, first]
                birth.parents[1] = heirs[old, second] if birth.birth == Birth.CROSSOVER else -1
                errors[new, slot], heirs[new, slot], count = wrong, count, count + 1
            else:
                kept = survivor(errors[old], first, second, settings.random_survivor)
                errors[new, slot], heirs[new, slot] = errors[old, kept], heirs[old, kept]
                _copy(before[kept], child)
        log[step] = errors[new, fittest(errors[new])]
        if log[step] == 0:
            return step + 1, count
    return len(log), count


@compiled
def _breed(
    settings: _Settings,
    birth: Any,
    generation: int,
    slot: int,
    first: int,
    errors: Array,
    parents: Array,
    child: Array,
    inputs: Array,
    scratch: Array,
    stream: Array,
) -> int:
    """Write the child's semantics, and how it came about. Return its last parent."""
    draw, words = uniform(stream), len(child)
    if generation == 0 or (slot > 0 and draw < settings.p_crossover):
        birth.birth = Birth.CROSSOVER.value if generation else Birth.TREE.value
        second = tournament(errors, settings.tournament_size, stream)
        _random_function(birth, inputs, scratch, stream)
        if generation:
            sides = address(parents, first, 0), address(parents, second, 0)
            bits.choose(
                address(scratch, 0, 0), address(scratch, 0, 0), 0, sides[0], sides[1], words
            )
        _copy(scratch[0], child)
        return second
    _copy(parents[first], child)
    birth.birth = Birth.COPY.value
    if slot > 0 and draw < settings.p_crossover + settings.p_mutation:
        row, value = below(stream, settings.rows), below(stream, 2)
        birth.birth, birth.trees[0], birth.trees[1] = Birth.MUTATION.value, row, value
        child[row >> 6] = child[row >> 6] & ~(1 << (row & 63)) | value << (row & 63)
    return first


@compiled
def _random_function(birth: Any, inputs: Array, scratch: Array, stream: Array) -> None:
    """Simulate three random gates into the first scratch row, and record them.

    `trees` gets the two lower gates, as 16-bit literals and a kind; `number` the top's kind.
    """
    gate, words = on_stack(3, np.int64), inputs.shape[1]
    for k in range(2):
        gate[0], gate[1], gate[2] = (
            below(stream, 2 * len(inputs)),
            below(stream, 2 * len(inputs)),
            below(stream, 4),
        )
        birth.trees[k] = gate[0] | gate[1] << 16 | gate[2] << 32
        a, b = address(inputs, gate[0] >> 1, 0), address(inputs, gate[1] >> 1, 0)
        bits.simulate_gate(address(scratch, 1 + k, 0), a, b, gate, words)
    gate[0], gate[1], gate[2] = 0, 0, below(stream, 4)
    birth.number = gate[2]
    bits.simulate_gate(
        address(scratch, 0, 0), address(scratch, 1, 0), address(scratch, 2, 0), gate, words
    )


@compiled
def _copy(source: Array, out: Array) -> None:
    for word in range(len(out)):
        out[word] = source[word]


def _build(ancestry: Array, table: TruthTable, builder: Builder) -> tuple[int, int]:
    """The last ancestor's literal, and its gates if it were written out as a tree."""
    built: list[tuple[int, int]] = []
    fields = (ancestry[name].tolist() for name in ("birth", "parents", "trees", "number"))
    for birth, parents, parts, top in zip(*fields, strict=True):
        (first, first_size), (second, second_size) = (
            built[k] if k >= 0 else (0, 0) for k in parents
        )
        if birth == Birth.MUTATION:
            literals = (
                x ^ 1 ^ bit
                for x, bit in zip(builder.inputs, table.inputs[parts[0]].tolist(), strict=True)
            )
            minterm = functools.reduce(builder.and_, literals)
            built.append((builder.mux(minterm, parts[1], first), first_size + len(builder.inputs)))
            continue
        lower = [builder.gate(2 + (x & 0xFFFF), 2 + (x >> 16 & 0xFFFF), x >> 32) for x in parts]
        mask = builder.gate(lower[0], lower[1], int(top))
        crossed = builder.mux(mask, first, second), first_size + second_size + 9
        built.append((mask, 3) if birth == Birth.TREE else crossed)
    return built[-1]
