"""semgp study"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from semgp.cli import options


def study(
    data: Annotated[
        list[Path],
        typer.Argument(metavar="DATA...", help="Tables, and at most one TOML study file."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="For the results.")
    ],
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
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
) -> None:
    """Compare methods over repeated splits. Run it again to resume. Status 1 if a run failed."""
    from semgp.progress import progress_bar
    from semgp.study import Study, run_study

    plan = next((path for path in data if path.suffix == ".toml"), None)
    given: dict[str, Any] = {
        "data": [path for path in data if path is not plan] or None,
        "methods": methods and [name.strip() for name in methods.split(",")],
        "settings": options.parse_assignments(assignments, lists=True),
        "runs": runs,
        "seed": seed,
    }
    given = {name: value for name, value in given.items() if value is not None}
    design = Study.read(plan, **given) if plan else Study.of(**{"methods": ["steered"], **given})
    with progress_bar(sys.stderr.isatty()) as show:

        def count(done: int, total: int) -> None:
            if show:
                show(done / total, f"{done:,} of {total:,} runs")

        results = run_study(design, output, jobs, scheduler, count)
    print(f"{(output / 'summary.md').read_text('utf-8')}\nTables, tests and curves are in {output}")
    failed = results[results.error != ""]
    for row in failed.head(5).itertuples():
        failure = f"{row.method} failed on {row.dataset}, run {row.run}"
        print(f"semgp: {failure}: {row.error}", file=sys.stderr)
    if len(failed):
        raise typer.Exit(1)
