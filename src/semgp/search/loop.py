"""The loop that every search runs in."""

from collections.abc import Callable
from typing import Any, Protocol

from semgp.compiled.team import Team
from semgp.search.budget import Budget
from semgp.search.history import Generation

State = dict[str, Any]
"""Arrays, and anything that JSON holds."""


class Search(Protocol):
    """Random choices are keyed by seed, step and slot, so a restored search goes on unchanged."""

    history: list[Generation]

    def advance(self) -> bool:
        """Take one step, and say whether there is another. A step cut short leaves no trace."""

    def fraction(self) -> float:
        """How much of its work is done."""

    def snapshot(self) -> State: ...

    def restore(self, state: State) -> None: ...


def run(search: Search, budget: Budget, observe: Callable[[Search], None]) -> None:
    """Advance until the search is done or the budget spent. The first step is always taken."""
    while search.advance() and not budget.spent():
        observe(search)


def sweep(
    worker: Callable[..., None], tasks: int, stride: int, budget: Budget, team: Team, *args: Any
) -> bool:
    """Share out a kernel's tasks, `stride` for each thread at a time, unless the budget ends."""
    stride *= team.size
    for first in range(0, tasks, stride):
        if first and budget.spent():
            return False
        team.share(worker, range(first, min(first + stride, tasks)), *args)
    return True
