"""Expressions as text."""

from collections.abc import Mapping, Sequence

from semgp.expr.graph import Graph
from semgp.expr.numbers import spell
from semgp.expr.operators import OPERATORS, Binding, Op


def quoted(name: str) -> str:
    """A column's name in a formula: bare if it could be nothing else, or else in backticks."""
    if name.isidentifier() and name != "pi":
        return name
    visible = "".join(c if c.isprintable() else repr(c)[1:-1] for c in name)
    return "`" + visible.replace("`", "``") + "`"


def to_text(graph: Graph, names: Sequence[str], given: Mapping[int, str] = {}) -> list[str]:
    """Each output written out as a tree. Some nodes' text may be `given`."""

    def write(op: Op, operands: Sequence[tuple[str, int]], value: float) -> tuple[str, int]:
        if op is Op.VARIABLE:
            return quoted(names[int(value)]), Binding.ATOM
        if op is Op.CONSTANT:
            text = spell(value)
            if "/" in text or "*" in text:
                return text, Binding.PRODUCT
            return (
                text,
                Binding.SIGN if value < 0 else Binding.POWER if "^" in text else Binding.ATOM,
            )
        operator = OPERATORS[op]
        parts = [
            f"({text})" if binding < needed or (k and needed and text[0] == "-") else text
            for k, ((text, binding), needed) in enumerate(
                zip(operands, operator.operand_bindings, strict=False)
            )
        ]
        return operator.text.format(*parts), operator.binding

    return [
        text
        for text, _ in graph.fold(
            write, {k: (text, int(Binding.ATOM)) for k, text in given.items()}
        )
    ]
