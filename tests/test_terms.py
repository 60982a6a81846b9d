"""Links and ranges in a model's text, its terms, `explain` and the summary."""

import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.special import softmax
from sums import AGE, BMI, RISING_AGE, SUM, YEARS, model_of, rows, total

import semgp
from semgp.expr.graph import NODE, Graph, apply, plain_node
from semgp.expr.operators import Op
from semgp.model.columns import to_matrix
from semgp.model.links import link_size
from semgp.model.terms import importances_of

X = rows()
THREE_CLASSES = model_of(
    SUM, total((0.1, AGE), (-3,)), total((1,)), classes=("x", "y", "z"), link="softmax"
)


def with_importances(model):
    matrix = to_matrix(X, model.columns, range(len(model.columns)), True)
    return replace(model, importances=importances_of(model.graph, matrix))


@pytest.mark.parametrize(
    ("link", "limits", "text", "added"),
    [
        ("identity", (-np.inf, np.inf), "0.1*age - 3", 0),
        ("identity", (0, np.inf), "max(0.1*age - 3, 0)", 2),
        ("log", None, "exp(0.1*age - 3)", 1),
        ("log", (1, 20), "min(max(exp(0.1*age - 3), 1), 20)", 5),
    ],
)
def test_the_text_size_and_sympy_show_the_whole_prediction(link, limits, text, added, tmp_path):
    model_of(total((0.1, AGE), (-3,)), link=link, output_range=limits).save(tmp_path / "m.json")
    model = semgp.load(tmp_path / "m.json")
    assert (model.formulas(), model.summary()) == ({"cost": text}, f"cost = {text}")
    assert (model.size, link_size(link, limits)) == (5 + added, added)
    assert all((f"\\{x}" in model.export("latex")) == (x in text) for x in ("exp", "min", "max"))
    np.testing.assert_allclose(model.decision_function(X), 0.1 * X.age - 3)
    for expression in (sympy.sympify(text), model.to_sympy()):
        expected = [float(expression.subs("age", age)) for age in X.age[:20]]
        np.testing.assert_allclose(model.predict(X[:20]), expected)


def test_softmax_chances():
    scores = THREE_CLASSES.decision_function(X)
    np.testing.assert_allclose(THREE_CLASSES.predict_proba(X), softmax(scores, axis=1))
    assert THREE_CLASSES.size == THREE_CLASSES.graph.size
    with pytest.raises(ValueError, match="does not suit"):
        model_of(SUM, classes=("x", "y"), link="softmax")


def test_terms_keep_their_written_order_and_signs_without_importances():
    model = model_of(SUM)
    terms = model.terms
    assert [term.variables for term in terms[:2]] == [["age", "region"], ["bmi"]]
    assert " + ".join(map(str, terms)).replace("+ -", "- ") == str(model)
    assert sum(term.size + 1 for term in terms) - 1 == model.size
    assert {(term.label, term.importance) for term in terms} == {(None, None)}


def test_importances_order_the_terms_and_survive_saving(tmp_path):
    with_importances(model_of(SUM)).save(tmp_path / "m.json")
    model = semgp.load(tmp_path / "m.json")
    importances = [term.importance for term in model.terms]
    assert importances == sorted(importances, reverse=True)
    assert importances == pytest.approx(model.explain(X).std(ddof=0).tolist())
    assert (model.terms[0].variables, str(model.terms[-1])) == (["smoker"], "-1.5")


def test_nested_sums_are_flattened_and_a_constant_goes_last():
    model = model_of(apply(Op.SUB, total((5,), (2, AGE)), total((-3, YEARS), (4, AGE, YEARS))))
    assert list(map(str, model.terms)) == ["2*age", "3*years", "-4*age*years", "5"]


@pytest.mark.parametrize(
    "model",
    [
        model_of(SUM),
        model_of(apply(Op.MUL, YEARS, SUM)),
        model_of(apply(Op.ADD, SUM, apply(Op.LOG, YEARS)), link="log", output_range=(0, 1)),
        model_of(SUM, classes=("no", "yes")),
        model_of(total((2, AGE), (2, AGE), (1,))),
    ],
)
def test_explanations_sum_to_the_value_before_the_link(model):
    table = model.explain(X)
    assert (table.index.equals(X.index), table.columns.is_unique) == (True, True)
    assert table.shape[1] == len(model.terms) >= 3
    np.testing.assert_allclose(table.sum(axis=1), model.decision_function(X), atol=1e-12)


def test_many_classes_are_explained_class_by_class(cli):
    model = with_importances(THREE_CLASSES)
    assert [term.label for term in model.terms][:2] == ["y", "x"]
    table = model.explain(X)
    sums = np.column_stack([table[label].sum(axis=1) for label in model.classes])
    np.testing.assert_allclose(sums, model.decision_function(X), atol=1e-12)
    model.save("m.json")
    X.to_csv("t.csv", index=False)
    written = pd.read_csv(io.StringIO(cli("explain", "m.json", "t.csv", "--keep", "region")[1]))
    assert written.pop("region").tolist() == X.region.tolist()
    assert list(written)[-3:] == ["y: 0.1*age", "y: -3", "z: 1"]
    np.testing.assert_allclose(written, table)


def test_an_undefined_row_is_explained_by_nothing():
    with pytest.warns(semgp.UndefinedWarning, match="'bmi'"):
        table = model_of(total((1, AGE), (2, BMI))).explain(X)
    assert table.isna().all(axis=1).tolist() == X.bmi.isna().tolist()


def test_a_sum_that_doubles_at_every_node_has_few_terms():
    nodes = [plain_node(Op.VARIABLE, 0, 0, 0), *(plain_node(Op.ADD, k, k, 0) for k in range(600))]
    model = replace(model_of(AGE), graph=Graph(np.array(nodes, NODE), np.array([600])))
    model = with_importances(model)
    assert len(model.terms) == 601
    assert str(model.terms[0]).startswith("<a term of")
    assert model.summary().startswith("cost = <a formula of")
    np.testing.assert_allclose(model.explain(X).sum(axis=1), model.predict(X))


def test_the_summary_of_a_sum():
    assert model_of(SUM, output_range=(0, np.inf)).summary().splitlines() == [
        "cost =",
        '    0.0231*(clip(age, 18, 65) - 18)*[region in {"a", "b"}]',
        "  - 0.04*(30 - clip(bmi, 20, 30))",
        "  + table(region)",
        '  + 1.2*[smoker != "no"]',
        "  + 0.001*days(clip(sold, 2020-02-08, 2020-08-26) - 2020-02-08)",
        "  - 1.5",
        "",
        "table(region):",
        '  0.3  "c"',
        '  0.1  "a"',
        '    0  "b", "d", any other',
        "",
        "clip(x, low, high) is x, held between low and high.",
        "[...] is 1 where it is true, and otherwise 0.",
        "days(a - b) is the days from b to a, and days(a) those since 1970.",
        "An empty bmi counts as 27.",
        "The result is then clamped to at least 0.",
    ]


def test_the_summary_shows_the_exposure_under_either_link():
    lines = model_of(apply(Op.ADD, SUM, apply(Op.LOG, YEARS)), link="log").summary().splitlines()
    assert lines[1:3] == ["    exp(-1.5)    (the base, 0.2231)", "  * years"]
    assert "  * exp(-0.04*(30 - clip(bmi, 20, 30)))" in lines
    assert '  0.3  (factor 1.35)   "c"' in lines
    heading, *rest = model_of(apply(Op.MUL, YEARS, SUM)).summary().splitlines()
    assert heading == "cost = years times this sum:"
    assert rest == model_of(SUM).summary().splitlines()[1:]


def test_a_column_filled_in_two_ways_keeps_its_fills_inline():
    fills = [(2, RISING_AGE, apply(Op.FILL, BMI, value)) for value in (20, 30)]
    text = model_of(total(*fills, (1,))).summary()
    assert ("fill(bmi, 20)" in text, "fill(bmi, 30)" in text) == (True, True)
    assert "counts as" not in text


def test_show_prints_the_summary_and_a_short_front_without_pandas(tmp_path):
    model = model_of(SUM, link="log")
    front = replace(model, graph=Graph.of(SUM.operands[0].operands[0])), model
    replace(model, front=front).save(tmp_path / "m.json")
    script = (
        "import sys; from semgp.cli.main import run; run(['show', 'm.json'])\n"
        "assert not {'numba', 'sklearn', 'pandas'} & set(sys.modules)"
    )
    out = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert out.startswith(model.summary())
    assert out.endswith("6 terms, adding sold\n")
