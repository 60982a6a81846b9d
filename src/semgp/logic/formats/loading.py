"""Reading circuits back: semgp's JSON, and combinational BLIF."""

import functools
import graphlib
from pathlib import Path
from typing import Any

from semgp.documents import expect, read_document, typed
from semgp.errors import InputError
from semgp.logic.formats.circuits import FORMAT, VERSION
from semgp.logic.netlist import FALSE, TRUE, Builder
from semgp.logic.record import CircuitRecord
from semgp.tables.text import decode, read_bytes


def read_circuit(path: Path) -> CircuitRecord:
    if path.suffix.lower() != ".blif":
        return read_document(path, FORMAT, VERSION, _from_json)
    try:
        return _from_blif(decode(read_bytes(path)))
    except (ValueError, LookupError) as error:
        raise InputError(f"{path} is not a combinational BLIF circuit: {error}") from None


def _from_json(document: dict[str, Any]) -> CircuitRecord:
    inputs = tuple(typed(name, str) for name in document["inputs"])
    builder = Builder(len(inputs))
    literals = [FALSE, *builder.inputs]

    def resolve(literal: Any) -> int:
        expect(0 <= typed(literal, int) < 2 * len(literals), "a gate reads one that follows it")
        return int(literals[literal >> 1] ^ (literal & 1))

    for kind, a, b in document["gates"]:
        literals.append({"and": builder.and_, "xor": builder.xor}[kind](resolve(a), resolve(b)))
    outputs, accuracy = typed(document["outputs"], dict), document["held_out_accuracy"]
    expect(bool(inputs and outputs), "it has no ports")
    netlist = builder.finish(map(resolve, outputs.values()))
    return CircuitRecord(
        netlist, inputs, tuple(outputs), None if accuracy is None else float(accuracy)
    )


def _from_blif(text: str) -> CircuitRecord:
    ports: dict[str, list[str]] = {".inputs": [], ".outputs": []}
    sources: dict[str, list[str]] = {}
    covers: dict[str, list[list[str]]] = {}
    cover: list[list[str]] = []
    for line in text.replace("\r", "").replace("\\\n", " ").splitlines():
        keyword, *words = line.partition("#")[0].split() or [".model"]
        if keyword in ports:
            ports[keyword] += words
        elif keyword == ".names":
            sources[words[-1]], cover = words[:-1], covers.setdefault(words[-1], [])
        elif not keyword.startswith("."):
            cover.append([keyword, *words])
        else:
            expect(keyword in (".model", ".end"), f"it uses {keyword}")
    expect(all(ports.values()), "it has no ports")
    builder = Builder(len(ports[".inputs"]))
    literals = dict(zip(ports[".inputs"], builder.inputs, strict=True))
    for name in graphlib.TopologicalSorter(sources).static_order():
        if name not in literals:
            inputs = [literals[source] for source in sources[name]]
            literals[name] = _cover(builder, inputs, covers[name])
    netlist = builder.finish(literals[name] for name in ports[".outputs"])
    return CircuitRecord(netlist, tuple(ports[".inputs"]), tuple(ports[".outputs"]))


def _cover(builder: Builder, inputs: list[int], rows: list[list[str]]) -> int:
    """Rows that end in 1 list where the output is 1, and rows that end in 0 where it is 0."""
    patterns, total = {row[0] if inputs else "" for row in rows}, FALSE
    if patterns in ({"01", "10"}, {"00", "11"}):
        total = builder.xor(*inputs) ^ ("11" in patterns)
    else:
        for pattern in sorted(patterns):
            pairs = zip(inputs, pattern, strict=True)
            factors = (x ^ "10".index(bit) for x, bit in pairs if bit != "-")
            total = builder.or_(total, functools.reduce(builder.and_, factors, TRUE))
    return total ^ any(row[-1] == "0" for row in rows)
