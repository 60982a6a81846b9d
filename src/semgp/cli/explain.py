"""semgp explain"""

from semgp.cli import options
from semgp.tables.options import Reading


@options.reads_tables
def explain(
    model: options.ModelFile,
    data: options.Data,
    output: options.CsvOutput = None,
    keep: options.Kept = None,
    size: options.Size = None,
    *,
    reading: Reading,
) -> None:
    """Split each prediction into its terms.

    Writes a CSV with a column for each term. A row sums to the formula's value before its link.
    """
    options.check_output(output, model, data, holds_table=True)
    from semgp.cli.predicting import explanations, results_csv

    options.deliver(
        results_csv(explanations, options.load_model(model, size), data, reading, keep), output
    )
