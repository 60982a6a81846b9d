import itertools
import math

import naive
import numpy as np
import pytest
import sympy
from hypothesis import given

from semgp.expr.compose import stack, substitute
from semgp.expr.evaluate import Program
from semgp.expr.graph import Graph, apply, constant, variable
from semgp.expr.operators import OPERATORS, Op
from semgp.expr.symbolic import to_sympy
from semgp.expr.text import to_text

x, y, z = map(variable, range(3))
ROWS = np.random.default_rng(0).uniform(-3, 3, (300, 3))
EDGES = [-1e300, -800, -8, -1, -0.5, 0, 5e-324, 1e-4, 1, 2, 3, 709.7, 1e6, 1e300, math.nan]


def single(op):
    return Graph.of(apply(op, *(x, y)[: OPERATORS[op].arity]))


@pytest.mark.parametrize("op", OPERATORS, ids=lambda op: op.name)
def test_each_operator_matches_numpy(op):
    rng = np.random.default_rng(1)
    spread = rng.normal(size=(3000, 2)) * 10 ** rng.uniform(-6, 2, (3000, 2))
    X = np.vstack([spread, list(itertools.product(EDGES, repeat=2))])
    tolerance = 1e-12 if op is Op.POW else 4e-15
    expected = naive.evaluate(single(op), X)
    np.testing.assert_allclose(Program(single(op))(X), expected, rtol=tolerance, atol=1e-300)


@given(naive.expressions(), naive.expressions())
def test_the_evaluator_matches_numpy(first, second):
    graph = Graph.of(first, second)
    np.testing.assert_allclose(Program(graph)(ROWS), naive.evaluate(graph, ROWS), 1e-8, 1e-12)


def test_layout_and_row_choice_change_nothing():
    program = Program(Graph.of(apply(Op.SUB, apply(Op.SIN, z), x)))
    expected = program(ROWS)
    assert np.array_equal(program(np.asfortranarray(ROWS)), expected)
    assert np.array_equal(program(ROWS[::3]), expected[:, ::3])
    assert np.array_equal(program(ROWS, np.array([7, 2, 7])), expected[:, [7, 2, 7]])
    assert program(ROWS[:0]).shape == (1, 0)


@given(naive.expressions(columns=2), naive.expressions(), naive.expressions())
def test_substitution_composes_values_and_counts_every_copy(outer, first, second):
    inner = stack([Graph.of(first), Graph.of(second)])
    graph = substitute(Graph.of(outer), inner)
    expected = naive.evaluate(Graph.of(outer), naive.evaluate(inner, ROWS).T)
    np.testing.assert_array_equal(naive.evaluate(graph, ROWS), expected)
    assert graph.sizes == [naive.count_expanded(graph)]
    assert len(set(graph)) == len(graph)


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (apply(Op.SUB, x, apply(Op.SUB, y, z)), "a - (`b c` - `pi`)"),
        (apply(Op.DIV, x, apply(Op.MUL, 2, x)), "a/(2*a)"),
        (apply(Op.SQUARE, apply(Op.NEG, x)), "(-a)^2"),
        (apply(Op.POW, x, -1.5), "a^(-1.5)"),
        (apply(Op.DIV, x, 2 * math.pi), "a/(2*pi)"),
        (apply(Op.POW, x, 1 / 3), "a^(1/3)"),
        (apply(Op.ADD, x, -0.1), "a + (-0.1)"),
        (constant(0.1 + 0.2), "0.30000000000000004"),
    ],
)
def test_text(expression, text):
    assert to_text(Graph.of(expression), ["a", "b c", "pi"]) == [text]


@pytest.mark.parametrize("op", OPERATORS, ids=lambda op: op.name)
def test_sympy_agrees(op):
    (formula,) = to_sympy(single(op), ["N", "lambda"])
    values = dict(zip(sympy.symbols(["N", "lambda"]), (0.7, 0.4), strict=True))
    expected = Program(single(op))(np.array([[0.7, 0.4]]))
    assert float(formula.subs(values)) == pytest.approx(expected.item())
