"""A report as one HTML page that needs nothing else."""

import html
import io
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from latex2mathml.converter import convert
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import semgp
from semgp import plots
from semgp.errors import listed
from semgp.export import latex
from semgp.expr.numbers import spell
from semgp.model.columns import Column
from semgp.model.inspection import importance
from semgp.model.links import LOG
from semgp.model.model import Model
from semgp.model.notation import Notation
from semgp.model.parameters import group_rows, has_named_form, parameter_paragraphs, parameter_rows
from semgp.model.record import describe_size
from semgp.model.summary import LARGEST_TERM, factor_text, summarize, term_text
from semgp.model.terms import Term
from semgp.plots.curves import inches_for
from semgp.plots.terms import MOST_COLUMNS
from semgp.report import terminal
from semgp.report.assessment import Assessment, confusion
from semgp.report.sample import Sample

Draw = Callable[..., Any]

_MOST_EFFECTS, _MOST_TERMS, _MOST_CORRELATED, _MOST_CURVE_COLUMNS = 6, 48, 12, 2
_FIGURE_INCHES, _INCHES_A_LABEL = (4, 2.9), 0.17
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "semgp",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def report_page(
    model: Model,
    data: Sample,
    history: pd.DataFrame,
    training: dict[str, float],
    assessment: Assessment | None,
    notes: list[str],
    comparison: Sequence[str] = (),
    unscored: str = "",
) -> str:
    """`comparison` is lines of plain text, to stand under the formula.

    `unscored` stands in place of a missing assessment.
    """
    X, y, summary = data.X, data.y, summarize(model, model.terms)
    shares, plotted = importance(model, X), _plottable_terms(model)
    sigma, has_curve = data.sigma, _leads_with_curve(model)
    curve = partial(plots.curve, model, X, y, sigma=sigma)
    moved = [] if has_curve and len(_inputs(model, model.variables)) < 2 else list(shares)
    effects = (partial(plots.plot_effect, model, X, name) for name in moved[:_MOST_EFFECTS])
    drawings = _chance_drawings(assessment) | _drawings(model, X, y, history)
    return _template().render(
        model=model,
        summary=summary,
        curve=_svg(curve, inches_for) if has_curve else None,
        has_sigma=sigma is not None,
        comparison=comparison,
        constants=_constants(model),
        equations=_typeset(model) if not summary and model.size <= latex.MAX_SIZE else [],
        top_importance=max(term.importance or 0 for term in model.terms),
        term_figures=_term_figures(model, X, plotted[:_MOST_TERMS]),
        plottable_terms=len(plotted),
        outlines=terminal.outlines(model.front_rows()) if model.front else [],
        data=data,
        unscored=unscored,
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


def _inputs(model: Model, names: Sequence[str]) -> list[str]:
    """Those of the columns' names that are not the group's."""
    group = model.groups.column if model.groups else model.settings.get("per_group")
    places = {column.name: k for k, column in enumerate(model.columns)}
    return [name for name in names if group not in (name, places[name])]


def _leads_with_curve(model: Model) -> bool:
    """Of the user's own formula, only the columns that it reads count."""
    kinds = {column.name: column.kind for column in model.columns}
    names = _inputs(model, model.variables if has_named_form(model) else list(kinds))
    has_axis = any(kinds[name] != "category" for name in names)
    return not model.classes and has_axis and len(names) <= _MOST_CURVE_COLUMNS


def _constants(model: Model) -> dict[str, Any] | None:
    """What the summary says of the parameters, if anything, with its tables as rows."""
    if not (paragraphs := list(parameter_paragraphs(model))):
        return None
    rows, sentences = parameter_rows(model), paragraphs[2 if model.groups else 1 :]
    if model.estimates and paragraphs == ["\n".join(model.estimates.remarks)]:
        rows, sentences = [], paragraphs
    return {
        "rows": rows,
        "has_units": any(row.unit for row in rows),
        "correlations": model.correlations if 1 < len(rows) <= _MOST_CORRELATED else None,
        "groups": group_rows(model),
        "remarks": "\n".join(sentences).splitlines(),
    }


def _plottable_terms(model: Model) -> list[Term]:
    """None for a law, or a formula that is no sum. The plots of its variables show as much."""
    terms = model.terms
    if len(terms) < 2 or has_named_form(model):
        return []
    small = (term for term in terms if term.size <= LARGEST_TERM)
    return [term for term in small if 0 < len(term.graph.columns) <= MOST_COLUMNS]


def _term_figures(model: Model, X: pd.DataFrame, terms: list[Term]) -> list[tuple[str, Markup]]:
    """A caption and a drawing for each term."""
    notation, caption = Notation(model), "exp({})" if model.link == LOG else "{}"
    return [
        (caption.format(term_text(term, notation)), _svg(partial(plots.plot_term, model, X, term)))
        for term in terms
    ]


def _chance_drawings(assessment: Assessment | None) -> dict[str, Draw]:
    if assessment is None or not assessment.model.classes:
        return {}
    (X, y, weights, *_), event = assessment.rows, assessment.metrics.event
    if not (y == event).any():
        return {}
    draw = {"Calibration": plots.plot_calibration, "Lift": plots.plot_lift}
    return {
        f"{name}, on held-out rows": partial(plot, assessment.model, X, y, event, weights)
        for name, plot in draw.items()
    }


def _drawings(
    model: Model, X: pd.DataFrame, y: pd.Series, history: pd.DataFrame
) -> dict[str, Draw]:
    drawings: dict[str, Draw] = {}
    if model.front:
        drawings["Error against size"] = partial(plots.plot_front, model)
    elif len(history) > 1:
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
    environment.filters |= {"spell": spell, "factor": factor_text}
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


def _inches(ax: Axes) -> tuple[float, float]:
    """Many categories make a figure taller, and not its labels smaller."""
    width, height = _FIGURE_INCHES
    return width, max(height, 0.5 + _INCHES_A_LABEL * len(ax.get_yticks()))


def _svg(draw: Draw, inches: Callable[[Axes], tuple[float, float]] = _inches) -> Markup:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, in its own fonts.
        figure, text = Figure(_FIGURE_INCHES, layout="constrained"), io.StringIO()
        figure.set_size_inches(inches(draw(ax=figure.add_subplot())))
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
