"""A file's cells, before it is known which columns are wanted and as what."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from semgp.errors import check_known
from semgp.tables.cells import Conventions, interpret
from semgp.tables.spelling import MISSING_TEXT


@dataclass(frozen=True)
class Sheet:
    cells: pd.DataFrame
    """In a text file, columns of plain numbers are floats and the others trimmed text."""
    conventions: Conventions
    notes: list[str] = field(default_factory=list)
    has_header: bool = True
    reread: Callable[[list[int]], pd.DataFrame] | None = None
    """Gives the columns at some places as text."""

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def renamed(self, names: Sequence[str]) -> "Sheet":
        """The first columns, under other names."""
        return replace(self, cells=self.cells.iloc[:, : len(names)].set_axis(names, axis=1))

    def as_written(self, names: Sequence[str]) -> pd.DataFrame:
        """Here 007 is not 7."""
        check_known("column", names, self.names)
        cells = self.cells[list(names)]
        if self.reread is None or all(kind == "str" for kind in cells.dtypes):
            return cells
        text = self.reread(self.cells.columns.get_indexer(names).tolist())
        return text.loc[cells.index].set_axis(names, axis=1)

    def typed(self, names: Sequence[str], categorical: Collection[str] = ()) -> pd.DataFrame:
        check_known("column", names, self.names)
        frame = self.cells[list(names)]
        for name, column in self.as_written([x for x in names if x in categorical]).items():
            frame[name] = _without_missing_texts(column).astype("category")
        for name in frame.select_dtypes("str"):
            frame[name] = _without_missing_texts(interpret(frame[name], self.conventions))
        return frame


def _without_missing_texts(column: pd.Series) -> pd.Series:
    if column.dtype != "str" or not (is_missing := column.isin(MISSING_TEXT)).any():
        return column
    return column.mask(is_missing)
