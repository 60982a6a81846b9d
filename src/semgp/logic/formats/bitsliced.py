"""Writing bitsliced C."""

import re
from collections.abc import Iterator

from semgp.logic.costs import COSTS
from semgp.logic.formats.wires import EXPRESSIONS, identifier
from semgp.logic.instructions import instructions_of
from semgp.logic.netlist import FALSE, TRUE
from semgp.logic.record import CircuitRecord

_RESERVED = """
alignas alignof asm auto bool break case char const constexpr continue default do double else enum
extern false float for goto if inline int long main nullptr register restrict return short signed
sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual union
unsigned void volatile while
"""
_PREFACE = """/* Bitsliced, in {count} instructions: bit k of every word belongs to case k.
   `in` and `out` must not overlap. Define SEMGP_WORD for another unsigned or vector type. */
#ifndef SEMGP_WORD
#include <stdint.h>
#define SEMGP_WORD uint64_t
#endif
"""


def write_c(circuit: CircuitRecord, function: str) -> Iterator[str]:
    netlist = circuit.netlist
    program = instructions_of(netlist, COSTS["instructions"])
    words = {FALSE: "zero", TRUE: "~zero"} | {2 + 2 * k: f"in[{k}]" for k in range(netlist.inputs)}
    yield _PREFACE.format(count=len(program))
    yield from (f"/* in[{k}]: {_comment(name)} */" for k, name in enumerate(circuit.input_names))
    ports = f"const SEMGP_WORD in[{netlist.inputs}], SEMGP_WORD out[{len(netlist.outputs)}]"
    yield f"void {identifier(function, frozenset(_RESERVED.split()))}({ports})\n{{"
    if (netlist.outputs <= TRUE).any():
        yield "    const SEMGP_WORD zero = {0};"
    if (netlist.outputs <= TRUE).all():
        yield "    (void)in;"
    for k, (kind, result, operands) in enumerate(program, 1):
        yield f"    const SEMGP_WORD g{k} = {EXPRESSIONS[kind].format(*map(words.get, operands))};"
        words[result] = f"g{k}"
    for k, literal in enumerate(netlist.outputs.tolist()):
        yield f"    out[{k}] = {words[literal]}; /* {_comment(circuit.output_names[k])} */"
    yield "}"


def _comment(name: str) -> str:
    """With nothing that could end the comment or join lines."""
    return re.sub(r"[*?\\]", "_", "".join(x if x.isprintable() else "_" for x in name))
