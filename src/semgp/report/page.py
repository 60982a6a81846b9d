"""A report as one HTML page that needs nothing else."""

import html
import io
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from latex2mathml.converter import convert
from markupsafe import Markup
from matplotlib.figure import Figure

import semgp
from semgp import plots
from semgp.errors import listed
from semgp.export import latex
from semgp.model.columns import Column
from semgp.model.inspection import importance
from semgp.model.model import Model
from semgp.model.record import describe_size
from semgp.report import terminal
from semgp.report.assessment import Assessment, confusion

Draw = Callable[..., Any]

_MOST_EFFECTS = 6
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "semgp",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def report_page(
    model: Model,
    X: pd.DataFrame,
    y: pd.Series,
    history: pd.DataFrame,
    training: dict[str, float],
    assessment: Assessment | None,
    notes: list[str],
) -> str:
    shares = importance(model, X)
    effects = (partial(plots.plot_effect, model, X, name) for name in list(shares)[:_MOST_EFFECTS])
    return _template().render(
        model=model,
        equations=_typeset(model) if model.size <= latex.MAX_SIZE else [],
        rows=len(y),
        training=training,
        assessment=assessment,
        confusion=confusion(assessment) if assessment and model.classes else None,
        notes=notes,
        shares=shares,
        columns={column.name: column for column in model.columns},
        figures={title: _svg(draw) for title, draw in _drawings(model, X, y, history).items()},
        effects=list(map(_svg, effects)),
        version=semgp.__version__,
    )


def _drawings(
    model: Model, X: pd.DataFrame, y: pd.Series, history: pd.DataFrame
) -> dict[str, Draw]:
    drawings: dict[str, Draw] = {}
    if model.front:
        drawings["Error against size"] = partial(plots.plot_front, model)
    else:
        drawings["Learning"] = partial(plots.plot_learning, history)
        drawings["Growth"] = partial(plots.plot_growth, history)
    if not model.classes:
        rows = "on training rows"
        drawings[f"Predicted against actual, {rows}"] = partial(plots.plot_predictions, model, X, y)
        drawings[f"Residuals, {rows}"] = partial(plots.plot_residuals, model, X, y)
    return drawings


def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader("semgp", "report")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"label": terminal.label, "number": terminal.number}
    environment.filters |= {"size": describe_size, "seen": _seen, "literal": repr}
    return environment.get_template("page.html")


def _typeset(model: Model) -> list[Markup]:
    """The equations as MathML, which browsers draw themselves.

    Users' text never passes through the converter.
    """
    texts: list[str] = []

    def placeholder(text: str) -> str:
        texts.append(text)
        return rf"\text{{@{len(texts) - 1}@}}"

    def finished(markup: str) -> Markup:
        markup = re.sub(r' xmlns="[^"]*"', "", markup)
        return Markup(re.sub(r"@(\d+)@", lambda found: html.escape(texts[int(found[1])]), markup))

    sides = latex.equations(model, placeholder)
    return [finished(convert(f"{left} = {right}", display="block")) for left, right in sides]


def _svg(draw: Draw) -> Markup:
    with matplotlib.rc_context(_STYLE):
        figure, text = Figure(figsize=(4, 2.9)), io.StringIO()
        figure.subplots_adjust(left=0.19, right=0.97, bottom=0.24, top=0.94)
        draw(ax=figure.add_subplot())
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=no_metadata)
    svg = text.getvalue()
    return Markup(re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg[svg.index("<svg") :], count=2))


def _seen(column: Column) -> str:
    if column.kind == "category":
        return listed(level or "(empty)" for level in column.levels)
    ends = column.low, column.high
    if column.kind == "date":
        return " to ".join(str(pd.Timestamp(end, unit="D").date()) for end in ends)
    return " to ".join(f"{end:.6g}" for end in ends)
