"""What all the estimators share."""

import contextlib
import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from semgp import parameters
from semgp.compiled.memory import Array
from semgp.compiled.team import Team
from semgp.estimators.progress import progress_bar
from semgp.estimators.training import Training
from semgp.expr.graph import Graph
from semgp.model.columns import frame_names
from semgp.model.model import Model
from semgp.search.budget import Budget
from semgp.search.history import Generation
from semgp.search.loop import Search


class Run(NamedTuple):
    """What one call of `fit` hands to its search."""

    seed: int
    budget: Budget
    team: Team
    observe: Callable[[Search], None]


class FormulaEstimator(BaseEstimator):  # type: ignore[misc]
    _rules: ClassVar[Mapping[str, parameters.Rule]]
    random_state: Any
    n_jobs: int | None
    max_time: float | None
    verbose: int
    model_: Model

    def check_parameters(self) -> None:
        """Raise InputError for a setting that `fit` would refuse."""
        parameters.check(vars(self), {**parameters.COMMON, **self._rules})

    def predict(self, X: Any) -> Array:
        """Arrays are read by position, and data frames by column name."""
        check_is_fitted(self)
        return self.model_.predict(self._checked(X))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _checked(self, X: Any) -> Any:
        if self.model_.by_name and frame_names(X):
            return X
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X .* feature names")
            return validate_data(self, X, reset=False, dtype=np.float64)

    @contextlib.contextmanager
    def _running(self) -> Iterator[Run]:
        self.check_parameters()
        threads = joblib.effective_n_jobs(self.n_jobs or 1)
        with (
            Budget(self.max_time) as budget,
            Team(threads) as team,
            progress_bar(budget, show=bool(self.verbose)) as observe,
        ):
            yield Run(parameters.seed_from(self.random_state), budget, team, observe)
        self.interrupted_ = budget.interrupted
        if budget.interrupted:
            warnings.warn("the search was interrupted; the model is the best so far", stacklevel=4)

    def _model(self, graph: Graph, data: Training, run: Run, scores: Mapping[str, float]) -> Model:
        settings = {name: _plain(value) for name, value in self.get_params().items()}
        settings |= {"estimator": type(self).__name__, "random_state": run.seed}
        del settings["n_jobs"], settings["verbose"]
        return Model(graph, data.columns, data.target_name, data.by_name, scores, settings)

    def _remember_columns(self, data: Training) -> None:
        self.n_features_in_ = len(data.columns)
        self.__dict__.pop("feature_names_in_", None)
        if data.by_name:
            self.feature_names_in_ = np.array([column.name for column in data.columns], object)


def history_frame(
    history: Sequence[Generation], unit: float, extra_size: int, has_test: bool
) -> pd.DataFrame:
    """`unit` and `extra_size` undo the scaling under which the search ran."""
    loss, test_loss, sizes, totals, counts, crossover, mutation = zip(*history, strict=True)
    columns = {
        "generation": np.arange(len(history)),
        "train_rmse": unit * np.sqrt(loss),
        **({"test_rmse": unit * np.sqrt(test_loss)} if has_test else {}),
        "size": _exact([size + extra_size for size in sizes], np.int64, 2**63),
        "mean_size": _exact(
            [_mean(total + extra_size * n, n) for total, n in zip(totals, counts, strict=True)],
            np.float64,
            2**1000,
        ),
        "crossover_success": np.array(crossover),
        "mutation_success": np.array(mutation),
    }
    return pd.DataFrame(columns)


def _mean(total: int, count: int) -> float:
    return total / count if total < 2**1000 else total // count


def _exact(values: Sequence[float], dtype: type, limit: int) -> Any:
    """Python's integers, where a machine type cannot hold the values."""
    return np.array(values, dtype) if max(values) < limit else pd.Series(values, dtype=object)


def _plain(value: Any) -> Any:
    """A parameter as JSON can hold it."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | np.ndarray):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    is_plain = isinstance(value, str | int | None) or (
        isinstance(value, float) and math.isfinite(value)
    )
    return value if is_plain else str(value)
