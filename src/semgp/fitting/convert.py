"""Between the search's formulas and plain expressions."""

from semgp.compiled.memory import Array
from semgp.expr.graph import Expr, apply, constant, to_postfix, variable
from semgp.expr.operators import Op
from semgp.fitting.formula import ARITY


def to_expression(formula: Array) -> Expr:
    parts: list[Expr] = []
    for code, left, right, _, scale, shift in formula.tolist():
        op = Op(code)
        if op is Op.CONSTANT:
            parts.append(constant(shift))
            continue
        operands = [parts[k] for k in (left, right)[: ARITY[op]]]
        part = variable(left) if op is Op.VARIABLE else apply(op, *operands)
        part = part if scale == 1 else apply(Op.MUL, scale, part)
        parts.append(apply(Op.ADD, part, shift) if shift else part)
    return parts[-1]


def to_formula(expression: Expr) -> Array:
    """With signs as scales, as the search holds them, but not yet tidy."""
    return to_postfix(expression, fold_signs=True)
