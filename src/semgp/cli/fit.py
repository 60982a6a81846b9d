"""semgp fit"""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from semgp.cli import knowledge, options
from semgp.files import write_atomically
from semgp.tables.options import Reading


@options.reads_tables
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
    exposure: Annotated[
        str | None, options.column_option("Make the prediction proportional to this column.")
    ] = None,
    weights: Annotated[str | None, options.column_option("How much each row counts.")] = None,
    groups: Annotated[
        str | None, options.column_option("Validate and score on whole groups, such as subjects.")
    ] = None,
    order_by: Annotated[
        str | None, options.column_option("Validate and score on the rows latest by this column.")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score the model on this table.")
    ] = None,
    positive: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="The event for AUC and lift; by default the rarest."),
    ] = None,
    formula: knowledge.Formula = None,
    starts: knowledge.Starts = None,
    bounds: knowledge.Bounds = None,
    template: knowledge.Template = None,
    sigma: knowledge.Sigma = None,
    per_group: knowledge.PerGroup = None,
    units: knowledge.Units = None,
    target_units: knowledge.TargetUnits = None,
    functions: knowledge.Functions = None,
    seconds: options.Seconds = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    assignments: options.Assignments = None,
    output: Annotated[Path | None, options.output_option("the model")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Write a report here.")
    ] = None,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep progress here, and resume from it.")
    ] = None,
    as_json: options.AsJson = False,
    *,
    reading: Reading,
) -> None:
    """Find a formula for a table.

    It is scored on rows that the search did not see.
    """
    options.check_output(output, data, test)
    options.check_output(report, data, test, output)
    options.check_output(checkpoint, data, test, output, report)
    from semgp.cli import fitting
    from semgp.cli.dataset import Choice, load_dataset, load_test_rows
    from semgp.cli.roles import Roles
    from semgp.cli.settings import estimator_for, formula_and_search, implied_task
    from semgp.cluster import connected

    settings: dict[str, Any] = {"random_state": seed, "n_jobs": jobs, "max_time": seconds}
    settings |= {"checkpoint": checkpoint} | options.parse_assignments(assignments)
    settings |= {"exposure": exposure} if exposure else {}
    known = knowledge.Knowledge(
        formula, starts, bounds, template, per_group, units, target_units, functions
    )
    settings |= known.settings()
    exposure, per_group = (
        x if isinstance(x := settings.get(name), str) else None
        for name in ("exposure", "per_group")
    )
    roles = Roles(exposure, weights, groups, order_by, sigma, per_group)
    task = task or ("regression" if formula or sigma else implied_task(settings))
    choice = Choice(
        target or known.target, task, features, drop, categorical, roles, positive, known.words
    )
    dataset = load_dataset(data, choice, reading)
    test_rows = load_test_rows(test, dataset, roles, reading) if test else None
    with connected(scheduler) if scheduler else nullcontext():
        if formula:
            pair = formula_and_search(formula, dataset, method, settings)
            result = fitting.fit_beside_search(*pair, dataset, test_rows, output)
        else:
            estimator = estimator_for(dataset, method, settings)
            result = fitting.fit_dataset(estimator, dataset, test_rows, output)
    try:
        if output:
            result.model.save(output)
    finally:  # A failed write must not lose the formula too.
        print(fitting.as_json(result) if as_json else fitting.as_text(result))
    if report:
        write_atomically(report, fitting.as_page(result))
    if not output:
        options.note_unsaved("model")
    elif not as_json:
        print(f"\nSaved to {output}")
