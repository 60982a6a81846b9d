"""Writing circuits. Ports keep their names, as far as each format can spell them."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from semgp.errors import check_known
from semgp.logic.netlist import AND, XOR, Builder
from semgp.logic.record import CircuitRecord

FORMAT, VERSION = "semgp-circuit", 1
_LONGEST_INLINED = 60  # Characters.


class _Wires:
    """A distinct name for every port and gate. `illegal` matches characters to replace."""

    def __init__(self, circuit: CircuitRecord, illegal: str) -> None:
        ports = [*circuit.input_names, *circuit.output_names]
        legal = [re.sub(illegal, "_", name) or "_" for name in ports]
        self._taken = {name for name, given in zip(legal, ports, strict=True) if name == given}
        names = [
            name if name == given else self._fresh(name)
            for name, given in zip(legal, ports, strict=True)
        ]
        self.inputs, self.outputs = names[: circuit.netlist.inputs], names[circuit.netlist.inputs :]
        self.gates = [self._fresh(f"g{k + 1}") for k in range(circuit.gates)]
        self.nodes = [self._fresh("zero"), *self.inputs, *self.gates]

    def _fresh(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def _gates(circuit: CircuitRecord, names: Sequence[str]) -> Iterator[tuple[str, int, int, int]]:
    for name, (a, b, kind) in zip(names, circuit.netlist.gates.tolist(), strict=True):
        yield name, a, b, kind


def _outputs(circuit: CircuitRecord, names: Sequence[str]) -> Iterator[tuple[str, int]]:
    return zip(names, circuit.netlist.outputs.tolist(), strict=True)


def _blif(circuit: CircuitRecord) -> Iterator[str]:
    wires = _Wires(circuit, r"[\s#\\=\x00-\x1f]|^\.")
    yield f".model circuit\n.inputs {' '.join(wires.inputs)}\n.outputs {' '.join(wires.outputs)}"
    for name, a, b, kind in _gates(circuit, wires.gates):
        yield f".names {wires.nodes[a >> 1]} {wires.nodes[b >> 1]} {name}"
        yield "01 1\n10 1" if kind == XOR else f"{~a & 1}{~b & 1} 1"
    for name, literal in _outputs(circuit, wires.outputs):
        if literal > 1:
            yield f".names {wires.nodes[literal >> 1]} {name}\n{~literal & 1} 1"
        else:
            yield f".names {name}" + "\n1" * literal
    yield ".end"


def _verilog(circuit: CircuitRecord) -> Iterator[str]:
    wires = _Wires(circuit, r"[^A-Za-z0-9_\[\].$/<>]")

    def escaped(name: str) -> str:
        # Every keyword is in lower case and has two letters or more. Escaping changes no name.
        is_plain = re.fullmatch(r"[A-Z_]\w*|[a-z]\d*", name)
        return name if is_plain else f"\\{name} "

    def spell(literal: int) -> str:
        if literal < 2:
            return f"1'b{literal}"
        return "~" * (literal & 1) + escaped(wires.nodes[literal >> 1])

    yield f"module circuit({', '.join(map(escaped, wires.inputs + wires.outputs))});"
    for role, names in (("input", wires.inputs), ("output", wires.outputs), ("wire", wires.gates)):
        yield from (f"  {role} {escaped(name)};" for name in names)
    for name, a, b, kind in _gates(circuit, wires.gates):
        yield f"  assign {escaped(name)} = {spell(a)} {'&^'[kind]} {spell(b)};"
    for name, literal in _outputs(circuit, wires.outputs):
        yield f"  assign {escaped(name)} = {spell(literal)};"
    yield "endmodule"


def _dot(circuit: CircuitRecord) -> Iterator[str]:
    def label(name: str) -> str:
        return json.dumps(name.replace("&", "&amp;"), ensure_ascii=False)

    def edge(literal: int, head: str) -> str:
        return f"  n{literal >> 1} -> {head}{' [arrowhead=odot]' * (literal & 1)};"

    yield "digraph circuit {\n  rankdir=LR;"
    if (circuit.netlist.outputs < 2).any():
        yield '  n0 [label="0", shape=plain];'
    for k, name in enumerate(circuit.input_names, 1):
        yield f"  n{k} [label={label(name)}, shape=box];"
    first = 1 + circuit.netlist.inputs
    for name, a, b, kind in _gates(circuit, [f"n{first + k}" for k in range(circuit.gates)]):
        yield from (f"  {name} [label={('AND', 'XOR')[kind]}];", edge(a, name), edge(b, name))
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
    """Equations with & | ^ and ~. A gate gets a name only if it is shared or long."""
    wires, netlist = _Wires(circuit, r"[\x00-\x1f]"), circuit.netlist
    users = [0] * len(wires.nodes)
    for literal in [*netlist.gates[:, :2].ravel().tolist(), *netlist.outputs.tolist()]:
        users[literal >> 1] += 1
    # Each literal's text, and the operator that joins it at the top.
    forms = [("0", ""), ("1", "")]
    for name in wires.inputs:
        forms += [(name, ""), (f"~{name}", "")]

    def join(a: int, symbol: str, b: int) -> tuple[str, str]:
        parts = (x if top in ("", symbol) else f"({x})" for x, top in (forms[a], forms[b]))
        return f" {symbol} ".join(parts), symbol

    for node, (name, a, b, kind) in enumerate(_gates(circuit, wires.gates), 1 + netlist.inputs):
        pair = [
            join(a, "&^"[kind], b),
            join(a ^ 1, "|", b ^ 1) if kind == AND else join(a ^ 1, "^", b),
        ]
        if users[node] > 1 or len(pair[0][0]) > _LONGEST_INLINED:
            flip = pair[1][0].count("~") < pair[0][0].count("~")
            yield f"{name} = {pair[flip][0]}"
            pair = [(name, ""), (f"~{name}", "")][:: -1 if flip else 1]
        forms += pair
    for name, literal in _outputs(circuit, wires.outputs):
        yield f"{name} = {forms[literal][0]}"


def _json(circuit: CircuitRecord) -> Iterator[str]:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "inputs": circuit.input_names,
        "gates": [[("and", "xor")[kind], a, b] for a, b, kind in circuit.netlist.gates.tolist()],
        "outputs": dict(_outputs(circuit, circuit.output_names)),
        "held_out_accuracy": circuit.held_out_accuracy,
    }
    yield json.dumps(document)


def _aiger(circuit: CircuitRecord) -> bytes:
    """The format has only AND gates, so each XOR becomes three."""

    class AndsOnly(Builder):
        def xor(self, a: int, b: int) -> int:
            return self.or_(self.and_(a, b ^ 1), self.and_(a ^ 1, b))

    builder, wires = AndsOnly(circuit.netlist.inputs), _Wires(circuit, r"[\x00-\x1f]")
    inputs, gates, outputs = builder.finish(builder.include(circuit.netlist))
    header = [
        f"aig {inputs + len(gates)} {inputs} 0 {len(outputs)} {len(gates)}",
        *map(str, outputs),
    ]
    body = bytearray()
    for node, (low, high, _) in enumerate(gates.tolist(), 1 + inputs):
        for gap in (2 * node - high, high - low):
            while gap > 0x7F:
                body.append(gap & 0x7F | 0x80)
                gap >>= 7
            body.append(gap)
    symbols = [
        f"{role}{k} {name}\n"
        for role, names in (("i", wires.inputs), ("o", wires.outputs))
        for k, name in enumerate(names)
    ]
    return ("\n".join(header) + "\n").encode() + body + "".join(symbols).encode()


_TEXT_WRITERS: dict[str, Callable[[CircuitRecord], Iterator[str]]] = {
    "blif": _blif,
    "verilog": _verilog,
    "dot": _dot,
    "python": _python,
    "text": _text,
    "json": _json,
}
_ENDINGS = {
    ".blif": "blif",
    ".v": "verilog",
    ".aig": "aiger",
    ".dot": "dot",
    ".gv": "dot",
    ".py": "python",
    ".txt": "text",
    ".json": "json",
}


def kind_of(path: Path) -> str:
    check_known("circuit file ending", [path.suffix.lower()], _ENDINGS)
    return _ENDINGS[path.suffix.lower()]


def write_circuit(circuit: CircuitRecord, kind: str) -> str | bytes:
    check_known("circuit format", [kind], [*_TEXT_WRITERS, "aiger"])
    return _aiger(circuit) if kind == "aiger" else "\n".join(_TEXT_WRITERS[kind](circuit)) + "\n"
