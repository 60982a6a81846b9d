"""Between the search's formulas and plain expressions."""

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import NODE, Expr, apply, constant, variable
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


def to_postfix(expression: Expr, fold_signs: bool = False) -> Array:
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
