"""One SQL query over a table `data`, in what SQLite and DuckDB have in common.

Named parts are worked out in steps, each a materialised table, or engines would expand them again.
"""

import collections
from collections.abc import Iterator
from typing import Any

from semgp.errors import InputError
from semgp.export.listing import Language, Listing, listing, unused_prefix
from semgp.model.columns import Column
from semgp.model.model import Model

MAX_STEPS, MAX_WIDTH = 900, 1900  # Just inside DuckDB's limit on depth and SQLite's on columns.
_FEW_PARTS = 300
_LARGEST = "1.7976931348623157e308"


def write(model: Model) -> str:
    if len({name.lower() for name in model.variables}) < len(model.variables):
        raise InputError("SQL cannot tell apart column names that differ only in case; rename one")
    prefix = unused_prefix(column.name for column in model.columns) + "v"
    language = Language(
        "sql",
        number=_number,
        column=lambda k: _reader(model.columns[k]),
        temporary=lambda k: f"{prefix}{k}",
        test=lambda k, code: _test(model.columns[k], code),
        longest=60,
        names_leaves=True,
        cheap=4,  # Naming every small shared part would carry thousands of columns along.
    )
    result = listing(model.graph, language)
    scores = [f"{prefix}alue{k}" for k in range(len(result.outputs))]
    selections = [*_steps(result, prefix), ["*", *map("{} AS {}".format, result.outputs, scores)]]
    return _query(selections, _results(model, scores))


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


def _steps(result: Listing, prefix: str) -> Iterator[list[str]]:
    """Each part comes as late as it can, but the data is read at once.

    With few parts the table's own columns are carried along, so the last SELECT can name them.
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
    for step in range(first, -1, -1)[: MAX_STEPS + 1]:
        alive = [number for number in alive if needed_until[number] < step]
        carried = ["*"] if len(early) <= _FEW_PARTS else [f"{prefix}{number}" for number in alive]
        yield carried + [f"{text} AS {prefix}{number}" for number, text in by_step[step]]
        alive += [number for number, _ in by_step[step]]


def _results(model: Model, scores: list[str]) -> list[str]:
    is_defined = " AND ".join(f"ABS({score}) <= {_LARGEST}" for score in scores)
    if not model.classes:
        return [f"CASE WHEN {is_defined} THEN {scores[0]} END AS prediction"]
    scores = [f"-{scores[0]}", scores[0]] if len(scores) == 1 else scores
    choices = []
    for k, (score, label) in enumerate(zip(scores, model.classes, strict=True)):
        beats_the_rest = " AND ".join(f"{score} >= {other}" for other in scores[k + 1 :])
        choices.append(f"WHEN {beats_the_rest or '1 = 1'} THEN {_literal(label)}")
    results = {"prediction": f"CASE {' '.join(choices)} END"}
    odds = [f"1e0 / (1 + EXP(CASE WHEN {x} < -700 THEN 700 ELSE -({x}) END))" for x in scores]
    for share, label in zip(odds, model.classes, strict=True):
        results[_name(f"probability_{label}")] = f"{share} / ({' + '.join(odds)})"
    return [f"CASE WHEN {is_defined} THEN {text} END AS {name}" for name, text in results.items()]


def _number(value: float) -> str:
    """With an exponent, so that no engine takes it for an integer or a decimal."""
    return repr(value) if "e" in repr(value) else repr(value).removesuffix(".0") + "e0"


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _literal(value: Any) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value).upper()


def _reader(column: Column) -> str:
    """Unqualified, SQLite would take a missing column's name for a string."""
    if column.kind == "number":
        return f"CAST(data.{_name(column.name)} AS DOUBLE PRECISION)"

    # The engines share no date function, but both can spell a date in the ISO way.
    def part(start: int, length: int = 2) -> str:
        digits = f"SUBSTR(CAST(data.{_name(column.name)} AS VARCHAR), {start}, {length})"
        return f"CAST(NULLIF({digits}, '') AS DOUBLE PRECISION)"

    winter = f"(CASE WHEN {part(6)} < 3 THEN 1 ELSE 0 END)"
    year = f"({part(1, 4)} - {winter})"
    leap_days = f"FLOOR({year} / 4) - FLOOR({year} / 100) + FLOOR({year} / 400)"
    day = f"FLOOR((153 * ({part(6)} + 12 * {winter} - 3) + 2) / 5) + {part(9)}"
    seconds = f"COALESCE(({part(12)} * 60 + {part(15)}) * 60 + COALESCE({part(18, 9)}, 0), 0)"
    return f"365 * {year} + {leap_days} + {day} - 719469 + {seconds} / 86400e0"


def _test(column: Column, code: int) -> str:
    cell, level = f"data.{_name(column.name)}", column.levels[code]
    test = f"{cell} IS NULL" if level is None else f"CAST({cell} AS VARCHAR) = {_literal(level)}"
    otherwise = "ELSE" if None in column.levels else f"WHEN {cell} IS NOT NULL THEN"
    return f"CASE WHEN {test} THEN 1e0 {otherwise} 0e0 END"
