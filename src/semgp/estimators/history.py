"""A search's history and losses in the user's terms."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from semgp.search.history import Generation
from semgp.search.losses import LossKind

_MEASURES: dict[LossKind, tuple[str, Callable[[Any], Any]]] = {
    LossKind.SQUARED: ("rmse", np.sqrt),
    LossKind.HUBER: ("huber_loss", np.asarray),
    LossKind.LOGISTIC: ("log_loss", lambda deviance: np.divide(deviance, 2)),
}


def measured(kind: LossKind, unit: float = 1.0, **losses: Any) -> dict[str, Any]:
    """`train=4` gives {"train_rmse": 2}. `unit` is that of the scaled target."""
    name, convert = _MEASURES[kind]
    return {
        f"{rows}_{name}": (unit * convert(x)).tolist()
        for rows, x in losses.items()
        if not np.isnan(x).all()
    }


def history_frame(
    history: Sequence[Generation],
    kind: LossKind,
    has_test: bool = False,
    unit: float = 1.0,
    extra_size: int = 0,
) -> pd.DataFrame:
    """`unit` and `extra_size` undo the scaling under which the search ran."""
    loss, test_loss, sizes, totals, counts, crossover, mutation = zip(*history, strict=True)
    means = [_mean(total + extra_size * n, n) for total, n in zip(totals, counts, strict=True)]
    return pd.DataFrame(
        {
            "generation": np.arange(len(history)),
            **measured(kind, unit, train=loss, test=test_loss if has_test else np.nan),
            "size": exact_column([size + extra_size for size in sizes], np.int64, 2**63),
            "mean_size": exact_column(means, np.float64, 2**1000),
            "crossover_success": np.array(crossover),
            "mutation_success": np.array(mutation),
        }
    )


def _mean(total: int, count: int) -> float:
    return total / count if total < 2**1000 else total // count


def exact_column(values: Sequence[float], dtype: type, limit: int) -> Any:
    """Python's integers, where a machine type cannot hold the values."""
    return np.array(values, dtype) if max(values) < limit else pd.Series(values, dtype=object)
