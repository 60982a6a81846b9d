"""Fronts: formulas by rising size and strictly falling loss."""

from collections.abc import Callable, Iterable
from typing import Protocol


class Sized(Protocol):
    @property
    def size(self) -> int: ...


def pareto_front[Member: Sized](
    members: Iterable[Member], loss: Callable[[Member], float]
) -> list[Member]:
    """The members that have a lower loss than every other of their size or less."""
    front: list[Member] = []
    for member in sorted(members, key=lambda member: (member.size, loss(member))):
        if not front or loss(member) < loss(front[-1]):
            front.append(member)
    return front


def front_through[Member: Sized](
    chosen: Member, members: Iterable[Member], loss: Callable[[Member], float]
) -> list[Member]:
    """The front that holds the chosen member, which the rule may prefer to a closer fit."""
    rivals = (
        m
        for m in members
        if m.size > chosen.size or (m.size < chosen.size and loss(m) > loss(chosen))
    )
    return pareto_front([chosen, *rivals], loss)
