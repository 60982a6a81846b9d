"""Writing a table as CSV."""

from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# A spreadsheet would run a cell that starts so, unless it is a number or a lone sign.
_FORMULA = r"^(?:[=@\t\r]|[+-].)"
_NUMBER = r"^[+-][\d.,' ]*\d(?:[eE][+-]?\d+)?%?$"


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    header = _cells(pd.Series(frame.columns, dtype="str")).to_pylist()
    columns = [_cells(frame.iloc[:, k]) for k in range(frame.shape[1])]
    # An empty line would be no row at all.
    rows = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
    rows = pc.if_else(pc.equal(rows, ""), '""', rows)
    return "\n".join([",".join(header), *rows.to_pylist(), ""])


def in_full(value: object) -> str:
    """`str` refuses integers of thousands of digits."""
    return format(Decimal(value), "f") if type(value) is int else str(value)


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iuf":
        return pc.cast(pa.array(column), pa.string())
    text = (column.map(in_full, "ignore") if column.dtype == object else column).astype("str")
    is_risky = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    text = text.mask(is_risky, "'" + text)
    text = text.mask(text.str.contains('[,"\r\n]'), '"' + text.str.replace('"', '""') + '"')
    return pc.cast(pa.array(text), pa.string())
