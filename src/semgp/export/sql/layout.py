"""Forms that make a formula easier to read in SQL than its operators' own spellings do."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from semgp.export.listing import Form, clips, constants_of, merged_tests
from semgp.export.sql.dialects import COMMON, POSTGRESQL, SQLITE, Dialect
from semgp.expr.graph import Graph
from semgp.expr.operators import Op, postgresql_base_guard
from semgp.model.notation import date_text

_MOST_LINES = 200  # Engines limit the depth of an expression.
_HIGHEST_GUARDED = 100  # A higher power would magnify the rounding of its guard too much.
_SIGNS = {Op.ADD: "+", Op.SUB: "-"}
_CASTING = {Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.MIN, Op.MAX, Op.FILL}
_SECONDS_A_DAY = 86_400


def category_tests(graph: Graph, indicator: Callable[[int, set[int]], str]) -> dict[int, Form]:
    """A form for each category test. A sum of tests on one column becomes a single test."""
    return {place: Form(indicator(*test)) for place, test in merged_tests(graph).items()}


def sole_fills(graph: Graph) -> dict[int, float]:
    """The columns that are read only to be filled, always with the same number, and that number."""
    nodes, constants = list(graph), constants_of(graph)
    uses = defaultdict[int, set[float | None]](set)
    for op, operands, _ in [*nodes, (None, graph.outputs.tolist(), 0)]:
        for kind, _, column in (nodes[k] for k in operands):
            if kind is Op.VARIABLE:
                uses[int(column)].add(constants.get(operands[1]) if op is Op.FILL else None)
    only = {k: values.pop() for k, values in uses.items() if len(values) == 1}
    return {k: value for k, value in only.items() if value is not None}


def filled_inputs(graph: Graph, names: dict[int, str]) -> dict[int, Form]:
    """Forms that skip the filling of some columns, which hold no gaps under these names."""
    nodes = list(graph)
    fills = {place: nodes[xs[0]] for place, (op, xs, _) in enumerate(nodes) if op is Op.FILL}
    read = {place: int(k) for place, (op, _, k) in fills.items() if op is Op.VARIABLE}
    return {place: Form(names[k]) for place, k in read.items() if k in names}


def cell_value(value: float, dialect: Dialect, is_date: bool) -> str:
    """A number that may take a cell's place. A comment gives a date, to the second."""
    date = is_date and date_text(round(value * _SECONDS_A_DAY, 0) / _SECONDS_A_DAY)
    return dialect.beside_double(value) + (f" /* {date} */" if date else "")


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


def shorthands(graph: Graph, dialect: Dialect, dates: Collection[int] = ()) -> dict[int, Form]:
    """Forms for constants and what is done with them. `dates` are the columns that hold dates."""
    return dict(
        [
            *_plain_numbers(graph, dialect),
            *_unguarded(graph, dialect),
            *_limits(graph, dialect, dates),
        ]
    )


def _plain_numbers(graph: Graph, dialect: Dialect) -> Iterator[tuple[int, Form]]:
    """The constants that only ever meet a double, as any node but a constant is."""
    constants, typed = constants_of(graph), set(graph.outputs.tolist())
    for op, operands, _ in graph:
        is_cast = op in _CASTING and not all(k in constants for k in operands)
        if not is_cast and op is not Op.IS:  # A level's place is never written.
            typed.update(operands)
    return ((k, Form(dialect.beside_double(x))) for k, x in constants.items() if k not in typed)


def _unguarded(graph: Graph, dialect: Dialect) -> Iterator[tuple[int, Form]]:
    """Quotients and powers by a constant, which need fewer guards."""
    constants = constants_of(graph)
    for place, (op, operands, _) in enumerate(graph):
        if len(operands) < 2 or (value := constants.get(operands[1])) is None:
            continue
        if op is Op.DIV and value:
            yield place, Form("{0}/{1}", operands)
        elif op is Op.POW and (power := _power(value, dialect)):
            yield place, Form(power, operands[:1])


def _limits(graph: Graph, dialect: Dialect, dates: Collection[int]) -> Iterator[tuple[int, Form]]:
    """Minima and maxima with a constant. LEAST and GREATEST skip a NULL, so they must meet none."""
    constants, clipped, full, days = constants_of(graph), clips(graph), set[int](), set[int]()
    for place, (op, operands, column) in enumerate(graph):
        if op is Op.VARIABLE and column in dates:
            days.add(place)
        if op not in (Op.FILL, Op.MIN, Op.MAX) or operands[1] not in constants:
            continue
        operand, ends = operands[0], dict[Op, float]({op: constants[operands[1]]})
        if operand in days:
            days.add(place)
        if op is Op.FILL or operand in full:
            full.add(place)
        if op is Op.FILL:
            continue
        if place in clipped:
            operand, low, high = clipped[place]
            ends = {Op.MAX: low, Op.MIN: high}
        numbers = {side: cell_value(end, dialect, place in days) for side, end in ends.items()}
        yield place, Form(_limited(numbers, dialect, place in full), (operand,))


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


def _limited(ends: dict[Op, str], dialect: Dialect, is_never_null: bool) -> str:
    if dialect is SQLITE or (is_never_null and dialect is not COMMON):
        least, greatest = ("MIN", "MAX") if dialect is SQLITE else ("LEAST", "GREATEST")
        template = "{0}"
        for op, end in ends.items():
            template = f"{least if op is Op.MIN else greatest}({template}, {end})"
        return template
    cases = (
        f"WHEN {{0}} {'>' if op is Op.MIN else '<'} {end} THEN {end.partition(' ')[0]}"
        for op, end in ends.items()
    )
    return f"CASE {' '.join(cases)} ELSE {{0}} END"
