"""What a column of text means: numbers, quantities, dates, durations, truth values or labels."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from semgp.errors import InputError
from semgp.tables import dates, numbers
from semgp.tables.options import Conventions, Parsed
from semgp.tables.spelling import LOCAL_TRUTH, MISSING_TEXT, MISSING_VALUE

_TRIAL_CELLS = 100  # A cast that fails on many cells is slow, so it is tried on a few first.
_GAPS = pa.array([*MISSING_TEXT, *MISSING_VALUE])


class _Kind(NamedTuple):
    noun: str
    pattern: str
    parse: Callable[[pd.Series, Conventions], Parsed | None]
    share: float
    """A column is of this kind if all its cells fit, or more than this share."""


_KINDS = (
    _Kind("numbers", numbers.NUMBER, numbers.parse_numbers, 0.5),
    _Kind("dates", dates.DATE, dates.parse_dates, 0.5),
    _Kind("months", dates.MONTH, dates.parse_months, 1),
    _Kind("durations", dates.DURATION, dates.parse_durations, 0.9),
    _Kind("numbers", numbers.QUANTITY, numbers.parse_quantities, 0.95),
    _Kind(
        "truths",
        "|".join(LOCAL_TRUTH),
        lambda cells, _: Parsed(cells.str.lower().map(LOCAL_TRUTH)),
        1,
    ),
)


def interpret(text: pd.Series, conventions: Conventions) -> Parsed:
    """The column's values, or the text itself. A stray word among values is an error."""
    if (plain := _cast(pa.array(text), conventions)) is not None:
        return Parsed(pd.Series(plain, text.index, name=text.name, copy=False))
    codes, distinct = pd.factorize(text)  # Each distinct cell is parsed once.
    cells = present(pd.Series(distinct, name=text.name, dtype="str"))
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct))[cells.index]
    for kind in _KINDS:
        fits = numbers.matches(cells, kind.pattern).to_numpy(bool)
        is_likely = fits.all() or counts[fits].sum() > kind.share * counts.sum()
        if is_likely and (parsed := kind.parse(cells[fits], conventions)):
            break
    else:
        return Parsed(text)
    if (values := parsed.values.reindex(cells.index)).hasnans:
        code = values.isna().idxmax()
        where = conventions.place(int(text.index[np.argmax(codes == code)]))
        noun = f"{kind.noun} in {parsed.unit}" if parsed.unit else kind.noun
        raise InputError(
            f"column {text.name!r} holds {noun}, but {where} has {distinct[code].strip()!r:.40}; "
            "correct that cell, delete its row, or mark the column as categorical"
        )
    by_code = values.reindex(range(len(distinct) + 1)).to_numpy()  # The last is for gaps.
    return parsed._replace(values=pd.Series(by_code[codes], text.index, name=text.name, copy=False))


def present(text: pd.Series) -> pd.Series:
    """The cells that hold something, trimmed."""
    cells = text.dropna().str.strip()
    return cells[~cells.str.lower().isin(MISSING_VALUE)]


def _cast(cells: pa.Array, conventions: Conventions) -> np.ndarray | None:
    """The quick way, for a column of nothing but numbers or ISO dates as programs write them."""
    decimal = conventions.reading.decimal or conventions.usual_decimal
    if decimal != ".":
        chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
        pointed = [_with_points(chunk, decimal) for chunk in chunks]
        if any(chunk is None for chunk in pointed):
            return None
        cells = pa.chunked_array(pointed, cells.type)

    def without_gaps(cells: pa.Array, kind: pa.DataType) -> pa.Array:
        return pc.if_else(pc.is_in(cells, _GAPS), None, cells).cast(kind)

    for kind in (pa.float64(), pa.timestamp("us")):
        for cast in (pc.cast, without_gaps):
            with contextlib.suppress(pa.ArrowInvalid):
                cast(cells[:_TRIAL_CELLS], kind)
                return np.asarray(cast(cells, kind).to_numpy(zero_copy_only=False))
    return None


def _with_points(cells: pa.Array, decimal: str | None) -> pa.Array | None:
    """With any decimal commas as points, or None if a point is there already."""
    gaps, offsets, content = cells.buffers()
    if b"." in (text := bytes(content)):
        return None
    buffers = [gaps, offsets, pa.py_buffer(text.replace(b",", b".")) if decimal else content]
    return pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)
