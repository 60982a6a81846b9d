"""A report as one HTML page that needs nothing else."""

import functools
import html
import io
import re
from collections.abc import Callable
from importlib import resources
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from latex2mathml.converter import convert
from markupsafe import Markup
from matplotlib.figure import Figure

import semgp
from semgp import plots
from semgp.export import latex
from semgp.model.columns import Column
from semgp.model.inspection import importance
from semgp.model.model import Model, describe_size
from semgp.report import terminal
from semgp.report.assessment import Assessment, confusion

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
    drawings: dict[str, Callable[..., Any]] = {}
    if model.front:
        drawings["Error against size"] = functools.partial(plots.plot_front, model)
    else:
        drawings["Learning"] = functools.partial(plots.plot_learning, history)
        drawings["Growth"] = functools.partial(plots.plot_growth, history)
    if not model.classes:
        drawings["Predicted against actual, on training rows"] = functools.partial(
            plots.plot_predictions, model, X, y
        )
        drawings["Residuals, on training rows"] = functools.partial(
            plots.plot_residuals, model, X, y
        )
    effects = [
        functools.partial(plots.plot_effect, model, X, name)
        for name in list(shares)[:_MOST_EFFECTS]
    ]
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        "label": terminal.label,
        "number": terminal.number,
        "size": describe_size,
        "seen": _seen,
        "literal": repr,
    }
    return environment.from_string(
        resources.files(__package__).joinpath("page.html").read_text("utf-8")
    ).render(
        model=model,
        equations=_typeset(model) if model.size <= latex.MAX_SIZE else [],
        rows=len(y),
        training=training,
        assessment=assessment,
        confusion=confusion(assessment) if assessment and model.classes else None,
        notes=notes,
        shares=shares,
        columns={column.name: column for column in model.columns},
        figures={title: _svg(draw) for title, draw in drawings.items()},
        effects=list(map(_svg, effects)),
        version=semgp.__version__,
    )


def _typeset(model: Model) -> list[Markup]:
    """MathML, which browsers draw themselves. Users' text never passes through the converter."""
    texts: list[str] = []

    def placeholder(text: str) -> str:
        texts.append(text)
        return rf"\text{{@{len(texts) - 1}@}}"

    pages = [
        convert(f"{left} = {right}", display="block")
        for left, right in latex.equations(model, placeholder)
    ]
    pages = [re.sub(r' xmlns="[^"]*"', "", page) for page in pages]
    return [
        Markup(re.sub(r"@(\d+)@", lambda found: html.escape(texts[int(found[1])]), page))
        for page in pages
    ]


def _svg(draw: Callable[..., Any]) -> Markup:
    with matplotlib.rc_context(_STYLE):
        figure, text = Figure(figsize=(4, 2.9)), io.StringIO()
        figure.subplots_adjust(left=0.19, right=0.97, bottom=0.24, top=0.94)
        draw(ax=figure.add_subplot())
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    return Markup(
        re.sub(
            r' xmlns(:xlink)?="[^"]*"',
            "",
            text.getvalue()[text.getvalue().index("<svg") :],
            count=2,
        )
    )


def _seen(column: Column) -> str:
    if column.kind == "category":
        return ", ".join(level or "(empty)" for level in column.levels[:20]) + ", ..." * (
            len(column.levels) > 20
        )
    if column.kind == "date":
        return " to ".join(
            str(pd.Timestamp(end, unit="D").date()) for end in (column.low, column.high)
        )
    return f"{column.low:.6g} to {column.high:.6g}"
