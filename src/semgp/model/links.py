"""Links: how the formulas' values become a prediction, or the classes' chances.

Each link's inverse is an expression graph whose variable k is the value of formula k. `predict`
and every export evaluate that graph, so a new link needs only a row in `LINKS`.
"""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from semgp.expr.graph import NODE, Graph, apply, plain_node, variable
from semgp.expr.operators import Op
from semgp.model.columns import Matrix

if TYPE_CHECKING:
    from semgp.expr.evaluate import Program

IDENTITY, LOGIT = "identity", "logit"


class Link(NamedTuple):
    inverse: Callable[[int], Graph]
    """Given the number of formulas."""
    text: str
    """What a formula equals, with {} for the target or the class."""
    latex: str
    is_for_classes: bool = False


def _chances(formulas: int) -> Graph:
    """Each class's logistic function of its log odds s, scaled so that the chances sum to 1.

    With several formulas all the logistics could underflow. So each is divided by exp(m), where m
    is the highest s or 0 if that is less. That gives 1/(exp(m) + exp(m - s)), which is at least
    1/2 for the likeliest class.
    """
    if formulas == 1:
        return Graph.of(*(apply(Op.LOGISTIC, s) for s in (apply(Op.NEG, variable(0)), variable(0))))
    # Node by node: as nested expressions, the shared parts would take cubic time in the classes.
    nodes = [plain_node(Op.VARIABLE, k, 0, 0) for k in range(formulas)]

    def node(op: Op, *operands: int, value: float = 0) -> int:
        left, *_, right = (operands or (0,)) * 2
        nodes.append(plain_node(op, left, right, value))
        return len(nodes) - 1

    def highest(places: Sequence[int]) -> int:
        """In halves, as SQL needs a step for each level."""
        half = len(places) // 2
        return node(Op.MAX, highest(places[:half]), highest(places[half:])) if half else places[0]

    scores, zero, one = range(formulas), node(Op.CONSTANT), node(Op.CONSTANT, value=1)
    shift = node(Op.MIN, highest(scores), zero)
    base = node(Op.EXP, shift)
    weights = [
        node(Op.DIV, one, node(Op.ADD, base, node(Op.EXP, node(Op.SUB, shift, score))))
        for score in scores
    ]
    total = functools.reduce(functools.partial(node, Op.ADD), weights)
    outputs = [node(Op.DIV, weight, total) for weight in weights]
    return Graph(np.array(nodes, NODE), np.array(outputs, np.int64))


LINKS = {
    IDENTITY: Link(lambda _: Graph.of(variable(0)), "{}", "{}"),
    LOGIT: Link(_chances, "log odds of {}", r"\operatorname{{logit}} P{}", is_for_classes=True),
}


def invert(link: str, scores: Matrix) -> Matrix:
    """Predictions or chances, from the formulas' values.

    Both have a row for each row, and are flat if they have only one column.
    """
    if link == IDENTITY:
        return scores
    table = scores[:, None] if scores.ndim == 1 else scores
    outputs = _program(link, table.shape[1])(table)
    result: Matrix = outputs[0] if len(outputs) == 1 else outputs.T
    return result


@functools.lru_cache(32)
def _program(link: str, formulas: int) -> "Program":
    from semgp.expr.evaluate import Program  # Numba is slow to import; showing needs none.

    return Program(LINKS[link].inverse(formulas))
