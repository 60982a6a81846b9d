"""semgp fit"""

from pathlib import Path
from typing import Annotated

import typer

from semgp.cli import options
from semgp.files import check_writable


def fit(
    data: options.Data,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What to predict. [default: the last]")
    ] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="steered or gsgp.")] = "steered",
    seconds: options.Seconds = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    assignments: options.Assignments = None,
    output: Annotated[Path | None, options.output_option("the model")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Find a formula for a table, and score it on rows that the search did not see."""
    check_writable(output, data)
    from semgp.cli import fitting

    settings = {"random_state": seed, "n_jobs": jobs, "max_time": seconds}
    settings |= options.parse_assignments(assignments)
    result = fitting.fit_table(data, target, method, settings, output)
    print(fitting.as_json(result) if as_json else fitting.as_text(result, output))
