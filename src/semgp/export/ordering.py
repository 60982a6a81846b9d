"""The order in which people expect to read labels."""

import re
from collections.abc import Mapping


def natural_key(label: str | None) -> list[tuple[str, float]]:
    """Sorts 2 before 10, also inside a label."""
    pieces = re.findall(r"([^0-9]*)([0-9]+(?:\.[0-9]+)?)?", (label or "").casefold())
    return [(text, float(number or -1)) for text, number in pieces]


def in_natural_order[Value](table: Mapping[str, Value]) -> dict[str, Value]:
    return {label: table[label] for label in sorted(table, key=natural_key)}
