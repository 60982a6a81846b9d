"""One spreadsheet formula for row 2, with the model's columns in order from column A."""

import itertools
import math
import re
from typing import Any

from semgp.errors import InputError
from semgp.export.listing import Language, listing
from semgp.expr.numbers import decimal
from semgp.model.columns import Column
from semgp.model.record import ModelRecord
from semgp.tables.spelling import TRUTH

MAX_LENGTH, MAX_NESTING, MAX_TEXT = 8192, 64, 255


def write(model: ModelRecord) -> str:
    if model.size <= MAX_LENGTH / 2:
        formula = "=" + _result(model, listing(model.written_graph, _language(model)).outputs)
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
        number=lambda x: decimal(x).upper(),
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


def _test(place: str, column: Column, code: int) -> str:
    label, level = f"TRIM({place})", column.levels[code]
    if str(level).lower() in TRUTH:  # As text, LibreOffice has 1 for true, and Excel translates it.
        label = f'IF(ISLOGICAL({place}),IF({place},"True","False"),{label})'
    listed = _literal("|".join(["", *column.empty_texts, ""]))
    is_empty = f'ISNUMBER(FIND("|"&{label}&"|",{listed}))'
    if level is None:
        return f"IF({is_empty},1,0)"
    wanted = _literal(re.sub(" +", " ", level))  # As TRIM leaves it.
    key, wanted = (x if column.is_cased else f"LOWER({x})" for x in (label, wanted))
    return f"IF({is_empty},0,IF(EXACT({key},{wanted}),1,0))"


def _literal(value: Any) -> str:
    if not isinstance(value, str):
        return str(value).upper()
    step = MAX_TEXT // 2  # A character may count as two.
    pieces = (value[start : start + step] for start in range(0, len(value) or 1, step))
    escaped = (piece.replace('"', '""').replace("\n", '"&CHAR(10)&"') for piece in pieces)
    return "&".join(f'"{piece}"' for piece in escaped)
