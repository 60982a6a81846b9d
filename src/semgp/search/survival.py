"""Who breeds and who survives."""

from semgp.compiled.jit import inlined
from semgp.compiled.memory import Array
from semgp.compiled.streams import below


@inlined
def tournament(losses: Array, entrants: int, stream: Array) -> int:
    winner = below(stream, len(losses))
    for _ in range(entrants - 1):
        rival = below(stream, len(losses))
        winner = rival if losses[rival] < losses[winner] else winner
    return winner


@inlined
def fittest(losses: Array) -> int:
    best = 0
    for k in range(len(losses)):
        best = k if losses[k] < losses[best] else best
    return best


@inlined
def first_parent(losses: Array, slot: int, entrants: int, stream: Array) -> int:
    """Slot 0 is the elite's."""
    return tournament(losses, entrants, stream) if slot else fittest(losses)


@inlined
def improves(loss: float, first: float, second: float) -> bool:
    """The elitist rule: an offspring enters only if strictly better than each of its parents."""
    return loss < min(first, second)


@inlined
def survivor(losses: Array, first: int, second: int, at_random: bool) -> int:
    """The parent that stands in for a rejected offspring. Their order is already random."""
    return first if at_random or losses[first] <= losses[second] else second
