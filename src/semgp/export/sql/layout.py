"""Forms that make a formula easier to read in SQL than its operators' own spellings do."""

from collections.abc import Callable, Iterator

from semgp.export.listing import Form
from semgp.export.sql.dialects import POSTGRESQL, SQLITE, Dialect
from semgp.expr.graph import Graph
from semgp.expr.operators import Op, postgresql_base_guard

_MOST_LINES = 200  # Engines limit the depth of an expression.
_HIGHEST_GUARDED = 100  # A higher power would magnify the rounding of its guard too much.
_SIGNS = {Op.ADD: "+", Op.SUB: "-"}


def category_tests(graph: Graph, indicator: Callable[[int, set[int]], str]) -> dict[int, Form]:
    """A form for each category test. A sum of tests on one column becomes a single test."""
    tests = {place: (k, {code}) for place, (k, code) in graph.category_tests.items()}
    for place, (op, operands, _) in enumerate(graph):
        if op is Op.ADD and all(operand in tests for operand in operands):
            (column, codes), (other_column, other_codes) = (tests[k] for k in operands)
            if column == other_column and codes.isdisjoint(other_codes):
                tests[place] = column, codes | other_codes
    return {place: Form(indicator(*test)) for place, test in tests.items()}


def term_lines(graph: Graph) -> dict[int, Form]:
    """Forms that start a line at each term of a formula, also inside `exposure*(a + b)`."""
    nodes, forms = list(graph), {}
    for place in graph.outputs.tolist():
        op, operands, _ = nodes[place]
        if op is Op.MUL and nodes[operands[0]][0] is Op.VARIABLE:
            place = operands[1]
        for _ in range(_MOST_LINES):
            op, operands, _ = nodes[place]
            if op not in _SIGNS:
                break
            forms[place], place = Form(f"{{0}}\n    {_SIGNS[op]} {{1}}", operands), operands[0]
    return forms


def shorthands(graph: Graph, dialect: Dialect) -> Iterator[tuple[int, Form]]:
    """Forms with fewer guards, for quotients, powers and limits by a constant."""
    constants = {k: value for k, (op, _, value) in enumerate(graph) if op is Op.CONSTANT}
    limits: dict[int, tuple[Op, int, float]] = {}
    for place, (op, operands, _) in enumerate(graph):
        if len(operands) < 2 or (value := constants.get(operands[1])) is None:
            continue
        operand = operands[0]
        if op is Op.DIV and value:
            yield place, Form("{0}/{1}", operands)
        elif op is Op.POW and (power := _power(value, dialect)):
            yield place, Form(power, (operand,))
        elif op in (Op.MIN, Op.MAX) and dialect is not SQLITE:  # LEAST would skip a NULL.
            limits[place], cases = (op, operand, value), [_limit(op, value, dialect)]
            inner_op, inner_operand, low = limits.get(operand, (op, operand, value))
            if (op, inner_op) == (Op.MIN, Op.MAX) and low <= value:
                operand, cases = inner_operand, [_limit(inner_op, low, dialect), *cases]
            yield place, Form(f"CASE {' '.join(cases)} ELSE {{0}} END", (operand,))


def _power(exponent: float, dialect: Dialect) -> str | None:
    """The template of a constant power, or None if only the general spelling is safe."""
    if exponent.is_integer() or dialect is SQLITE:
        base = "NULLIF({0}, 0)" if exponent < 0 else "{0}"
    else:
        base = f"CASE WHEN {{0}} {'>' if exponent < 0 else '>='} 0 THEN {{0}} END"
    if dialect is POSTGRESQL and abs(exponent) > 1:
        if not 0 < exponent <= _HIGHEST_GUARDED:
            return None
        base += f"*{postgresql_base_guard(exponent)}"
    return f"POWER({base}, {dialect.number(exponent)})"


def _limit(op: Op, value: float, dialect: Dialect) -> str:
    number = dialect.number(value)
    return f"WHEN {{0}} {'>' if op is Op.MIN else '<'} {number} THEN {number}"
