"""A PLA as a circuit, for which its width does not matter."""

import numpy as np

from semgp.compiled.memory import Array
from semgp.errors import InputError
from semgp.logic.formats.divisors import Cube
from semgp.logic.formats.factoring import Cubes, members, sums_of_products
from semgp.logic.formats.networks import check_limits, named
from semgp.logic.formats.pla import Pla
from semgp.logic.netlist import Builder
from semgp.logic.record import CircuitRecord
from semgp.logic.rows import DONT_CARE


def circuit_of(pla: Pla) -> CircuitRecord:
    """It gives 1 on the cubes that say so, and 0 elsewhere."""
    bits, marks, _ = pla.cubes
    check_limits(bits.shape[1], marks.shape[1], int((bits >= 0).sum() + (marks == 1).sum()))
    builder = Builder(bits.shape[1])
    literals = np.array(builder.inputs)
    cubes = [frozenset((literals + 1 - row)[row != DONT_CARE].tolist()) for row in bits]

    def sums(is_marked: Array) -> list[int]:
        covers = [[cubes[k] for k in np.flatnonzero(column)] for column in is_marked.T]
        return sums_of_products(builder, covers)

    ones, free = sums(marks == 1), None
    if "r" in pla.kind:
        _check_consistent(pla, cubes)
        allowed = [zero ^ 1 for zero in sums(marks == 0)]
    else:
        allowed = sums(marks == DONT_CARE) if "d" in pla.kind else []
    if allowed:
        pairs = zip(ones, allowed, strict=True)
        free = builder.finish([builder.and_(one ^ 1, other) for one, other in pairs])
    return named(builder.finish(ones), pla.input_names, pla.output_names, free)


def _check_consistent(pla: Pla, cubes: list[Cube]) -> None:
    holders, lines = Cubes(cubes).holders, pla.cubes.lines
    for name, marks in zip(pla.output_names, pla.cubes.outputs.T, strict=True):
        zeros = int.from_bytes(np.packbits(marks == 0, bitorder="little").tobytes(), "little")
        for k in np.flatnonzero(marks == 1):
            met = zeros
            for literal in cubes[k]:
                met &= ~holders[literal ^ 1]
            if met:
                a, b = sorted((lines[k], lines[next(members(met))]))
                raise InputError(
                    f"line {a} and line {b} contradict each other: they give output {name!r} "
                    "both 0 and 1 for the same inputs"
                )
