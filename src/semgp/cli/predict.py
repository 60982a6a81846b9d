"""semgp predict"""

import functools
from typing import Annotated

import typer

from semgp.cli import options
from semgp.tables.options import Reading


@options.reads_tables
def predict(
    model: options.ModelFile,
    data: options.Data,
    output: options.CsvOutput = None,
    keep: options.Kept = None,
    size: options.Size = None,
    interval: Annotated[
        float | None,
        typer.Option(
            metavar="LEVEL", help="Add the ends, low and high, of an interval such as 0.95."
        ),
    ] = None,
    *,
    reading: Reading,
) -> None:
    """Use a model on a table.

    Writes a CSV with a column `prediction`, and a row for each row of the table.
    """
    options.check_output(output, model, data, holds_table=True)
    from semgp.cli.predicting import predictions, results_csv

    work = functools.partial(predictions, level=interval)
    options.deliver(results_csv(work, options.load_model(model, size), data, reading, keep), output)
