"""The steps of a WITH clause, and the order in which they work out a formula's named parts."""

import collections
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from semgp.errors import InputError
from semgp.export.listing import Listing
from semgp.export.sql.dialects import Dialect
from semgp.export.sql.names import Names

MAX_STEPS, MAX_WIDTH = 900, 1900  # Just inside DuckDB's limit on depth and SQLite's on columns.
_FEW_STEPS = 20


class Step(NamedTuple):
    name: str
    columns: list[str]
    is_fenced: bool = False
    """Whether later steps use its values so often that they must be worked out only once."""


def part_columns(
    result: Listing, name: Callable[[int], str], keeps_all: bool
) -> Iterator[list[str]]:
    """The columns that each step selects. A part comes as late as it can, but data is read at once.

    Unless it `keeps_all` columns, a step carries along only the parts that are still needed.
    """
    early = dict.fromkeys(result.output_reads, 0)  # Steps before the end.
    needed_until = dict.fromkeys(result.output_reads, -1)
    for number, _, reads in reversed(result.assignments):
        for read in reads:
            early[read] = max(early.get(read, 0), early[number] + 1)
            needed_until[read] = min(needed_until.get(read, early[number]), early[number])
    first, by_step = max(early.values(), default=-1), collections.defaultdict(list)
    for number, text, reads in result.assignments:
        by_step[early[number] if reads else first].append((number, text))
    alive: list[int] = []
    for step in range(first, -1, -1)[: MAX_STEPS + 1]:
        alive = [number for number in alive if needed_until[number] < step]
        carried = ["*"] if keeps_all else list(map(name, alive))
        yield carried + [f"{text} AS {name(number)}" for number, text in by_step[step]]
        alive += [number for number, _ in by_step[step]]


def chained(
    steps: Sequence[Step], source: str, dialect: Dialect, names: Names, lookups: Sequence[str]
) -> str:
    """A query in which each step selects from the one before. `lookups` are further tables."""
    if len(steps) > MAX_STEPS or max(len(step.columns) for step in steps) > MAX_WIDTH:
        raise InputError(
            f"this model needs more than {MAX_STEPS} steps or {MAX_WIDTH} columns, which is beyond "
            "SQL engines; export it to python, c or onnx, or fit fewer generations"
        )
    tables, is_long = list(lookups), len(steps) > _FEW_STEPS
    for step in steps:
        fence = f" {dialect.fence}" if step.is_fenced and dialect.fence and not is_long else ""
        select = "SELECT {}\n  FROM {}{}".format(",\n    ".join(step.columns), source, fence)
        source = names.new(step.name)
        tables.append(f"{source} AS {'MATERIALIZED ' * is_long}(\n  {select})")
    return "WITH {}\nSELECT * FROM {}\n".format(",\n".join(tables), source)
