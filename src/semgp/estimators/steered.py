"""The steered search as a scikit-learn estimator."""

import dataclasses
import math
import re
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin

from semgp.errors import InputError, unknown
from semgp.estimators.base import FormulaEstimator, Run, history_frame
from semgp.estimators.starts import starting_formulas
from semgp.estimators.training import Training
from semgp.expr.compose import substitute
from semgp.expr.graph import Graph
from semgp.expr.operators import Op
from semgp.model.model import Model
from semgp.parameters import POSITIVE, TEXTS, Rule, one_of, whole
from semgp.search import loop
from semgp.search.losses import LossKind
from semgp.search.problem import Problem
from semgp.search.steered.formula import MAX_SIZE
from semgp.search.steered.outcome import Member, conclude
from semgp.search.steered.search import Settings, SteeredSearch
from semgp.search.steered.styles import SEARCHABLE, bits_of

_ALWAYS = (Op.ADD, Op.SUB, Op.MUL, Op.NEG)
_OPERATOR_NAMES = {op.name.lower(): (op,) for op in (*_ALWAYS, *SEARCHABLE)} | {
    **{sign: (op,) for sign, op in zip("+-*/", (Op.ADD, Op.SUB, Op.MUL, Op.DIV), strict=True)},
    **dict.fromkeys(("^", "**", "pow"), (Op.POW, Op.SQUARE)),
}
_WORK_AT_1000_ROWS = 2e9
_FOLDS, _ENSEMBLE_FOLDS = 6, 5


class SemanticRegressor(RegressorMixin, FormulaEstimator):  # type: ignore[misc]
    """Finds a short, accurate formula by steered semantic search.

    Parameters
    ----------
    max_size
        The most nodes that a formula may have.
    operators
        What a formula may use besides + - *, as a list or one string: any of / ^ square sqrt
        exp log tanh sin cos abs min max. None allows all.
    effort
        Multiplies the work, which is about two seconds' at 1,000 rows. An exact law ends it early.
    selection
        "cv" picks the size that does best on unseen rows. "loss" spends all the work on the
        search and picks the lowest training loss.
    n_models
        Average this many formulas, for accuracy over brevity.
    initial_formulas
        Formulas to start from, as text in the columns' names. Their numbers get fitted.
    loss
        "squared", or "huber" to resist outliers in the target.
    random_state, n_jobs
        The same seed gives the same model for any number of threads.
    max_time
        Search for this many seconds instead. Such runs are not repeatable.
    verbose
        Show progress on standard error.

    Attributes
    ----------
    model_ : Model
    front_ : list of Model
        By rising size and strictly falling training loss. Each has its `scores`.
    history_ : DataFrame
        One row for each step of the search, on the rows that the step worked on.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "max_size": whole(1, MAX_SIZE),
        "operators": TEXTS,
        "effort": POSITIVE,
        "selection": one_of("cv", "loss"),
        "n_models": whole(1, 100),
        "initial_formulas": TEXTS,
        "loss": one_of("squared", "huber"),
    }

    def __init__(
        self,
        *,
        max_size: int = 100,
        operators: Any = None,
        effort: float = 1.0,
        selection: str = "cv",
        n_models: int = 1,
        initial_formulas: Any = None,
        loss: str = "squared",
        random_state: Any = None,
        n_jobs: int | None = None,
        max_time: float | None = None,
        verbose: int = 0,
    ) -> None:
        self.max_size = max_size
        self.operators = operators
        self.effort = effort
        self.selection = selection
        self.n_models = n_models
        self.initial_formulas = initial_formulas
        self.loss = loss
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.max_time = max_time
        self.verbose = verbose

    def check_parameters(self) -> None:
        super().check_parameters()
        self._operators()
        if self.n_models > 1 and self.selection == "loss":
            raise InputError("n_models above 1 averages the folds' formulas; use selection='cv'")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with self._running() as run:
            data = Training.of(X, y, sample_weight)
            features = Graph.of(*data.features)
            problem = data.problem(features, data.target)._replace(
                loss=int(LossKind[self.loss.upper()])
            )
            starts = starting_formulas(
                self.initial_formulas, data, problem, self._operators(), self.max_size
            )
            settings = self._settings(run, problem, data)
            search = SteeredSearch(
                settings, problem, data.rows.groups, starts, run.budget, run.team
            )
            loop.run(search, run.budget, run.observe)
            outcome = conclude(search, self.n_models)

            def wrap(member: Member) -> Model:
                graph = substitute(Graph.of(member.expression), features)
                return self._model(graph, data, run, self._scores(member))

            self.front_ = [wrap(member) for member in outcome.front]
            self.model_ = dataclasses.replace(wrap(outcome.chosen), front=tuple(self.front_))
            self.history_ = history_frame(search.history, 1.0, 0, has_test=False)
            self._remember_columns(data)
        return self

    def _scores(self, member: Member) -> dict[str, float]:
        losses = {"train": member.loss, "validation": member.validation_loss}
        name, convert = ("rmse", math.sqrt) if self.loss == "squared" else ("huber_loss", float)
        return {f"{rows}_{name}": convert(x) for rows, x in losses.items() if not math.isnan(x)}

    def _operators(self) -> set[Op]:
        names = _OPERATOR_NAMES if self.operators is None else self.operators
        chosen = set(_ALWAYS)
        for name in re.findall(r"[^\s,]+", names) if isinstance(names, str) else names:
            if name not in _OPERATOR_NAMES:
                raise unknown("operator", name, _OPERATOR_NAMES)
            chosen.update(_OPERATOR_NAMES[name])
        return chosen

    def _settings(self, run: Run, problem: Problem, data: Training) -> Settings:
        repeats = max(2, -(-self.n_models // _ENSEMBLE_FOLDS)) if self.n_models > 1 else 1
        growth = min(max(problem.rows, 30) / 1000, 300) ** 0.3
        work = self.effort * _WORK_AT_1000_ROWS * growth * (2 * repeats if repeats > 1 else 1)
        if self.max_time is not None:
            work = 1e9 * self.max_time * min(run.team.size, _FOLDS)
        max_size, folds = int(self.max_size), 0
        if self.selection == "cv":
            # A formula with as many constants as there are distinct rows would fit anything.
            distinct = len(np.unique(data.rows.groups[: 4 * MAX_SIZE]))
            max_size = min(max_size, 2 * distinct - 1 - 2 * (distinct != 3) * (distinct > 1))
            folds = (_ENSEMBLE_FOLDS if repeats > 1 else _FOLDS) * (distinct > 1)
        return Settings(run.seed, max_size, bits_of(self._operators()), work, folds, repeats)
