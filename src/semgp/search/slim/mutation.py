"""Inflate and deflate. Both move a parent along a direction, as GSGP's mutation does."""

import numpy as np

from semgp.compiled.jit import kernel
from semgp.compiled.lanes import Lanes
from semgp.compiled.memory import Array, address, on_stack
from semgp.compiled.streams import below, subkey, uniform
from semgp.compiled.team import claim, finish_and_claim
from semgp.compiled.vectorize import Row, steps, vectorized
from semgp.expr.evaluate import Operand, write_out
from semgp.fitting.losses import newton_terms
from semgp.fitting.problem import Problem, goal_at
from semgp.search.gsgp.planning import mark_taken
from semgp.search.gsgp.records import Birth, GSGPSettings
from semgp.search.gsgp.variation import (
    CURVATURE,
    LOSS,
    SLOPE,
    Blocks,
    block_at,
    parent_row,
    run_tree,
    take_step,
)
from semgp.search.slim.blocks import BlockLists, Variant, write_block
from semgp.search.survival import first_parent

INFLATES = -1  # As an offspring's `removed_block`: none.


@kernel
def plan(
    settings: GSGPSettings,
    variant: Variant,
    generation: int,
    population: Array,
    lists: BlockLists,
    leaf_sizes: Array,
    offspring: Array,
    nodes: Array,
    taken: Array,
) -> None:
    """Choose each offspring's parent and block. Its first tree key is the block's key."""
    stream, losses = on_stack(1, np.uint64), population["loss"]
    blocks, lengths = lists.blocks, lists.lengths
    mark_taken(population, taken)
    top, row = len(nodes) - 1, 0
    for slot in range(len(offspring)):
        stream[0], child = subkey(subkey(settings.seed, generation), slot), offspring[slot]
        parent = first_parent(losses, slot, settings.tournament_size, stream)
        inflates = uniform(stream) < variant.p_inflate
        child.parents[0], child.parents[1], child.birth = parent, -1, Birth.COPY.value
        if slot == 0 or not (inflates or lengths[parent] > 1):
            continue
        child.trees[0], child.removed_block = subkey(stream[0], 0), INFLATES
        child.birth, child.coefficient = Birth.MUTATION.value, settings.step * uniform(stream)
        if not inflates:
            place = 1 + below(stream, lengths[parent] - 1)
            child.trees[0], child.removed_block = blocks[parent, place].key, place
            child.coefficient = -blocks[parent, place].step
        child.first[0], child.root[0], size = write_block(
            nodes, top, child.trees[0], variant, settings.max_depth, leaf_sizes
        )
        child.added_size, top = size if inflates else -size, child.first[0] - 1
        while taken[row]:
            row += 1
        child.row, row = row, row + 1


@vectorized()
def _in_proportion(out: Row, parent: Row, g: Operand, undone: Lanes, count: Lanes) -> None:
    """The direction that multiplies by `1 + step*g` or, given that step as `undone`, divides."""
    for i in steps(count):
        out[i] = parent[i] * g.at(i) / g.at(i).fma(undone, 1)


@kernel
def breed(
    tickets: Array,
    thread: int,
    problem: Problem,
    blocks: Blocks,
    population: Array,
    offspring: Array,
    nodes: Array,
    multiplies: bool,
    optimal_step: bool,
) -> None:
    """Make each mutant. One whose step is yet to be found holds its direction instead."""
    place = claim(tickets)
    while place >= 0:
        block, sums = block_at(place, thread, problem, blocks, nodes), blocks.sums[place]
        rows, count, goal = block.rows, block.length, goal_at(problem, block.start)
        for slot in range(len(offspring)):
            child = offspring[slot]
            if child.birth != Birth.MUTATION:
                continue
            out, parent = address(rows, child.row, 0), parent_row(rows, population, child, 0)
            g = run_tree(child, 0, block, (out, parent))
            if multiplies:
                undone = 0.0 if child.removed_block == INFLATES else -child.coefficient
                _in_proportion(out, parent, g, undone, count)
            else:
                write_out(out, g, count)
            if optimal_step:
                sums[slot, SLOPE], sums[slot, CURVATURE] = newton_terms(parent, out, goal, count)
            else:
                sums[slot, LOSS] = take_step(
                    out, parent, child.coefficient, block.scratch, goal, count
                )
        place = finish_and_claim(tickets)


@kernel
def inherit(offspring: Array, old: BlockLists, new: BlockLists) -> int:
    """Give each offspring its parent's blocks, with one more or one fewer. Return the most."""
    longest = 0
    for slot in range(len(offspring)):
        child, length = offspring[slot], 0
        parent, is_mutant = child.parents[0], child.birth == Birth.MUTATION
        new.start_slots[slot] = old.start_slots[parent]
        for place in range(old.lengths[parent]):
            new.blocks[slot, length] = old.blocks[parent, place]
            length += not (is_mutant and place == child.removed_block)
        if is_mutant and child.removed_block == INFLATES:
            added = new.blocks[slot, length]
            added.key, added.step = child.trees[0], child.coefficient
            length += 1
        new.lengths[slot], longest = length, max(longest, length)
    return longest
