"""One SQL query over a table `data`, in what SQLite and DuckDB have in common.

Named parts are worked out in steps, each a materialised table, or engines would expand them again.
"""

import collections
import dataclasses
from collections.abc import Iterator

from semgp.errors import InputError
from semgp.export.listing import Language, Listing, listing, unused_prefix
from semgp.export.sql_cells import identifier, is_readable, literal, value_of
from semgp.model.record import ModelRecord

MAX_STEPS, MAX_WIDTH = 900, 1900  # Just inside DuckDB's limit on depth and SQLite's on columns.
_FEW_PARTS = 300
_LARGEST = "1.7976931348623157e308"


def write(model: ModelRecord) -> str:
    if len({name.lower() for name in model.variables}) < len(model.variables):
        raise InputError("SQL cannot tell apart column names that differ only in case; rename one")
    prefix = unused_prefix(column.name for column in model.columns) + "v"
    language = Language(
        "sql",
        number=_number,
        column=lambda k: value_of(model.columns[k], model.graph.tested_levels(k)),
        temporary=lambda k: f"{prefix}{k}",
        longest=60,
        names_leaves=True,
        cheap=4,  # Naming every small shared part would carry thousands of columns along.
    )
    result = listing(model.graph, language)
    scores = [f"{prefix}alue{k}" for k in range(len(result.outputs))]
    selections = [*_steps(result, prefix), ["*", *map("{} AS {}".format, result.outputs, scores)]]
    conditions = [f"ABS({score}) <= {_LARGEST}" for score in scores]
    used = (model.columns[k] for k in model.graph.columns)
    if checks := [is_readable(column) for column in used if column.kind != "category"]:
        conditions.append(flag := f"{prefix}alid")
        selections[0].append(f"{_all_of(checks)} AS {flag}")
        for selection in selections[1:]:
            selection += [] if "*" in selection else [flag]
    link_language = dataclasses.replace(
        language,
        column=scores.__getitem__,
        temporary=lambda k: f"{prefix}link{k}",
        names_leaves=False,
        cheap=1,
    )
    linked = listing(model.link_graph, link_language)
    selections += _steps(linked, f"{prefix}link", keeps_columns=True)
    if not model.classes and linked.outputs != scores:
        conditions.append(f"ABS({linked.outputs[0]}) <= {_LARGEST}")
    return _query(selections, _results(model, scores, linked.outputs, " AND ".join(conditions)))


def _all_of(conditions: list[str]) -> str:
    """The conditions joined by AND, in halves, as engines limit the depth of an expression."""
    if len(conditions) <= 50:
        return "\n      AND ".join(conditions)
    half = len(conditions) // 2
    return f"({_all_of(conditions[:half])}) AND ({_all_of(conditions[half:])})"


def _query(selections: list[list[str]], results: list[str]) -> str:
    if len(selections) > MAX_STEPS or max(map(len, selections)) > MAX_WIDTH:
        raise InputError(
            f"this model needs more than {MAX_STEPS} steps or {MAX_WIDTH} columns, which is beyond "
            "SQL engines; export it to python, c or onnx, or fit fewer generations"
        )
    source, steps = "data", []
    for k, selection in enumerate(selections, 1):
        columns = ",\n    ".join(selection)
        steps.append(f"step{k} AS MATERIALIZED (\n  SELECT {columns}\n  FROM {source})")
        source = f"step{k}"
    return "WITH {}\nSELECT {}\nFROM {}\n".format(",\n".join(steps), ",\n  ".join(results), source)


def _steps(result: Listing, prefix: str, keeps_columns: bool = False) -> Iterator[list[str]]:
    """The columns that each step selects. A part comes as late as it can, but data is read at once.

    With few parts, or `keeps_columns`, every column is carried along for the last SELECT to name.
    """
    early = dict.fromkeys(result.output_reads, 0)  # Steps before the end.
    needed_until = dict.fromkeys(result.output_reads, -1)
    for number, _, reads in reversed(result.assignments):
        for read in reads if number in early else ():
            early[read] = max(early.get(read, 0), early[number] + 1)
            needed_until[read] = min(needed_until.get(read, early[number]), early[number])
    first, by_step = max(early.values(), default=-1), collections.defaultdict(list)
    for number, text, reads in result.assignments:
        if number in early:
            by_step[early[number] if reads else first].append((number, text))
    alive: list[int] = []
    keeps_all = keeps_columns or len(early) <= _FEW_PARTS
    for step in range(first, -1, -1)[: MAX_STEPS + 1]:
        alive = [number for number in alive if needed_until[number] < step]
        carried = ["*"] if keeps_all else [f"{prefix}{number}" for number in alive]
        yield carried + [f"{text} AS {prefix}{number}" for number, text in by_step[step]]
        alive += [number for number, _ in by_step[step]]


def _results(
    model: ModelRecord, scores: list[str], linked: list[str], is_defined: str
) -> list[str]:
    """The last SELECT's columns. `linked` is the prediction, or each class's chance."""
    if not model.classes:
        return [f"CASE WHEN {is_defined} THEN {linked[0]} END AS prediction"]
    scores = [f"-{scores[0]}", scores[0]] if len(scores) == 1 else scores
    choices = []
    for k, (score, label) in enumerate(zip(scores, model.classes, strict=True)):
        beats_the_rest = " AND ".join(f"{score} >= {other}" for other in scores[k + 1 :])
        choices.append(f"WHEN {beats_the_rest or '1 = 1'} THEN {literal(label)}")
    results = {"prediction": f"CASE {' '.join(choices)} END"}
    for chance, label in zip(linked, model.classes, strict=True):
        results[identifier(f"probability_{label}")] = chance
    return [f"CASE WHEN {is_defined} THEN {text} END AS {name}" for name, text in results.items()]


def _number(value: float) -> str:
    """A number with an exponent, so that no engine takes it for an integer or a decimal."""
    return repr(value) if "e" in repr(value) else repr(value).removesuffix(".0") + "e0"
