"""semgp's own JSON file for a circuit, which keeps everything."""

import dataclasses
import json
from typing import Any

from semgp.documents import expect, parse_document, typed
from semgp.logic.costs import COSTS
from semgp.logic.formats.networks import check_limits, named
from semgp.logic.netlist import FALSE, XOR, Builder, Netlist
from semgp.logic.record import CircuitRecord

FORMAT, VERSION = "semgp-circuit", 2


def write_json(circuit: CircuitRecord) -> str:
    def gates(netlist: Netlist) -> list[list[Any]]:
        return [[("and", "xor")[kind], a, b] for a, b, kind in netlist.gates.tolist()]

    free = circuit.dont_cares
    document = {
        "format": FORMAT,
        "version": VERSION,
        "cost": circuit.cost_name,
        "inputs": circuit.input_names,
        "gates": gates(circuit.netlist),
        "outputs": dict(zip(circuit.output_names, circuit.netlist.outputs.tolist(), strict=True)),
        "dont_cares": free and {"gates": gates(free), "outputs": free.outputs.tolist()},
        "held_out_accuracy": circuit.held_out_accuracy,
    }
    return json.dumps(document) + "\n"


def read_json(data: bytes) -> CircuitRecord:
    return parse_document(data, "it", FORMAT, VERSION, _record)


def _record(document: dict[str, Any]) -> CircuitRecord:
    if document["version"] == 1:
        document |= {"cost": "xaig", "dont_cares": None}
    inputs = [typed(name, str) for name in typed(document["inputs"], list)]
    outputs, accuracy = typed(document["outputs"], dict), document["held_out_accuracy"]
    netlist = _netlist(len(inputs), document["gates"], list(outputs.values()))
    cost, free = document["cost"], document["dont_cares"]
    is_allowed = COSTS[cost].has_xors or XOR not in netlist.gates[:, 2]
    expect(is_allowed, f"the cost {cost!r} allows no XOR")
    if free is not None:
        expect(len(free["outputs"]) == len(outputs), "its don't-cares are for other outputs")
        free = _netlist(len(inputs), free["gates"], free["outputs"])
    return dataclasses.replace(
        named(netlist, inputs, list(outputs), free),
        held_out_accuracy=None if accuracy is None else float(accuracy),
        cost_name=cost,
    )


def _netlist(inputs: int, gates: list[Any], outputs: list[Any]) -> Netlist:
    check_limits(inputs, len(outputs), len(gates))
    builder = Builder(inputs)
    literals = [FALSE, *builder.inputs]

    def resolve(literal: Any) -> int:
        expect(0 <= typed(literal, int) < 2 * len(literals), "a gate reads one that follows it")
        return int(literals[literal >> 1] ^ (literal & 1))

    for kind, a, b in gates:
        literals.append({"and": builder.and_, "xor": builder.xor}[kind](resolve(a), resolve(b)))
    return builder.finish(map(resolve, outputs))
