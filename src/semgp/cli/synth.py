"""semgp synth"""

import inspect
import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from semgp.cli import options
from semgp.errors import check_known
from semgp.files import check_writable
from semgp.tables.options import Reading

_MOST_PRINTED_GATES = 200


@options.reads_tables
def synth(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A PLA, .truth or CSV file.")],
    method: Annotated[str, typer.Option(metavar="NAME", help="default, tdf or gsgp.")] = "default",
    outputs: Annotated[
        str | None,
        typer.Option(metavar="NAMES|N", help="A CSV's output columns, or how many of the last."),
    ] = None,
    seconds: options.Seconds = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    assignments: options.Assignments = None,
    trace: Annotated[bool, typer.Option("--trace", help="Print each round of tdf.")] = False,
    output: Annotated[
        Path | None, options.output_option("the circuit (.blif .v .aig .dot .py .txt .json)")
    ] = None,
    as_json: options.AsJson = False,
    *,
    reading: Reading,
) -> None:
    """Build a small circuit for a truth table.

    The exit status is 1 if tdf or gsgp finds none.
    """
    check_writable(output, table)
    from semgp.logic import TruthTable
    from semgp.logic.formats.circuits import kind_of

    if output:
        kind_of(output)
    settings = {"max_time": seconds, "random_state": seed} | options.parse_assignments(assignments)
    own: dict[str, dict[str, Any]] = {
        "default": {"n_jobs": jobs, "verbose": sys.stderr.isatty()},
        "tdf": {"verbose": trace},
    }
    settings = own.get(method, {}) | settings
    search = _method(method, settings)
    columns = outputs and (int(outputs) if outputs.isdecimal() else outputs.split(","))
    truth = TruthTable.read(table, columns or None, **vars(reading))
    result = search(truth, **settings)
    circuit, solved = getattr(result, "circuit", result), getattr(result, "solved", True)
    try:
        if output and solved:
            circuit.save(output)
    except OSError:  # Print it whatever its size, or it would be lost.
        print(_json(circuit, solved, len(truth), circuit=str(circuit)) if as_json else circuit)
        raise
    if as_json:
        print(_json(circuit, solved, len(truth)))
    else:
        print(*_summary(result, circuit, solved, len(truth), output), sep="\n")
    if not solved:
        raise typer.Exit(1)
    if not output:
        options.note_unsaved("circuit")


def _method(name: str, settings: dict[str, Any]) -> Any:
    from semgp import logic

    methods: dict[str, Any] = {
        "default": logic.synthesize,
        "tdf": logic.tdf_comp,
        "gsgp": logic.evolve,
    }
    check_known("method", [name], methods)
    check_known(f"{name} setting", settings, list(inspect.signature(methods[name]).parameters)[1:])
    return methods[name]


def _json(circuit: Any, solved: bool, rows: int, /, **more: str) -> str:
    facts = {name: getattr(circuit, name) for name in ("gates", "depth", "held_out_accuracy")}
    return json.dumps({"solved": solved, "rows": rows, **facts, **more}, indent=2)


def _summary(result: Any, circuit: Any, solved: bool, rows: int, output: Path | None) -> list[str]:
    lines = [] if result is circuit else [str(result)]
    if not solved:
        return [*lines, "Nothing was written. The default method always finds a circuit."]
    if circuit.gates <= _MOST_PRINTED_GATES:
        lines.append(f"{circuit}\n")
    lines.append(f"{circuit.gates} gates, depth {circuit.depth}; matches all {rows:,} rows.")
    if circuit.held_out_accuracy is not None:
        lines.append(
            f"Built without some rows, it got {circuit.held_out_accuracy:.1%} of those right."
        )
    return lines + [f"Saved to {output}"] * bool(output)
