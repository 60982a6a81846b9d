"""Names for the steps and working columns of a query."""

import re
from collections.abc import Iterable

from semgp.export.sql.dialects import identifier

_MOST_BYTES = 50  # PostgreSQL cuts a name at 63, and underscores need room.


class Names:
    """Hands out names that differ from each other and from the user's, whatever their case."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {name.lower() for name in taken}

    def new(self, name: str) -> str:
        """The name, with underscores before it until it is free. It must be no keyword."""
        name = name.encode()[:_MOST_BYTES].decode(errors="ignore")
        while name.lower() in self._taken:
            name = f"_{name}"
        self._taken.add(name.lower())
        return name if re.fullmatch(r"\w+", name, re.ASCII) else identifier(name)
