"""Subtree crossover and mutation, plain or guided by sampling semantics.

Each semantic form retries a bounded number of times, and then takes what it has.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array, on_stack
from semgp.compiled.streams import subkey, uniform
from semgp.compiled.team import claim, finish_and_claim
from semgp.fitting.problem import Problem
from semgp.search.gsgp.records import Birth
from semgp.search.survival import first_parent, improves, tournament
from semgp.search.tree import genes as gene
from semgp.search.tree.genes import DONOR, HOST, OFFSPRING, TreeBuffers
from semgp.search.trees import BARE, Shape, ramped_shape

_SAME = 1e-12  # Closer sampling semantics count as equal.

MEMBER = np.dtype(
    [(name, np.int64) for name in ("length", "size", "birth", "improved")] + [("loss", np.float64)]
)


class Guide(IntEnum):
    SUBTREE = 0
    DRIVEN = 1
    """The offspring must differ from its parents."""
    SIMILAR = 2
    """The swapped subtrees must be near, but not too near."""
    MOST_SIMILAR = 3


class TreeGPSettings(NamedTuple):
    seed: int
    population_size: int
    generations: int
    p_crossover: float
    p_mutation: float
    tournament_size: int
    init_depth: int
    max_depth: int
    diverse_start: bool
    crossover: int
    mutation: int
    tries: int
    similarity: tuple[float, float]


class Population(NamedTuple):
    genes: Array
    members: Array


@kernel
def start(
    settings: TreeGPSettings,
    problem: Problem,
    population: Population,
    buffers: TreeBuffers,
    samples: Array,
) -> None:
    """Ramped half-and-half. Losses are left for `breed` to fill."""
    for slot in range(len(population.members)):
        shape, member = ramped_shape(slot, settings.init_depth, BARE), population.members[slot]
        for attempt in range(10 * settings.tries if settings.diverse_start else 1):
            key = subkey(subkey(subkey(settings.seed, 0), slot), attempt)
            member.length = gene.random_tree(
                key, shape, problem.leaf_sizes, buffers.nodes, population.genes[slot]
            )
            gene.sample(problem, population.genes[slot, : member.length], buffers, OFFSPRING)
            nearest = math.inf
            for i in range(samples.shape[1]):
                samples[slot, i] = buffers.samples[OFFSPRING, i]
            for other in range(slot if settings.diverse_start else 0):
                nearest = min(nearest, gene.distance(problem, samples, slot, other))
            if nearest > _SAME:
                break
        member.birth, member.loss = Birth.TREE.value, math.inf
        member.size = gene.written_size(population.genes[slot, : member.length], problem.leaf_sizes)


@kernel
def breed(
    tickets: Array,
    thread: int,
    settings: TreeGPSettings,
    generation: int,
    problem: Problem,
    old: Population,
    new: Population,
    by_thread: TreeBuffers,
) -> None:
    """Make and judge the offspring of each claimed slot."""
    buffers = TreeBuffers(
        by_thread.nodes[thread],
        by_thread.scratch[thread],
        by_thread.spare[thread],
        by_thread.samples[thread],
    )
    stream, losses = on_stack(1, np.uint64), old.members["loss"]
    slot = claim(tickets)
    while slot >= 0:
        child = new.members[slot]
        first = second = slot
        if generation:
            stream[0] = subkey(subkey(settings.seed, generation), slot)
            first, second = _vary(settings, problem, old, new, slot, buffers, stream)
        made = new.genes[slot, : child.length]
        is_copy = child.birth == Birth.COPY
        child.loss = losses[first] if is_copy else gene.loss_on(problem, made, buffers)
        child.size = gene.written_size(made, problem.leaf_sizes)
        child.improved = improves(child.loss, losses[first], losses[second])
        slot = finish_and_claim(tickets)


@compiled
def _vary(
    settings: TreeGPSettings,
    problem: Problem,
    old: Population,
    new: Population,
    slot: int,
    buffers: TreeBuffers,
    stream: Array,
) -> tuple[int, int]:
    """Return the parents. An offspring that would be too deep gives way to its first parent."""
    child, out = new.members[slot], new.genes[slot]
    losses, draw = old.members["loss"], uniform(stream) if slot else 1.0
    first = second = first_parent(losses, slot, settings.tournament_size, stream)
    host, child.length = old.genes[first, : old.members[first].length], 0
    if draw < settings.p_crossover + settings.p_mutation and slot:
        crosses = draw < settings.p_crossover
        second = tournament(losses, settings.tournament_size, stream) if crosses else first
        donor = old.genes[second, : old.members[second].length]
        child.birth = Birth.CROSSOVER.value if crosses else Birth.MUTATION.value
        child.length = _recombine(settings, problem, host, donor, crosses, out, buffers, stream)
    if child.length == 0:
        child.birth = Birth.COPY.value
        child.length = gene.splice(host, 0, 0, host[:0], settings.max_depth, out)
    return first, second


@compiled
def _recombine(
    settings: TreeGPSettings,
    problem: Problem,
    host: Array,
    donor: Array,
    crosses: bool,
    out: Array,
    buffers: TreeBuffers,
    stream: Array,
) -> int:
    guide, (low, high) = settings.crossover if crosses else settings.mutation, settings.similarity
    if guide == Guide.DRIVEN:
        gene.sample(problem, host, buffers, HOST)
        gene.sample(problem, donor, buffers, DONOR)
    length, nearest = 0, math.inf
    for attempt in range(1 if guide == Guide.SUBTREE else settings.tries):
        start, end = gene.random_subtree(host, stream)
        first, last = _draw_graft(settings, problem, donor, crosses, buffers, stream)
        graft = (donor if crosses else buffers.spare)[first:last]
        if guide < Guide.SIMILAR:
            length = gene.splice(host, start, end, graft, settings.max_depth, out)
            if guide == Guide.DRIVEN and length and _is_new(problem, out[:length], buffers):
                break
            continue
        gene.sample(problem, host[start:end], buffers, HOST)
        gene.sample(problem, graft, buffers, DONOR)
        gap = gene.distance(problem, buffers.samples, HOST, DONOR)
        is_fit = low < gap < (high if guide == Guide.SIMILAR else nearest)
        if is_fit or attempt == 0:
            length = gene.splice(host, start, end, graft, settings.max_depth, out)
            nearest = gap if is_fit else nearest
        if is_fit and guide == Guide.SIMILAR:
            break
    return length


@compiled
def _draw_graft(
    settings: TreeGPSettings,
    problem: Problem,
    donor: Array,
    crosses: bool,
    buffers: TreeBuffers,
    stream: Array,
) -> tuple[int, int]:
    """Where a subtree lies in the donor or, for a mutation, a new tree in `spare`."""
    if crosses:
        return gene.random_subtree(donor, stream)
    key, shape = subkey(stream[0], 0), Shape(settings.init_depth, False, BARE)
    return 0, gene.random_tree(key, shape, problem.leaf_sizes, buffers.nodes, buffers.spare)


@compiled
def _is_new(problem: Problem, genes: Array, buffers: TreeBuffers) -> bool:
    gene.sample(problem, genes, buffers, OFFSPRING)
    from_host = gene.distance(problem, buffers.samples, OFFSPRING, HOST)
    return min(from_host, gene.distance(problem, buffers.samples, OFFSPRING, DONOR)) > _SAME
