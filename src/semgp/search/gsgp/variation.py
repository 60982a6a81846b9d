"""The geometric operators, run for a whole generation on one block of rows at a time.

They round exactly as the model's graph does, so a model predicts what its search recorded.
"""

from collections.abc import Sequence
from typing import NamedTuple

from semgp.compiled.jit import compiled, inlined, kernel
from semgp.compiled.lanes import Lanes
from semgp.compiled.memory import Address, Array, Record, address
from semgp.compiled.team import claim, finish_and_claim
from semgp.compiled.vectorize import Row, steps, vectorized
from semgp.expr.evaluate import Operand, evaluate_block, write_out
from semgp.fitting.losses import Goal, newton_terms, total_loss
from semgp.fitting.problem import Problem, goal_at
from semgp.search.gsgp.records import Birth

_CACHED_CELLS = 1 << 21  # Semantics of more cells than this mostly lie in main memory.
_PIECES, _CACHE_LINE_ROWS = 4, 8
LOSS, SLOPE, CURVATURE = 0, 0, 1  # A mutant's loss replaces its slope once the step is taken.


class Blocks(NamedTuple):
    """Everyone's semantics, block by block. Blocks of test rows follow those of training rows."""

    semantics: Array
    """semantics[block, row of an individual, row of the data]"""
    starts: Array
    """Where each block starts in the problem, and where the last one ends."""
    training: int
    sums: Array
    """sums[block, offspring]: a `LOSS`, or the `SLOPE` and `CURVATURE` of a Newton step."""
    scratch: Array
    """One for each thread."""


class Block(NamedTuple):
    """One block, as one thread works on it."""

    nodes: Array
    inputs: Array
    start: int
    length: int
    scratch: Array
    rows: Array
    is_cached: bool


@inlined
def block_at(place: int, thread: int, problem: Problem, blocks: Blocks, nodes: Array) -> Block:
    start, end, scratch = blocks.starts[place], blocks.starts[place + 1], blocks.scratch[thread]
    rows, is_cached = blocks.semantics[place], blocks.semantics.size <= _CACHED_CELLS
    return Block(nodes, problem.inputs, start, end - start, scratch, rows, is_cached)


@vectorized()
def _prefetch(rows: Sequence[Row], start: Lanes, count: Lanes) -> None:
    for i in steps(count, _CACHE_LINE_ROWS):
        for row in rows:
            row.prefetch(start, i)


@inlined
def run_tree(child: Record, which: int, block: Block, needed: tuple[Address, ...]) -> Operand:
    """Meanwhile the `needed` rows are fetched, in pieces, as asking for more would itself wait."""
    nodes, inputs, start, count, scratch, _, is_cached = block
    first, end = child.first[which], child.root[which] + 1
    for left in range(0 if is_cached else _PIECES, 0, -1):
        _prefetch(needed, (_PIECES - left) * count // _PIECES, count // _PIECES)
        last = first + (end - first - 1) // left
        evaluate_block(nodes, first, last, inputs, start, count, scratch)
        first = last + 1
    return evaluate_block(nodes, first, end - 1, inputs, start, count, scratch)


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
    place = claim(tickets)
    while place >= 0:
        block, sums = block_at(place, thread, problem, blocks, nodes), blocks.sums[place]
        rows, count, goal = block.rows, block.length, goal_at(problem, block.start)
        for slot in range(len(offspring)):
            child = offspring[slot]
            if child.birth == Birth.COPY:
                continue
            out, parent = address(rows, child.row, 0), parent_row(rows, population, child, 0)
            tree = _tree(child, 0, block, out)
            if child.birth == Birth.TREE:
                write_out(out, tree, count)
            elif child.birth == Birth.CROSSOVER:
                _cross(out, parent, parent_row(rows, population, child, 1), tree, count)
            else:
                other = _tree(child, 1, block, parent)
                if optimal_step:
                    _subtract(out, tree.row, other.row, count)
                    sums[slot, SLOPE], sums[slot, CURVATURE] = newton_terms(
                        parent, out, goal, count
                    )
                    continue
                _mutate(out, parent, child.coefficient, tree.row, other.row, count)
            sums[slot, LOSS] = total_loss(Operand(out, 1.0, 0.0), goal, count)
        place = finish_and_claim(tickets)


@kernel
def choose_steps(blocks: Blocks, offspring: Array, limit: float) -> None:
    for slot in range(len(offspring)):
        if offspring[slot].birth == Birth.MUTATION:
            curvature = add_up(blocks, 0, blocks.training, slot, CURVATURE)
            step = add_up(blocks, 0, blocks.training, slot, SLOPE) / curvature
            offspring[slot].coefficient = min(max(step, -limit), limit) if abs(step) > 0 else 0.0


@kernel
def take_steps(
    tickets: Array, _: int, problem: Problem, blocks: Blocks, population: Array, offspring: Array
) -> None:
    """In reverse, so that it starts with the blocks that are still in the cache."""
    task = claim(tickets)
    while task >= 0:
        block = len(blocks.sums) - 1 - task
        rows, start = blocks.semantics[block], blocks.starts[block]
        count, goal = blocks.starts[block + 1] - start, goal_at(problem, start)
        for slot in range(len(offspring)):
            child = offspring[slot]
            if child.birth == Birth.MUTATION:
                out, parent = address(rows, child.row, 0), parent_row(rows, population, child, 0)
                loss = take_step(out, parent, child.coefficient, blocks.scratch[0], goal, count)
                blocks.sums[block, slot, LOSS] = loss
        task = finish_and_claim(tickets)


@inlined
def take_step(
    direction: Address, parent: Address, step: float, scratch: Array, goal: Goal, count: int
) -> float:
    """Overwrite a direction with the mutant, and return its loss. Scratch row 0 is zeros."""
    _mutate(direction, parent, step, direction, address(scratch, 0, 0), count)
    return float(total_loss(Operand(direction, 1.0, 0.0), goal, count))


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
def _tree(child: Record, which: int, block: Block, needed: Address) -> Operand:
    if child.trees[which] < 0:  # Convex crossover: one number for all rows.
        return Operand(address(block.scratch, 0, 0), 0.0, child.coefficient)
    if child.pool_rows[which] >= 0:
        return Operand(address(block.rows, child.pool_rows[which], 0), 1.0, 0.0)
    return run_tree(child, which, block, (needed,))
