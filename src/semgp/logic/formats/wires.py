"""A circuit as named gates, for the writers. Ports keep their names where a format can."""

import re
from typing import NamedTuple

from semgp.logic.costs import COSTS, Inverters
from semgp.logic.formats.networks import fresh
from semgp.logic.instructions import Instruction, instructions_of
from semgp.logic.record import CircuitRecord

EXPRESSIONS = {
    "and": "{} & {}",
    "or": "{} | {}",
    "xor": "{} ^ {}",
    "and-not": "{} & ~{}",
    "nand": "~({} & {})",
    "not": "~{}",
}


def counts_inverters(circuit: CircuitRecord) -> bool:
    return COSTS[circuit.cost_name].inverters != Inverters.FREE


def gates_of(circuit: CircuitRecord) -> list[Instruction]:
    """The gates that its cost counts. Where inverters are free, an operand may be negated."""
    if counts_inverters(circuit):
        return instructions_of(circuit.netlist, COSTS[circuit.cost_name])
    gates = enumerate(circuit.netlist.gates.tolist(), 1 + circuit.netlist.inputs)
    return [Instruction(("and", "xor")[kind], 2 * node, (a, b)) for node, (a, b, kind) in gates]


def identifier(name: str, keywords: frozenset[str] = frozenset()) -> str:
    plain = re.sub(r"\W", "_", name, flags=re.ASCII)
    return plain if re.match("[A-Za-z]", plain) and plain not in keywords else f"circuit_{plain}"


class Ports:
    """Distinct names. `illegal` matches characters to replace.

    With `shares`, an output keeps the name of the input that it repeats.
    """

    def __init__(self, circuit: CircuitRecord, illegal: str, shares: bool = True) -> None:
        given = [*circuit.input_names, *circuit.output_names]
        legal = {name: re.sub(illegal, "_", name) or "_" for name in given}
        self.taken = {name for name in given if legal[name] == name}
        spelled = {x: x if x == name else fresh(name, self.taken) for x, name in legal.items()}
        self.inputs = [spelled[name] for name in circuit.input_names]
        self.outputs = list[str]()
        literals = {name: 2 * node for node, name in enumerate(circuit.input_names, 1)}
        for name, literal in zip(circuit.output_names, circuit.netlist.outputs, strict=True):
            is_free = name not in literals or (shares and literals[name] == literal)
            self.outputs.append(spelled[name] if is_free else fresh(spelled[name], self.taken))


class Signal(NamedTuple):
    name: str
    """Empty for the constant 0."""
    is_negated: bool


class Gate(NamedTuple):
    name: str
    kind: str
    operands: tuple[Signal, ...]


def wired(circuit: CircuitRecord, ports: Ports) -> tuple[list[Gate], dict[str, Signal]]:
    """The gates, and the outputs that are not yet driven by name.

    Where every gate counts, one that gives an output takes its name, which saves a buffer.
    """
    outputs = list(zip(ports.outputs, circuit.netlist.outputs.tolist(), strict=True))
    owners = {literal: name for name, literal in outputs[::-1] if counts_inverters(circuit)}
    names = {2 * node: name for node, name in enumerate(["", *ports.inputs])}

    def signal(literal: int) -> Signal:
        return (
            Signal(names[literal], False) if literal in names else Signal(names[literal ^ 1], True)
        )

    gates = []
    for k, (kind, result, operands) in enumerate(gates_of(circuit), 1):
        name = owners.get(result) or fresh(f"g{k}", ports.taken)
        gates.append(Gate(name, kind, tuple(map(signal, operands))))
        names[result] = name
    return gates, {name: signal(x) for name, x in outputs if signal(x) != (name, False)}
