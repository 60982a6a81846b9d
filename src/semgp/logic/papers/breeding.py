"""Generations of Boolean geometric semantic GP, on bit vectors.

Crossover is `(P1 and R) or (P2 and not R)` for a random R of three gates. Mutation ORs in, or
ANDs out, the minterm of a random row.
"""

from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array, Record, address, on_stack
from semgp.compiled.streams import below, subkey, uniform
from semgp.logic import bits
from semgp.search.gsgp.records import Birth
from semgp.search.survival import first_parent, fittest, improves, survivor, tournament

# One step of ancestry. `parents` are earlier records, or -1. A first individual and a crossover's
# mask are two gates on four `literals` of the inputs, and a third on those, with their `kinds`.
# A mutation sets `row` to `value`.
BOOLEAN_ANCESTOR = np.dtype(
    [("parents", np.int64, 2), ("literals", np.int32, 4), ("kinds", np.int32, 3)]
    + [(name, np.int32) for name in ("birth", "row", "value")]
)


class BooleanGSGPSettings(NamedTuple):
    seed: int
    elitist: bool
    random_survivor: bool
    p_crossover: float
    p_mutation: float
    tournament_size: int


class Goal(NamedTuple):
    """The inputs' signals, and the rows where one output must be 1, and 0."""

    inputs: Array
    on: Array
    off: Array
    rows: int


class Population(NamedTuple):
    semantics: Array
    """Three rows of scratch follow the individuals'."""
    errors: Array
    ancestors: Array
    """Each individual's place in the ancestry."""


@kernel
def advance(
    settings: BooleanGSGPSettings,
    goal: Goal,
    populations: tuple[Population, Population],
    start: int,
    ancestors: Array,
    count: int,
    log: Array,
) -> tuple[int, int]:
    """Fill the log, or stop at a solution. Return the generations run and the ancestors' count.

    Even generations go in the first population, and odd ones in the second.
    """
    stream = on_stack(1, np.uint64)
    for generation in range(start, start + len(log)):
        new, old = populations[generation % 2], populations[1 - generation % 2]
        for slot in range(len(new.errors)):
            stream[0] = subkey(subkey(settings.seed, generation), slot)
            birth, child = ancestors[count], new.semantics[slot]
            parents = _breed(settings, goal, old, generation == 0, slot, birth, child, stream)
            new.errors[slot], new.ancestors[slot] = _errors(goal, child), count
            count += _admit(settings, old, new, slot, birth, parents)
        log[generation - start] = new.errors[fittest(new.errors)]
        if log[generation - start] == 0:
            return generation + 1 - start, count
    return len(log), count


@compiled
def _breed(
    settings: BooleanGSGPSettings,
    goal: Goal,
    old: Population,
    is_start: bool,
    slot: int,
    birth: Record,
    child: Array,
    stream: Array,
) -> tuple[int, int]:
    """Write the child's semantics, and how it came about. Return its parents."""
    first = first_parent(old.errors, slot, settings.tournament_size, stream)
    draw, scratch = uniform(stream), old.semantics[len(old.errors) :]
    if is_start or (slot > 0 and draw < settings.p_crossover):
        birth.birth = Birth.TREE.value if is_start else Birth.CROSSOVER.value
        second = tournament(old.errors, settings.tournament_size, stream)
        _random_function(birth, goal.inputs, scratch, stream)
        if not is_start:
            mask, rows = address(scratch, 0, 0), old.semantics
            bits.choose(
                mask, mask, 0, address(rows, first, 0), address(rows, second, 0), len(child)
            )
        _copy(scratch[0], child)
        return first, second
    _copy(old.semantics[first], child)
    birth.birth = Birth.COPY.value
    if slot > 0 and draw < settings.p_crossover + settings.p_mutation:
        row, value = below(stream, goal.rows), below(stream, 2)
        birth.birth, birth.row, birth.value = Birth.MUTATION.value, row, value
        child[row >> 6] = child[row >> 6] & ~(1 << (row & 63)) | value << (row & 63)
    return first, first


@compiled
def _admit(
    settings: BooleanGSGPSettings,
    old: Population,
    new: Population,
    slot: int,
    birth: Record,
    parents: tuple[int, int],
) -> bool:
    """Complete the child's birth record, or put a parent in its place. Say whether it stays."""
    first, second = parents
    is_better = improves(new.errors[slot], old.errors[first], old.errors[second])
    enters = birth.birth != Birth.COPY and (is_better or not settings.elitist)
    if enters or birth.birth == Birth.TREE:
        birth.parents[0] = -1 if birth.birth == Birth.TREE else old.ancestors[first]
        birth.parents[1] = old.ancestors[second] if birth.birth == Birth.CROSSOVER else -1
        return True
    kept = survivor(old.errors, first, second, settings.random_survivor)
    new.errors[slot], new.ancestors[slot] = old.errors[kept], old.ancestors[kept]
    _copy(old.semantics[kept], new.semantics[slot])
    return False


@compiled
def _errors(goal: Goal, signal: Array) -> int:
    wrong = 0
    for word in range(len(signal)):
        wrong += bits.count_ones((goal.on[word] & ~signal[word]) | (goal.off[word] & signal[word]))
    return wrong


@compiled
def _random_function(birth: Record, inputs: Array, scratch: Array, stream: Array) -> None:
    """Simulate three random gates into the first scratch row, and record them."""
    gate, words, literals = on_stack(3, np.int64), inputs.shape[1], 2 * len(inputs)
    for k in range(2):
        gate[0], gate[1] = below(stream, literals), below(stream, literals)
        gate[2] = below(stream, 4)
        birth.literals[2 * k], birth.literals[2 * k + 1], birth.kinds[k] = gate[0], gate[1], gate[2]
        a, b = address(inputs, gate[0] >> 1, 0), address(inputs, gate[1] >> 1, 0)
        bits.simulate_gate(address(scratch, 1 + k, 0), a, b, gate, words)
    gate[0], gate[1], gate[2] = 0, 0, below(stream, 4)
    birth.kinds[2], a, b = gate[2], address(scratch, 1, 0), address(scratch, 2, 0)
    bits.simulate_gate(address(scratch, 0, 0), a, b, gate, words)


@compiled
def _copy(source: Array, out: Array) -> None:
    for word in range(len(out)):
        out[word] = source[word]
