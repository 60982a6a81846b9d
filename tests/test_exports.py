import io
import itertools
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import runners
import sums
import sympy
from naive import ARITHMETIC

import semgp
from semgp import InputError, Model
from semgp.expr.graph import Expr, Graph, apply, chain, constant, variable
from semgp.expr.operators import OPERATORS, Op
from semgp.model.columns import Column

pytestmark = pytest.mark.filterwarnings("ignore::semgp.UndefinedWarning")

NAMES = ['x"); --', "größe */ {0}\\", "lambda", "_v0"]
LEVELS = ["it's", 'say "no"', "a\\b */", "É"]
RUNNERS = [
    pytest.param(
        getattr(runners, name),
        id=name,
        marks=pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}") if tool else (),
    )
    for name, tool in {
        "python": "",
        "c": "gcc",
        "sqlite": "",
        "duck": "",
        "onnx": "",
        "excel": "soffice",
    }.items()
]


def model_of(expression, count=2):
    return Model(Graph.of(expression), tuple(Column(name, 0, 1) for name in NAMES[:count]))


def agree(runner, models, frame, folder):
    for model, actual in zip(models, runner(models, frame, folder), strict=True):
        expected = model.predict(frame)
        if model.classes:
            assert [None if pd.isna(x) else x for x in actual] == expected.tolist()
        else:
            np.testing.assert_allclose(
                np.array(actual, float), expected, 1e-9, 1e-12, err_msg=repr(model)
            )


def random_expression(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return (
            variable(rng.integers(3))
            if rng.random() < 0.7
            else constant(rng.choice([-2.5, 0.3, 2, 3]))
        )
    op = ARITHMETIC[rng.integers(len(ARITHMETIC))]
    return Expr(op, tuple(random_expression(rng, depth - 1) for _ in range(OPERATORS[op].arity)))


@pytest.mark.parametrize("runner", RUNNERS)
def test_every_operator_at_the_edges(runner, tmp_path):
    edges = [-8, -1, 0, 1e-4, 2.5, np.nan, 1e300]
    frame = pd.DataFrame(itertools.product(edges, repeat=2), columns=NAMES[:2])
    if runner is runners.excel:  # It has no infinity, no sine of a huge angle, and no 0^0.
        frame = frame[(frame.fillna(0) < 1e9).all(axis=1) & (frame != 0).any(axis=1)]
    operands = variable(0), variable(1)
    models = [
        model_of(Expr(op, operands[: OPERATORS[op].arity])) for op in OPERATORS if op is not Op.IS
    ]
    agree(runner, [*models, model_of(constant(5))], frame, tmp_path)


@pytest.mark.parametrize("runner", RUNNERS)
def test_random_formulas_on_whole_numbers_and_fractions(runner, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-3, 3, (25, 3)), columns=NAMES[:3])
    frame[NAMES[2]] = rng.integers(1, 4, 25)
    agree(runner, [model_of(random_expression(rng, 3), 3) for _ in range(40)], frame, tmp_path)


@pytest.fixture(scope="module")
def fitted(messy):
    X, y = messy
    X = X.set_axis(NAMES, axis=1).replace(
        dict(zip(["usa", "japan", "europe"], LEVELS, strict=False))
    )
    X["gappy"] = np.where(X.index % 3, X[NAMES[0]], None)
    X[NAMES[2]] += pd.Timedelta("5h 7min")
    y = y + 9 * X.gappy.isna()
    models = [semgp.SemanticRegressor(effort=0.2, random_state=0).fit(X, y).model_]
    for labels in (LEVELS[:2], LEVELS[:3], [3, 5]):
        classes = np.array(labels)[pd.qcut(y, len(labels), labels=False)]
        models.append(
            semgp.SemanticClassifier(effort=0.05, max_size=30, random_state=0)
            .fit(X, classes)
            .model_
        )
    new = X.iloc[:30].copy()
    new.iloc[0, 0], new.iloc[1, 0], new.iloc[2, 2] = LEVELS[3], None, pd.NaT
    return (
        models,
        new,
        semgp.GSGPRegressor(
            generations=150, population_size=30, replacement="standard", random_state=0
        )
        .fit(X, y)
        .model_,
    )


@pytest.mark.parametrize("runner", RUNNERS)
def test_categories_dates_gaps_and_classes(runner, fitted, tmp_path):
    agree(runner, *fitted[:2], tmp_path)


@pytest.mark.parametrize("runner", RUNNERS[:-1])
def test_chances_agree_for_huge_and_undefined_scores(runner, tmp_path):
    edges = [-1e300, -2001, -2000, -1, 0, 2.5, 800, 1e300, np.nan]
    frame = pd.DataFrame(itertools.product(edges, repeat=3), columns=NAMES[:3])
    columns, models = tuple(Column(name, 0, 1) for name in NAMES[:3]), []
    for count in (1, 3, 12):
        scores = (apply(Op.MUL, 1e3 ** (k // 3), variable(k % 3)) for k in range(count))
        models.append(Model(Graph.of(*scores), columns, classes=tuple(range(max(count, 2)))))
    models += [replace(model, link="softmax") for model in models[1:]]
    for model, actual in zip(models, runner(models, frame, tmp_path, chances=True), strict=True):
        expected = model.predict_proba(frame)
        np.testing.assert_allclose(np.array(actual, float), expected, 1e-9, 1e-300)


@pytest.mark.parametrize("runner", RUNNERS)
def test_links_and_output_ranges(runner, tmp_path):
    plain = model_of(apply(Op.SUB, variable(0), variable(1)))
    ranges = [None, (0.5, 5), (-np.inf, 2), (1.5, np.inf)]
    models = [replace(plain, link=k, output_range=x) for k in ("identity", "log") for x in ranges]
    scores = Graph.of(variable(0), variable(1), constant(2))
    models.append(Model(scores, plain.columns, classes=("a", "b", "c"), link="softmax"))
    rows = [[1, 1.5], [3, 1], [-9, 0], [np.nan, 0], [900, 0]]
    frame = pd.DataFrame(rows[:-1] if runner is runners.excel else rows, columns=NAMES[:2])
    agree(runner, models, frame, tmp_path)


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_sum_of_terms_with_an_exposure(runner, tmp_path):
    formula = apply(Op.ADD, sums.SUM, apply(Op.LOG, sums.YEARS))
    model = sums.model_of(formula, link="log", output_range=(0.2, 2))
    agree(runner, [model], sums.rows(30).reset_index(drop=True), tmp_path)


@pytest.mark.parametrize("runner", RUNNERS)
def test_names_that_could_collide_stay_distinct(runner, tmp_path):
    names = ["N", "E", "I", "lambda", "a b", "a_b", "größe", 'x"); --']
    total = chain(Op.ADD, (apply(Op.MUL, 10**k, variable(k)) for k in range(len(names))))
    model = Model(Graph.of(total), tuple(Column(name, 1, 9) for name in names))
    agree(runner, [model], pd.DataFrame([range(1, 9)], columns=names), tmp_path)


@pytest.mark.parametrize("runner", RUNNERS)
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


def test_sqlite_reads_a_table_imported_as_text(fitted, tmp_path):
    models, rows, _ = fitted
    text = pd.read_csv(io.StringIO(rows.to_csv(index=False)), dtype=str, keep_default_na=False)
    for typed, as_text in zip(
        *(runners.sqlite(models, x, tmp_path) for x in (rows, text)), strict=True
    ):
        assert as_text == pytest.approx(typed)


def test_sql_gives_no_prediction_for_a_cell_that_it_would_misread(tmp_path):
    model = model_of(apply(Op.FILL, variable(0), 7), 1)
    cells = pd.DataFrame(
        {NAMES[0]: ["39%", "1.258,02", "1-2", "1.2.2024", " 25e-1 ", "", "N/A", "TRUE"]}
    )
    assert runners.sqlite([model], cells, tmp_path) == [[None, None, None, None, 2.5, 7, 7, 1]]


def test_sympy_keeps_the_filling_of_gaps():
    model = model_of(apply(Op.ADD, apply(Op.FILL, variable(0), 7), apply(Op.EMPTY, variable(0))), 1)
    (column,) = model.to_sympy().free_symbols
    assert sympy.lambdify(column, model.to_sympy())(np.array([2, np.nan])).tolist() == [2, 8]
    assert float(model.to_sympy().subs(column, 2)) == 2


@pytest.mark.parametrize("runner", RUNNERS[:-1])
def test_a_huge_tree_exports_in_the_size_of_its_graph(runner, fitted, tmp_path):
    _, rows, model = fitted
    assert model.size > 10**20
    agree(runner, [model], rows, tmp_path)


@pytest.mark.parametrize("kind", ["excel", "latex"])
def test_a_target_too_small_says_what_would_work(fitted, kind):
    with pytest.raises(InputError, match="python, c, sql or onnx"):
        fitted[2].export(kind)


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
    assert cli("export", "m.json", "--to", "onnx", "-o", "m.onnx")[0] == 0
    assert Path("m.onnx").read_bytes() == model.export("onnx")
    assert "did you mean 'python'" in cli("export", "m.json", "--to", "pyton")[2]
