"""The loop that every search runs in."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from semgp.search.budget import Budget
from semgp.search.history import Generation

State = dict[str, Any]
"""Arrays, and anything that JSON holds."""


class Progress(NamedTuple):
    fraction: float
    loss: float
    size: int


class Search(Protocol):
    """Random choices are keyed by seed, step and slot, so a restored search goes on unchanged."""

    history: list[Generation]

    def advance(self) -> bool:
        """Take one step, and say whether there is another. A step cut short leaves no trace."""

    def progress(self) -> Progress: ...

    def snapshot(self) -> State: ...

    def restore(self, state: State) -> None: ...


def run(search: Search, budget: Budget, observe: Callable[[Search], None]) -> None:
    """Advance until the search is done or the budget spent. The first step is always taken."""
    while search.advance() and not budget.spent():
        observe(search)
