"""Writing circuits. Ports keep their names, as far as each format can spell them."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from semgp.errors import check_known
from semgp.logic.formats.aiger import write_aiger
from semgp.logic.formats.bitsliced import write_c
from semgp.logic.formats.document import write_json
from semgp.logic.formats.verilog import write_verilog
from semgp.logic.formats.wires import (
    EXPRESSIONS,
    Ports,
    Signal,
    counts_inverters,
    gates_of,
    identifier,
    wired,
)
from semgp.logic.netlist import AND
from semgp.logic.record import CircuitRecord

_LONGEST_INLINED = 60  # Characters.
_COVERS = {
    "and": ["11 1"],
    "or": ["00 0"],
    "xor": ["01 1", "10 1"],
    "and-not": ["10 1"],
    "nand": ["11 0"],
    "not": ["0 1"],
}


def _gates(circuit: CircuitRecord, names: Sequence[str]) -> Iterator[tuple[str, int, int, int]]:
    for name, (a, b, kind) in zip(names, circuit.netlist.gates.tolist(), strict=True):
        yield name, a, b, kind


def _outputs(circuit: CircuitRecord, names: Sequence[str]) -> Iterator[tuple[str, int]]:
    return zip(names, circuit.netlist.outputs.tolist(), strict=True)


def _blif(circuit: CircuitRecord, model: str) -> Iterator[str]:
    ports = Ports(circuit, r"[\s#\\=\x00-\x1f]|^\.")
    gates, outputs = wired(circuit, ports)
    yield f".model {identifier(model)}"
    yield f".inputs {' '.join(ports.inputs)}\n.outputs {' '.join(ports.outputs)}"
    for name, kind, operands in gates:
        yield f".names {' '.join(operand.name for operand in operands)} {name}"
        for row in _COVERS[kind]:
            bits = (str(int(row[k]) ^ x.is_negated) for k, x in enumerate(operands))
            yield "".join(bits) + row[-2:]
    for name, (source, is_negated) in outputs.items():
        if source:
            yield f".names {source} {name}\n{1 - is_negated} 1"
        else:
            yield f".names {name}" + "\n1" * is_negated
    yield ".end"


def _dot(circuit: CircuitRecord) -> Iterator[str]:
    made = set(range(0, 2 + 2 * circuit.netlist.inputs, 2))

    def label(name: str) -> str:
        return json.dumps(name.replace("&", "&amp;"), ensure_ascii=False)

    def edge(literal: int, head: str, note: str = "") -> str:
        if literal in made:
            return f"  n{literal} -> {head}{note};"
        return f"  n{literal ^ 1} -> {head} [arrowhead=odot];"

    yield "digraph circuit {\n  rankdir=LR;"
    for constant in sorted({0, 1}.intersection(circuit.netlist.outputs.tolist())):
        yield f'  n{constant} [label="{constant}", shape=plain];'
        made.add(constant)
    for k, name in enumerate(circuit.input_names, 1):
        yield f"  n{2 * k} [label={label(name)}, shape=box];"
    for kind, result, operands in gates_of(circuit):
        yield f'  n{result} [label="{kind.upper()}"];'
        for k, operand in enumerate(operands):
            yield edge(operand, f"n{result}", " [arrowhead=odot]" * (kind == "and-not") * k)
        made.add(result)
    for k, (name, literal) in enumerate(_outputs(circuit, circuit.output_names)):
        yield from (f"  o{k} [label={label(name)}, shape=box];", edge(literal, f"o{k}"))
    yield "}"


def _python(circuit: CircuitRecord) -> Iterator[str]:
    nodes = ["zero", *(f"x{k}" for k in range(circuit.netlist.inputs))]
    nodes += [f"g{k + 1}" for k in range(circuit.gates)]

    def spell(literal: int) -> str:
        return f"({nodes[literal >> 1]} ^ True)" if literal & 1 else nodes[literal >> 1]

    yield "def predict(inputs):"
    yield '    """From input names to output names, with bits or arrays of bits as values."""'
    yield from (f"    x{k} = inputs[{name!r}]" for k, name in enumerate(circuit.input_names))
    if (circuit.netlist.outputs < 2).any():
        yield "    zero = x0 ^ x0"
    for name, a, b, kind in _gates(circuit, nodes[1 + circuit.netlist.inputs :]):
        yield f"    {name} = {spell(a)} {'&^'[kind]} {spell(b)}"
    yield "    return {"
    for name, literal in _outputs(circuit, circuit.output_names):
        yield f"        {name!r}: {spell(literal)},"
    yield "    }"


def _text(circuit: CircuitRecord) -> Iterator[str]:
    ports = Ports(circuit, r"[\x00-\x1f]")
    return (_listing if counts_inverters(circuit) else _equations)(circuit, ports)


def _listing(circuit: CircuitRecord, ports: Ports) -> Iterator[str]:
    """A line for each gate."""

    def read(signal: Signal) -> str:
        return signal.name or f"{signal.is_negated:d}"

    gates, outputs = wired(circuit, ports)
    for name, kind, operands in gates:
        yield f"{name} = {EXPRESSIONS[kind].format(*map(read, operands))}"
    yield from (f"{name} = {read(signal)}" for name, signal in outputs.items())


def _equations(circuit: CircuitRecord, ports: Ports) -> Iterator[str]:
    """With & | ^ and ~. A gate gets a name only if it is shared or long."""
    netlist, names = circuit.netlist, [gate.name for gate in wired(circuit, ports)[0]]
    users = [0] * (1 + netlist.inputs + netlist.size)
    for literal in [*netlist.gates[:, :2].ravel().tolist(), *netlist.outputs.tolist()]:
        users[literal >> 1] += 1
    # Each literal's text, and the operator that joins it at the top.
    forms = [("0", ""), ("1", "")]
    for name in ports.inputs:
        forms += [(name, ""), (f"~{name}", "")]

    def join(a: int, symbol: str, b: int) -> tuple[str, str]:
        parts = (x if top in ("", symbol) else f"({x})" for x, top in (forms[a], forms[b]))
        return f" {symbol} ".join(parts), symbol

    for node, (name, a, b, kind) in enumerate(_gates(circuit, names), 1 + netlist.inputs):
        pair = [
            join(a, "&^"[kind], b),
            join(a ^ 1, "|", b ^ 1) if kind == AND else join(a ^ 1, "^", b),
        ]
        if users[node] > 1 or len(pair[0][0]) > _LONGEST_INLINED:
            flip = pair[1][0].count("~") < pair[0][0].count("~")
            yield f"{name} = {pair[flip][0]}"
            pair = [(name, ""), (f"~{name}", "")][:: -1 if flip else 1]
        forms += pair
    for name, literal in _outputs(circuit, ports.outputs):
        yield f"{name} = {forms[literal][0]}"


def _joined(lines: Iterator[str]) -> str:
    return "\n".join(lines) + "\n"


_WRITERS: dict[str, Callable[[CircuitRecord, str], str | bytes]] = {
    "blif": lambda circuit, name: _joined(_blif(circuit, name)),
    "verilog": lambda circuit, name: _joined(write_verilog(circuit, name)),
    "aiger": lambda circuit, _: write_aiger(circuit, is_binary=True),
    "aag": lambda circuit, _: write_aiger(circuit, is_binary=False).decode(),
    "c": lambda circuit, name: _joined(write_c(circuit, name)),
    "dot": lambda circuit, _: _joined(_dot(circuit)),
    "python": lambda circuit, _: _joined(_python(circuit)),
    "text": lambda circuit, _: _joined(_text(circuit)),
    "json": lambda circuit, _: write_json(circuit),
}
_ENDINGS = {
    ".blif": "blif",
    ".v": "verilog",
    ".aig": "aiger",
    ".aag": "aag",
    ".c": "c",
    ".dot": "dot",
    ".gv": "dot",
    ".py": "python",
    ".txt": "text",
    ".json": "json",
}


def kind_of(path: Path) -> str:
    check_known("circuit file ending", [path.suffix.lower()], _ENDINGS)
    return _ENDINGS[path.suffix.lower()]


def default_name(path: Path, kind: str) -> str:
    """The file's stem. A function's has more, as C's library owns such names as sqrt and div."""
    return path.stem + "_bitsliced" * (kind == "c")


def write_circuit(circuit: CircuitRecord, kind: str, name: str) -> str | bytes:
    check_known("circuit format", [kind], _WRITERS)
    return _WRITERS[kind](circuit, name)
