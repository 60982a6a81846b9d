"""semgp fit"""

from pathlib import Path
from typing import Annotated

import typer

from semgp.cli import options
from semgp.files import write_atomically


def fit(
    data: options.Data,
    target: options.Target = None,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="steered, gsgp, slim or tree.")
    ] = "steered",
    task: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="regression or classification; by default inferred."),
    ] = None,
    features: Annotated[list[str] | None, options.columns_option("Use only these.")] = None,
    drop: options.Dropped = None,
    categorical: Annotated[
        list[str] | None, options.columns_option("Read these as categories.")
    ] = None,
    seconds: options.Seconds = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    assignments: options.Assignments = None,
    output: Annotated[Path | None, options.output_option("the model")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Write a report here.")
    ] = None,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep progress here, and resume from it.")
    ] = None,
    as_json: options.AsJson = False,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
    header: options.Header = None,
    sheet: options.SheetName = None,
) -> None:
    """Find a formula for a table.

    It is scored on rows that the search did not see.
    """
    options.check_output(output, data)
    options.check_output(report, data, output)
    options.check_output(checkpoint, data, output, report)
    from semgp.cli import fitting
    from semgp.cli.dataset import Choice, load_dataset
    from semgp.estimators.methods import make_estimator
    from semgp.tables.read import Reading

    settings = {"random_state": seed, "n_jobs": jobs, "max_time": seconds, "checkpoint": checkpoint}
    settings |= options.parse_assignments(assignments)
    choice = Choice(target, task, features, drop, categorical)
    dataset = load_dataset(data, choice, Reading(encoding, decimal, day_first, header, sheet))
    result = fitting.fit_dataset(make_estimator(method, dataset.task, settings), dataset, output)
    print(fitting.as_json(result) if as_json else fitting.as_text(result))
    if report:
        write_atomically(report, fitting.as_page(result))
    if not output:
        options.note_unsaved("model")
    elif not as_json:
        print(f"\nSaved to {output}")
