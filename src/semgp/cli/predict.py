"""semgp predict"""

from semgp.cli import options
from semgp.tables.options import Reading


@options.reads_tables
def predict(
    model: options.ModelFile,
    data: options.Data,
    output: options.CsvOutput = None,
    keep: options.Kept = None,
    size: options.Size = None,
    *,
    reading: Reading,
) -> None:
    """Use a model on a table.

    Writes a CSV with a column `prediction`, and a row for each row of the table.
    """
    options.check_output(output, model, data, holds_table=True)
    from semgp.cli.predicting import applied, predictions

    options.deliver(
        applied(predictions, options.load_model(model, size), data, reading, keep), output
    )
