"""AIGER, binary and ASCII. It has only AND gates."""

import io
import re
from collections.abc import Iterator

from semgp.errors import InputError
from semgp.logic.formats.networks import HAS_LATCHES, check_limits, in_order, named
from semgp.logic.formats.wires import Ports
from semgp.logic.netlist import FALSE, Builder
from semgp.logic.record import CircuitRecord
from semgp.tables.text import decode

_CUT_SHORT = "it holds less than its header promises; is it cut short?"
_LONGEST_LINE = 200  # Bytes, for a line of numbers.


def read_aiger(data: bytes) -> CircuitRecord:
    file = io.BytesIO(data)
    header = file.readline(_LONGEST_LINE)
    if not re.fullmatch(rb"a[ia]g( +\d+){5,9}\s*", header):
        raise InputError("its first line is not an AIGER header, such as `aig 3 2 0 1 1`")
    _, inputs, latches, outputs, count, *properties = map(int, header.split()[1:])
    if latches:
        raise InputError(HAS_LATCHES)
    if any(properties):
        raise InputError("it has properties or constraints; give them as plain outputs")
    check_limits(inputs, outputs, count)
    builder, is_binary = Builder(inputs), header.startswith(b"aig")
    ports = builder.inputs if is_binary else [_numbers(file, 1)[0] for _ in range(inputs)]
    roots = [_numbers(file, 1)[0] for _ in range(outputs)]
    gates = (
        _unpacked(file, inputs, count) if is_binary else (_numbers(file, 3) for _ in range(count))
    )
    operands = {result: (a, b) for result, a, b in gates}
    defined = {*ports, *operands}
    if len(defined) < inputs + count or any(literal < 2 or literal & 1 for literal in defined):
        raise InputError("each input and gate needs an even literal of its own")
    built = {0: FALSE} | dict(zip(ports, builder.inputs, strict=True))

    def sources(literal: int) -> tuple[int, int]:
        if literal not in operands:
            raise InputError(f"literal {literal} is read, but is no input or gate")
        return operands[literal][0] & ~1, operands[literal][1] & ~1

    def resolve(literal: int) -> int:
        return built[literal & ~1] ^ (literal & 1)

    order = [*operands, *(root & ~1 for root in roots)]
    for literal in in_order(order, sources, built, "literal {}".format):
        built[literal] = builder.and_(*map(resolve, operands[literal]))
    return named(builder.finish(map(resolve, roots)), *_symbols(file, inputs, outputs))


def _numbers(file: io.BytesIO, count: int) -> list[int]:
    if not (line := file.readline(_LONGEST_LINE)):
        raise InputError(_CUT_SHORT)
    words = line.split()
    if len(words) != count or not all(word.isdigit() for word in words):
        wanted = "a literal" if count == 1 else "a gate's three literals"
        raise InputError(f"{line.strip().decode('latin-1')!r:.40} stands in place of {wanted}")
    return [int(word) for word in words]


def _unpacked(file: io.BytesIO, inputs: int, count: int) -> Iterator[list[int]]:
    """A binary gate is two differences, each in groups of seven bits."""

    def gap() -> int:
        value = 0
        for shift in range(0, 35, 7):
            if not (byte := file.read(1)):
                raise InputError(_CUT_SHORT)
            value |= (byte[0] & 0x7F) << shift
            if byte[0] < 0x80:
                return value
        raise InputError("its gates are damaged")

    for node in range(1 + inputs, 1 + inputs + count):
        high = 2 * node - gap()
        yield [2 * node, high, high - gap()]


def _symbols(file: io.BytesIO, inputs: int, outputs: int) -> tuple[list[str], list[str]]:
    names = {b"i": [f"x{k}" for k in range(inputs)], b"o": [f"y{k}" for k in range(outputs)]}
    for line in file:
        if not (match := re.fullmatch(rb"([io])(\d{1,9}) (.+?)\r?\n?", line)):
            break  # The comments begin.
        role, place, name = match.groups()
        if int(place) >= len(names[role]):
            raise InputError(f"it names a port {(role + place).decode()} that it does not have")
        names[role][int(place)] = name.decode() if name.isascii() else decode(name)
    return names[b"i"], names[b"o"]


class _AndsOnly(Builder):
    def xor(self, a: int, b: int) -> int:
        return self.or_(self.and_(a, b ^ 1), self.and_(a ^ 1, b))


def write_aiger(circuit: CircuitRecord, is_binary: bool) -> bytes:
    """Each XOR becomes three ANDs."""
    builder, ports = _AndsOnly(circuit.netlist.inputs), Ports(circuit, r"[\x00-\x1f]")
    inputs, gates, outputs = builder.finish(builder.include(circuit.netlist))
    sizes = f"{inputs + len(gates)} {inputs} 0 {len(outputs)} {len(gates)}"
    header = [f"aig {sizes}"] if is_binary else [f"aag {sizes}", *builder.inputs]
    data = bytearray("".join(f"{line}\n" for line in (*header, *outputs)).encode())
    for node, (low, high, _) in enumerate(gates.tolist(), 1 + inputs):
        if not is_binary:
            data += b"%d %d %d\n" % (2 * node, high, low)
            continue
        for gap in (2 * node - high, high - low):
            while gap > 0x7F:
                data.append(gap & 0x7F | 0x80)
                gap >>= 7
            data.append(gap)
    for role, names in (("i", ports.inputs), ("o", ports.outputs)):
        data += "".join(f"{role}{k} {name}\n" for k, name in enumerate(names)).encode()
    return bytes(data)
