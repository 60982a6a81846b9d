"""semgp study"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from semgp.cli import options
from semgp.tables.options import Reading


@options.reads_tables
def study(
    data: Annotated[
        list[Path],
        typer.Argument(metavar="DATA...", help="Tables, and at most one TOML study file."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="For the results.")
    ],
    target: options.Target = None,
    drop: options.Dropped = None,
    methods: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Of steered, gsgp, gsgp-standard, slim and tree."),
    ] = None,
    runs: Annotated[
        int | None, typer.Option(metavar="N", help="Splits of each table; 30 by default.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Picks the splits.")] = None,
    assignments: options.Assignments = None,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    *,
    reading: Reading,
) -> None:
    """Compare methods over repeated splits.

    Run it again to resume. The exit status is 1 if a run failed.
    """
    from semgp.study import Study

    plan = next((path for path in data if path.suffix == ".toml"), None)
    given: dict[str, Any] = {
        "data": [path for path in data if path is not plan] or None,
        "methods": methods and [name.strip() for name in methods.split(",")],
        "settings": options.parse_assignments(assignments, lists=True),
        "target": target,
        "drop": drop and [name.strip() for text in drop for name in text.split(",")],
        "runs": runs,
        "seed": seed,
        "reading": {name: x for name, x in vars(reading).items() if x is not None} or None,
    }
    given = {name: value for name, value in given.items() if value is not None}
    design = Study.read(plan, **given) if plan else Study.of(**{"methods": ["steered"], **given})
    results = _run(design, output, jobs, scheduler)
    print(f"{(output / 'summary.md').read_text('utf-8')}\nTables, tests and curves are in {output}")
    failed = results[results.error != ""]
    for row in failed.head(5).itertuples():
        options.tell("error", f"{row.method} failed on {row.dataset}, run {row.run}: {row.error}")
    if undefined := results.test_rmse.isna().sum() - len(failed):
        options.tell("warning", f"{undefined} run(s) were undefined on a test row, and rank last")
    if len(failed):
        raise typer.Exit(1)


def _run(design: Any, folder: Path, jobs: int, scheduler: str | None) -> Any:
    from semgp.progress import progress_bar
    from semgp.study import run_study

    def count(done: int, total: int) -> None:
        if show:
            show(done / total, f"{done:,} of {total:,} runs")

    try:
        with progress_bar(sys.stderr.isatty()) as show:
            return run_study(design, folder, jobs, scheduler, count)
    except KeyboardInterrupt:
        options.tell("note", f"the finished runs are in {folder}; the same command resumes")
        raise
