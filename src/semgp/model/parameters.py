"""A model's fitted constants as rows, and as text for its summary."""

import itertools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semgp.aligned import table
from semgp.model.estimates import NO_ESTIMATES, Estimates
from semgp.model.record import ModelRecord

_NOTABLE_CORRELATION, _MOST_CORRELATIONS = 0.5, 3
_EXACT = 1e-9  # As a share of the value. Such errors are those of rounding, and not worth a table.
_MOST_GROUPS = 40


class Parameter(NamedTuple):
    name: str
    value: float
    stderr: float
    unit: str

    @property
    def texts(self) -> tuple[str, str]:
        """The error to two digits, and the value to the same place."""
        if not 0 < self.stderr < math.inf or not self.value:
            return f"{self.value:.6g}", f"{self.stderr:.2g}" if self.stderr >= 0 else "unknown"
        digits = 2 + math.floor(math.log10(abs(self.value))) - math.floor(math.log10(self.stderr))
        return _to_digits(self.value, min(max(digits, 2), 12)), _to_digits(self.stderr, 2)


def parameter_rows(model: ModelRecord) -> list[Parameter]:
    fitted = model.estimates or NO_ESTIMATES
    values = model.graph.nodes["shift"][list(fitted.places)].tolist()
    units = fitted.units or [""] * len(values)
    return list(
        map(Parameter, fitted.names, values, fitted.standard_errors.tolist(), units, strict=True)
    )


def group_rows(model: ModelRecord) -> dict[str, list[Parameter]]:
    """For each group, the parameters that differ."""
    if not (groups := model.groups):
        return {}
    typical, values, rows = parameter_rows(model), model.graph.nodes["shift"], {}
    levels = (level or "(empty)" for level in model.columns[groups.column].levels)
    for level, places, covariance in zip(levels, groups.places, groups.covariances, strict=True):
        errors = np.sqrt(np.abs(covariance.diagonal())).tolist()
        rows[level] = [
            Parameter(f"{typical[k].name}[{level}]", float(values[at]), errors[k], typical[k].unit)
            for k, at in zip(groups.varying, places, strict=True)
        ]
    return dict(sorted(rows.items(), key=lambda row: natural_key(row[0])))


def natural_key(label: str | None) -> list[str]:
    """Sorts 2 before 10, also inside a label."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label or "")]


def has_named_form(model: ModelRecord) -> bool:
    """Whether it reads best with its parameters' names, and their values apart."""
    return bool(model.groups or (model.estimates and model.estimates.origin == "given"))


def parameter_paragraphs(model: ModelRecord) -> Iterator[str]:
    """The constants with their errors, each group's, and what to know about them."""
    fitted, rows = model.estimates or NO_ESTIMATES, parameter_rows(model)
    is_exact = all(x.stderr <= _EXACT * abs(x.value) for x in rows)
    is_telling = has_named_form(model) or any(x.unit for x in rows) or not is_exact
    if rows and is_telling and fitted.origin != "terms":
        header = ["", "value", "stderr", "unit" * any(x.unit for x in rows)]
        yield table([header, *([x.name, *x.texts, x.unit] for x in rows)])
        yield from _group_paragraphs(model, fitted)
        if lines := [*_correlations(fitted), *_chi_squared(model), *_caveats(fitted)]:
            yield "\n".join(lines)
    elif fitted.remarks:
        yield "\n".join(fitted.remarks)


def _group_paragraphs(model: ModelRecord, fitted: Estimates) -> Iterator[str]:
    if not (groups := fitted.groups):
        return
    rows = [
        [level, *(" ± ".join(x.texts) for x in row)] for level, row in group_rows(model).items()
    ]
    name, names = model.columns[groups.column].name, [fitted.names[k] for k in groups.varying]
    hidden = [["...", *[""] * len(names)]] * (len(rows) > _MOST_GROUPS)
    spreads = ["(spread)", *(_to_digits(x, 2) for x in groups.spreads)]
    yield table([[name, *names], *rows[:_MOST_GROUPS], *hidden, spreads]) + (
        f"\nA new {name} gets the typical values above. A group with few rows is drawn toward them."
    )


def _correlations(fitted: Estimates) -> Iterator[str]:
    pairs = itertools.combinations(range(len(fitted.names)), 2)
    matrix = fitted.correlations
    notable = [(j, k) for j, k in pairs if abs(matrix[j, k]) >= _NOTABLE_CORRELATION]
    notable.sort(key=lambda pair: -abs(matrix[pair]))
    texts = [
        f"{fitted.names[j]} and {fitted.names[k]} {_near_one(matrix[j, k])}" for j, k in notable
    ]
    if texts:
        yield f"Strongest correlations: {', '.join(texts[:_MOST_CORRELATIONS])}."


def _near_one(correlation: float) -> str:
    return f"{correlation:.{3 if abs(correlation) < 0.999 else 6}g}"


def _chi_squared(model: ModelRecord) -> Iterator[str]:
    if "reduced_chi_squared" in model.scores:
        total, reduced = (model.scores[f"{kind}chi_squared"] for kind in ("", "reduced_"))
        yield f"Chi-squared is {total:.4g}, or {reduced:.3g} for each degree of freedom."


def _caveats(fitted: Estimates) -> Iterator[str]:
    yield from fitted.remarks
    if fitted.form_price:
        yield "The form was searched for, and these errors take it as given."


def _to_digits(value: float, digits: int) -> str:
    text = f"{value:#.{digits}g}".replace(".e", "e").removesuffix(".")
    return f"{float(text):.0f}" if "e+" in text and abs(value) < 1e6 else text
