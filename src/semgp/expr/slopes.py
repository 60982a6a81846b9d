"""An expression's values, and its slopes by some of its variables, row by row."""

from collections.abc import Sequence

import numpy as np

from semgp.compiled.jit import kernel
from semgp.compiled.memory import Array, address, aligned_zeros, padded
from semgp.expr.calculus import backpropagate
from semgp.expr.evaluate import evaluate_block, write_out
from semgp.expr.graph import Expr, to_postfix
from semgp.expr.operators import Op

_BLOCK_ROWS = 256


class Slopes:
    """For an expression of fixed inputs, followed by `count` parameters."""

    def __init__(self, expression: Expr, inputs: Sequence[Array] | Array, count: int) -> None:
        """`inputs[variable, row]`"""
        self._nodes, self._rows, self._count = to_postfix(expression), len(inputs[0]), count
        is_variable, columns = self._nodes["op"] == Op.VARIABLE.value, self._nodes["left"]
        used = np.unique(columns[is_variable & (columns < len(inputs))])
        order = np.concatenate([used, len(inputs) + np.arange(count)])
        columns[is_variable] = order.searchsorted(columns[is_variable])
        self._inputs = aligned_zeros(len(order), padded(self._rows))
        for place, column in enumerate(used):
            self._inputs[place, : self._rows] = inputs[column]
        self._tape = aligned_zeros(2 * len(self._nodes) + 1, _BLOCK_ROWS)

    def __call__(self, values: Array) -> tuple[Array, Array]:
        """The outputs and `slopes[parameter, row]`. `values` may be by row too."""
        first = len(self._inputs) - self._count
        self._inputs[first:, : self._rows] = values if values.ndim == 2 else values[:, None]
        out = aligned_zeros(1 + self._count, self._inputs.shape[1])
        adjoints = np.zeros(len(self._nodes), np.int64)
        _differentiate(self._nodes, self._inputs, first, self._tape, adjoints, out)
        return out[0, : self._rows], out[1:, : self._rows]


@kernel
def _differentiate(
    tree: Array, inputs: Array, first: int, tape: Array, adjoints: Array, out: Array
) -> None:
    for start in range(0, inputs.shape[1], _BLOCK_ROWS):
        count = min(_BLOCK_ROWS, inputs.shape[1] - start)
        values = evaluate_block(tree, 0, len(tree) - 1, inputs, start, count, tape)
        write_out(address(out, 0, start), values, count)
        for i in range(count):
            tape[2 * len(tree), i] = 1
        backpropagate(tree, inputs, start, count, tape, adjoints)
        for place in range(len(tree)):
            if tree[place].op == Op.VARIABLE and tree[place].left >= first:
                total = address(out, 1 + tree[place].left - first, start)
                for i in range(count):
                    total[i] += tape[adjoints[place], i]
