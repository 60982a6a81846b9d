"""The geometric operators, run for a whole generation on one block of rows at a time.

They round exactly as the model's graph does, so a model predicts what its search recorded.
"""

from typing import NamedTuple

from semgp.compiled.jit import compiled, inlined, kernel
from semgp.compiled.lanes import Lanes
from semgp.compiled.memory import Address, Array, Record, address
from semgp.compiled.team import claim, finish_and_claim
from semgp.compiled.vectorize import Row, steps, vectorized
from semgp.expr.evaluate import Operand, evaluate_block, write_out
from semgp.search.gsgp.records import Birth
from semgp.search.losses import newton_terms, total_loss
from semgp.search.problem import Problem, goal_at


class Blocks(NamedTuple):
    """Everyone's semantics, block by block. Blocks of test rows follow those of training rows."""

    semantics: Array
    """semantics[block, row of an individual, row of the data]"""
    starts: Array
    """Where each block starts in the problem, and where the last one ends."""
    training: int
    sums: Array
    """sums[block, offspring]: a loss, or the two terms of a Newton step."""
    scratch: Array
    """One for each thread."""


@vectorized()
def _cross(out: Row, first: Row, second: Row, mask: Operand, count: Lanes) -> None:
    for i in steps(count):
        share = mask.at(i)
        out[i] = first[i] * share + (1 - share) * second[i]


@vectorized()
def _subtract(out: Row, first: Row, second: Row, count: Lanes) -> None:
    for i in steps(count):
        out[i] = first[i] - second[i]


@vectorized()
def _mutate(out: Row, parent: Row, step: Lanes, plus: Row, minus: Row, count: Lanes) -> None:
    for i in steps(count):
        out[i] = parent[i] + step * (plus[i] - minus[i])


@kernel
def breed(
    tickets: Array,
    thread: int,
    problem: Problem,
    blocks: Blocks,
    population: Array,
    offspring: Array,
    nodes: Array,
    optimal_step: bool,
) -> None:
    """Make each offspring. A mutant whose step is yet to be found holds its direction instead."""
    scratch = blocks.scratch[thread]
    block = claim(tickets)
    while block >= 0:
        rows, sums, start = blocks.semantics[block], blocks.sums[block], blocks.starts[block]
        count, goal = blocks.starts[block + 1] - start, goal_at(problem, start)
        for slot in range(len(offspring)):
            child = offspring[slot]
            if child.birth == Birth.COPY:
                continue
            out, parent = address(rows, child.row, 0), parent_row(rows, population, child, 0)
            tree = _tree(child, 0, nodes, problem.inputs, start, count, scratch, rows)
            if child.birth == Birth.TREE:
                write_out(out, tree, count)
            elif child.birth == Birth.CROSSOVER:
                _cross(out, parent, parent_row(rows, population, child, 1), tree, count)
            else:
                other = _tree(child, 1, nodes, problem.inputs, start, count, scratch, rows)
                if optimal_step:
                    _subtract(out, tree.row, other.row, count)
                    sums[slot, 0], sums[slot, 1] = newton_terms(parent, out, goal, count)
                    continue
                _mutate(out, parent, child.number, tree.row, other.row, count)
            sums[slot, 0] = total_loss(Operand(out, 1.0, 0.0), goal, count)
        block = finish_and_claim(tickets)


@kernel
def choose_steps(blocks: Blocks, offspring: Array, limit: float) -> None:
    for slot in range(len(offspring)):
        if offspring[slot].birth == Birth.MUTATION:
            stiffness = add_up(blocks, 0, blocks.training, slot, 1)
            step = add_up(blocks, 0, blocks.training, slot, 0) / stiffness
            offspring[slot].number = min(max(step, -limit), limit) if abs(step) > 0 else 0.0


@kernel
def take_steps(
    tickets: Array, _: int, problem: Problem, blocks: Blocks, population: Array, offspring: Array
) -> None:
    zeros = address(blocks.scratch[0], 0, 0)
    block = claim(tickets)
    while block >= 0:
        rows, start = blocks.semantics[block], blocks.starts[block]
        count, goal = blocks.starts[block + 1] - start, goal_at(problem, start)
        for slot in range(len(offspring)):
            child = offspring[slot]
            if child.birth == Birth.MUTATION:
                out = address(rows, child.row, 0)
                _mutate(
                    out, parent_row(rows, population, child, 0), child.number, out, zeros, count
                )
                blocks.sums[block, slot, 0] = total_loss(Operand(out, 1.0, 0.0), goal, count)
        block = finish_and_claim(tickets)


@compiled
def add_up(blocks: Blocks, first: int, end: int, slot: int, term: int) -> float:
    """In block order, whichever threads did the work."""
    total = 0.0
    for block in range(first, end):
        total += blocks.sums[block, slot, term]
    return total


@inlined
def parent_row(rows: Array, population: Array, child: Record, which: int) -> Address:
    return address(rows, population[child.parents[which]].row, 0)


@inlined
def _tree(
    child: Record,
    which: int,
    nodes: Array,
    inputs: Array,
    start: int,
    count: int,
    scratch: Array,
    rows: Array,
) -> Operand:
    if child.trees[which] < 0:  # Convex crossover: one number for all rows.
        return Operand(address(scratch, 0, 0), 0.0, child.number)
    if child.pool_rows[which] >= 0:
        return Operand(address(rows, child.pool_rows[which], 0), 1.0, 0.0)
    first, root = child.first[which], child.root[which]
    return evaluate_block(nodes, first, root, inputs, start, count, scratch)
