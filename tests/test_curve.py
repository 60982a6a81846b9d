"""The figure for a paper, and the report of a law."""

import io
import re
from dataclasses import replace

import laws
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from semgp import DataWarning, FormulaRegressor, InputError, plots
from semgp.report.page import report_page
from semgp.report.sample import Sample

TRAP = "<script>$\\frac{$"
TWELVE = tuple(f"batch {k}" for k in range(1, 13))


def drawn(*arguments, **options):
    ax = Figure(layout="constrained").add_subplot()
    assert plots.curve(*arguments, **options, ax=ax) is ax
    ax.figure.savefig(io.BytesIO(), format="svg")
    return ax


@pytest.fixture(scope="module")
def line():
    X = pd.DataFrame({"x": np.linspace(1, 9, 30)})
    y = pd.Series(2 * X.x + np.random.default_rng(0).normal(0, 0.3, 30), name="y")
    return FormulaRegressor("a*x + b").fit(X, y, sigma=np.full(30, 0.3)), X, y


def test_the_curve_band_and_bars_are_the_models(line):
    estimator, X, y = line
    ax = drawn(estimator, X, y, sigma=0.3, level=0.8)
    grid = pd.DataFrame({"x": ax.lines[0].get_xdata()})
    np.testing.assert_allclose(ax.lines[0].get_ydata(), estimator.predict(grid))
    wide, narrow, bars = ax.collections
    low, high = estimator.model_.predict_interval(grid, 0.8)
    heights = wide.get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx((low.min(), high.max()))
    assert narrow.get_paths()[0].vertices[:, 1].max() < high.max()
    np.testing.assert_allclose(np.array(bars.get_segments())[:, 1, 1], y + 0.3)
    assert not drawn(replace(estimator.model_, noise=None), X, y).collections


def test_many_groups_get_a_panel_each():
    estimator, X, y = laws.fitted(TWELVE)
    ax = drawn(estimator, X, y)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("conc (mM)", "rate (mM/s)")
    for label, panel in zip(TWELVE, ax.child_axes, strict=True):
        conc, rate = panel.lines[0].get_data()
        expected = estimator.predict(pd.DataFrame({"batch": label, "conc": conc}))
        np.testing.assert_allclose(rate, expected)
        np.testing.assert_allclose(panel.lines[1].get_ydata(), y[X.batch == label])


def test_the_title_says_what_is_left_out(line):
    ax = drawn(*laws.fitted(tuple(f"g{k}" for k in range(130))))
    assert ax.get_title("left") == "the first 24 of 130 groups"
    assert {len(panel.lines[1].get_xdata()) for panel in ax.child_axes} == {12}
    estimator, X, y = line
    ax = drawn(estimator, pd.concat([X] * 100), np.tile(y, 100))
    assert ax.get_title("left") == "1,500 of 3,000 rows"


def test_few_groups_get_a_colour_each_and_text_stays_text():
    estimator, X, y = laws.fitted((TRAP, "_b", "c"))
    ax = drawn(estimator, X.replace("c", "d"), y)
    assert [x.get_text().strip() for x in ax.get_legend().get_texts()] == [TRAP, "_b", "(new)"]
    with pytest.warns(DataWarning):
        typical = estimator.predict(pd.DataFrame({"batch": "d", "conc": ax.lines[4].get_xdata()}))
    np.testing.assert_allclose(ax.lines[4].get_ydata(), typical)


def test_rows_are_adjusted_for_further_columns_and_decades_get_log_axes():
    X = pd.DataFrame({"w": np.random.default_rng(0).uniform(1, 2, 41)})
    X["x"] = np.geomspace(0.01, 100, 41)
    y = 3 * X.x * X.w
    estimator = FormulaRegressor("a*x*w").fit(X, y)
    ax = drawn(estimator, X, y)
    assert (ax.get_xlabel(), ax.get_xscale(), ax.get_yscale()) == ("x", "log", "log")
    np.testing.assert_allclose(ax.lines[-1].get_ydata(), 3 * X.x * X.w.median())
    assert ax.get_title("left") == f"rows adjusted to w = {X.w.median():.6g}"
    assert drawn(estimator, X, y, "w").get_xscale() == "linear"


def test_dates_are_drawn_as_dates(line):
    estimator, X, y = line
    (column,) = estimator.model_.columns
    model = estimator.model_.with_columns([replace(column, kind="date")])
    ax = drawn(model, pd.DataFrame({"x": pd.to_datetime(X.x, unit="D")}), y)
    assert "1970" in ax.xaxis.get_offset_text().get_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column": "cnoc"}, "conc"),
        ({"column": "batch"}, "plot_effect"),
        ({"level": 95}, "between 0 and 1"),
        ({"sigma": [1, 2]}, "sigma has 2"),
        ({"sigma": -1}, "negative"),
        ({"sigma": "error"}, "a number for each row"),
    ],
)
def test_bad_arguments_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        drawn(*laws.fitted(TWELVE), **options)


def test_the_report_of_groups_leads_with_the_figure():
    estimator, X, y = laws.fitted((TRAP, "_b", "c"))
    page = report_page(estimator.model_, Sample(X, y), estimator.history_, {}, None, [], [TRAP])
    assert page.index("<svg") < page.index("<math") < page.index('class="comparison">&lt;script')
    assert not re.search(r"<script|https?://|Learning|Growth|Other sizes", page)
    assert all(part in page for part in ("stderr", "<th>unit", "Correlations", " ± ", "conc (mM)"))


def test_the_report_gives_chi_squared_and_remarks(line):
    estimator, X, y = line
    model = estimator.model_
    model = replace(model, estimates=replace(model.estimates, remarks=("Mind <this>.",)))
    rows = Sample(X, y, sigma=pd.Series(0.3, X.index))
    page = report_page(model, rows, estimator.history_, {}, None, [])
    assert "fit(X, y, sigma=sigma)" in page
    assert "Chi-squared is" in page
    assert "<p>Mind &lt;this&gt;.</p>" in page
    model = replace(model, estimates=replace(model.estimates, origin="terms"))
    page = report_page(model, rows, estimator.history_, {}, None, [])
    assert "<p>Mind &lt;this&gt;.</p>" in page
    assert "stderr" not in page
