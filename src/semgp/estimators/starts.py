"""The user's own formulas, as starting points for a search."""

import itertools
from collections.abc import Mapping, Set

from semgp.data.training import Training
from semgp.errors import InputError
from semgp.estimators.knowledge import on_features
from semgp.expr.graph import Expr, Graph, constant, tree_size
from semgp.expr.operators import Op
from semgp.expr.parse import Function, parse
from semgp.fitting.convert import to_formula
from semgp.fitting.measure import is_admissible, is_defined
from semgp.fitting.problem import Problem


def starting_formulas(
    text: str,
    data: Training,
    problem: Problem,
    operators: Set[Op],
    max_size: int,
    functions: Mapping[str, Function] = {},
) -> list[Expr]:
    """The formula as it stands, and with more of its numbers free to be fitted."""
    expression = on_features(
        parse(text, [column.name for column in data.columns], functions), data, "an initial formula"
    )
    used = {op for op, operands, _ in Graph.of(expression) if operands}
    if tree_size(expression) > max_size:
        fault = "is larger than max_size; raise that"
    elif used - operators:
        fault = f"uses {min(used - operators).name.lower()}; add that to operators"
    elif not is_defined(to_formula(expression), problem.box):
        fault = "has a pole or is undefined within the data's range; change its starting numbers"
    elif not is_admissible(to_formula(expression), problem.box, problem):
        fault = "cannot be shown to keep monotonic_cst; rewrite it, or drop that constraint"
    else:
        return [expression, _loosened(expression, False), _loosened(expression, True)]
    raise InputError(f"the initial formula {text!r:.80} {fault}")


def _loosened(expression: Expr, exponents_too: bool) -> Expr:
    """Constants that are 0, 1, round exponents or equal to another are held so. Nudged, none is."""
    nudges = itertools.count(1e-7, 1e-9)

    def loosen(part: Expr) -> Expr:
        op, operands, value = part
        if op is Op.CONSTANT:
            return constant(value + (value or 1) * next(nudges))
        loose = list(map(loosen, operands))
        if op is Op.POW and not exponents_too:
            loose[1] = operands[1]
        return Expr(op, tuple(loose), value)

    return loosen(expression)
