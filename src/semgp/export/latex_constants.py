"""A law's constants, typeset: their symbols, their values with errors, and each group's."""

import itertools
import math
import re
from collections.abc import Callable, Iterator

from semgp.model.parameters import Parameter, group_rows, parameter_rows
from semgp.model.record import ModelRecord

_COLUMNS_A_TABLE = 3


def symbols(model: ModelRecord, write_text: Callable[[str], str]) -> list[str]:
    """Each parameter as the law shows it. One that differs by group has that column below it."""
    written = [_symbol(x.name, write_text) for x in parameter_rows(model)]
    if groups := model.groups:
        for k in groups.varying:
            written[k] = f"{{{written[k]}}}_{{{write_text(model.columns[groups.column].name)}}}"
    return written


def blocks(model: ModelRecord, write_text: Callable[[str], str]) -> Iterator[str]:
    """The parameters' values, and then tables of the groups', a few parameters in each."""
    typical, groups = parameter_rows(model), model.groups
    shared = [x for k, x in enumerate(typical) if not (groups and k in groups.varying)]
    if shared:
        yield environment("aligned", [_assignment(x, write_text) for x in shared])
    if not groups:
        return
    rows = [(write_text(level), own) for level, own in group_rows(model).items()]
    rows.append((r"\textit{any other}", usual := [typical[k] for k in groups.varying]))
    for places in itertools.batched(range(len(usual)), _COLUMNS_A_TABLE, strict=False):
        header = [_heading(usual[k], write_text) for k in places]
        lines = [" & ".join([write_text(model.columns[groups.column].name), *header])]
        lines += [" & ".join([label, *(_value(own[k]) for k in places)]) for label, own in rows]
        lines[1] = rf"\hline {lines[1]}"
        yield environment("array", lines, f"{{l{'c' * len(places)}}}")


def environment(name: str, rows: list[str], arguments: str = "", gap: str = "") -> str:
    lines = f" \\\\{gap}\n".join(rows)
    return f"\\begin{{{name}}}{arguments}\n{lines}\n\\end{{{name}}}"


def _symbol(name: str, write_text: Callable[[str], str]) -> str:
    if found := re.fullmatch("([A-Za-z])([0-9]*)", name):
        return f"{found[1]}_{{{found[2]}}}" if found[2] else name
    return write_text(name)


def _assignment(parameter: Parameter, write_text: Callable[[str], str]) -> str:
    value = _value(parameter)
    if parameter.unit not in ("", "1"):
        value = rf"({value})\,{write_text(parameter.unit)}"
    return f"{_symbol(parameter.name, write_text)} &= {value}"


def _heading(parameter: Parameter, write_text: Callable[[str], str]) -> str:
    unit = "" if parameter.unit in ("", "1") else rf"\;({write_text(parameter.unit)})"
    return _symbol(parameter.name, write_text) + unit


def _value(parameter: Parameter) -> str:
    value, error = (re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", x) for x in parameter.texts)
    if not parameter.stderr > 0:
        return value
    return rf"{value} \pm {r'\infty' if parameter.stderr == math.inf else error}"
