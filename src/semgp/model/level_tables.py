"""The main effects of a category column, gathered in a table of its levels."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from operator import add, mul, neg, sub
from typing import NamedTuple

from semgp.expr.operators import Op
from semgp.model.columns import UNSEEN, Column
from semgp.model.terms import Term
from semgp.model.text import level_text

_MOST_NAMED_OTHERS = 6
_ARITHMETIC: dict[Op, Callable[..., Decimal]] = {
    Op.ADD: add,
    Op.SUB: sub,
    Op.MUL: mul,
    Op.NEG: neg,
    Op.IS: lambda level, tested: Decimal(level == tested),
}


class LevelRow(NamedTuple):
    value: float
    levels: list[str]
    """The text of each level that has this value."""


def category_of(term: Term, columns: Sequence[Column]) -> int | None:
    """The category column of which the term is a main effect, if it is one."""
    ops, read = set(term.graph.nodes["op"].tolist()), term.graph.columns.tolist()
    is_arithmetic = ops <= {Op.CONSTANT, Op.VARIABLE, *_ARITHMETIC}
    is_category = len(read) == 1 and columns[read[0]].kind == "category"
    return read[0] if is_arithmetic and is_category else None


def level_table(terms: Sequence[Term], column: Column) -> list[LevelRow]:
    """The sum of a column's main effects at each level, highest first. Equal levels share a row."""
    levels = defaultdict[Decimal, list[str]](list)
    for code, level in enumerate(column.levels):
        levels[_total(terms, code)].append(level_text(level))
    others = levels[_total(terms, UNSEEN)]
    others[:] = [*(others if len(others) <= _MOST_NAMED_OTHERS else ()), "any other"]
    return [LevelRow(float(value), levels[value]) for value in sorted(levels, reverse=True)]


def _total(terms: Sequence[Term], code: int) -> Decimal:
    """In decimals, so that 0.1 and 0.2 add up to 0.3."""

    def evaluate(op: Op, operands: Sequence[Decimal], value: float) -> Decimal:
        if operands:
            return _ARITHMETIC[op](*operands)
        return Decimal(code if op is Op.VARIABLE else repr(value))

    return sum((term.summand.sign * term.graph.fold(evaluate)[0] for term in terms), Decimal(0))
