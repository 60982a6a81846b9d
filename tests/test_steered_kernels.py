"""Each compiled layer of the steered search against a plain version."""

import naive
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import least_squares

from semgp.compiled.jit import kernel
from semgp.data.training import Training
from semgp.expr.graph import NODE, Graph, apply, to_postfix, tree_size, variable
from semgp.expr.operators import Op
from semgp.expr.parse import parse
from semgp.expr.simplify import simplify
from semgp.expr.text import to_text
from semgp.fitting.convert import to_expression, to_formula
from semgp.fitting.formula import size_of
from semgp.fitting.least_squares import FROM_AFAR, FitBuffers, linearize, list_constants
from semgp.fitting.losses import LossKind
from semgp.fitting.measure import (
    is_admissible,
    is_defined,
    newton_model,
    outputs_of,
    row_losses,
    sign_in,
)
from semgp.fitting.problem import loss_of
from semgp.fitting.tidy import tidy
from semgp.search.steered.island import Island, ScratchPool
from semgp.search.steered.kernels.pricing import Pricing
from semgp.search.steered.strategies import SEARCHABLE, trend_strategy

NAMES = ["a", "b", "c"]
ARITHMETIC = (Op.ADD, Op.SUB, Op.MUL, Op.NEG, Op.DIV)
EXPRESSIONS = naive.expressions(ARITHMETIC * 3 + SEARCHABLE, max_leaves=12)
X = np.random.default_rng(0).uniform([0.5, 1, -2], [2, 4, 3], (150, 3))


def problem_for(y, weights=None, inputs=X):
    data = Training.of(inputs, y, weights)
    return data.problem(data.plain, data.target)


PROBLEM = problem_for(X[:, 0] * X[:, 1] + np.cos(3 * X[:, 2]), np.linspace(1, 3, len(X)))
ROWS, BOX = PROBLEM.inputs.T[: len(X)], PROBLEM.box


def values(expression):
    return naive.evaluate(Graph.of(expression), ROWS)[0]


@kernel
def _tidy(formula, spare, out, leaf_sizes):
    length = tidy(formula, len(formula) - 1, -1, spare, out)
    return length, size_of(out[:length], leaf_sizes)


def tidied(expression):
    spare, out = np.zeros((2, 200), NODE)
    length, size = _tidy(to_formula(expression), spare, out, PROBLEM.leaf_sizes)
    return out[:length], size


@kernel
def _linearize(problem, fit, formula):
    count = list_constants(formula, fit.codes)
    return count, linearize(problem, fit, formula, count, (0, problem.inputs.shape[1]), fit.gram)


def island_for(problem, observations=None):
    strategy = trend_strategy(-1, Pricing.of(problem, observations))
    return Island.of(problem, problem.box, strategy, 40, ScratchPool(40, *problem.inputs.shape))


@settings(max_examples=1500)
@given(EXPRESSIONS)
def test_tidying_and_simplifying_keep_the_values(expression):
    assume(is_defined(to_formula(expression), BOX))
    expected = values(expression)
    assume(np.abs(expected).max() < 1e6)
    formula, size = tidied(expression)
    simple = simplify(to_expression(formula))
    for actual in (outputs_of(formula, PROBLEM)[: len(X)], values(simple)):
        np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-7)
    assert tree_size(simple) <= size + 2


@settings(max_examples=300)
@given(EXPRESSIONS)
def test_an_admissible_formula_is_finite_all_over_its_box(expression):
    assume(is_defined(to_formula(expression), BOX))
    grid = np.stack(np.meshgrid(*(np.linspace(*ends, 9) for ends in BOX)), -1).reshape(-1, 3)
    assert np.isfinite(naive.evaluate(Graph.of(expression), grid)).all()


@settings(max_examples=1000)
@given(EXPRESSIONS, st.sampled_from([1, -1]), st.booleans())
def test_a_formula_that_is_proved_monotonic_is(expression, direction, as_written):
    formula = to_postfix(expression) if as_written else tidied(expression)[0]
    assume(is_admissible(formula, BOX, PROBLEM._replace(directions=np.array([0, 0, direction]))))
    grid = np.stack(np.meshgrid(*(np.linspace(*ends, 9) for ends in BOX), indexing="ij"), -1)
    values = naive.evaluate(Graph.of(expression), grid.reshape(-1, 3))[0].reshape(9, 9, 9)
    assert (direction * np.diff(values) >= -1e-9 * (1 + np.abs(values).max())).all()


@pytest.mark.parametrize(
    "text", ["1/c", "log(c)", "sqrt(a - 1)", "a/(b - 2.5)", "1/sin(b)", "c^-2"]
)
def test_poles_between_the_rows_are_found(text):
    assert not is_defined(to_formula(parse(text, NAMES)), BOX)


@pytest.mark.parametrize("op", SEARCHABLE, ids=lambda op: op.name)
def test_slopes_match_finite_differences(op):
    operands = [parse(text, NAMES) for text in ("0.7*a + 0.3*b + 0.1", "0.4*b + 0.2")]
    if op in (Op.TAN, Op.ASIN, Op.ACOS):
        operands[0] = parse("0.4*a + 0.2*b - 0.9", NAMES)
    inner = apply(op, *operands[: 1 + (op < Op.NEG)])
    formula, _ = tidied(apply(Op.ADD, apply(Op.MUL, 1.3, inner), variable(2)))
    fit = FitBuffers.of(40, 80, 64)  # Several blocks.
    count, loss = _linearize(PROBLEM, fit, formula)
    base, slopes = outputs_of(formula, PROBLEM)[: len(X)], []
    for code in fit.codes[:count]:
        moved = formula.copy()
        moved["shift" if code & 1 else "scale"][code >> 1] += 1e-7
        slopes.append((outputs_of(moved, PROBLEM)[: len(X)] - base) / 1e-7)
    rows = np.array([*slopes, PROBLEM.target - base])
    expected = np.tril(rows * PROBLEM.weights @ rows.T)
    np.testing.assert_allclose(np.tril(fit.gram[: count + 1, : count + 1]), expected, 1e-4, 1e-6)
    assert loss == pytest.approx(expected[-1, -1])


def test_constants_fit_as_well_as_scipy_fits_them():
    def curve(p):
        return p[0] * np.exp(p[1] * ROWS[:, 0]) + p[2] / (ROWS[:, 1] + p[3])

    y = curve([2, -0.8, 3, 0.5]) + np.random.default_rng(0).normal(0, 0.01, len(X))
    island = island_for(problem_for(y, inputs=ROWS))
    island.adopt([to_formula(parse("1.1*exp(-0.2*a) + 1.2/(b + 2)", NAMES))], FROM_AFAR)
    reference = least_squares(lambda p: curve(p) - y, [1.1, -0.2, 1.2, 2])
    assert island.archive.losses.min() == pytest.approx(2 * reference.cost / len(X), rel=1e-6)


@pytest.mark.parametrize(
    ("kind", "plain"),
    [
        (LossKind.SQUARED, lambda f, y: (y - f) ** 2),
        (LossKind.HUBER, lambda f, y: np.where(abs(y - f) < 0.5, (y - f) ** 2, abs(y - f) - 0.25)),
        (LossKind.LOGISTIC, lambda f, y: 2 * (np.logaddexp(0, f) - y * f)),
        (LossKind.POISSON, lambda f, y: 2 * (y * (np.log(y) - f) - y + np.exp(f))),
        (LossKind.GAMMA, lambda f, y: 2 * (y / np.exp(f) - 1 - np.log(y) + f)),
        (
            LossKind.QUANTILE,
            lambda f, y: (
                np.where(y < f, 0.2, 0.8)
                * np.where(abs(y - f) < 0.5, (y - f) ** 2, abs(y - f) - 0.25)
            ),
        ),
    ],
)
def test_losses_and_their_slopes(kind, plain):
    problem = problem_for(X[:, 1] / 5)._replace(loss=int(kind), threshold=0.5, quantile=0.8)
    outputs = problem.inputs[2] - problem.inputs[0]
    f, y = outputs[: len(X)], problem.target
    np.testing.assert_allclose(row_losses(outputs, problem), plain(f, y))
    assert loss_of(outputs, problem) == pytest.approx(plain(f, y).mean())
    weights, goals = newton_model(outputs, problem)
    slope = (plain(f + 1e-6, y) - plain(f - 1e-6, y)) / 2e-6
    np.testing.assert_allclose(2 * weights * (f - goals), slope / len(X), rtol=1e-4, atol=1e-9)


@settings(max_examples=10)
@given(seed=st.integers(0, 1000))
def test_every_archived_formula_has_its_listed_loss_and_no_pole(seed):
    island = island_for(PROBLEM)
    island.explore(np.random.default_rng(seed), 3e7)
    for size in np.flatnonzero(np.isfinite(island.archive.losses)):
        formula = island.archive.formula(size)
        loss = loss_of(outputs_of(formula, PROBLEM), PROBLEM)
        assert loss == pytest.approx(island.archive.losses[size], rel=1e-5, abs=1e-15)
        assert is_defined(formula, BOX)


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        ("b*-2 + a + 3", "a - 2*b + 3"),
        ("-1*a + 4", "4 - a"),
        ("a*b*a/c/b", "a^2/c"),
        ("2*a + c + 2*b", "c + 2*(a + b)"),
        ("sin(-2*a)*3", "-3*sin(2*a)"),
        ("sqrt(c^2)", "abs(c)"),
        ("min(a*b, b*a)", "a*b"),
        ("(1/b)*a", "a/b"),
        ("3/sqrt(b/a)", "3*sqrt(a/b)"),
        ("3*sqrt(a)/sqrt(b)", "3*sqrt(a/b)"),
        ("exp(-log(a + b))", "1/(a + b)"),
        ("log(exp(a))", "a"),
        ("2/(exp(a) + 1)", "2/(1 + exp(a))"),
        ("2000000*sin(a + 2*pi)", "2e+06*sin(a)"),
    ],
)
def test_formulas_read_as_a_person_writes_them(text, simple):
    assert to_text(Graph.of(simplify(parse(text, NAMES))), NAMES) == [simple]


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        ("min(a, 7)*max(b, 0.5)", "a*b"),
        ("max(c, 0)", "max(c, 0)"),
        ("exp(6/(0.2 - a))", "exp(-6/(a - 0.2))"),
        ("2*sqrt(d) + a*d^2", "2*d + a*d"),
    ],
)
def test_operations_that_do_nothing_on_the_data_go(text, simple):
    names, box = [*NAMES, "d"], np.vstack([BOX, [0, 1]])
    result = simplify(
        parse(text, names), Op, lambda part: sign_in(to_formula(part), box), [variable(3)]
    )
    assert to_text(Graph.of(result), names) == [simple]


def test_a_wave_that_fits_a_little_better_does_not_evict_a_plain_formula():
    x = np.linspace(1, 2, 12)[:, None]
    problem = problem_for(
        np.sin(0.9 * x[:, 0] - 0.7) + 0.03 * np.array([1, -1, -1, 1] * 3), inputs=x
    )
    plain, wave = (
        to_formula(parse(text, ["x"])) for text in ("1.1*log(x) + 0.2", "sin(0.9*x - 0.7)")
    )
    for observations, holder in ((None, Op.SIN), (12, Op.LOG)):
        island = island_for(problem, observations)
        island.adopt([plain, wave], FROM_AFAR)
        assert island.archive.formula(6)["op"][-1] == holder


@given(naive.expressions())
def test_printed_text_parses_back_to_the_same_values(expression):
    names = ["lambda", "a `b`", "pi"]
    (text,) = to_text(Graph.of(expression), names)
    np.testing.assert_allclose(values(parse(text, names)), values(expression), 1e-12, 1e-12)


@pytest.mark.parametrize("text", ["1 - exp(-a)", "2*(a - 3)", "(3 - b) - 2*a", "-(a - b*c)"])
def test_tidying_keeps_the_signs_that_a_users_function_spells_out(text):
    expression = parse(text, list("abc"))
    nodes, (spare, out) = to_postfix(expression), np.zeros((2, 200), NODE)
    length, _ = _tidy(nodes, spare, out, PROBLEM.leaf_sizes)
    assert outputs_of(out[:length], PROBLEM)[: len(X)] == pytest.approx(values(expression))
