"""A search's losses, sizes and history in the user's terms."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from semgp.fitting.losses import LOSSES, LossKind
from semgp.model.record import describe_size
from semgp.search.history import Generation

LENGTH = "description_length"


class Scoring(NamedTuple):
    """`scale` and `extra_size` undo the scaling under which a search ran."""

    loss: LossKind
    scale: float = 1.0
    extra_size: int = 0

    def scores(self, **losses: Any) -> dict[str, Any]:
        """`train=4` gives {"train_rmse": 2}. A loss of NaN is left out."""
        name, convert = LOSSES[self.loss].score_name, LOSSES[self.loss].score
        known = {rows: x for rows, x in losses.items() if not np.isnan(x).all()}
        return {f"{rows}_{name}": (self.scale * convert(x)).tolist() for rows, x in known.items()}

    def describe(self, generation: Generation) -> str:
        name, convert = LOSSES[self.loss].score_name, LOSSES[self.loss].score
        score = self.scale * convert(generation.loss)
        return f"{name} {score:.4g} with {describe_size(generation.size + self.extra_size)} nodes"

    def history(self, history: Sequence[Generation], has_test: bool = False) -> pd.DataFrame:
        loss, test_loss, sizes, totals, counts, crossover, mutation = zip(*history, strict=True)
        extra = self.extra_size
        means = [_mean(total + extra * n, n) for total, n in zip(totals, counts, strict=True)]
        columns = {
            "generation": np.arange(len(history)),
            **self.scores(train=loss, test=test_loss if has_test else np.nan),
            "size": _exact_column([size + extra for size in sizes], np.int64, 2**63),
            "mean_size": _exact_column(means, np.float64, 2**1000),
            "crossover_success": np.array(crossover),
            "mutation_success": np.array(mutation),
        }
        return pd.DataFrame(columns)


def _mean(total: int, count: int) -> float:
    return total / count if total < 2**1000 else total // count


def _exact_column(values: Sequence[float], dtype: type, limit: int) -> Any:
    """Python's integers, where a machine type cannot hold the values."""
    return np.array(values, dtype) if max(values) < limit else pd.Series(values, dtype=object)
