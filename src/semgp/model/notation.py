"""A compact notation for terms: ramps as clip, sets of categories, and dates as dates."""

import contextlib
from collections import defaultdict
from datetime import datetime, timedelta

from semgp.expr.graph import Expr, Graph
from semgp.expr.numbers import spell
from semgp.expr.operators import OPERATORS, Binding, Op
from semgp.expr.text import Phrase, bracketed, number_phrase, quoted
from semgp.model.record import ModelRecord
from semgp.model.text import condition_text, value_text

_EPOCH, _SECONDS_A_DAY = datetime(1970, 1, 1), 86_400
_LEGEND = {
    "clip": "clip(x, low, high) is x, held between low and high.",
    "test": "[...] is 1 where it is true, and otherwise 0.",
    "days": "days(a - b) is the days from b to a, and days(a) those since 1970.",
}


class Notation:
    """Writes a model's terms, and remembers what the legend must explain."""

    def __init__(self, model: ModelRecord) -> None:
        self._columns, self._fills = model.columns, _fill_values(model.graph)
        self._used: set[str] = set()
        self._later_fills = model.fills

    def write(self, term: Graph) -> Phrase:
        (expression,) = term.expressions()
        return self._phrase(expression)

    def legend(self) -> list[str]:
        """Sentences on the notation used so far, and on the values that fill empty cells."""
        lines = [line for key, line in _LEGEND.items() if key in self._used]
        for k, value in sorted(self._fills.items()):
            date = date_text(value) if self._columns[k].kind == "date" else None
            lines.append(f"An empty {self._name(k)} counts as {date or spell(value)}.")
        if self._later_fills:
            lines.append(
                f"Any {'other ' * bool(self._fills)}empty number counts as its median in training."
            )
        return lines

    def _phrase(self, expression: Expr) -> Phrase:
        if text := self._test(expression):
            self._used.add("test")
        elif text := self._date_ramp(expression):
            self._used |= {"clip", "days"}
        elif clip := _clip(expression):
            self._used.add("clip")
            text = f"clip({self._phrase(clip[0]).text}, {spell(clip[1])}, {spell(clip[2])})"
        elif (k := self._column_in(expression)) is not None:
            self._used |= {"days"} if self._columns[k].kind == "date" else set()
            text = value_text(self._columns[k])
        elif expression.op is Op.CONSTANT:
            return number_phrase(spell(expression.value))
        else:
            operator = OPERATORS[expression.op]
            return bracketed(operator, operator.text, list(map(self._phrase, expression.operands)))
        return Phrase(text, Binding.ATOM)

    def _test(self, expression: Expr) -> str | None:
        """The text of a test for an empty cell or for some levels, or of 1 less such a test."""
        is_negated = expression.op is Op.SUB and expression.operands[0] == Expr(Op.CONSTANT, (), 1)
        test = expression.operands[1] if is_negated else expression
        if test.op is Op.EMPTY and test.operands[0].op is Op.VARIABLE:
            return f"[{self._name(int(test.operands[0].value))} is {'not ' * is_negated}empty]"
        if not (tests := _added_tests(test)):
            return None
        columns, codes = zip(*tests, strict=True)
        if len(set(columns)) > 1 or len(set(codes)) < len(codes):
            return None
        return condition_text(self._columns[columns[0]], codes, is_negated)

    def _date_ramp(self, expression: Expr) -> str | None:
        """The text of a clipped date less a knot, or of a knot less a clipped date."""
        match expression:
            case Expr(Op.SUB, (Expr(Op.CONSTANT, _, knot), clipped)):
                template = "days({1} - {0})"
            case Expr(Op.SUB | Op.ADD as op, (clipped, Expr(Op.CONSTANT, _, shift))):
                template, knot = "days({0} - {1})", shift if op is Op.SUB else -shift
            case _:
                return None
        clip = _clip(clipped)
        k = self._column_in(clip[0]) if clip else None
        if not clip or k is None or self._columns[k].kind != "date":
            return None
        low, high, origin = map(date_text, (*clip[1:], knot))
        text = template.format(f"clip({self._name(k)}, {low}, {high})", origin)
        return text if low and high and origin else None

    def _column_in(self, expression: Expr) -> int | None:
        """The column that the expression is, perhaps filled as the legend says."""
        column = expression.operands[0] if expression.op is Op.FILL else expression
        is_plain = column is expression or column.value in self._fills
        return int(column.value) if column.op is Op.VARIABLE and is_plain else None

    def _name(self, k: int) -> str:
        return quoted(self._columns[k].name)


def date_text(days: float) -> str | None:
    """The ISO date of days since 1970, or None if whole seconds or the calendar cannot hold it."""
    with contextlib.suppress(OverflowError):
        seconds = round(days * _SECONDS_A_DAY)
        if abs(seconds - days * _SECONDS_A_DAY) < 1e-3:
            return (_EPOCH + timedelta(seconds=seconds)).isoformat().removesuffix("T00:00:00")
    return None


def _clip(expression: Expr) -> tuple[Expr, float, float] | None:
    match expression:
        case Expr(
            Op.MIN, (Expr(Op.MAX, (value, Expr(Op.CONSTANT, _, low))), Expr(Op.CONSTANT, _, high))
        ) if low <= high:
            return value, low, high
    return None


def _added_tests(expression: Expr) -> list[tuple[int, int]]:
    """The column and level of each test in a sum of category tests, and none for anything else."""
    if expression.op is Op.IS:
        column, level = expression.operands
        return [(int(column.value), int(level.value))]
    if expression.op is not Op.ADD:
        return []
    left, right = map(_added_tests, expression.operands)
    return left + right if left and right else []


def _fill_values(graph: Graph) -> dict[int, float]:
    """The columns whose empty cells get one and the same constant wherever they are read."""
    nodes, fills = list(graph), defaultdict[int, set[float | None]](set)
    for op, operands, _ in nodes:
        for side, (kind, _, column) in enumerate(nodes[k] for k in operands):
            if kind is Op.VARIABLE and op is not Op.EMPTY:
                other, _, value = nodes[operands[-1]]
                is_filled = op is Op.FILL and side == 0 and other is Op.CONSTANT
                fills[int(column)].add(value if is_filled else None)
    only = {k: values.pop() for k, values in fills.items() if len(values) == 1}
    return {k: value for k, value in only.items() if value is not None}
