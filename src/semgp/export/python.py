"""A Python module that needs only NumPy and the standard library."""

import collections
from collections.abc import Callable

from semgp.export.listing import Language, last_readers, listing
from semgp.expr.graph import Graph
from semgp.model.columns import Column
from semgp.model.record import ModelRecord

_FEW_PARTS = 50
_OPENING = '''"""A model exported by semgp. An undefined result is NaN or None."""

import datetime as dt
import math

import numpy as np


def nonzero(x):
    return np.where(x == 0, np.nan, x)


def is_empty(x):
    return x is None or str(x) in ("", "<NA>") or x != x
'''
_NUMBERS = """

def numbers(values):
    if (values := np.asarray(values)).dtype.kind not in "biuf":
        values = [np.nan if is_empty(x) else x for x in values]
    return np.asarray(values, float)
"""
_DAYS = '''

def days(values):
    """A duration's length, or a date's time since 1970. A date without a time zone is in UTC."""

    def count(x):
        if is_empty(x):
            return np.nan
        if isinstance(x, (dt.timedelta, np.timedelta64)):
            return x / np.timedelta64(86_400_000_000, "us")
        if not isinstance(x, (str, dt.date, np.datetime64)):
            return x
        moment = dt.datetime.fromisoformat(str(x).strip())
        return moment.replace(tzinfo=moment.tzinfo or dt.timezone.utc).timestamp() / 86_400

    if (values := np.asarray(values)).dtype.kind in "Mm":
        return (values - np.zeros(1, values.dtype)) / np.timedelta64(1, "D")
    return np.array([count(x) for x in values], float)
'''
_CODES = '''

def codes(values, levels, empty_texts, empty_code, is_cased):
    """Each value's place among the levels, or -1 if it is new."""

    def code(x):
        if is_empty(x):
            return empty_code
        label = str(x).removesuffix(".0") if isinstance(x, (float, np.floating)) else str(x)
        if (label := label.strip(" \\t\\xa0")) in empty_texts:
            return empty_code
        return levels.get(label if is_cased else label.lower(), -1)

    return np.array([code(x) for x in values], float)
'''
_READERS = {"number": _NUMBERS, "date": _DAYS, "duration": _DAYS, "category": _CODES}
_VALUES = '''

def predict(columns):
    """`columns` maps each column's name to its values."""
    return {values}[:, 0]
'''
_CLASSES = '''

def predict_proba(columns):
    """`columns` maps each column's name to its values. The result has a column for each class."""
    return inverse_link(formulas(columns))


def predict(columns):
    scores = formulas(columns)
    scores = np.hstack([-scores, scores]) if len(CLASSES) == 2 else scores
    labels, undefined = np.array(CLASSES)[scores.argmax(axis=1)], np.isnan(scores[:, 0])
    return np.where(undefined, None, labels) if undefined.any() else labels
'''


def write(model: ModelRecord) -> str:
    def read(k: int) -> str:
        return _reader(model.columns[k])

    used = [model.columns[k] for k in model.graph.columns]
    any_column = _lookup(used[0]) if used else "columns[next(iter(columns))]"
    parts = [
        _OPENING,
        *dict.fromkeys(_READERS[column.kind] for column in used),
        _function("formulas(columns)", model.graph, read, f"len({any_column})"),
    ]
    values = "formulas(columns)"
    if model.has_link:
        values, score = f"inverse_link({values})", "scores[:, {}]".format
        parts.append(_function("inverse_link(scores)", model.link_graph, score, "len(scores)"))
    if model.classes:
        return "".join([*parts, f"\n\nCLASSES = {list(model.classes)!a}\n{_CLASSES}"])
    return "".join([*parts, _VALUES.format(values=values)])


def _function(signature: str, graph: Graph, read: Callable[[int], str], row_count: str) -> str:
    """A function that returns a column for each output, with NaN across a row that is undefined."""
    result = listing(graph, Language(("python",), repr, read, "v{}".format, names_leaves=True))
    finished = collections.defaultdict(list)
    if len(result.assignments) > _FEW_PARTS:  # Each holds a whole column.
        for number, reader in last_readers(result).items():
            finished[reader].append(f"v{number}")
    lines = [f"\n\ndef {signature}:", '    with np.errstate(all="ignore"):']
    for number, text, _ in result.assignments:
        lines.append(f"        v{number} = {text}")
        if number in finished:
            lines.append(f"        del {', '.join(finished[number])}")
    lines += [
        f"        values = np.empty(({row_count}, {len(result.outputs)}))",
        *(f"        values[:, {k}] = {text}" for k, text in enumerate(result.outputs)),
        "    return np.where(np.isfinite(values).all(axis=1, keepdims=True), values, np.nan)\n",
    ]
    return "\n".join(lines)


def _reader(column: Column) -> str:
    values = _lookup(column)
    if column.kind == "category":
        empty = f"{column.empty_texts!a}, {column.empty_code}"
        return f"codes({values}, {column.codes!a}, {empty}, {column.is_cased})"
    return f"days({values})" if column.is_time else f"numbers({values})"


def _lookup(column: Column) -> str:
    """The column's values, under its name or else as the training table spelled that."""
    if column.label == column.name:
        return f"columns[{column.name!a}]"
    return f"columns[{column.name!a} if {column.name!a} in columns else {column.label!a}]"
