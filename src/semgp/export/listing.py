"""A graph as a list of assignments, in any language that the operator table can spell."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from semgp.errors import InputError
from semgp.expr.graph import Graph
from semgp.expr.operators import OPERATORS, Binding, Op
from semgp.expr.text import Phrase, bracketed, number_phrase

_LONGEST_TEXT = 1 << 20  # Without names for shared parts, text can double at every level.


@dataclass(frozen=True)
class Language:
    names: tuple[str, ...]
    """Its keys in `Operator.spellings`, best first. Without one, the plain text serves."""
    number: Callable[[float], str]
    column: Callable[[int], str]
    temporary: Callable[[int], str]
    test: Callable[[int, int], str] | None = None
    """A category test, given the column and the level's place. None compares their numbers."""
    longest: float = 24
    """A part with more nodes than this gets a name."""
    names_leaves: bool = False
    cheap: float = 1
    """A shared part of at most this many nodes is written again at each use."""
    brackets: str = "({})"


class Form(NamedTuple):
    """How one node is written. Without operands it is finished text, and no template."""

    template: str
    operands: tuple[int, ...] = ()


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


def listing(
    graph: Graph, language: Language, given: Mapping[int, Form] = {}, unnamed: Collection[int] = ()
) -> Listing:
    """Write a graph with its shared parts named, so that the text grows only as the graph does.

    Some nodes' forms may be `given`. Outputs and `unnamed` nodes get no name for length alone.
    """
    forms = _forms(graph, language, given)
    users, unnamed = _count_users(graph, forms), {*graph.outputs.tolist(), *unnamed}
    assignments: list[Assignment] = []
    parts: dict[int, _Part] = {}
    for place, ((op, _, _), form) in enumerate(zip(graph, forms, strict=True)):
        if not users[place]:
            continue
        is_leaf = not form.operands and op is not Op.CONSTANT
        if form.operands:
            part = _joined(op, form.template, [parts[k] for k in form.operands], language)
        else:
            part = _Part(
                Phrase(form.template, Binding.ATOM) if is_leaf else number_phrase(form.template)
            )
        is_shared = users[place] > 1 and part.size > language.cheap
        is_long = part.size > language.longest and place not in unnamed
        if is_shared or is_long or (is_leaf and language.names_leaves):
            number = len(assignments)
            assignments.append(Assignment(number, part.phrase.text, part.reads))
            part = _Part(Phrase(language.temporary(number), Binding.ATOM), 1, frozenset([number]))
        parts[place] = part
    results = [parts[k] for k in graph.outputs.tolist()]
    reads = frozenset(read for result in results for read in result.reads)
    return Listing(assignments, [result.phrase.text for result in results], reads)


def _forms(graph: Graph, language: Language, given: Mapping[int, Form]) -> list[Form]:
    templates = {
        op: next((x.spellings[name] for name in language.names if name in x.spellings), x.text)
        for op, x in OPERATORS.items()
    }

    def form(place: int, op: Op, operands: tuple[int, ...], value: float) -> Form:
        if op is Op.IS and language.test:
            return Form(language.test(*graph.category_tests[place]))
        if operands:
            return Form(templates[op], operands)
        return Form(language.number(value) if op is Op.CONSTANT else language.column(int(value)))

    return [given.get(place) or form(place, *node) for place, node in enumerate(graph)]


def _joined(op: Op, template: str, operands: list[_Part], language: Language) -> _Part:
    phrases, sizes, reads = zip(*operands, strict=True)
    phrase = bracketed(OPERATORS[op], template, phrases, language.brackets)
    if len(phrase.text) > _LONGEST_TEXT:
        raise InputError("this model is too large for that export; use python, c, sql or onnx")
    written = sum(size * _repeats(template, k) for k, size in enumerate(sizes))
    return _Part(phrase, 1 + written, reads[0] | reads[-1])


def _count_users(graph: Graph, forms: list[Form]) -> list[int]:
    """How often each node would be written, if each of its users were written once."""
    users = [0] * len(forms)
    for place in graph.outputs.tolist():
        users[place] += 1
    for place, (template, operands) in reversed(list(enumerate(forms))):
        for k, operand in enumerate(operands if users[place] else ()):
            users[operand] += _repeats(template, k)
    return users


def _repeats(template: str, operand: int) -> int:
    return template.count(f"{{{operand}}}")


def merged_tests(graph: Graph) -> dict[int, tuple[int, set[int]]]:
    """The column and levels of each category test, and of each sum of tests on one column."""
    tests = {place: (k, {code}) for place, (k, code) in graph.category_tests.items()}
    for place, (op, operands, _) in enumerate(graph):
        if op is Op.ADD and all(operand in tests for operand in operands):
            (column, codes), (other_column, other_codes) = (tests[k] for k in operands)
            if column == other_column and codes.isdisjoint(other_codes):
                tests[place] = column, codes | other_codes
    return tests


def constants_of(graph: Graph) -> dict[int, float]:
    return {place: value for place, (op, _, value) in enumerate(graph) if op is Op.CONSTANT}


def clips(graph: Graph) -> dict[int, tuple[int, float, float]]:
    """The operand and the two ends of each `min(max(x, low), high)`."""
    nodes, constants, found = list(graph), constants_of(graph), {}
    for place, (op, operands, _) in enumerate(nodes):
        if op is Op.MIN and nodes[operands[0]][0] is Op.MAX:
            operand, low, high = *nodes[operands[0]][1], operands[1]
            if low in constants and high in constants and constants[low] <= constants[high]:
                found[place] = operand, constants[low], constants[high]
    return found


def last_readers(result: Listing) -> dict[int, int]:
    """For each assignment that only other assignments use, the number of the last one."""
    readers = {read: each.number for each in result.assignments for read in each.reads}
    return {read: reader for read, reader in readers.items() if read not in result.output_reads}
