"""A table for people to read, in Markdown or LaTeX. Text stays text in both."""

import math
import re
from collections.abc import Callable

import pandas as pd

from semgp.export.latex import upright


def to_markdown(table: pd.DataFrame) -> str:
    header, *rows = _cells(table, lambda x: re.sub(r"([\\`*|<>\[\]&~$]|\b_|_\b)", r"\\\1", x))
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def to_latex(table: pd.DataFrame) -> str:
    cells = _cells(table, lambda x: f"${upright(x)}$" if re.search(r"[^\w .=+-]|_", x) else x)
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    opening = rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}"
    return "\n".join([opening, header, r"\hline", *rows, r"\end{tabular}", ""])


def _cells(table: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    rows = [table.columns, *table.itertuples(index=False)]
    return [[escape(_text(value)) for value in row] for row in rows]


def _text(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.4g}"
    return " ".join(str(value).split())
