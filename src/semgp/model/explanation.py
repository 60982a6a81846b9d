"""Each term's part in each prediction, as a table."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from semgp.model.columns import Matrix
from semgp.model.terms import Term


def explanation(terms: Sequence[Term], values: Matrix, X: Any) -> pd.DataFrame:
    """`values[row, term]` under the terms' texts, and under their classes if there are several."""
    counts, keys = Counter[tuple[Any, str]](), []
    for term in terms:
        label, text = key = term.label, str(term)
        counts[key] += 1
        keys.append((label, text if counts[key] == 1 else f"{text} #{counts[key]}"))
    columns = pd.MultiIndex.from_tuples(keys, names=["class", "term"])
    has_one_formula = not any(term.summand.output for term in terms)
    index = X.index if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame(values, index, columns.droplevel(0) if has_one_formula else columns)
