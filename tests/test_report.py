import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sympy
from matplotlib.figure import Figure

from semgp import GSGPRegressor, SemanticRegressor, plots
from semgp.model.inspection import effect, importance
from semgp.report.page import report_page
from semgp.report.sample import Sample


@pytest.fixture(scope="module")
def law(frame):
    X = frame.drop(columns="energy")
    y = 3 * X.mass + X.speed
    return SemanticRegressor(effort=0.3, random_state=0).fit(X, y), X, y


def test_importance_and_effects_follow_the_formula(law):
    search, X, _ = law
    assert importance(search.model_, X) == pytest.approx({"mass": 0.75, "speed": 0.25}, abs=0.03)
    values, means = effect(search.model_, X, "mass")
    assert np.diff(means[:, 0]) / np.diff(values) == pytest.approx(3)


def test_plots_draw_the_right_numbers_on_the_given_axes(law):
    search, X, y = law
    evolved = GSGPRegressor(generations=9, random_state=0).fit(X, y)
    expected = [
        (plots.plot_front, [search], [member.scores["train_rmse"] for member in search.front_]),
        (plots.plot_learning, [evolved], evolved.history_.train_rmse),
        (plots.plot_growth, [evolved], np.log10(evolved.history_["size"])),
        (plots.plot_predictions, [search, X, y], y),
        (plots.plot_residuals, [evolved, X, y], y - evolved.predict(X)),
    ]
    for plot, arguments, heights in expected:
        ax = Figure().add_subplot()
        assert plot(*arguments, ax=ax) is ax
        np.testing.assert_allclose(ax.lines[0].get_ydata(), heights)


@pytest.mark.parametrize(
    "options", [["--set", "effort=0.05"], ["--method", "gsgp", "--set", "generations=30"]]
)
@pytest.mark.parametrize("classes", [False, True])
def test_the_report_stands_alone_and_keeps_text_as_text(cli, messy, options, classes):
    X, y = messy
    trap = "<script>$\\frac{</td>$"
    y = np.where(y > y.median(), trap, "low") if classes else y
    X.replace("usa", trap).rename(columns={"weight": trap}).assign(y=y).to_csv("t.csv", index=False)
    assert cli("fit", "t.csv", *options, "--report", "r.html")[0] == 0
    page = Path("r.html").read_text()
    assert "&lt;script&gt;" in page
    assert not re.search(r"<script|https?://|src=", page)
    assert all(part in page for part in ("<svg", "linear", "importance", "random_state=0"))
    assert ("<math" in page or 'class="terms"' in page) == ("gsgp" not in options)
    assert all((part in page) == classes for part in ("AUC", "Calibration", "Lift"))


def test_the_srbench_adapter_writes_what_sympy_parses(law, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    import srbench

    del sys.modules["srbench"]
    search, X, _ = law
    text = srbench.model(search, X.set_axis(["N", "a b", "c"], axis=1))
    assert sympy.sympify(text) == 3 * sympy.Symbol("N") + sympy.Symbol("a b")


def test_show_the_page_and_the_plot_agree_with_the_front_table(law, cli):
    search, X, y = law
    front = tuple(
        replace(member, scores={"description_length": 900.0 + k} | dict(member.scores))
        for k, member in enumerate(search.model_.front[:2])
    )
    model = replace(search.model_, front=front)
    table = model.front_table()
    assert table.chosen.tolist() == [False, False, True]
    model.save("m.json")
    lines = cli("show", "m.json")[1].splitlines()[-3:]
    assert [int(line.split()[0]) for line in lines] == table["size"].tolist()
    assert [line.split()[1] == "*" for line in lines] == table.chosen.tolist()
    page = report_page(model, Sample(X, y), search.history_, {}, None, [])
    assert re.findall(r'<tr class="chosen"><td>(\d+)', page) == [str(model.size)]
    assert "description length" in page
    ax = plots.plot_front(model, ax=Figure().add_subplot())
    assert ax.get_ylabel() == "RMSE"
    assert ax.lines[0].get_ydata().tolist() == table.train_rmse[:2].tolist()
    assert ax.get_ylim()[1] < 900
