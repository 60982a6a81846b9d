"""semgp synth"""

import inspect
import json
import sys
from collections.abc import Sized
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from semgp.cli import options
from semgp.cli.show import size_of
from semgp.errors import InputError, check_known
from semgp.files import check_writable
from semgp.tables.options import Reading

_MOST_PRINTED_GATES = 200
_FILE = "A truth table (PLA, .truth, CSV) or a circuit (.aig, .aag, .blif, .json)."
_COST = (
    "What counts. xaig: any two-input gate, the default. aig: ANDs, with no XOR. nand: NANDs. "
    "and: ANDs, with XORs free. instructions: and, or, xor, and-not and not."
)
_DEPTH = "The most gates on a path from an input to an output."
_NAME = "The Verilog module, BLIF model or C function. Without it, after -o."


@options.reads_tables
def synth(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_FILE)],
    cost: Annotated[str | None, typer.Option(metavar="NAME", help=_COST)] = None,
    max_depth: Annotated[int | None, typer.Option(metavar="N", min=0, help=_DEPTH)] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="default, tdf or gsgp.")] = "default",
    outputs: Annotated[
        str | None,
        typer.Option(metavar="NAMES|N", help="A CSV's output columns, or how many of the last."),
    ] = None,
    seconds: options.Seconds = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    assignments: options.Assignments = None,
    trace: Annotated[bool, typer.Option("--trace", help="Print each round of tdf.")] = False,
    output: Annotated[
        Path | None,
        options.output_option("the circuit (.blif .v .aig .aag .c .dot .py .txt .json)"),
    ] = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help=_NAME)] = None,
    as_json: options.AsJson = False,
    *,
    reading: Reading,
) -> None:
    """Build a small circuit for a truth table, or a smaller one for a circuit.

    The exit status is 1 if tdf or gsgp finds none.
    """
    check_writable(output, file)
    from semgp.cluster import connected
    from semgp.logic import TruthTable
    from semgp.logic.circuit import read_table_or_circuit
    from semgp.logic.costs import cost_named
    from semgp.logic.formats.circuits import kind_of
    from semgp.logic.formats.kinds import kind_in
    from semgp.logic.synthesis.search import under_cost

    if output:
        kind_of(output)
    if cost is not None:
        cost_named(cost)
    limits = {k: v for k, v in {"cost": cost, "max_depth": max_depth}.items() if v is not None}
    if limits and method in ("tdf", "gsgp"):
        raise InputError(f"--cost and --max-depth are not for {method}; leave out --method")
    settings = {"max_time": seconds, "random_state": seed} | options.parse_assignments(assignments)
    own: dict[str, dict[str, Any]] = {
        "default": {"n_jobs": jobs, "verbose": sys.stderr.isatty()},
        "tdf": {"verbose": trace and not as_json},
    }
    settings = own.get(method, {}) | limits | settings
    search = _method(method, settings)
    columns = outputs and (int(outputs) if outputs.isdecimal() else outputs.split(","))
    read = read_table_or_circuit if method == "default" else TruthTable.read
    given = read(file, columns or None, **vars(reading))
    if columns and not (isinstance(given, TruthTable) and kind_in(file, b"") == "table"):
        raise InputError(f"{file} says which its outputs are; leave out --outputs")
    if not columns and file.suffix.lower() == ".csv":
        names = ", ".join(given.output_names)
        options.tell("note", f"the outputs are taken to be {names}; --outputs names others")
    with connected(scheduler) if scheduler else nullcontext():
        result = search(given, **settings)
    circuit, solved = getattr(result, "circuit", result), getattr(result, "solved", True)
    if not isinstance(given, TruthTable):
        given = under_cost(given, circuit.cost_name)
    try:
        if output and solved:
            circuit.save(output, name=name)
    except OSError:  # Print it whatever its size, or it would be lost.
        print(_json(circuit, solved, given, circuit=str(circuit)) if as_json else circuit)
        raise
    if as_json:
        print(_json(circuit, solved, given))
    else:
        print(*_summary(result, circuit, solved, given, output), sep="\n")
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


def _json(circuit: Any, solved: bool, given: Any, /, **more: str) -> str:
    def size(each: Any) -> dict[str, Any]:
        return {x: getattr(each, x) for x in ("cost_name", "cost", "counts", "gates", "depth")}

    if isinstance(given, Sized):
        source: dict[str, Any] = {"rows": len(given)}
    else:
        source = {"before": size(given), "proved_equivalent": True}
    facts = size(circuit) | {"held_out_accuracy": circuit.held_out_accuracy}
    return json.dumps({"solved": solved, **source, **facts, **more}, indent=2)


def _summary(result: Any, circuit: Any, solved: bool, given: Any, output: Path | None) -> list[str]:
    lines = [] if result is circuit else [str(result)]
    if not solved:
        return [*lines, "Nothing was written. The default method always finds a circuit."]
    if circuit.gates <= _MOST_PRINTED_GATES:
        lines.append(f"{circuit}\n")
    if isinstance(given, Sized):
        lines.append(f"{size_of(circuit)}; matches all {len(given):,} rows.")
    else:
        where = ", apart from the don't-cares" * (given.dont_cares is not None)
        lines.append(f"Before: {size_of(given)}.")
        lines.append(f"After: {size_of(circuit)}; proved equivalent{where}.")
    if circuit.held_out_accuracy is not None:
        lines.append(
            f"Built without some rows, it got {circuit.held_out_accuracy:.1%} of those right."
        )
    return lines + [f"Saved to {output}"] * bool(output)
