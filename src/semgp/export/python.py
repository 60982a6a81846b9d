"""A Python module that needs only NumPy."""

import collections
from collections.abc import Callable

from semgp.export.listing import Language, last_readers, listing
from semgp.expr.graph import Graph
from semgp.model.columns import Column
from semgp.model.record import ModelRecord

_FEW_PARTS = 50
_OPENING = '''"""A model exported by semgp. An undefined result is NaN or None."""

import numpy as np


def nonzero(x):
    return np.where(x == 0, np.nan, x)
'''
_READERS = {
    "date": """

def days(values):
    moments = [None if x != x else x for x in np.asarray(values).astype(object).flat]
    values = values if np.asarray(values).dtype.kind == "M" else moments
    return (np.asarray(values, "datetime64[us]") - np.datetime64(0, "D")) / np.timedelta64(1, "D")
""",
    "category": '''

def codes(values, levels, empty_texts, empty_code, is_cased):
    """Each value's place among the levels, or -1 if it is new."""

    def code(x):
        if x is None or str(x) == "<NA>" or x != x:
            return empty_code
        label = str(x).removesuffix(".0") if isinstance(x, (float, np.floating)) else str(x)
        if (label := label.strip(" \\t\\xa0")) in empty_texts:
            return empty_code
        return levels.get(label if is_cased else label.lower(), -1)

    return np.array([code(x) for x in values], float)
''',
}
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

    kinds = {model.columns[k].kind for k in model.graph.columns}
    any_column = ascii(model.variables[0]) if model.variables else "next(iter(columns))"
    parts = [
        _OPENING,
        *(text for kind, text in _READERS.items() if kind in kinds),
        _function("formulas(columns)", model.graph, read, f"len(columns[{any_column}])"),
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
    result = listing(graph, Language("python", repr, read, "v{}".format, names_leaves=True))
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
    values = f"columns[{column.name!a}]"
    if column.kind == "category":
        empty = f"{column.empty_texts!a}, float('{column.empty_code}')"
        return f"codes({values}, {column.codes!a}, {empty}, {column.is_cased})"
    return f"days({values})" if column.kind == "date" else f"np.asarray({values}, float)"
