"""A C99 source file that needs only the maths library."""

import json
from typing import Any

from semgp.export.listing import Language, listing
from semgp.model.columns import Column
from semgp.model.model import Model

_VALUE = """double predict(const double *x)
{
    double value;
    formulas(x, &value);
    return isfinite(value) ? value : NAN;
}
"""
_CLASSES = """/* Fills the chances, and returns the likeliest class, or -1 if undefined. */
int predict_proba(const double *x, double *chances)
{
    double scores[CLASSES], total = 0;
    int k, best = 0, is_defined = 1;
    formulas(x, scores + (CLASSES == 2));
    if (CLASSES == 2) scores[0] = -scores[1];
    for (k = 0; k < CLASSES; k++) {
        if (!isfinite(scores[k])) is_defined = 0;
        if (scores[k] > scores[best]) best = k;
    }
    for (k = 0; k < CLASSES; k++) {
        chances[k] = exp(fmin(scores[k], 0) - fmin(scores[best], 0)) / (1 + exp(-fabs(scores[k])));
        total += chances[k];
    }
    for (k = 0; k < CLASSES; k++) chances[k] = is_defined ? chances[k] / total : NAN;
    return is_defined ? best : -1;
}

int predict(const double *x)
{
    double chances[CLASSES];
    return predict_proba(x, chances);
}
"""


def write(model: Model) -> str:
    result = listing(model.graph, Language("c", repr, "x[{}]".format, "v{}".format))
    lines = [
        "/* A model exported by semgp. An empty cell is NAN, and so is an undefined result.",
        *(f"   x[{k}] is {_describe(column)}" for k, column in enumerate(model.columns)),
        *(f"   class {k} is {_quote(label)}" for k, label in enumerate(model.classes)),
        "*/\n#include <math.h>\n",
        "static inline double nonzero(double x) { return x == 0 ? NAN : x; }",
        "static inline double square(double x) { return x * x; }\n",
        "static void formulas(const double *x, double *out)\n{\n    (void)x;",
        *(f"    const double v{number} = {text};" for number, text, _ in result.assignments),
        *(f"    out[{k}] = {text};" for k, text in enumerate(result.outputs)),
        "}\n",
        f"enum {{ CLASSES = {len(model.classes)} }};\n\n{_CLASSES}" if model.classes else _VALUE,
    ]
    return "\n".join(lines)


def _describe(column: Column) -> str:
    codes = ", ".join(f"{k} for {_quote(level)}" for k, level in enumerate(column.levels))
    units = {
        "number": "",
        "date": ", in days since 1970",
        "category": f": {codes}; -1 for any other",
    }
    return _quote(column.name) + units[column.kind]


def _quote(text: Any) -> str:
    """With nothing in it that could end or open a comment."""
    return json.dumps(text).replace("*", "\\u002a").replace("??", "?\\u003f")
