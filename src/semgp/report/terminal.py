"""Models and scores as plain text."""

import math
from collections.abc import Mapping

from semgp.aligned import table
from semgp.expr.text import quoted
from semgp.model.model import FrontRows, Model
from semgp.model.record import describe_size
from semgp.model.summary import is_long_sum

_FORMULA_WIDTH = 70
_LABELS = {"rmse": "RMSE", "r2": "R2", "auc": "AUC", "poisson": "Poisson", "glm": "GLM"}


def formula_lines(model: Model) -> str:
    size = f"{describe_size(model.size)} node{'s' * (model.size > 1)}"
    return "\n".join([model.summary(), "", f"Size: {size}"])


def front_table(model: Model) -> str:
    """`Model.front_table` as text, with a star on the chosen row."""
    front = model.front_rows()
    rows = [["size", *map(label, front.metrics), "formula"]]
    for place, (member, text) in enumerate(zip(front.models, outlines(front), strict=True)):
        size = describe_size(member.size) + " *" * (place == front.chosen)
        text = text if len(text) <= _FORMULA_WIDTH else text[: _FORMULA_WIDTH - 3] + "..."
        rows.append([size, *(number(member.scores.get(name)) for name in front.metrics), text])
    return table(rows)


def outlines(front: FrontRows) -> list[str]:
    """Each row's formula. A long sum gets its count of terms, and the columns of its new ones."""
    texts, before = [], dict[str, None]()
    for member in front.models:
        terms = member.terms
        now = dict.fromkeys(" & ".join(map(quoted, x.variables)) for x in terms if x.variables)
        if is_long_sum(member, terms):
            new = ", ".join(columns for columns in now if columns not in before)
            count = sum(bool(term.variables) for term in terms)  # Without the constant.
            texts.append(f"{count} term{'s' * (count != 1)}" + (f", adding {new}" if new else ""))
        else:
            texts.append("; ".join(member.formulas().values()))
        before = now
    return texts


def score_table(rows: Mapping[str, Mapping[str, float]]) -> str:
    """One line for each of the named sets of scores."""
    metrics = list(dict.fromkeys(metric for scores in rows.values() for metric in scores))
    body = [
        [label(name), *(number(scores.get(m)) for m in metrics)] for name, scores in rows.items()
    ]
    return table([["", *map(label, metrics)], *body])


def label(metric: str) -> str:
    return " ".join(_LABELS.get(word, word) for word in metric.split("_"))


def number(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:.5g}"
