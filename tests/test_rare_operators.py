"""tan, asin, acos, atan, sinh, cosh and erf, beyond what is tested of every operator."""

import math

import numpy as np
import pandas as pd
import pytest
import runners

from semgp import InputError, Model, SemanticRegressor
from semgp.compiled.jit import kernel
from semgp.expr.calculus import bounds_of
from semgp.expr.graph import Graph, apply, variable
from semgp.expr.operators import Op
from semgp.expr.parse import parse
from semgp.expr.rare_operators import RARE_OPERATORS
from semgp.expr.simplify import simplify
from semgp.expr.text import to_text
from semgp.model.columns import Column

pytestmark = pytest.mark.filterwarnings("ignore::semgp.UndefinedWarning")


def model_of(expression):
    return Model(Graph.of(expression), (Column("x", 0, 1),))


def table(**ranges):
    rng = np.random.default_rng(0)
    return pd.DataFrame({name: rng.uniform(*ends, 300) for name, ends in ranges.items()})


@kernel
def range_of(op, low, high):
    return bounds_of(op, (low, high), (low, high))


@pytest.mark.parametrize(
    ("op", "ends", "expected"),
    [
        (Op.TAN, (-1.5, 1), (math.tan(-1.5), math.tan(1))),
        (Op.TAN, (2, 4), (math.tan(2), math.tan(4))),
        (Op.TAN, (1.5, 1.6), None),
        (Op.TAN, (0, 3.5), None),
        (Op.ASIN, (-1, 1), (-math.pi / 2, math.pi / 2)),
        (Op.ASIN, (0, 1.001), None),
        (Op.ACOS, (-1, 1), (0, math.pi)),
        (Op.ACOS, (-1.001, 0), None),
        (Op.COSH, (-2, 1), (1, math.cosh(2))),
        (Op.COSH, (-2, -1), (math.cosh(1), math.cosh(2))),
    ],
)
def test_bounds_know_poles_domains_and_turns(op, ends, expected):
    found = range_of(op.value, *map(float, ends))
    assert found == pytest.approx(expected) if expected else math.isnan(sum(found))


@pytest.mark.parametrize(
    ("text", "simple"),
    [("erf(-x)", "-erf(x)"), ("cosh(-2*x)", "cosh(2*x)"), ("acos(-x)", "acos(-x)")],
)
def test_signs_leave_odd_and_even_functions(text, simple):
    assert to_text(Graph.of(simplify(parse(text, ["x"]))), ["x"]) == [simple]


@pytest.mark.parametrize("runner", [*runners.ALL, runners.COMMON_POSTGRESQL])
def test_exports_keep_twelve_digits(runner, tmp_path):
    sizes = [*np.geomspace(1e-12, 1e3, 46), *np.linspace(0, 6.5, 66), 1 - 1e-4, 19.9, 20]
    if runner is not runners.excel:  # Its files round to 15 digits, and it has no infinity.
        sizes += [1e-200, 1 - 1e-15, 1 + 1e-15, math.pi / 2, math.pi, 710.4, 1e200]
    frame = pd.DataFrame({"x": [*sizes, *np.negative(sizes), np.nan]})
    models = [model_of(apply(op, variable(0))) for op in RARE_OPERATORS]
    for model, actual in zip(models, runner(models, frame, tmp_path), strict=True):
        expected = model.predict(frame)
        np.testing.assert_allclose(np.array(actual, float), expected, 1e-12, err_msg=repr(model))


@pytest.mark.parametrize("runner", runners.PROGRAMS)
def test_exports_agree_on_infinite_undefined_and_constant_operands(runner, tmp_path):
    huge = apply(Op.SINH, variable(0))
    operands = [huge, apply(Op.SUB, huge, apply(Op.COSH, variable(0))), -0.5, 0, 3]
    models = [model_of(apply(op, operand)) for op in RARE_OPERATORS for operand in operands]
    runners.agree(runner, models, pd.DataFrame({"x": [-800, 0.5, 800]}), tmp_path)


def test_latex_names_them_as_books_do():
    model = model_of(apply(Op.ERF, apply(Op.ASIN, variable(0))))
    assert r"\operatorname{erf}\left(\arcsin\left(x\right)\right)" in model.export("latex")


@pytest.mark.parametrize(
    ("law", "operators", "ranges"),
    [
        ("2*atan(x/y)", "/ atan", {"x": (-3, 3), "y": (0.5, 3)}),
        ("asin(n*sin(t))", "/ sin asin", {"n": (0, 1), "t": (1, 5)}),
        ("acos(x/y)", "/ acos", {"x": (-2, 2), "y": (2, 5)}),
        ("3*erf(0.5*x)", "/ erf", {"x": (-5, 5)}),
        ("tan(x)", "/ tan", {"x": (-1.4, 1.4)}),
        ("cosh(0.5*x)", "/ cosh", {"x": (-4, 6)}),
        ("y*sinh(x)", "/ sinh", {"x": (-3, 3), "y": (1, 2)}),
    ],
)
@pytest.mark.parametrize("others", ["", " ^ sqrt exp log tanh sin cos abs min max"])
def test_the_search_finds_laws_in_the_functions_named(law, operators, ranges, others):
    X = table(**ranges)
    columns = tuple(Column(name, *ends) for name, ends in ranges.items())
    y = Model(Graph.of(parse(law, list(X))), columns).predict(X)
    fitted = SemanticRegressor(operators=operators + others, random_state=0).fit(X, y)
    assert to_text(fitted.model_.graph, list(X)) == [law]


def test_the_search_leaves_them_out_unless_they_are_named():
    X = table(x=(-1.4, 1.4))
    fitted = SemanticRegressor(effort=0.1, random_state=0).fit(X, np.tan(X.x))
    assert not {op for model in fitted.front_ for op, _, _ in model.graph} & {*RARE_OPERATORS}
    with pytest.raises(InputError, match="uses tan; add that to operators"):
        SemanticRegressor(initial_formulas="tan(x)").fit(X, np.tan(X.x))
