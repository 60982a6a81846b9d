"""A generation's random choices, all made before any row is touched."""

import numpy as np

from semgp.compiled.jit import compiled, inlined, kernel
from semgp.compiled.memory import Array, Record, on_stack
from semgp.compiled.streams import below, subkey, uniform
from semgp.expr.operators import Op
from semgp.search.gsgp.records import Birth, GSGPSettings
from semgp.search.survival import first_parent, tournament
from semgp.search.trees import Shape, grow, ramped_shape

_POOL = -1  # In place of a generation number.


@inlined
def tree_shape(settings: GSGPSettings, start_slot: int) -> Shape:
    """The shape of a first individual or, for a slot of -1, of an operator's random tree."""
    if start_slot >= 0:
        return ramped_shape(start_slot, settings.max_depth, settings.start_squash)
    return Shape(settings.max_depth, False, Op.LOGISTIC.value)


@compiled
def mark_taken(population: Array, taken: Array) -> None:
    """The rows of semantics that offspring must leave alone."""
    taken[:] = False
    for individual in population:
        taken[individual.row] = True


@kernel
def plan_trees(settings: GSGPSettings, leaf_sizes: Array, offspring: Array, nodes: Array) -> None:
    """The first individuals, followed by the pool's trees."""
    root = len(nodes) - 1
    for slot in range(len(offspring)):
        child, pooled = offspring[slot], slot - settings.population_size
        child.birth = Birth.TREE.value
        child.row = slot if pooled < 0 else slot + settings.population_size
        child.parents[0] = child.parents[1] = child.trees[1] = child.pool_rows[0] = -1
        child.trees[0] = subkey(subkey(settings.seed, 0 if pooled < 0 else _POOL), slot)
        shape = tree_shape(settings, slot if pooled < 0 else -1)
        child.first[0], child.added_size = grow(nodes, root, 1, child.trees[0], shape, leaf_sizes)
        child.root[0], root = root, child.first[0] - 1


@kernel
def plan_generation(
    settings: GSGPSettings,
    generation: int,
    population: Array,
    pool: Array,
    leaf_sizes: Array,
    offspring: Array,
    nodes: Array,
    taken: Array,
) -> None:
    stream = on_stack(1, np.uint64)
    losses = population["loss"]
    mark_taken(population, taken)
    root, row = len(nodes) - 1, 0
    for slot in range(len(offspring)):
        stream[0] = subkey(subkey(settings.seed, generation), slot)
        child = offspring[slot]
        trees = _choose_birth(settings, child, losses, slot, stream)
        if child.birth == Birth.COPY:
            continue
        while taken[row]:
            row += 1
        child.row, row = row, row + 1
        for k in range(trees):
            if len(pool):
                pooled = pool[below(stream, len(pool))]
                child.trees[k], child.pool_rows[k] = pooled.trees[0], pooled.row
                size = pooled.added_size
            else:
                child.trees[k], child.pool_rows[k] = subkey(stream[0], k), -1
                shape = tree_shape(settings, -1)
                child.first[k], size = grow(nodes, root, 1 + k, child.trees[k], shape, leaf_sizes)
                child.root[k], root = root, child.first[k] - 1
            child.added_size += size * (2 // trees)  # A crossover's one tree stands twice.


@compiled
def _choose_birth(
    settings: GSGPSettings, child: Record, losses: Array, slot: int, stream: Array
) -> int:
    """Choose the operator and the parents. Return how many random trees are needed."""
    child.parents[0] = first_parent(losses, slot, settings.tournament_size, stream)
    child.parents[1] = child.trees[0] = child.trees[1] = -1
    draw = uniform(stream)
    if slot == 0 or draw >= settings.p_crossover + settings.p_mutation:
        child.birth = Birth.COPY.value
        return 0
    if draw >= settings.p_crossover:
        child.birth, child.coefficient, child.added_size = Birth.MUTATION.value, settings.step, 4
        return 2
    child.birth, child.coefficient = Birth.CROSSOVER.value, uniform(stream)
    child.parents[1] = tournament(losses, settings.tournament_size, stream)
    child.added_size = 7 if settings.convex else 5
    return 0 if settings.convex else 1
