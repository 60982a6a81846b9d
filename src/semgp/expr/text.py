"""Expressions as text."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from semgp.expr.graph import Graph
from semgp.expr.numbers import spell
from semgp.expr.operators import OPERATORS, Binding, Op, Operator


class Phrase(NamedTuple):
    text: str
    binding: int


def quoted(name: str) -> str:
    """A column's name in a formula: bare if it could be nothing else, or else in backticks."""
    if name.isidentifier() and name != "pi":
        return name
    visible = "".join(c if c.isprintable() else repr(c)[1:-1] for c in name)
    return "`" + visible.replace("`", "``") + "`"


def number_phrase(text: str) -> Phrase:
    if "/" in text or "*" in text or " " in text:
        return Phrase(text, Binding.PRODUCT)
    if text.startswith("-"):
        return Phrase(text, Binding.SIGN)
    return Phrase(text, Binding.POWER if "^" in text else Binding.ATOM)


def bracketed(
    operator: Operator, template: str, operands: Sequence[Phrase], brackets: str = "({})"
) -> Phrase:
    """Fill a template, with brackets where an operand needs them or starts with a second sign."""
    parts = []
    for k, (text, binding) in enumerate(operands):
        needed = operator.operand_bindings[k]
        is_loose = binding < needed or (k > 0 and needed and text.startswith("-"))
        parts.append(brackets.format(text) if is_loose and not _is_enclosed(template, k) else text)
    return Phrase(template.format(*parts), operator.binding)


@functools.cache
def _is_enclosed(template: str, k: int) -> bool:
    """Whether the template's own brackets hold the operand. A typeset power's base is not held."""
    slot = f"{{{k}}}"
    is_held = f"({slot})" in template or f"{{{{{slot}}}}}" in template.replace(f"{slot}}}}}^", "")
    return is_held and template.count(slot) == 1


def to_text(graph: Graph, names: Sequence[str], given: Mapping[int, str] = {}) -> list[str]:
    """Each output written out as a tree. Some nodes' text may be `given`."""

    def write(op: Op, operands: Sequence[Phrase], value: float) -> Phrase:
        if op is Op.VARIABLE:
            return Phrase(quoted(names[int(value)]), Binding.ATOM)
        if op is Op.CONSTANT:
            return number_phrase(spell(value))
        return bracketed(OPERATORS[op], OPERATORS[op].text, operands)

    phrases = graph.fold(write, {k: Phrase(text, Binding.ATOM) for k, text in given.items()})
    return [phrase.text for phrase in phrases]
