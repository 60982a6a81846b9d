"""Espresso's PLA format."""

import re
from typing import NamedTuple

from semgp.errors import InputError
from semgp.logic.formats.cubes import all_rows, covered_outputs, listed_rows, parse_cubes
from semgp.logic.rows import ListedRows, check_size

_UNSUPPORTED = (".mv", ".kiss", ".pair", ".symbolic", ".symbolic-output", ".names", ".latch")


class Directive(NamedTuple):
    line: int
    words: list[str]
    """Those after its keyword."""


Header = dict[str, Directive]


def read_pla(text: str) -> ListedRows:
    header, cubes = _split(text)
    inputs, outputs = _count(header, ".i"), _count(header, ".o")
    type_line, type_words = header.get(".type", Directive(0, []))
    kind = " ".join(type_words) or "fd"
    if kind not in ("f", "fd", "fr", "fdr"):
        raise InputError(f"line {type_line}: .type must be f, fd, fr or fdr, not {kind!r}")
    if ".p" in header and ".e" not in text and len(cubes) < _count(header, ".p"):
        raise InputError(
            f"line {header['.p'].line} promises more cubes than follow; is it cut short?"
        )
    rows = 1 if "r" in kind else 1 << min(inputs, 62)
    check_size(rows, inputs, outputs, f"line {header['.i'].line}: a table of {inputs} inputs")
    parsed = parse_cubes(cubes, inputs, outputs)
    input_names, output_names = (header[x].words if x in header else None for x in (".ilb", ".ob"))
    if "r" in kind:
        return listed_rows(parsed, input_names, output_names)
    return ListedRows(
        all_rows(inputs), covered_outputs(parsed, "d" in kind), input_names, output_names
    )


def _split(text: str) -> tuple[Header, dict[int, str]]:
    """The header, and the cubes by line."""
    header: Header = {}
    cubes = {}
    for number, line in enumerate(text.splitlines(), 1):
        words = line.partition("#")[0].split()
        if not words:
            continue
        if words[0] in (".e", ".end"):
            break
        if words[0] in _UNSUPPORTED:
            raise InputError(f"line {number}: {words[0]} is not part of a plain binary PLA")
        if words[0].startswith("."):
            header[words[0]] = Directive(number, words[1:])
        else:
            cubes[number] = "".join(words).replace("|", "")
    return header, cubes


def _count(header: Header, key: str) -> int:
    if key not in header:
        raise InputError(f"a PLA needs a line `{key} N`")
    line, words = header[key]
    if not re.fullmatch("[0-9]{1,9}", " ".join(words)) or (key != ".p" and not int(words[0])):
        raise InputError(f"line {line}: {key} needs one positive whole number")
    return int(words[0])
