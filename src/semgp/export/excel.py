"""One spreadsheet formula for row 2, with the model's columns in order from column A."""

import itertools
import math
import re
from collections.abc import Iterable
from typing import Any

from semgp.errors import InputError
from semgp.export.listing import Form, Language, listing
from semgp.export.lookups import Lookup, lookups_in, size_with
from semgp.expr.numbers import decimal
from semgp.model.columns import Column
from semgp.model.record import ModelRecord
from semgp.tables.spelling import TRUTH

MAX_LENGTH, MAX_NESTING, MAX_TEXT = 8192, 64, 255


def write(model: ModelRecord) -> str:
    graph = model.written_graph
    lookups = lookups_in(graph)
    if size_with(graph, lookups) <= MAX_LENGTH / 2:
        texts = {at: _lookup(model.columns[x.column], x) for at, x in lookups.items()}
        forms = {place: Form(text) for place, text in texts.items() if text}
        formula = "=" + _result(model, listing(graph, _language(model), forms).outputs)
        if len(formula) <= MAX_LENGTH and _nesting(formula) <= MAX_NESTING:
            return formula
    raise InputError(
        f"this model does not fit in an Excel formula ({MAX_LENGTH:,} characters, {MAX_NESTING} "
        "levels); pick a smaller size, or export it to python, c, sql or onnx"
    )


def cell(column: int) -> str:
    letters, rest = "", column + 1
    while rest:
        rest, letter = divmod(rest - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}2"


def _language(model: ModelRecord) -> Language:
    def read(k: int) -> str:
        # A day's serial number depends on the workbook's date system.
        offset = "-DATE(1970,1,1)" if model.columns[k].kind == "date" else "+0"
        return f'IF({cell(k)}="",NA(),{cell(k)}{offset})'  # An empty cell would count as 0.

    return Language(
        ("excel",),
        number=_number,
        column=read,
        temporary=str,
        test=lambda k, code: _test(cell(k), model.columns[k], code),
        longest=math.inf,
        cheap=math.inf,
    )


def _nesting(formula: str) -> int:
    brackets = re.findall(r"[()]", re.sub(r'"[^"]*"', "", formula))
    return max(itertools.accumulate(1 if each == "(" else -1 for each in brackets), default=0)


def _result(model: ModelRecord, scores: list[str]) -> str:
    """The prediction or the likeliest label, given the text of each formula."""
    if not model.classes:
        return scores[0]
    labels = list(map(_literal, model.classes))
    if len(scores) == 1:
        return f"IF({scores[0]}>0,{labels[1]},{labels[0]})"
    listed, places = ",".join(scores), ",".join(str(k + 1) for k in range(len(scores)))
    return f"CHOOSE(MATCH(MAX({listed}),CHOOSE({{{places}}},{listed}),0),{','.join(labels)})"


def _number(value: float) -> str:
    return decimal(value).upper()


def _test(place: str, column: Column, code: int) -> str:
    label = _label(place, [level := column.levels[code]])
    if level is None:
        return f"IF({_is_empty(label, column)},1,0)"
    return f"IF({_is_empty(label, column)},0,IF({_equals(label, _trimmed(level), column)},1,0))"


def _lookup(column: Column, lookup: Lookup) -> str | None:
    """A pick from an array, or None if a label cannot stand in one. MATCH would read wildcards."""
    levels = {code: x for code in lookup.values if (x := column.levels[code]) is not None}
    if not levels or any("\n" in x or len(x) > MAX_TEXT // 2 for x in levels.values()):
        return None
    label = _label(cell(lookup.column), levels.values())
    matches = _equals(label, _array(map(_trimmed, levels.values())), column)
    place = f"1+SUMPRODUCT({matches}*{_array(map(str, range(1, len(levels) + 1)))})"
    values = [lookup.typical, *(lookup.values[code] for code in levels)]
    text = f"INDEX({_array(map(_number, values))},1,{place})"
    mistakable = {column.codes.get(column.key(word)) for word in column.empty_texts}  # NA, for Na.
    if {column.empty_code, *mistakable}.isdisjoint(lookup.values):
        return text
    if_empty = _number(lookup.values.get(column.empty_code, lookup.typical))
    return f"IF({_is_empty(label, column)},{if_empty},{text})"


def _array(items: Iterable[str]) -> str:
    return f"{{{','.join(items)}}}"


def _label(place: str, levels: Iterable[str | None]) -> str:
    """The cell as text. LibreOffice would have 1 for true, and Excel would translate it."""
    if any(str(level).lower() in TRUTH for level in levels):
        return f'IF(ISLOGICAL({place}),IF({place},"True","False"),TRIM({place}))'
    return f"TRIM({place})"


def _is_empty(label: str, column: Column) -> str:
    listed = _literal("|".join(["", *column.empty_texts, ""]))
    return f'ISNUMBER(FIND("|"&{label}&"|",{listed}))'


def _equals(label: str, wanted: str, column: Column) -> str:
    key, wanted = (x if column.is_cased else f"LOWER({x})" for x in (label, wanted))
    return f"EXACT({key},{wanted})"


def _trimmed(level: str) -> str:
    """A level as TRIM leaves it."""
    return _literal(re.sub(" +", " ", level))


def _literal(value: Any) -> str:
    if not isinstance(value, str):
        return str(value).upper()
    step = MAX_TEXT // 2  # A character may count as two.
    pieces = (value[start : start + step] for start in range(0, len(value) or 1, step))
    escaped = (piece.replace('"', '""').replace("\n", '"&CHAR(10)&"') for piece in pieces)
    return "&".join(f'"{piece}"' for piece in escaped)
