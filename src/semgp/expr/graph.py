"""The expression graph: nodes in an array, operands before their users, equal parts shared."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semgp.expr.operators import OPERATORS, Op

# A node stands for `scale * op(left, right) + shift`. Searches fold their constants into scale
# and shift; in a `Graph` only constants use them, with a scale of 0. A variable's `left` is its
# column, and a unary operator's `right` repeats its `left`. `slot` is the evaluator's scratch row.
NODE = np.dtype(
    [(name, np.int64) for name in ("op", "left", "right", "slot")]
    + [(name, np.float64) for name in ("scale", "shift")]
)


class Expr(NamedTuple):
    """A node and its operands, for writing small expressions by hand."""

    op: Op
    operands: tuple[Expr, ...] = ()
    value: float = 0
    """A constant's value or a variable's column."""


def constant(value: float) -> Expr:
    return Expr(Op.CONSTANT, value=float(value))


def variable(column: int) -> Expr:
    return Expr(Op.VARIABLE, value=int(column))


def apply(op: Op, *operands: Expr | float) -> Expr:
    return Expr(op, tuple(x if isinstance(x, Expr) else constant(x) for x in operands))


def shifted(expression: Expr, amount: float) -> Expr:
    if amount == 0:
        return expression
    return apply(Op.ADD if amount > 0 else Op.SUB, expression, abs(amount))


def chain(op: Op, operands: Iterable[Expr]) -> Expr:
    return functools.reduce(functools.partial(apply, op), operands)


def tree_size(expression: Expr, leaf_sizes: Sequence[int] = ()) -> int:
    """The number of nodes. With `leaf_sizes`, each variable stands for a formula of that size."""
    if expression.op is Op.VARIABLE and leaf_sizes:
        return leaf_sizes[int(expression.value)]
    return 1 + sum([tree_size(operand, leaf_sizes) for operand in expression.operands])


def substituted(expression: Expr, replace: Callable[[int], Expr]) -> Expr:
    """With each variable replaced by what `replace` gives for its number."""
    op, operands, value = expression
    if op is Op.VARIABLE:
        return replace(int(value))
    return Expr(op, tuple(substituted(operand, replace) for operand in operands), value)


def to_postfix(expression: Expr, fold_signs: bool = False) -> NDArray[Any]:
    """A tree of nodes, operands first."""
    nodes: list[tuple[int, int, int, int, float, float]] = []

    def place(part: Expr, sign: float = 1.0) -> int:
        op, operands, value = part
        if op is Op.NEG and fold_signs:
            return place(operands[0], -sign)
        if op is Op.CONSTANT:
            nodes.append((op, 0, 0, 0, 0.0, sign * value))
        elif op is Op.VARIABLE:
            nodes.append((op, int(value), 0, len(nodes) + 1, sign, 0.0))
        else:
            op, signs = (Op.ADD, (1, -1)) if op is Op.SUB and fold_signs else (op, (1, 1))
            places = [place(*pair) for pair in zip(operands, signs, strict=False)]
            nodes.append((op, places[0], places[-1], len(nodes) + 1, sign, 0.0))
        return len(nodes) - 1

    place(expression)
    return np.array(nodes, NODE)


def plain_node(op: int, left: int, right: int, value: float) -> tuple[Any, ...]:
    """A row of `NODE` as a `Graph` holds it."""
    return (op, 0, 0, 0, 0.0, value) if op == Op.CONSTANT else (op, left, right, 0, 1.0, 0.0)


@dataclass(frozen=True, eq=False)
class Graph:
    nodes: NDArray[Any]
    outputs: NDArray[np.int64]

    def __post_init__(self) -> None:
        self.nodes.flags.writeable = False

    @classmethod
    def of(cls, *expressions: Expr) -> Graph:
        places: dict[tuple[Any, ...], int] = {}

        def place(expression: Expr) -> int:
            operands = [place(x) for x in expression.operands]
            if not operands:
                operands = [int(expression.value) if expression.op == Op.VARIABLE else 0]
            node = plain_node(expression.op, operands[0], operands[-1], expression.value)
            return places.setdefault(node, len(places))

        outputs = np.array([place(expression) for expression in expressions], np.int64)
        return cls(np.array(list(places), NODE), outputs)

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[tuple[Op, tuple[int, ...], float]]:
        """Each node's operator, its operands' places, and a leaf's value or column."""
        kinds = {int(op): (op, OPERATORS[op].arity if op in OPERATORS else 0) for op in Op}
        columns = (self.nodes[field].tolist() for field in ("op", "left", "right", "shift"))
        for code, left, right, shift in zip(*columns, strict=True):
            op, arity = kinds[code]
            yield op, (left, right)[:arity], left if op is Op.VARIABLE else shift

    def fold[Value](
        self, visit: Callable[[Op, Sequence[Value], float], Value], given: Mapping[int, Value] = {}
    ) -> list[Value]:
        """Give each node a result, `given` or from its operands' results. Return the outputs'."""
        results: list[Value] = []
        for place, (op, operands, value) in enumerate(self):
            results.append(
                given[place] if place in given else visit(op, [results[k] for k in operands], value)
            )
        return [results[k] for k in self.outputs]

    def expressions(self, given: Mapping[int, Expr] = {}) -> list[Expr]:
        """Its outputs as trees, with some nodes replaced by `given` expressions."""
        return self.fold(
            lambda op, parts, value: Expr(op, tuple(parts), 0 if parts else value), given
        )

    def with_filled(self, fills: Mapping[int, float]) -> Graph:
        """The graph with an empty cell of each given column replaced by the given number."""
        rows: list[tuple[Any, ...]] = []

        def add(op: Op, operands: Sequence[int], value: float) -> int:
            left, right = (operands[0], operands[-1]) if operands else (int(value), 0)
            rows.append(plain_node(op, left, right, value))
            place = len(rows) - 1
            if op is Op.VARIABLE and left in fills:
                return add(Op.FILL, [place, add(Op.CONSTANT, (), fills[left])], 0)
            return place

        outputs = self.fold(add)
        return Graph(np.array(rows, NODE), np.array(outputs, np.int64))

    @functools.cached_property
    def category_tests(self) -> dict[int, tuple[int, int]]:
        """For each node that tests a category, its column and the level's place."""
        places = np.flatnonzero(self.nodes["op"] == Op.IS)
        columns = self.nodes[self.nodes["left"][places]]
        levels = self.nodes[self.nodes["right"][places]]
        tests = zip(columns["left"].tolist(), map(int, levels["shift"]), strict=True)
        return dict(zip(places.tolist(), tests, strict=True))

    def tested_levels(self, column: int) -> set[int]:
        return {code for k, code in self.category_tests.values() if k == column}

    @functools.cached_property
    def sizes(self) -> list[int]:
        """The exact number of nodes in each output, written out as a tree."""
        return self.fold(lambda op, operands, value: 1 + sum(operands))

    @property
    def size(self) -> int:
        """The nodes of all the outputs together."""
        return sum(self.sizes)

    @functools.cached_property
    def columns(self) -> NDArray[np.int64]:
        """The columns that the graph reads, in rising order."""
        return np.unique(self.nodes["left"][self.nodes["op"] == Op.VARIABLE])
