"""A graph as a list of assignments, in any language that the operator table can spell."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from semgp.errors import InputError
from semgp.expr.graph import Graph
from semgp.expr.operators import OPERATORS, Binding, Op
from semgp.expr.text import Phrase, bracketed, number_phrase

_LONGEST_TEXT = 1 << 20  # Without names for shared parts, text can double at every level.


@dataclass(frozen=True)
class Language:
    name: str
    """Its key in `Operator.spellings`. Operators without one are written as in plain text."""
    number: Callable[[float], str]
    column: Callable[[int], str]
    temporary: Callable[[int], str]
    given: Mapping[int, str] = field(default_factory=dict)
    """Text for some nodes, in place of the usual."""
    longest: int = 24
    """A part with more nodes than this gets a name."""
    names_leaves: bool = False
    cheap: float = 1
    """A shared part of at most this many nodes is written again at each use."""
    brackets: str = "({})"


class Assignment(NamedTuple):
    number: int
    text: str
    reads: frozenset[int]
    """The numbers of the assignments that it uses."""


class Listing(NamedTuple):
    assignments: list[Assignment]
    outputs: list[str]
    output_reads: frozenset[int]


def listing(graph: Graph, language: Language) -> Listing:
    """Shared parts are written once, so the text grows with the graph and not with the tree."""
    templates = {
        op: operator.spellings.get(language.name, operator.text)
        for op, operator in OPERATORS.items()
    }
    users, outputs = _count_users(graph, templates), set(graph.outputs.tolist())
    assignments: list[Assignment] = []
    parts: list[tuple[Phrase, int, frozenset[int]]] = []
    nothing: frozenset[int] = frozenset()
    for place, (op, operands, value) in enumerate(graph):
        size, reads, is_leaf = 1, nothing, place in language.given or op is Op.VARIABLE
        if is_leaf:
            phrase = Phrase(language.given.get(place) or language.column(int(value)), Binding.ATOM)
        elif op is Op.CONSTANT:
            phrase = number_phrase(language.number(value))
        else:
            phrases, sizes, each_reads = zip(*(parts[k] for k in operands), strict=True)
            phrase = bracketed(OPERATORS[op], templates[op], phrases, language.brackets)
            size, reads = 1 + sum(sizes), each_reads[0] | each_reads[-1]
        if len(phrase.text) > _LONGEST_TEXT:
            raise InputError("this model is too large for that export; use python, c, sql or onnx")
        is_shared = users[place] > 1 and size > language.cheap
        is_long = size > language.longest and place not in outputs
        if users[place] and (is_shared or is_long or (is_leaf and language.names_leaves)):
            assignments.append(Assignment(len(assignments), phrase.text, reads))
            phrase = Phrase(language.temporary(len(assignments) - 1), Binding.ATOM)
            size, reads = 1, frozenset([len(assignments) - 1])
        parts.append((phrase, size, reads))
    results = [parts[k] for k in graph.outputs]
    return Listing(
        assignments,
        [phrase.text for phrase, _, _ in results],
        nothing.union(*(reads for *_, reads in results)),
    )


def _count_users(graph: Graph, templates: Mapping[Op, str]) -> list[int]:
    """How often each node would be written. A template may repeat an operand."""
    repeats = np.zeros((len(Op), 2))
    for op, template in templates.items():
        repeats[op] = template.count("{0}"), template.count("{1}")
    weights, nodes = repeats[graph.nodes["op"]], graph.nodes
    users = np.bincount(graph.outputs, minlength=len(graph)).astype(float)
    for side, name in enumerate(("left", "right")):
        users += np.bincount(
            np.where(weights[:, side] > 0, nodes[name], 0), weights[:, side], len(graph)
        )
    counts: list[int] = users.astype(int).tolist()
    return counts


def last_readers(result: Listing) -> dict[int, int]:
    """For each assignment that only other assignments use, the number of the last one."""
    readers = {read: each.number for each in result.assignments for read in each.reads}
    return {read: reader for read, reader in readers.items() if read not in result.output_reads}


def unused_prefix(names: Iterable[str]) -> str:
    """More underscores than any of the names starts with."""
    return "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in names))
