import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import runners
import sympy
from naive import ARITHMETIC
from runners import agree

import semgp
from semgp import InputError, Model
from semgp.expr.graph import Expr, Graph, apply, chain, constant, variable
from semgp.expr.operators import OPERATORS, Op
from semgp.model.columns import Column

pytestmark = pytest.mark.filterwarnings("ignore::semgp.UndefinedWarning")

NAMES = ['x"); --', "größe */ {0}\\", "lambda", "_v0"]


def model_of(expression, count=2):
    return Model(Graph.of(expression), tuple(Column(name, 0, 1) for name in NAMES[:count]))


def random_expression(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return (
            variable(rng.integers(3))
            if rng.random() < 0.7
            else constant(rng.choice([-2.5, 0.3, 2, 3]))
        )
    op = ARITHMETIC[rng.integers(len(ARITHMETIC))]
    return Expr(op, tuple(random_expression(rng, depth - 1) for _ in range(OPERATORS[op].arity)))


@pytest.mark.parametrize("runner", runners.ALL)
def test_every_operator_at_the_edges(runner, tmp_path):
    edges = [-8, -1, 0, 1e-4, 2.5, np.nan, 1e300]
    frame = pd.DataFrame(itertools.product(edges, repeat=2), columns=NAMES[:2])
    if runner is runners.postgresql:  # It aborts when a product overflows.
        frame = frame.clip(upper=1e150)
    if runner is runners.excel:  # It has no infinity, no sine of a huge angle, and no 0^0.
        frame = frame[(frame.fillna(0) < 1e9).all(axis=1) & (frame != 0).any(axis=1)]
    operands = variable(0), variable(1)
    models = [
        model_of(Expr(op, operands[: OPERATORS[op].arity])) for op in OPERATORS if op is not Op.IS
    ]
    agree(runner, [*models, model_of(constant(5))], frame, tmp_path)


@pytest.mark.parametrize("runner", runners.ALL)
def test_random_formulas_on_whole_numbers_and_fractions(runner, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-3, 3, (25, 3)), columns=NAMES[:3])
    frame[NAMES[2]] = rng.integers(1, 4, 25)
    agree(runner, [model_of(random_expression(rng, 3), 3) for _ in range(40)], frame, tmp_path)


@pytest.mark.parametrize("runner", runners.PROGRAMS)
def test_overflow_and_underflow_on_the_way_to_a_result(runner, tmp_path):
    x = variable(0)
    parts = [apply(op, x) for op in (Op.EXP, Op.LOGISTIC, Op.SQUARE, Op.TANH)]
    parts += [apply(Op.POW, x, exponent) for exponent in (-301, -2, -0.5, 0.5, 2.7, 301)]
    models = [model_of(apply(Op.TANH, apply(Op.MUL, 0.3, part)), 1) for part in parts]
    frame = pd.DataFrame({NAMES[0]: [-1e200, -800, -745, -1e-200, 0, 1e-200, 720, 1e200]})
    agree(runner, models, frame, tmp_path)


@pytest.mark.parametrize("runner", runners.PROGRAMS)
def test_constants_close_to_zero_and_one_count(runner, tmp_path):
    x = variable(0)
    formulas = [apply(Op.ADD, x, tiny) for tiny in (1e-50, apply(Op.EXP, -120))]
    formulas.append(apply(Op.MUL, x, 1 + 2e-8))
    models = [model_of(apply(Op.SQRT, formula), 1) for formula in formulas]
    agree(runner, models, pd.DataFrame({NAMES[0]: [0.0, 1.0]}), tmp_path, tolerance=0)


@pytest.fixture(scope="module")
def huge(messy):
    search = semgp.GSGPRegressor(
        generations=150, population_size=30, replacement="standard", random_state=0
    )
    return search.fit(*messy).model_


@pytest.mark.parametrize("runner", runners.PROGRAMS)
def test_chances_agree_for_huge_and_undefined_scores(runner, tmp_path):
    edges = [-1e300, -2001, -2000, -1, 0, 2.5, 800, 1e300, np.nan]
    frame = pd.DataFrame(itertools.product(edges, repeat=3), columns=NAMES[:3])
    if runner is runners.postgresql:  # It aborts when a product overflows.
        frame = frame.clip(-1e290, 1e290)
    columns, models = tuple(Column(name, 0, 1) for name in NAMES[:3]), []
    for count in (1, 3, 12):
        scores = (apply(Op.MUL, 1e3 ** (k // 3), variable(k % 3)) for k in range(count))
        models.append(Model(Graph.of(*scores), columns, classes=tuple(range(max(count, 2)))))
    models += [replace(model, link="softmax") for model in models[1:]]
    for model, actual in zip(models, runner(models, frame, tmp_path, chances=True), strict=True):
        expected = model.predict_proba(frame)
        np.testing.assert_allclose(np.array(actual, float), expected, 1e-9, 1e-300)


@pytest.mark.parametrize("runner", runners.ALL)
def test_links_and_output_ranges(runner, tmp_path):
    plain = model_of(apply(Op.SUB, variable(0), variable(1)))
    ranges = [None, (0.5, 5), (-np.inf, 2), (1.5, np.inf)]
    models = [replace(plain, link=k, output_range=x) for k in ("identity", "log") for x in ranges]
    scores = Graph.of(variable(0), variable(1), constant(2))
    models.append(Model(scores, plain.columns, classes=("a", "b", "c"), link="softmax"))
    rows = [[1, 1.5], [3, 1], [-9, 0], [np.nan, 0], [900, 0]]
    frame = pd.DataFrame(rows[:-1] if runner is runners.excel else rows, columns=NAMES[:2])
    agree(runner, models, frame, tmp_path)


@pytest.mark.parametrize("runner", runners.ALL)
def test_names_that_could_collide_stay_distinct(runner, tmp_path):
    names = ["N", "E", "I", "lambda", "a b", "a_b", "score", "_score"]
    total = chain(Op.ADD, (apply(Op.MUL, 10**k, variable(k)) for k in range(len(names))))
    model = Model(Graph.of(total), tuple(Column(name, 1, 9) for name in names))
    agree(runner, [model], pd.DataFrame([range(1, 9)], columns=names), tmp_path)


@pytest.mark.parametrize("runner", runners.ALL)
def test_categories_as_people_type_them(runner, tmp_path):
    typed = ["Zürich", " zürich ", "ZÜRICH", "Na", "NA", "n/a", " ", None, "Aa", "aa", "AA ", "new"]
    odd = ["İzmir", "ΑΘΗΝΑΣ", "2"]
    models = []
    for levels in [("Na", "Zürich", None), ("NA", "Zürich"), ("AA", "Aa"), tuple(odd)]:
        tests = (apply(Op.MUL, k + 1, apply(Op.IS, variable(0), k)) for k in range(len(levels)))
        models.append(
            Model(Graph.of(chain(Op.ADD, tests)), (Column("c", 0, 2, "category", levels),))
        )
    frame = pd.DataFrame({"c": typed})
    assert models[0].predict(frame).tolist() == [2, 2, 2, 1, 3, 3, 3, 3, 0, 0, 0, 0]
    assert models[2].predict(frame)[-4:].tolist() == [2, 0, 1, 0]
    if runner is not runners.excel:  # There 2.0 shows as 2, and TRIM knows only plain spaces.
        odd += ["2.0", "\tNa\u00a0"]
    agree(runner, models, pd.DataFrame({"c": typed + odd}), tmp_path)


def test_python_finds_a_column_under_either_spelling():
    scope = {}
    exec(Model(Graph.of(variable(0)), (Column("a", 0, 9, header="a "),)).export("python"), scope)
    assert [scope["predict"]({name: [3]})[0] for name in ("a", "a ")] == [3, 3]


def test_sympy_keeps_the_filling_of_gaps():
    model = model_of(apply(Op.ADD, apply(Op.FILL, variable(0), 7), apply(Op.EMPTY, variable(0))), 1)
    (column,) = model.to_sympy().free_symbols
    assert sympy.lambdify(column, model.to_sympy())(np.array([2, np.nan])).tolist() == [2, 8]
    assert float(model.to_sympy().subs(column, 2)) == 2


@pytest.mark.parametrize("runner", runners.PROGRAMS)
def test_a_huge_tree_exports_in_the_size_of_its_graph(runner, huge, messy, tmp_path):
    assert huge.size > 10**20
    agree(runner, [huge], messy[0].iloc[:30], tmp_path)


@pytest.mark.parametrize("kind", ["excel", "latex"])
def test_a_target_too_small_says_what_would_work(huge, kind):
    with pytest.raises(InputError, match="python, c, sql or onnx"):
        huge.export(kind)


def test_latex_and_notebooks():
    ratio = apply(
        Op.DIV, apply(Op.MUL, 6.5e-11, variable(0)), apply(Op.SQUARE, apply(Op.ADD, variable(1), 1))
    )
    model = Model(Graph.of(ratio), (Column("M", 0, 1), Column("r_$", 0, 1)), "F")
    expected = r"F = \frac{6.5 \cdot 10^{-11} \cdot M}{{\left({\text{r}{\_}{\$}} + 1\right)}^{2}}"
    assert model.export("latex") == expected
    assert model._repr_latex_() == f"$$\n{expected}\n$$"


def test_the_export_command(cli):
    model = model_of(apply(Op.MUL, variable(0), variable(1)))
    model.save("m.json")
    assert cli("export", "m.json", "--to", "sql")[1] == model.export("sql")
    chosen = cli("export", "m.json", "--to", "sql", "--dialect", "duckdb", "--table", "t")[1]
    assert chosen == model.export("sql", dialect="duckdb", table="t") != model.export("sql")
    assert "'postgresql'?" in cli("export", "m.json", "--to", "sql", "--dialect", "postgres")[2]
    assert "only sql takes a table" in cli("export", "m.json", "--to", "c", "--table", "t")[2]
    assert cli("export", "m.json", "--to", "onnx", "-o", "m.onnx")[0] == 0
    assert Path("m.onnx").read_bytes() == model.export("onnx")
    assert "did you mean 'python'" in cli("export", "m.json", "--to", "pyton")[2]
