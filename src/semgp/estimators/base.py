"""What all the estimators share. They are dataclasses, so that each setting is declared once."""

import contextlib
import dataclasses
import math
import numbers
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from semgp import parameters
from semgp.compiled.memory import Array
from semgp.compiled.team import Team
from semgp.errors import DataWarning
from semgp.estimators.checkpoint import Checkpoint
from semgp.estimators.progress import progress_bar
from semgp.estimators.training import Training
from semgp.expr.graph import Graph
from semgp.model.model import Model
from semgp.search import loop
from semgp.search.budget import Budget
from semgp.search.loop import Search
from semgp.search.losses import LossKind

_FREE_TO_CHANGE = (
    "generations",
    "effort",
    "max_time",
    "n_jobs",
    "verbose",
    "warm_start",
    "checkpoint",
)


class Run(NamedTuple):
    """What one call of `fit` hands to its search."""

    seed: int
    budget: Budget
    team: Team
    observe: Callable[[Search], None]
    checkpoint: Checkpoint | None = None
    place: int = 0
    searches: int = 1
    """Which of how many searches that share the call this is."""

    def drive(self, search: Search) -> None:
        """Take the search from where it was left, if anywhere, to its end."""
        checkpoint = self.checkpoint
        if checkpoint is None:
            return loop.run(search, self.budget, self.observe)
        if str(self.place) in checkpoint.states:
            search.restore(checkpoint.states[str(self.place)])
        earlier, start, steps = checkpoint.seconds, self.budget.elapsed, len(search.history)

        def observe(search: Search) -> None:
            checkpoint.note(self.place, search, earlier + self.budget.elapsed - start)
            self.observe(search)

        loop.run(search, self.budget, observe)
        if len(search.history) > steps:  # Otherwise even its start may have been cut short.
            checkpoint.note(self.place, search, earlier + self.budget.elapsed - start, final=True)
        return None

    def part(self, place: int, searches: int) -> "Run":
        """For one of several searches, which gets its share of the time that is left."""
        return self._replace(
            seed=parameters.derived_seed(self.seed, place),
            budget=self.budget.share(1 / (searches - place)),
            place=place,
            searches=searches,
        )


class Target(NamedTuple):
    values: Array
    loss: LossKind
    test: tuple[Array, Array] | None
    """Rows of columns, and their targets, whose loss the history follows."""


class Formula(NamedTuple):
    graph: Graph
    scores: Mapping[str, float]

    @property
    def size(self) -> int:
        return sum(self.graph.sizes)


@dataclass(frozen=True)
class Found:
    chosen: Formula
    front: list[Formula]
    history: pd.DataFrame


@dataclass(kw_only=True, eq=False, repr=False)
class FormulaEstimator(BaseEstimator):  # type: ignore[misc]
    _rules: ClassVar[Mapping[str, parameters.Rule]]

    random_state: Any = None
    n_jobs: int | None = None
    max_time: float | None = None
    verbose: int = 0
    warm_start: bool = False
    checkpoint: Any = None

    def check_parameters(self) -> None:
        """Raise InputError for a setting that `fit` would refuse."""
        parameters.check(vars(self), {**parameters.COMMON, **self._rules})

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _search(self, data: Training, target: Target, run: Run) -> Found:
        raise NotImplementedError

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        if hasattr(X, "columns") or any(column.kind != "number" for column in self.model_.columns):
            return X
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X .* feature names")
            return validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite=False)

    @contextlib.contextmanager
    def _running(self) -> Iterator[Run]:
        self.check_parameters()
        with (
            Budget(self.max_time) as budget,
            Team(joblib.effective_n_jobs(self.n_jobs or 1)) as team,
            progress_bar(budget, show=bool(self.verbose)) as observe,
        ):
            yield Run(parameters.seed_from(self.random_state), budget, team, observe)
        self.interrupted_ = budget.interrupted
        if budget.interrupted:
            warnings.warn("the search was interrupted; the model is the best so far", stacklevel=4)

    def _resuming(self, run: Run, data: Training) -> Run:
        if not (self.warm_start or self.checkpoint):
            return run
        settings = {
            name: _plain(x) for name, x in self.get_params().items() if name not in _FREE_TO_CHANGE
        }
        if not isinstance(self.random_state, numbers.Integral):
            del settings["random_state"]
        identity = {"method": type(self).__name__, "data": data.digest(), **settings}
        earlier = getattr(self, "_progress", None) if self.warm_start else None
        self._progress = Checkpoint.resumed(
            identity, run.seed, self.checkpoint and Path(self.checkpoint), earlier
        )
        run.budget.charge(self._progress.seconds)
        return run._replace(seed=self._progress.seed, checkpoint=self._progress)

    def _deliver(
        self, found: Found, data: Training, run: Run, classes: tuple[Any, ...] = ()
    ) -> None:
        settings = {name: _plain(value) for name, value in self.get_params().items()}
        settings |= {"estimator": type(self).__name__, "random_state": run.seed}
        del settings["n_jobs"], settings["verbose"], settings["warm_start"], settings["checkpoint"]
        labels = tuple(map(_plain, classes))

        def wrap(formula: Formula) -> Model:
            return Model(
                formula.graph,
                data.columns,
                data.target_name,
                data.by_name,
                labels,
                formula.scores,
                settings,
            )

        self.model_: Model = dataclasses.replace(
            wrap(found.chosen), front=tuple(map(wrap, found.front))
        )
        self.history_, self.n_features_in_ = found.history, len(data.columns)
        if found.front:
            self.front_ = list(self.model_.front)
        self.__dict__.pop("feature_names_in_", None)
        if data.by_name:
            self.feature_names_in_ = np.array([column.name for column in data.columns], object)
        self.notes_ = data.notes
        for note in data.notes:
            warnings.warn(note, DataWarning, stacklevel=3)


def _plain(value: Any) -> Any:
    """A parameter or label as JSON can hold it."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | np.ndarray):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    is_plain = isinstance(value, str | int | None) or (
        isinstance(value, float) and math.isfinite(value)
    )
    return value if is_plain else str(value)
