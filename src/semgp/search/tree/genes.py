"""Trees as postfix genes: a column's number, or an operator's code negated."""

import math
from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, inlined, kernel
from semgp.compiled.memory import Array, address, aligned_zeros, on_stack
from semgp.compiled.streams import below, uniform
from semgp.expr.compose import set_node
from semgp.expr.evaluate import evaluate_block, write_out
from semgp.expr.graph import NODE
from semgp.expr.operators import Op
from semgp.fitting.losses import total_loss
from semgp.fitting.problem import Problem, goal_at
from semgp.search import trees

MAX_GENES = 8191
MAX_DEPTH = 60
SAMPLE_ROWS = 64
HOST, DONOR, OFFSPRING = range(3)
_BLOCK_ROWS = 512
_STACK = MAX_DEPTH * 2 + 8  # Two trees joined, before the depth is checked.


class TreeBuffers(NamedTuple):
    """One thread's working arrays."""

    nodes: Array
    scratch: Array
    spare: Array
    """Genes of a new subtree."""
    samples: Array
    """The sampling semantics of `HOST`, `DONOR` and `OFFSPRING`, a row each."""

    @classmethod
    def of(cls) -> TreeBuffers:
        nodes, spare = np.empty(MAX_GENES + 4, NODE), np.empty(MAX_GENES, np.int32)
        return cls(
            nodes, aligned_zeros(_STACK, _BLOCK_ROWS + 8), spare, aligned_zeros(3, SAMPLE_ROWS)
        )


@kernel
def decode(genes: Array, nodes: Array) -> None:
    stack, height = on_stack(_STACK, np.int64), 0
    for place in range(len(genes)):
        if genes[place] >= 0:
            set_node(nodes, place, Op.VARIABLE.value, int(np.int64(genes[place])), 0)
        else:
            height -= 2
            set_node(nodes, place, -int(np.int64(genes[place])), stack[height], stack[height + 1])
            nodes[place].slot = height + 1
        stack[height], height = place, height + 1


@kernel
def loss_on(problem: Problem, genes: Array, buffers: TreeBuffers) -> float:
    decode(genes, buffers.nodes)
    loss, rows = 0.0, problem.inputs.shape[1]
    for start in range(0, rows, _BLOCK_ROWS):
        count = min(_BLOCK_ROWS, rows - start)
        outputs = evaluate_block(
            buffers.nodes, 0, len(genes) - 1, problem.inputs, start, count, buffers.scratch
        )
        loss += total_loss(outputs, goal_at(problem, start), count)
    return math.inf if math.isnan(loss) else loss


@compiled
def sample(problem: Problem, genes: Array, buffers: TreeBuffers, row: int) -> None:
    """Write a tree's outputs on the first rows, which are a fair sample."""
    decode(genes, buffers.nodes)
    count = min(SAMPLE_ROWS, problem.inputs.shape[1])
    outputs = evaluate_block(
        buffers.nodes, 0, len(genes) - 1, problem.inputs, 0, count, buffers.scratch
    )
    write_out(address(buffers.samples, row, 0), outputs, count)


@compiled
def distance(problem: Problem, samples: Array, first: int, second: int) -> float:
    """The mean absolute difference of two rows of sampling semantics."""
    total, count = 0.0, min(SAMPLE_ROWS, problem.rows)
    for i in range(count):
        total += abs(samples[first, i] - samples[second, i])
    return total / count


@compiled
def random_tree(key: int, shape: trees.Shape, leaf_sizes: Array, nodes: Array, out: Array) -> int:
    """Write a random tree's genes, and return their number."""
    first, _ = trees.grow(nodes, len(nodes) - 1, 0, key, shape, leaf_sizes)
    pending, waiting = on_stack(_STACK, np.int64), 1
    pending[0] = len(nodes) - 1
    for place in range(len(nodes) - first - 1, -1, -1):
        node = nodes[pending[waiting - 1]]
        is_leaf = node.op == Op.VARIABLE
        out[place] = node.left if is_leaf else -node.op
        pending[waiting - 1], pending[waiting] = node.left, node.right
        waiting += 1 - 2 * is_leaf
    return len(nodes) - first


@compiled
def random_subtree(genes: Array, stream: Array) -> tuple[int, int]:
    """Where one starts and ends. Nine in ten have a function at the root, as Koza's do."""
    wants_leaf, root = len(genes) == 1 or uniform(stream) < 0.1, below(stream, len(genes))
    while (genes[root] >= 0) != wants_leaf:
        root = below(stream, len(genes))
    start, missing = root + 1, 1
    while missing:
        start -= 1
        missing += 1 - 2 * (genes[start] >= 0)
    return start, root + 1


@compiled
def splice(host: Array, start: int, end: int, graft: Array, max_depth: int, out: Array) -> int:
    """Return the result's length, or 0 if it is too deep or too long."""
    length = len(host) - (end - start) + len(graft)
    if length > len(out):
        return 0
    depths, height = on_stack(_STACK, np.int64), 0
    for place in range(length):
        if start <= place < start + len(graft):
            out[place] = graft[place - start]
        else:
            out[place] = host[place if place < start else place + len(host) - length]
        if out[place] < 0:
            height -= 2
        depths[height] = max(depths[height], depths[height + 1]) + 1 if out[place] < 0 else 0
        height += 1
    return length if depths[0] <= max_depth else 0


@inlined
def written_size(genes: Array, leaf_sizes: Array) -> int:
    size = 0
    for gene in genes:
        size += leaf_sizes[gene] if gene >= 0 else 1
    return size
