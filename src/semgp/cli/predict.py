"""semgp predict"""

from pathlib import Path
from typing import Annotated

from semgp.cli import options
from semgp.files import check_writable, write_atomically


def predict(
    model: options.ModelFile,
    data: options.Data,
    output: Annotated[Path | None, options.output_option("the CSV")] = None,
    size: options.Size = None,
) -> None:
    """Write a CSV with a column `prediction`, one row for each row of the table."""
    check_writable(output, model, data)
    import pandas as pd

    from semgp.tables.read import read_table

    predictions = options.load_model(model, size).predict(read_table(data))
    text = pd.DataFrame({"prediction": predictions}).to_csv(index=False, lineterminator="\n")
    if output:
        write_atomically(output, text)
    else:
        print(text, end="")
