"""What a circuit costs, under each way of counting."""

from enum import IntEnum
from typing import NamedTuple

from semgp.errors import check_known

_FAR_DEARER = 4096  # So that no number of XORs outweighs an AND.


class Inverters(IntEnum):
    FREE = 0
    NAND = 1
    """Each gate gives the negated AND, and a signal that is needed the other way takes another."""
    INSTRUCTIONS = 2
    """AND, OR and AND-NOT take their operands either way, so only some outputs call for a NOT."""


class Cost(NamedTuple):
    """As the kernels see it."""

    and_weight: int
    xor_weight: int
    has_xors: bool
    """Otherwise an XOR stands for ANDs, into which it is taken apart in the end."""
    inverters: int = Inverters.FREE.value


COSTS = {
    "xaig": Cost(1, 1, True),
    "aig": Cost(1, 3, False),
    "nand": Cost(1, 4, False, Inverters.NAND.value),
    "and": Cost(_FAR_DEARER, 1, True),
    "instructions": Cost(1, 1, True, Inverters.INSTRUCTIONS.value),
}


def cost_named(name: str) -> Cost:
    check_known("cost", [str(name)], COSTS)
    return COSTS[name]
