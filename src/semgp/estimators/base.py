"""What all the estimators share. They are dataclasses, so that each setting is declared once."""

import contextlib
import hashlib
import math
import numbers
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import check_is_fitted, validate_data

from semgp import parameters
from semgp.compiled.team import Team
from semgp.data.columns import with_category
from semgp.data.grouping import with_validation
from semgp.data.labels import labelled_training
from semgp.data.training import Training, precisions_of
from semgp.errors import DataWarning, InputError
from semgp.estimators.checkpoint import Checkpoint, resumed
from semgp.estimators.one_against_rest import search_each_class
from semgp.estimators.run import Formula, Found, Run, Target, TestRows
from semgp.fitting.losses import LossKind
from semgp.model.columns import frame_labels
from semgp.model.model import Model
from semgp.model.terms import importances_of
from semgp.progress import progress_bar
from semgp.search.budget import Budget

_NEUTRAL = ("n_jobs", "verbose", "warm_start", "checkpoint")  # These change no model.
_LENGTH = ("generations", "effort", "max_time")  # These may change when a run is resumed.
_IMPORTANCE_ROWS = 4096


@dataclass(kw_only=True, eq=False, repr=False)
class FormulaEstimator(BaseEstimator):  # type: ignore[misc]
    _rules: ClassVar[Mapping[str, parameters.Rule]]

    random_state: Any = None
    n_jobs: int | None = None
    max_time: float | None = None
    verbose: int = 0
    warm_start: bool = False
    checkpoint: Any = None

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        eval_set: Any = None,
        groups: Any = None,
        sigma: Any = None,
    ) -> Self:
        """Find a formula for y.

        `eval_set` is a pair (X, y) whose loss `history_` follows. It steers nothing. `groups` has a
        label for each row, such as its subject, and the default method validates on whole groups.
        `sigma` has each target's error bar, as a standard deviation.
        """
        with self._running() as run:
            if sigma is not None and (sample_weight is not None or is_classifier(self)):
                raise InputError("sigma is for a numeric target, and takes the place of weights")
            emphasis = 1.0 if sigma is None else precisions_of(sigma, y)
            data = self._prepare(X, y, sample_weight, emphasis)
            data = replace(data, has_sigma=sigma is not None)
            data = with_validation(data, X, y, groups, getattr(self, "cv", None))
            test = None if eval_set is None else _test_rows(data, eval_set)
            run = self._resuming(run, data, test)
            if is_classifier(self):
                found = self._search_classes(data, test, run)
            else:
                found = self._search(data, Target(data.target, self._loss_kind(data), test), run)
            self._deliver(found, data, run)
        self.__dict__.pop("feature_names_in_", None)
        if any(isinstance(label, str) for label in frame_labels(X) or ()):
            self.feature_names_in_ = np.array([column.label for column in data.columns], object)
        fitted = self.model_.estimates
        for note in (*self.notes_, *(fitted.remarks if fitted and self._has_a_form else ())):
            warnings.warn(note, DataWarning, stacklevel=2)
        if self.interrupted_:
            warnings.warn("the search was interrupted; the model is the best so far", stacklevel=2)
        return self

    @property
    def _has_a_form(self) -> bool:
        """Whether the user said what form the formula has, and so cares for each parameter."""
        return False

    def check_parameters(self) -> None:
        """Raise InputError for a setting that `fit` would refuse."""
        parameters.check(vars(self), {**parameters.COMMON, **self._rules})

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _prepare(self, X: Any, y: Any, sample_weight: Any, emphasis: Any) -> Training:
        if is_classifier(self):
            return labelled_training(X, y, sample_weight, self.class_weight)
        if (per_group := getattr(self, "per_group", None)) is None:
            return Training.of(X, y, sample_weight, emphasis)
        data = Training.of(with_category(X, per_group), y, sample_weight, emphasis)
        return replace(data, by_name=frame_labels(X) is not None)

    def _loss_kind(self, data: Training) -> LossKind:
        """For regression."""
        return LossKind.SQUARED

    def _search(self, data: Training, target: Target, run: Run) -> Found:
        """Find one formula for the target. Each method has its own way."""
        raise NotImplementedError

    def _search_classes(self, data: Training, test: TestRows, run: Run) -> Found:
        return search_each_class(self._search, data, test, run)

    @contextlib.contextmanager
    def _running(self) -> Iterator[Run]:
        self.check_parameters()
        with (
            Budget(self.max_time) as budget,
            Team.of(self.n_jobs) as team,
            progress_bar(self.verbose) as show,
        ):
            yield Run(parameters.seed_from(self.random_state), budget, team, show)

    def _resuming(self, run: Run, data: Training, test: TestRows) -> Run:
        if not (self.warm_start or self.checkpoint):
            return run
        settings = self._settings_without(*_NEUTRAL, *_LENGTH)
        if not isinstance(self.random_state, numbers.Integral):
            del settings["random_state"]
        identity = {"method": type(self).__name__, "data": data.digest(), **settings}
        identity["eval_set"] = test and hashlib.sha256(np.column_stack(test).tobytes()).hexdigest()
        path = Path(self.checkpoint) if self.checkpoint else None
        earlier = getattr(self, "_saved", None) if self.warm_start else None
        self._saved = saved = resumed(identity, run.seed, path, earlier)
        return run._replace(seed=saved.seed, checkpoint=Checkpoint(saved, path, run.budget))

    def _deliver(self, found: Found, data: Training, run: Run) -> None:
        settings = self._settings_without(*_NEUTRAL)
        settings |= {"estimator": type(self).__name__, "random_state": run.seed}
        shared = data.columns, data.target_name, data.by_name, tuple(_plain(data.classes))

        rows = slice(_IMPORTANCE_ROWS)
        sample = data.matrix[data.rows.places[rows]], data.rows.weights[rows]

        def wrap(formula: Formula, front: tuple[Model, ...] = ()) -> Model:
            return Model(
                formula.graph,
                *shared,
                formula.scores,
                settings,
                front,
                link=formula.link,
                output_range=formula.output_range,
                estimates=formula.estimates,
                noise=formula.noise,
                fills=data.fills_for(formula.graph) if is_classifier(self) else formula.fills,
                importances=importances_of(formula.graph, *sample),
            )

        self.model_ = wrap(found.chosen, tuple(map(wrap, found.front)))
        self.history_, self.notes_ = found.history, data.notes
        self.interrupted_, self.n_features_in_ = run.budget.interrupted, len(data.columns)
        if is_classifier(self):
            self.classes_ = data.classes

    def _settings_without(self, *names: str) -> dict[str, Any]:
        return {name: _plain(x) for name, x in self.get_params().items() if name not in names}


def checked_rows(estimator: Any, X: Any) -> Any:
    """Rows for a fitted estimator to predict. Plain arrays get scikit-learn's usual checks."""
    check_is_fitted(estimator)
    is_numeric = all(column.kind == "number" for column in estimator.model_.columns)
    if hasattr(X, "columns") or isinstance(X, str | Path) or not is_numeric:
        return X
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X .* feature names")
        return validate_data(estimator, X, reset=False, dtype=np.float64, ensure_all_finite=False)


def _test_rows(data: Training, eval_set: Any) -> TestRows:
    pair = eval_set[0] if isinstance(eval_set, list) and len(eval_set) == 1 else eval_set
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError("eval_set must be one pair (X, y)")
    matrix, target = data.encoded(pair[0]), data.encoded_target(pair[1])
    if not 0 < len(target) == len(matrix):
        raise InputError(f"eval_set has {len(matrix)} rows and {len(target)} targets")
    return matrix[~np.isnan(target)], target[~np.isnan(target)]


def _plain(value: Any) -> Any:
    """A parameter or label as JSON can hold it."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, set):  # Its order differs from one process to the next.
        return sorted(map(_plain, value), key=str)
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    is_finite = isinstance(value, float) and math.isfinite(value)
    return value if is_finite or isinstance(value, str | int | None) else str(value)
