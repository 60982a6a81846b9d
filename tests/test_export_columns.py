"""Generated models over every kind of column and cell, run on each export's real engine."""

import datetime as dt
import subprocess
from dataclasses import replace

import pandas as pd
import pytest
import runners
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from semgp import Model
from semgp.expr.graph import Graph, apply, chain, variable
from semgp.expr.operators import Op
from semgp.model.columns import Column

pytestmark = pytest.mark.filterwarnings("ignore::semgp.UndefinedWarning")

LEVELS = ("it's", 'say "no"', "a\\b */ -- {0}", "two\nlines", "É", "Na")
TYPED = st.sampled_from([*LEVELS, " IT'S ", "é", "na", "NA", "n/a", " ", "unseen"])
SECONDS = st.integers(-(10**9), 3 * 10**9)
MOMENTS = SECONDS.map(lambda x: dt.datetime(1970, 1, 1) + dt.timedelta(seconds=x + 0.25))
ZONE = dt.timezone(-dt.timedelta(hours=9, minutes=30))
# Each column, with its type in pandas and the cells that are not empty.
TABLE = {
    Column('x"); --', -9, 9): ("float64", st.integers(-900, 900).map(lambda x: x / 100)),
    Column("μm */ {0}\\", -9, 9): ("Int64", st.integers(-9, 9)),
    Column("größe", 0, 1): ("boolean", st.booleans()),
    Column("Δα", 0, 1, "category", ("False", "True")): ("boolean", st.booleans()),
    Column("kind", 0, 5, "category", LEVELS, header="kind "): ("str", TYPED),
    Column("CO₂ m⁻¹", 0, 6, "category", (*LEVELS, None)): ("str", TYPED),
    Column("°C", 0, 1e4, "date"): ("datetime64[us]", MOMENTS),
    Column("select", 0, 1e4, "date"): (pd.DatetimeTZDtype("us", ZONE), MOMENTS),
    Column("two\nlines", 0, 1e4, "date"): (object, MOMENTS.map(dt.datetime.date)),
    Column("≥ 5 €", 0, 1e4, "duration"): (
        "timedelta64[us]",
        SECONDS.map(lambda x: dt.timedelta(seconds=x // 100)),
    ),
}
COLUMNS = tuple(TABLE)
PLACES = st.integers(0, len(COLUMNS) - 1)
WEIGHTS = st.sampled_from([0.37, -1.3, 2.0, -0.011])


@st.composite
def frames(draw, rows=12):
    """Every column has a gap in an odd row and in an even one, which runners store differently."""
    columns = {}
    for k, (column, (dtype, cells)) in enumerate(TABLE.items()):
        values = draw(st.lists(cells, min_size=rows, max_size=rows))
        values[k : k + 2] = None, None
        columns[column.label] = pd.Series(values, dtype=dtype)
    return pd.DataFrame(columns)


@st.composite
def factors(draw, k):
    x, levels = variable(k), COLUMNS[k].levels
    if levels:
        codes = draw(st.lists(st.integers(0, len(levels) - 1), min_size=1, max_size=2))
        return chain(Op.ADD, (apply(Op.IS, x, code) for code in codes))
    filled = apply(Op.FILL, x, 0.5)
    clipped = apply(Op.MIN, apply(Op.MAX, filled, -3), COLUMNS[k].high)
    return draw(st.sampled_from([x, filled, clipped, apply(Op.ADD, filled, apply(Op.EMPTY, x))]))


@st.composite
def sums_of_terms(draw, k):
    """A formula that reads column k, and perhaps others."""
    places = [k, *draw(st.lists(PLACES, max_size=2))]
    weights = [draw(WEIGHTS) / (1000 if COLUMNS[x].kind == "date" else 1) for x in places]
    terms = [apply(Op.MUL, w, draw(factors(x))) for w, x in zip(weights, places, strict=True)]
    return chain(draw(st.sampled_from([Op.ADD, Op.SUB])), terms)


@st.composite
def models_reading(draw, k):
    classes = draw(st.sampled_from([(), (), (), (3, 5), LEVELS[:3]]))
    formulas = [draw(sums_of_terms(k)) for _ in range(3 if len(classes) == 3 else 1)]
    model = Model(Graph.of(*formulas), COLUMNS, "ŷ", classes=classes)
    fills = {place: 0.25 for place, column in enumerate(COLUMNS) if not column.levels}
    return replace(model, fills=fills) if draw(st.booleans()) else model


def typeset(models, folder):
    body = "\n".join(f"\\[{model.export('latex')}\\]" for model in models)
    page = (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    (folder / "models.tex").write_text(page, "utf-8")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "models"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout


LATEX = pytest.param(typeset, id="latex", marks=runners.needing("pdflatex"))


@pytest.mark.parametrize("runner", [*runners.ALL, runners.COMMON_POSTGRESQL, LATEX])
@seed(0)
# An engine is slow to start, so each example is a batch: two models for every column.
@settings(max_examples=4, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(frame=frames(), models=st.tuples(*map(models_reading, [*range(len(COLUMNS))] * 2)))
def test_every_export_gives_what_predict_gives(runner, tmp_path_factory, frame, models):
    folder = tmp_path_factory.mktemp("export")
    if runner is typeset:
        typeset(models, folder)
    else:
        by_position = [replace(model, by_name=False) for model in models]
        runners.agree(runner, by_position, frame, folder, tolerance=1e-10)
