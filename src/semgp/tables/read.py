"""Reading a table from a file."""

from pathlib import Path

import pandas as pd

from semgp.errors import InputError


def read_table(path: Path) -> pd.DataFrame:
    try:
        return pd.read_csv(path)
    except ValueError as error:
        raise InputError(f"cannot read {path} as a table: {error}") from None
