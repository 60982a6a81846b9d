"""A model's formulas as text in its columns' names."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from semgp.expr.graph import Graph
from semgp.expr.operators import Op
from semgp.expr.text import quoted, to_text
from semgp.model.classes import scored_classes
from semgp.model.columns import Column
from semgp.model.links import LINKS
from semgp.model.record import ModelRecord, describe_size

MAX_PRINTED_SIZE = 2_000


def formula_texts(model: ModelRecord) -> dict[str, str]:
    """Each formula's text, or its size if it is too long, under the name of what it gives."""
    graph = model.written_graph
    if model.groups:
        texts = [law_text(model, names_all=False)]
    elif max(graph.sizes) <= MAX_PRINTED_SIZE:
        texts = written_out(graph, model.columns)
    else:
        held = f"{len(model.variables)} variables, held in a graph of {model.graph_size:,} nodes"
        texts = [f"<a formula of {describe_size(size)} nodes in {held}>" for size in graph.sizes]
    return dict(zip(output_names(model), texts, strict=True))


def law_text(model: ModelRecord, names_all: bool) -> str:
    """With names for the constants that differ by group, as in Vm[batch], or for all."""
    graph, fitted, groups = model.graph, model.estimates, model.groups
    spelled = spelled_nodes(graph, model.columns)
    if fitted and names_all:
        spelled |= dict(zip(fitted.places, fitted.names, strict=True))
    if fitted and groups:
        column = quoted(model.columns[groups.column].name)
        spelled |= {place: f"{fitted.names[k]}[{column}]" for place, k in fitted.lookups.items()}
    return to_text(graph, [column.name for column in model.columns], spelled)[0]


def output_names(model: ModelRecord) -> list[str]:
    target = quoted(model.target)
    events = [f"[{target} = {literal(label)}]" for label in scored_classes(model.classes)]
    return list(map(LINKS[model.link].text.format, events or [target]))


def written_out(graph: Graph, columns: Sequence[Column]) -> list[str]:
    return to_text(graph, [column.name for column in columns], spelled_nodes(graph, columns))


def spelled_nodes(graph: Graph, columns: Sequence[Column]) -> dict[int, str]:
    """The text of category tests and dates, which the graph holds as mere numbers."""
    places = np.flatnonzero(graph.nodes["op"] == Op.VARIABLE).tolist()
    read = {place: columns[graph.nodes["left"][place]] for place in places}
    spelled = {place: value_text(column) for place, column in read.items() if column.is_time}
    tests = graph.category_tests.items()
    return spelled | {place: condition_text(columns[k], [code]) for place, (k, code) in tests}


def value_text(column: Column) -> str:
    return f"days({quoted(column.name)})" if column.is_time else quoted(column.name)


def condition_text(column: Column, codes: Sequence[int], is_negated: bool = False) -> str:
    """The test that a category is one of some levels, or is none of them."""
    levels, negation = [column.levels[code] for code in codes], "not " * is_negated
    if len(levels) > 1:
        relation = f"{negation}in {{{', '.join(map(level_text, levels))}}}"
    elif levels[0] is None:
        relation = f"is {negation}empty"
    else:
        relation = f"{'!' * is_negated}= {literal(levels[0])}"
    return f"[{quoted(column.name)} {relation}]"


def level_text(level: str | None) -> str:
    return "empty" if level is None else literal(level)


def literal(label: Any) -> str:
    return json.dumps(label, ensure_ascii=False)
