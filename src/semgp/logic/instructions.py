"""A netlist as the gates that a cost counts: NANDs, machine instructions, or ANDs and XORs."""

from collections.abc import Callable
from typing import NamedTuple

from semgp.logic.costs import Cost, Inverters
from semgp.logic.inverters import gives_negation, negated_reads
from semgp.logic.netlist import FALSE, TRUE, XOR, Netlist


class Instruction(NamedTuple):
    """It makes the signal of a literal from those of others, with no hidden negation."""

    kind: str
    """and, or, xor, and-not (the first and not the second), nand or not."""
    result: int
    operands: tuple[int, ...]


def instructions_of(netlist: Netlist, cost: Cost) -> list[Instruction]:
    """In order. The constants and the inputs are at hand, and in the end so is every output."""
    program, first = list[Instruction](), 1 + netlist.inputs
    at_hand = {FALSE, TRUE, *range(2, 2 * first, 2)}

    def needed(literal: int) -> int:
        if literal not in at_hand:
            emit("not", literal, literal ^ 1)
        return literal

    def emit(kind: str, result: int, *operands: int) -> None:
        program.append(Instruction(kind, result, operands))
        at_hand.add(result)

    if cost.inverters == Inverters.NAND:
        for node, (a, b, _) in enumerate(netlist.gates.tolist(), first):
            emit("nand", 2 * node + 1, needed(a), needed(b))
    else:
        _machine_gates(netlist, needed, emit)
    for literal in netlist.outputs.tolist():
        needed(literal)
    return program


def _machine_gates(
    netlist: Netlist, needed: Callable[[int], int], emit: Callable[..., None]
) -> None:
    made = list(range(0, 2 + 2 * netlist.inputs, 2))
    for (a, b, kind), reads in zip(
        netlist.gates.tolist(), negated_reads(netlist).tolist(), strict=True
    ):
        x, y = (
            needed(made[literal >> 1] ^ read) for literal, read in zip((a, b), reads, strict=True)
        )
        made.append(2 * len(made) + gives_negation(kind, x ^ a, y ^ b))
        if kind == XOR or x ^ a == y ^ b:
            emit("xor" if kind == XOR else "and" if x == a else "or", made[-1], x, y)
        else:
            emit("and-not", made[-1], *((x, y) if x == a else (y, x)))
