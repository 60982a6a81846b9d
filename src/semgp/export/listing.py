"""A graph as a list of assignments, in any language that the operator table can spell."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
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
    test: Callable[[int, int], str] | None = None
    """A category test, given the column and the level's place. None compares their numbers."""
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


class _Part(NamedTuple):
    phrase: Phrase
    size: int = 1
    reads: frozenset[int] = frozenset()


def listing(graph: Graph, language: Language) -> Listing:
    """Shared parts are written once, so the text grows with the graph and not with the tree."""
    templates = {op: x.spellings.get(language.name, x.text) for op, x in OPERATORS.items()}
    users, outputs = _count_users(graph, templates), set(graph.outputs.tolist())
    tests = _tests(graph, language)
    assignments: list[Assignment] = []
    parts: list[_Part] = []
    for place, (op, operands, value) in enumerate(graph):
        is_leaf = place in tests or op is Op.VARIABLE
        if is_leaf:
            part = _Part(Phrase(tests.get(place) or language.column(int(value)), Binding.ATOM))
        elif op is Op.CONSTANT:
            part = _Part(number_phrase(language.number(value)))
        else:
            part = _joined(op, templates[op], [parts[k] for k in operands], language)
        is_shared = users[place] > 1 and part.size > language.cheap
        is_long = part.size > language.longest and place not in outputs
        if users[place] and (is_shared or is_long or (is_leaf and language.names_leaves)):
            number = len(assignments)
            assignments.append(Assignment(number, part.phrase.text, part.reads))
            part = _Part(Phrase(language.temporary(number), Binding.ATOM), 1, frozenset([number]))
        parts.append(part)
    results = [parts[k] for k in graph.outputs]
    reads = frozenset(read for result in results for read in result.reads)
    return Listing(assignments, [result.phrase.text for result in results], reads)


def _tests(graph: Graph, language: Language) -> dict[int, str]:
    if language.test is None:
        return {}
    return {place: language.test(*test) for place, test in graph.category_tests.items()}


def _joined(op: Op, template: str, operands: list[_Part], language: Language) -> _Part:
    phrases, sizes, reads = zip(*operands, strict=True)
    phrase = bracketed(OPERATORS[op], template, phrases, language.brackets)
    if len(phrase.text) > _LONGEST_TEXT:
        raise InputError("this model is too large for that export; use python, c, sql or onnx")
    return _Part(phrase, 1 + sum(sizes), reads[0] | reads[-1])


def _count_users(graph: Graph, templates: Mapping[Op, str]) -> list[int]:
    """How often each node would be written. A template may repeat an operand."""
    repeats = np.zeros((len(Op), 2))
    for op, template in templates.items():
        repeats[op] = template.count("{0}"), template.count("{1}")
    weights, nodes = repeats[graph.nodes["op"]], graph.nodes
    users = np.bincount(graph.outputs, minlength=len(graph)).astype(float)
    for side, name in enumerate(("left", "right")):
        operands = np.where(weights[:, side] > 0, nodes[name], 0)
        users += np.bincount(operands, weights[:, side], len(graph))
    counts: list[int] = users.astype(int).tolist()
    return counts


def last_readers(result: Listing) -> dict[int, int]:
    """For each assignment that only other assignments use, the number of the last one."""
    readers = {read: each.number for each in result.assignments for read in each.reads}
    return {read: reader for read, reader in readers.items() if read not in result.output_reads}


def unused_prefix(names: Iterable[str]) -> str:
    """More underscores than any of the names starts with."""
    return "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in names))
