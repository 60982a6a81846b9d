"""Plain NumPy versions of what the kernels compute, and random expressions to compare them on."""

import numpy as np
from hypothesis import strategies as st
from scipy import special

from semgp.expr.graph import Expr, constant, variable
from semgp.expr.operators import OPERATORS, Op

FUNCTIONS = {
    Op.ADD: np.add,
    Op.SUB: np.subtract,
    Op.MUL: np.multiply,
    Op.DIV: lambda a, b: np.where(b == 0, np.nan, a / b),
    Op.PDIV: lambda a, b: np.where((b == 0) & (a == a), 1, a / b),
    Op.POW: lambda a, b: np.where(((a == 0) & (b < 0)) | np.isnan(a) | np.isnan(b), np.nan, a**b),
    Op.MIN: np.minimum,
    Op.MAX: np.maximum,
    Op.NEG: np.negative,
    Op.SQUARE: np.square,
    Op.SQRT: np.sqrt,
    Op.EXP: np.exp,
    Op.LOG: lambda a: np.log(np.where(a > 0, a, np.nan)),
    Op.TANH: np.tanh,
    Op.LOGISTIC: lambda a: 1 / (1 + np.exp(-a)),
    Op.SIN: np.sin,
    Op.COS: np.cos,
    Op.ABS: np.abs,
    Op.TAN: np.tan,
    Op.ASIN: np.arcsin,
    Op.ACOS: np.arccos,
    Op.ATAN: np.arctan,
    Op.SINH: np.sinh,
    Op.COSH: np.cosh,
    Op.ERF: special.erf,
    Op.FILL: lambda a, b: np.where(np.isnan(a), b, a),
    Op.EMPTY: lambda a: 1.0 * np.isnan(a),
    Op.IS: lambda a, b: np.where(np.isnan(a), a, a == b),
}


def evaluate(graph, X):
    def visit(op, operands, value):
        if op is Op.VARIABLE:
            return X[:, value]
        return np.full(len(X), value) if op is Op.CONSTANT else FUNCTIONS[op](*operands)

    with np.errstate(all="ignore"):
        return np.array(graph.fold(visit))


def count_expanded(graph):
    """Walk the tree node by node, with no sharing."""
    nodes, pending, count = list(graph), list(graph.outputs), 0
    while pending:
        pending.extend(nodes[pending.pop()][1])
        count += 1
    return count


ARITHMETIC = tuple(op for op in OPERATORS if op not in (Op.FILL, Op.EMPTY, Op.IS))


def expressions(ops=ARITHMETIC, columns=3, max_leaves=8):
    leaves = st.integers(0, columns - 1).map(variable) | st.sampled_from(
        [-2.5, -1, 0.3, 0.5, 1, 2, 3]
    ).map(constant)

    def extend(parts):
        return st.builds(
            lambda op, *pair: Expr(op, pair[: OPERATORS[op].arity]),
            st.sampled_from(ops),
            parts,
            parts,
        )

    return st.recursive(leaves, extend, max_leaves=max_leaves)
