"""Models and scores as plain text."""

from collections.abc import Mapping, Sequence

from semgp.model.model import Model
from semgp.model.record import describe_size

_FORMULA_WIDTH = 70
_LABELS = {"rmse": "RMSE", "r2": "R2"}


def formula_lines(model: Model) -> str:
    size = f"{describe_size(model.size)} node{'s' * (model.size > 1)}"
    return "\n".join([*map(" = ".join, model.formulas().items()), "", f"Size: {size}"])


def front_table(model: Model) -> str:
    """`Model.front_table` as text, with a star on the chosen row."""
    front = model.front_rows()
    rows = [["size", *map(label, front.metrics), "formula"]]
    for place, member in enumerate(front.models):
        size = describe_size(member.size) + " *" * (place == front.chosen)
        text = "; ".join(member.formulas().values())
        text = text if len(text) <= _FORMULA_WIDTH else text[: _FORMULA_WIDTH - 3] + "..."
        rows.append([size, *(number(member.scores.get(name)) for name in front.metrics), text])
    return table(rows)


def score_table(rows: Mapping[str, Mapping[str, float]]) -> str:
    """One line for each of the named sets of scores."""
    metrics = list(dict.fromkeys(metric for scores in rows.values() for metric in scores))
    body = [[name, *(number(scores.get(m)) for m in metrics)] for name, scores in rows.items()]
    return table([["", *map(label, metrics)], *body])


def label(metric: str) -> str:
    return " ".join(_LABELS.get(word, word) for word in metric.split("_"))


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.5g}"


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
