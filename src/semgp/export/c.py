"""A C99 source file that needs only the maths library."""

import json
from typing import Any

from semgp.export.listing import Language, listing
from semgp.expr.graph import Graph
from semgp.model.columns import Column
from semgp.model.record import ModelRecord

_VALUE = """double predict(const double *x)
{{
    double value;
    formulas(x, &value);
{link}    return isfinite(value) ? value : NAN;
}}
"""
_THROUGH_LINK = "    if (isfinite(value)) inverse_link(&value, &value);\n"
_CLASSES = """/* Fills the chances, and returns the likeliest class, or -1 if undefined. */
int predict_proba(const double *x, double *chances)
{
    double scores[CLASSES];
    int k, best = 0, is_defined = 1;
    formulas(x, scores + (CLASSES == 2));
    inverse_link(scores + (CLASSES == 2), chances);
    if (CLASSES == 2) scores[0] = -scores[1];
    for (k = 0; k < CLASSES; k++) {
        if (!isfinite(scores[k])) is_defined = 0;
        if (scores[k] > scores[best]) best = k;
    }
    if (is_defined) return best;
    for (k = 0; k < CLASSES; k++) chances[k] = NAN;
    return -1;
}

int predict(const double *x)
{
    double chances[CLASSES];
    return predict_proba(x, chances);
}
"""


def write(model: ModelRecord) -> str:
    lines = [
        "/* A model exported by semgp. An empty number is NAN, and so is an undefined result.",
        *(f"   x[{k}] is {_describe(column)}" for k, column in enumerate(model.columns)),
        *(f"   class {k} is {_quote(label)}" for k, label in enumerate(model.classes)),
        "*/\n#include <math.h>\n",
        "static inline double nonzero(double x) { return x == 0 ? NAN : x; }",
        "static inline double square(double x) { return x * x; }\n",
        _function("formulas", "x", model.graph),
    ]
    if model.has_link:
        lines.append(_function("inverse_link", "scores", model.link_graph))
    if model.classes:
        lines.append(f"enum {{ CLASSES = {len(model.classes)} }};\n\n{_CLASSES}")
    else:
        lines.append(_VALUE.format(link=_THROUGH_LINK if model.has_link else ""))
    return "\n".join(lines)


def _function(name: str, argument: str, graph: Graph) -> str:
    """A function that reads the graph's variables from one array and fills another."""
    result = listing(graph, Language(("c",), repr, lambda k: f"{argument}[{k}]", "v{}".format))
    lines = [
        f"static void {name}(const double *{argument}, double *out)\n{{",
        *([] if len(graph.columns) else [f"    (void){argument};"]),
        *(f"    const double v{number} = {text};" for number, text, _ in result.assignments),
        *(f"    out[{k}] = {text};" for k, text in enumerate(result.outputs)),
        "}\n",
    ]
    return "\n".join(lines)


def _describe(column: Column) -> str:
    codes = ", ".join(f"{k} for {_quote(level)}" for k, level in enumerate(column.levels))
    units = {
        "number": "",
        "date": ", in days since 1970 in UTC",
        "duration": ", in days",
        "category": f": {codes}; -1 for any other",
    }
    return _quote(column.name) + units[column.kind]


def _quote(text: Any) -> str:
    """Text in quotes, with nothing in it that could end or open a comment."""
    return json.dumps(text).replace("*", "\\u002a").replace("??", "?\\u003f")
