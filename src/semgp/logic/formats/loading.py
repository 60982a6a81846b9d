"""Reading a file as a circuit, or as whichever of a circuit and a table suits it."""

from collections.abc import Sequence

from semgp.errors import InputError
from semgp.logic.formats.aiger import read_aiger
from semgp.logic.formats.blif import read_blif
from semgp.logic.formats.covers import circuit_of
from semgp.logic.formats.document import read_json
from semgp.logic.formats.kinds import CIRCUITS
from semgp.logic.formats.pla import read_pla
from semgp.logic.formats.tables import parse_rows
from semgp.logic.record import CircuitRecord
from semgp.logic.rows import ListedRows
from semgp.tables.options import Reading
from semgp.tables.text import decode


def parse_circuit(data: bytes, kind: str, encoding: str | None = None) -> CircuitRecord:
    match kind:
        case "aiger":
            return read_aiger(data)
        case "blif":
            return read_blif(decode(data, encoding))
        case "pla":
            return circuit_of(read_pla(decode(data, encoding)))
        case "json":
            return read_json(data)
        case "verilog":
            raise InputError("semgp does not read Verilog; Yosys or ABC can write it as BLIF")
    raise InputError("it is not a circuit in AIGER, BLIF, PLA or semgp's JSON")


def parse_either(
    data: bytes, kind: str, outputs: int | Sequence[str] | None, reading: Reading
) -> CircuitRecord | ListedRows:
    if kind == "pla":
        pla = read_pla(decode(data, reading.encoding))
        return pla.rows() if pla.suits_table else circuit_of(pla)
    if kind in CIRCUITS:
        return parse_circuit(data, kind, reading.encoding)
    return parse_rows(data, kind, outputs, reading)
