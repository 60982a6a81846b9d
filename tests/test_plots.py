"""Plots of terms, of many categories and of chances, and the report of a sum."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sums import AGE, BMI, FALLING_BMI, RISING_AGE, SUM, YEARS, among, model_of, rows, total

from semgp import InputError, Model, plots
from semgp.expr.graph import Graph, apply, variable
from semgp.expr.operators import Op
from semgp.model.columns import Column
from semgp.report.page import report_page
from semgp.report.sample import Sample

X = rows()


def drawn(plot, *arguments):
    return plot(*arguments, ax=Figure().add_subplot())


@pytest.mark.parametrize(("link", "inverse"), [("identity", np.asarray), ("log", np.exp)])
def test_a_term_of_one_number_is_a_curve(link, inverse):
    x, y = drawn(plots.plot_term, model_of(SUM, link=link), X, 1).lines[0].get_data()
    np.testing.assert_allclose(y, inverse(-0.04 * (30 - x.clip(20, 30))))


def test_levels_that_a_term_treats_alike_share_a_curve_or_a_bar():
    curves = drawn(plots.plot_term, model_of(SUM), X, 0).lines
    assert sorted(line.get_ydata().max() for line in curves) == pytest.approx([0, 0.0231 * 47])
    ax = drawn(plots.plot_term, model_of(SUM), X, 4)
    assert [bar.get_width() for bar in ax.patches] == [0.2, 0]
    assert ax.texts[0].get_text() == "region: c"
    assert ax.get_yticklabels()[0].get_text() == f"{(X.region == 'c').mean():.0%}"


def test_terms_of_gaps_and_of_two_or_three_numbers():
    pair = RISING_AGE, FALLING_BMI
    model = model_of(total((3, apply(Op.EMPTY, BMI)), (1, *pair), (1, *pair, YEARS), (1,)))
    gaps, two, three = (drawn(plots.plot_term, model, X, k) for k in range(3))
    assert [bar.get_width() for bar in gaps.patches] == [3, 0]
    assert (two.collections[0].zmax, two.get_ylabel()) == (47 * 10, "bmi")
    assert len(three.lines) == 3
    with pytest.raises(InputError, match="1 to 3 columns"):
        drawn(plots.plot_term, model, X, 3)


def test_many_categories_run_down_the_side_sorted_and_shortened():
    levels = tuple(f"a long name for the district number {k}" for k in range(50))
    columns = (Column("c", 0, 49, "category", levels),)
    model = Model(Graph.of(total(*((k + 1, among(variable(0), k)) for k in range(50)))), columns)
    ax = drawn(plots.plot_effect, model, pd.DataFrame({"c": levels}), "c")
    assert ax.lines[0].get_xdata().tolist() == [*range(50, 35, -1), *range(15, 0, -1)]
    assert ax.get_yticklabels()[0].get_text() == "a long name…ct number 49"


def test_calibration_and_lift_are_about_the_rare_class():
    model, many = model_of(total((0.08, AGE), (-2,)), classes=("bad", "good")), rows(20_000)
    chances = model.predict_proba(many)[:, 0]
    y = np.where(np.random.default_rng(1).random(len(many)) < chances, "bad", "good")
    ax = drawn(plots.plot_calibration, model, many, y)
    assert ax.get_xlabel() == "predicted chance of bad"
    np.testing.assert_allclose(*ax.lines[0].get_data(), atol=0.03)
    shares, lifts = drawn(plots.plot_lift, model, many, y).lines[0].get_data()
    top = np.argsort(-chances)[: round(shares[0] * len(y))]
    assert lifts[[0, -1]] == pytest.approx([np.mean(y[top] == "bad") / np.mean(y == "bad"), 1])


def test_the_report_of_a_sum_plots_each_term_and_keeps_text_as_text():
    trap, model = "<script>$\\frac{</td>$", model_of(SUM, link="log")
    columns = list(model.columns)
    columns[2] = Column(trap, 0, 3, "category", (trap, "b", "c", "d"))
    settings = {"estimator": "SemanticRegressor", "max_time": None}
    model = replace(model, columns=tuple(columns), target=trap, settings=settings)
    model = replace(model, front=(replace(model, scores={"train_rmse": 1.0}),))
    table = X.replace("a", trap).rename(columns={"region": trap})
    page = report_page(model, Sample(table, X.age), pd.DataFrame(), {}, None, [])
    assert ("<script" in page, "the base, 0.2231" in page) == (False, True)
    assert page.count("<figcaption><code>") == len(model.terms) - 1
