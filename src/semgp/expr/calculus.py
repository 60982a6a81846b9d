"""The operator table's slopes, bounds and single values, for kernels to call."""

from collections.abc import Sequence

from semgp.compiled.jit import compiled
from semgp.compiled.lanes import Lanes
from semgp.compiled.memory import Array, address
from semgp.compiled.vectorize import Outcome, Row, cases, steps, vectorized
from semgp.expr.evaluate import Operand, operand
from semgp.expr.operators import OPERATORS, Op
from semgp.expr.ranges import Range


@vectorized()
def _chain(
    op: Lanes,
    adjoint: Operand,
    operands: Sequence[Operand],
    values: Row,
    outs: Sequence[Row],
    count: Lanes,
) -> None:
    for operator in cases(op, OPERATORS):
        for i in steps(count):
            slopes = operator.slopes(operands[0].at(i), operands[1].at(i), values[i])
            above = adjoint.at(i)
            for out, slope in zip(outs, slopes, strict=False):
                out[i] = above * slope


@compiled
def backpropagate(
    tree: Array, inputs: Array, start: int, count: int, tape: Array, adjoints: Array
) -> None:
    """After `evaluate_block`, find the slope of the output by each node, scale and shift included.

    The caller puts the root's in tape row `2 * len(tree)`. `adjoints` receives each node's row.
    """
    for place in range(len(tree)):
        adjoints[place] = len(tree) + 1 + place
    for place in range(len(tree) - 1, -1, -1):
        node = tree[place]
        if node.op == Op.ADD and node.scale == 1:
            adjoints[node.left] = adjoints[node.right] = adjoints[place]
        elif node.op > Op.VARIABLE:
            above = Operand(address(tape, adjoints[place], 0), node.scale, 0.0)
            a = operand(tree, node.left, inputs, start, tape)
            b = operand(tree, node.right, inputs, start, tape)
            outs = address(tape, adjoints[node.left], 0), address(tape, adjoints[node.right], 0)
            _chain(node.op, above, (a, b), address(tape, node.slot, 0), outs, count)


@vectorized(returns=2)
def _bounds(op: Lanes, a: Sequence[Lanes], b: Sequence[Lanes]) -> list[Lanes]:
    results = Outcome(op), Outcome(op)
    for operator in cases(op, OPERATORS):
        ends = operator.bounds(operator, Range(*a), Range(*b))
        for result, end in zip(results, ends, strict=True):
            result.set(end)
    return [result.get() for result in results]


@compiled
def bounds_of(op: int, a: tuple[float, float], b: tuple[float, float]) -> tuple[float, float]:
    """An operator's range. Ranges of no width give its value."""
    low, high = _bounds(op, a, b)
    return low, high


@compiled
def is_bounded(nodes: Array, box: Array, ranges: Array) -> bool:
    """Whether every node is defined and finite all over `box[column]`. Fills `ranges[node]`."""
    for place in range(len(nodes)):
        node, low, high = nodes[place], 0.0, 0.0
        if node.op == Op.VARIABLE:
            low, high = box[node.left, 0], box[node.left, 1]
        elif node.op > Op.VARIABLE:
            a, b = address(ranges, node.left, 0), address(ranges, node.right, 0)
            low, high = bounds_of(node.op, (a[0], a[1]), (b[0], b[1]))
        low, high = low * node.scale + node.shift, high * node.scale + node.shift
        if not abs(low) + abs(high) < 1e200:
            return False
        ranges[place, 0], ranges[place, 1] = min(low, high), max(low, high)
    return True
