"""Espresso's PLA format."""

import re
from typing import NamedTuple

from semgp.errors import InputError
from semgp.logic.formats.cubes import Cubes, all_rows, covered_outputs, listed_rows, parse_cubes
from semgp.logic.formats.networks import check_limits
from semgp.logic.rows import DONT_CARE, ListedRows, check_size, most_rows

_NARROW = 16  # Inputs.
_UNSUPPORTED = (".mv", ".kiss", ".pair", ".symbolic", ".symbolic-output", ".names", ".latch")


class Directive(NamedTuple):
    line: int
    words: list[str]
    """Those after its keyword."""


Header = dict[str, Directive]


class Pla(NamedTuple):
    kind: str
    """f, fd, fr or fdr."""
    cubes: Cubes
    input_names: list[str]
    output_names: list[str]
    width_line: int

    @property
    def suits_table(self) -> bool:
        """Whether it is narrow, or lists single rows: a sample, or much of a whole table."""
        (count, inputs), outputs = self.cubes.inputs.shape, len(self.output_names)
        is_listed = count > 0 and DONT_CARE not in self.cubes.inputs
        rows = count if is_listed and "r" in self.kind else 1 << inputs
        is_dense = is_listed and 16 * count >= rows
        return (inputs <= _NARROW or is_dense) and rows <= most_rows(inputs, outputs)

    def rows(self) -> ListedRows:
        names = self.input_names, self.output_names
        inputs, outputs = map(len, names)
        count = 1 if "r" in self.kind else 1 << min(inputs, 62)
        check_size(count, inputs, outputs, f"line {self.width_line}: a table of {inputs} inputs")
        if "r" in self.kind:
            return listed_rows(self.cubes, *names)
        return ListedRows(all_rows(inputs), covered_outputs(self.cubes, "d" in self.kind), *names)


def read_pla(text: str) -> Pla:
    header, lines = _split(text)
    inputs, outputs = _count(header, ".i"), _count(header, ".o")
    check_limits(inputs, outputs, 0)
    cubes = _unwrapped(lines, inputs + outputs)
    type_line, type_words = header.get(".type", Directive(0, []))
    kind = " ".join(type_words) or "fd"
    if kind not in ("f", "fd", "fr", "fdr"):
        raise InputError(f"line {type_line}: .type must be f, fd, fr or fdr, not {kind!r}")
    if ".p" in header and ".e" not in text and len(cubes) < _count(header, ".p"):
        raise InputError(
            f"line {header['.p'].line} promises more cubes than follow; is it cut short?"
        )
    names = _names(header, ".ilb", "x", inputs), _names(header, ".ob", "y", outputs)
    return Pla(kind, parse_cubes(cubes, inputs, outputs), *names, header[".i"].line)


def _unwrapped(lines: dict[int, str], width: int) -> dict[int, str]:
    """A cube may go on over several lines. It ends where one does."""
    cubes, first = dict[int, str](), 0
    for number, line in lines.items():
        if first in cubes and len(cubes[first]) + len(line) <= width:
            cubes[first] += line
        else:
            cubes[first := number] = line
    return cubes


def _names(header: Header, key: str, stem: str, count: int) -> list[str]:
    line, names = header.get(key, Directive(0, []))
    if len(names) > count:
        raise InputError(f"line {line}: there are {count} columns but {len(names)} names")
    return names + [f"{stem}{k}" for k in range(len(names), count)]


def _split(text: str) -> tuple[Header, dict[int, str]]:
    """The header, and the other lines by number. Words before the header are a title."""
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
        elif header or not re.match(r"[^\W\d]", words[0]):
            cubes[number] = "".join(words).replace("|", "")
    return header, cubes


def _count(header: Header, key: str) -> int:
    if key not in header:
        raise InputError(f"a PLA needs a line `{key} N`")
    line, words = header[key]
    if not re.fullmatch("[0-9]{1,9}", " ".join(words)) or (key != ".p" and not int(words[0])):
        raise InputError(f"line {line}: {key} needs one positive whole number")
    return int(words[0])
