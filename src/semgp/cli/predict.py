"""semgp predict"""

from semgp.cli import options


def predict(
    model: options.ModelFile,
    data: options.Data,
    output: options.CsvOutput = None,
    keep: options.Kept = None,
    size: options.Size = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
    header: options.Header = None,
    sheet: options.SheetName = None,
) -> None:
    """Use a model on a table.

    Writes a CSV with a column `prediction`, and a row for each row of the table.
    """
    options.check_output(output, model, data, holds_table=True)
    from semgp.cli.predicting import applied, predictions
    from semgp.tables.read import Reading, read_sheet
    from semgp.tables.write import to_csv

    loaded = options.load_model(model, size)
    cells = read_sheet(data, Reading(encoding, decimal, day_first, header, sheet))
    options.deliver(to_csv(applied(predictions, loaded, cells, keep)), output)
