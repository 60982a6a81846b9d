"""Links: how the formulas' values become a prediction, or the classes' chances.

Each link's inverse is an expression graph whose variable k is the value of formula k. `predict`
and every export evaluate that graph, so a new link needs only a row in `LINKS`.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from semgp.expr.graph import NODE, Graph, apply, plain_node, variable
from semgp.expr.operators import Op
from semgp.model.columns import Matrix

if TYPE_CHECKING:
    from semgp.expr.evaluate import Program

IDENTITY, LOG, LOGIT, SOFTMAX = "identity", "log", "logit", "softmax"

OutputRange = tuple[float, float]
"""The lowest and the highest prediction. Either may be infinite."""


class Link(NamedTuple):
    inverse: Callable[[int], Graph]
    """Given the number of formulas."""
    text: str = "{}"
    """What a written formula equals, with {} for the target or the class."""
    latex: str = "{}"
    fewest_classes: int = 0
    """0 for a link of regression."""


class _Builder:
    """Builds a graph node by node. As nested expressions, shared parts would take cubic time."""

    def __init__(self, nodes: Sequence[tuple[Any, ...]]) -> None:
        self._nodes = list(nodes)

    @classmethod
    def of_scores(cls, count: int) -> _Builder:
        """Its first nodes are the formulas' values."""
        return cls([plain_node(Op.VARIABLE, k, 0, 0) for k in range(count)])

    def node(self, op: Op, *operands: int, value: float = 0) -> int:
        left, *_, right = (operands or (0,)) * 2
        self._nodes.append(plain_node(op, left, right, value))
        return len(self._nodes) - 1

    def highest(self, places: Sequence[int]) -> int:
        """The maximum, taken in halves, as SQL needs a step for each level."""
        if not (half := len(places) // 2):
            return places[0]
        return self.node(Op.MAX, self.highest(places[:half]), self.highest(places[half:]))

    def shares(self, weights: Sequence[int]) -> Graph:
        """The graph of each weight over the sum of them all."""
        total = functools.reduce(functools.partial(self.node, Op.ADD), weights)
        return self.graph([self.node(Op.DIV, weight, total) for weight in weights])

    def graph(self, outputs: Sequence[int]) -> Graph:
        return Graph(np.array(self._nodes, NODE), np.array(outputs, np.int64))


def _logistic_chances(formulas: int) -> Graph:
    """Each class's logistic function of its log odds s, scaled so that the chances sum to 1.

    With several formulas all the logistics could underflow. So each is divided by exp(m), where m
    is the highest s or 0 if that is less. That gives 1/(exp(m) + exp(m - s)), which is at least
    1/2 for the likeliest class.
    """
    if formulas == 1:
        return Graph.of(*(apply(Op.LOGISTIC, s) for s in (apply(Op.NEG, variable(0)), variable(0))))
    builder, scores = _Builder.of_scores(formulas), range(formulas)
    node = builder.node
    zero, one = node(Op.CONSTANT), node(Op.CONSTANT, value=1)
    shift = node(Op.MIN, builder.highest(scores), zero)
    base = node(Op.EXP, shift)
    odds_against = (node(Op.EXP, node(Op.SUB, shift, score)) for score in scores)
    return builder.shares([node(Op.DIV, one, node(Op.ADD, base, x)) for x in odds_against])


def _softmax_chances(formulas: int) -> Graph:
    """Chances in proportion to exp(score). The highest score is subtracted, against overflow."""
    builder, scores = _Builder.of_scores(formulas), range(formulas)
    top = builder.highest(scores)
    return builder.shares([builder.node(Op.EXP, builder.node(Op.SUB, s, top)) for s in scores])


LINKS = {
    IDENTITY: Link(lambda _: Graph.of(variable(0))),
    LOG: Link(lambda _: Graph.of(apply(Op.EXP, variable(0)))),
    LOGIT: Link(_logistic_chances, "log odds of {}", r"\operatorname{{logit}} P{}", 2),
    SOFTMAX: Link(_softmax_chances, "score of {}", r"\operatorname{{score}}{}", 3),
}


def inverse_graph(link: str, formulas: int, output_range: OutputRange | None = None) -> Graph:
    """From the formulas' values to the chances, or to the prediction clamped to its range."""
    inverse = LINKS[link].inverse(formulas)
    if output_range is None:
        return inverse
    builder, output = _Builder(inverse.nodes.tolist()), int(inverse.outputs[0])
    for op, end in zip((Op.MAX, Op.MIN), output_range, strict=True):
        if math.isfinite(end):
            output = builder.node(op, output, builder.node(Op.CONSTANT, value=end))
    return builder.graph([output])


def link_size(link: str, output_range: OutputRange | None = None) -> int:
    """The nodes that a link and a clamp add to a model's size. Links for classes add none."""
    return 0 if LINKS[link].fewest_classes else inverse_graph(link, 1, output_range).size - 1


def wrapped(formula: Graph, inverse: Graph) -> Graph:
    """One formula inside a link's inverse. The formula's nodes keep their places.

    `compose.substitute` would import Numba, which showing a model does without.
    """
    outer = inverse.nodes.copy()
    is_added, is_operator = outer["op"] != Op.VARIABLE, outer["op"] > Op.VARIABLE
    places = np.where(is_added, len(formula) + is_added.cumsum() - 1, formula.outputs[0])
    for side in ("left", "right"):
        outer[side][is_operator] = places[outer[side][is_operator]]
    return Graph(np.concatenate([formula.nodes, outer[is_added]]), places[inverse.outputs])


def invert(link: str, scores: Matrix, output_range: OutputRange | None = None) -> Matrix:
    """Predictions or chances, from the formulas' values.

    Both have a row for each row, and are flat if they have only one column.
    """
    if link == IDENTITY and output_range is None:
        return scores
    table = scores[:, None] if scores.ndim == 1 else scores
    outputs = _program(link, table.shape[1], output_range)(table)
    result: Matrix = outputs[0] if len(outputs) == 1 else outputs.T
    return result


@functools.lru_cache(32)
def _program(link: str, formulas: int, output_range: OutputRange | None) -> Program:
    from semgp.expr.evaluate import Program  # Numba is slow to import; showing needs none.

    return Program(inverse_graph(link, formulas, output_range))
