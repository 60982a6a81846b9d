"""What the user already knows, from text to forms and units on the search's features."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from semgp.data.training import Training
from semgp.data.units import UnitSystem
from semgp.errors import InputError, listed
from semgp.estimators.request import column_place
from semgp.expr.graph import Expr, Graph, substituted, tree_size, variable
from semgp.expr.operators import Op
from semgp.expr.parse import BUILT_IN, Function, parse
from semgp.fitting.forms import Form
from semgp.fitting.formula import MAX_SIZE
from semgp.parameters import COLUMN, NONE, TEXT, mapping_to
from semgp.search.templates import Call, Template
from semgp.select.units import Units

MAX_PARAMETERS = 100
FUNCTIONS = mapping_to(TEXT, "{'hill(u)': 'u/(1 + u)'}") | NONE
KNOWLEDGE = {
    "per_group": COLUMN | NONE,
    "units": mapping_to(TEXT, "{'length': 'm'}") | NONE,
    "target_units": TEXT | NONE,
}


def read_template(
    text: str, data: Training, functions: Mapping[str, Function], has_unknowns: bool
) -> Template:
    """In the table's columns. A name that is no column is a parameter."""
    columns, names, calls = [column.name for column in data.columns], list[str](), list[Call]()
    noun = "template" if has_unknowns else "formula"

    def parameter(name: str) -> int:
        if name == data.target_name != "y" or (name == "y" and data.by_name):
            raise InputError(f"the {noun} cannot use the target, {name!r}")
        names.extend({name}.difference(names))
        return len(columns) + names.index(name)

    def unknown(name: str, arguments: Sequence[Expr]) -> Expr:
        if any(x.name == name and len(x.arguments) != len(arguments) for x in calls):
            raise InputError(f"{name} must take the same number of arguments everywhere")
        if close := len(name) > 2 and get_close_matches(name, [*BUILT_IN, *functions], 1, 0.75):
            raise InputError(f"there is no function {name!r}; did you mean {close[0]!r}?")
        calls.append(Call(name, tuple(arguments)))
        return variable(len(columns) + len(names) + len(calls) - 1)

    body = re.sub(r"^\s*(`[^`]+`|\w+)\s*=", "", text)  # The target may be named first.
    if "e" not in columns and re.search(r"(?<![\w.`])e\s*(\^|\*\*)(?!\s*\d)", body):
        raise InputError("write exp(x) for e^x; a lone e would be a parameter")
    expression = parse(body, columns, functions, parameter, unknown if has_unknowns else None)
    if tree_size(expression) > MAX_SIZE or len(names) > MAX_PARAMETERS:
        raise InputError(f"a {noun} may have {MAX_SIZE} nodes and {MAX_PARAMETERS} parameters")
    if has_unknowns and not calls:
        raise InputError(f"the template {text!r:.60} has no unknown function; fit it as a formula")
    template = Template(Form(expression, len(columns), tuple(names), np.ones(len(names))), calls)
    known = listed(map(repr, columns))
    readers = [*((x.name, x.arguments) for x in calls), (f"the {noun}", [expression])]
    for name, parts in readers:
        used = Graph.of(*parts).columns
        if not ((used < len(columns)) | (used >= len(columns) + len(names))).any():
            raise InputError(f"{name} names no column in {text!r:.60}; choose from {known}")
    return template


def columns_of(template: Template) -> list[int]:
    parts = [template.form.expression, *(x for call in template.calls for x in call.arguments)]
    return [k for k in Graph.of(*parts).columns.tolist() if k < template.form.width]


def on_features(expression: Expr, data: Training, setting: str) -> Expr:
    """With each column replaced by the search's feature for it, which may have its gaps filled."""
    width = len(data.columns)

    def feature(k: int) -> Expr:
        if k >= width:
            return variable(k - width + len(data.features))
        for place, each in enumerate(data.features):
            if variable(k) in (each, each.op is Op.FILL and each.operands[0]):
                return variable(place)
        name = data.columns[k].name
        raise InputError(f"{setting} can use only numeric columns, not {name!r}; see per_group")

    return substituted(expression, feature)


def template_on_features(template: Template, data: Training) -> Template:
    def moved(expression: Expr) -> Expr:
        return on_features(expression, data, "a template")

    calls = [Call(name, tuple(map(moved, arguments))) for name, arguments in template.calls]
    form = template.form._replace(
        expression=moved(template.form.expression), width=len(data.features)
    )
    return Template(form, calls)


def feature_names(data: Training) -> list[str]:
    return [" ".join(data.columns[k].name for k in Graph.of(x).columns) for x in data.features]


def units_of(given: Mapping[Any, str] | None, target: str | None, data: Training) -> Units | None:
    """A column that has no unit is a pure number, as is every test."""
    if not given and target is None:
        return None
    given = dict(given or {})
    if all(column.name != data.target_name for column in data.columns):
        target = given.pop(data.target_name, target)
    if target is None:
        raise InputError("units need the target's too, as target_units; a pure number has '1'")
    texts = {k: "day" for k, column in enumerate(data.columns) if column.is_time}
    texts |= {column_place(name, data, "units"): text for name, text in given.items()}
    system = UnitSystem([target, *texts.values(), "1"])
    sources = (x.operands[0] if x.op is Op.FILL else x for x in data.features)
    own = (texts.get(int(x.value), "1") if x.op is Op.VARIABLE else "1" for x in sources)
    return Units(np.array(list(map(system.vector, own))), system.vector(target), system.spell)
