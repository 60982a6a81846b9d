"""The steered search as scikit-learn estimators."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

from semgp.compiled.memory import Array
from semgp.data.training import Training
from semgp.errors import InputError, check_known
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.gaps import without_rare_gaps
from semgp.estimators.replication import count_settings, is_two_valued, replicates
from semgp.estimators.run import Formula, Found, Run, Target
from semgp.estimators.scoring import Scoring
from semgp.estimators.starts import starting_formulas
from semgp.estimators.tasks import Classifier, Regressor
from semgp.expr.compose import substitute
from semgp.expr.graph import Graph
from semgp.expr.operators import Op
from semgp.fitting.formula import MAX_SIZE
from semgp.fitting.losses import LossKind
from semgp.fitting.problem import Problem
from semgp.model.model import Model
from semgp.parameters import POSITIVE, TEXTS, Rule, one_of, whole
from semgp.search.steered.finishing import Member
from semgp.search.steered.outcome import conclude
from semgp.search.steered.search import Settings, SteeredSearch
from semgp.search.steered.strategies import SEARCHABLE, bits_of

_ALWAYS = (Op.ADD, Op.SUB, Op.MUL, Op.NEG)
_OPERATOR_NAMES = {op.name.lower(): (op,) for op in (*_ALWAYS, *SEARCHABLE)} | {
    **{sign: (op,) for sign, op in zip("+-*/", (Op.ADD, Op.SUB, Op.MUL, Op.DIV), strict=True)},
    **dict.fromkeys(("^", "**", "pow"), (Op.POW, Op.SQUARE)),
}
_WORK_AT_1000_ROWS = 2e9
_WORK_FOR_ALL_CLASSES = 2.2  # In single searches.
_FOLDS, _ENSEMBLE_FOLDS = 6, 5


@dataclass(kw_only=True, eq=False, repr=False)
class _SteeredMethod(FormulaEstimator):
    _rules: ClassVar[dict[str, Rule]] = {
        "max_size": whole(1, MAX_SIZE),
        "operators": TEXTS,
        "effort": POSITIVE,
        "selection": one_of("cv", "loss"),
        "n_models": whole(1, 100),
        "initial_formulas": TEXTS,
    }

    max_size: int = 100
    operators: Any = None
    effort: float = 1.0
    selection: str = "cv"
    n_models: int = 1
    initial_formulas: Any = None

    @property
    def front_(self) -> list[Model]:
        return list(self.model_.front)

    def check_parameters(self) -> None:
        super().check_parameters()
        self._operators()
        if self.n_models > 1 and self.selection == "loss":
            raise InputError("n_models above 1 averages the folds' formulas; use selection='cv'")

    def _search(self, data: Training, target: Target, run: Run) -> Found:
        if target.test is not None:
            raise InputError("the steered search validates itself, and takes no eval_set")
        features, scoring = data.plain.graph, Scoring(target.loss)
        problem = data.problem(data.plain, target.values, target.loss)
        settings, starts = self._settings(run, problem, data), self._starts(data, problem)
        search = SteeredSearch(settings, problem, data.rows.groups, starts, run.budget, run.team)
        run.drive(search, scoring)
        front, chosen = conclude(search, self.n_models)

        def wrap(member: Member) -> Formula:
            scores = scoring.scores(train=member.loss, validation=member.validation_loss)
            return Formula(substitute(Graph.of(member.expression), features), scores)

        return Found(wrap(chosen), list(map(wrap, front)), scoring.history(search.history))

    def _starts(self, data: Training, problem: Problem) -> list[Array]:
        given, limits = self.initial_formulas, (self._operators(), self.max_size)
        texts = [given] if isinstance(given, str) else given or ()
        return [
            start for text in texts for start in starting_formulas(text, data, problem, *limits)
        ]

    def _operators(self) -> set[Op]:
        names = _OPERATOR_NAMES if self.operators is None else self.operators
        names = re.findall(r"[^\s,]+", names) if isinstance(names, str) else names
        check_known("operator", names, _OPERATOR_NAMES)
        return {*_ALWAYS, *(op for name in names for op in _OPERATOR_NAMES[name])}

    def _settings(self, run: Run, problem: Problem, data: Training) -> Settings:
        repeats = max(2, -(-self.n_models // _ENSEMBLE_FOLDS)) if self.n_models > 1 else 1
        growth = min(max(problem.rows, 30) / 1000, 300) ** 0.3
        work = self.effort * _WORK_AT_1000_ROWS * growth * (2 * repeats if repeats > 1 else 1)
        work *= min(1, _WORK_FOR_ALL_CLASSES / run.searches)
        if run.budget.is_timed:
            work = 1e9 * run.budget.max_time * min(run.team.size, _FOLDS)
        settings = Settings(run.seed, int(self.max_size), bits_of(self._operators()), work)
        if self.selection == "loss":
            return settings
        distinct, observations = count_settings(data), replicates(data)
        largest = min(settings.max_size, _largest_testable_size(distinct, observations, problem))
        if observations and not self.initial_formulas and is_two_valued(problem.inputs):
            settings = settings._replace(operators=bits_of(_ALWAYS))  # These can say it all.
        if observations or distinct == 1:
            return settings._replace(max_size=largest, replicates=observations)
        folds = _ENSEMBLE_FOLDS if repeats > 1 else _FOLDS
        return settings._replace(max_size=largest, folds=folds, repeats=repeats)


def _largest_testable_size(distinct: int, replicates: int, problem: Problem) -> int:
    """A formula with as many constants as there are distinct rows would fit anything.

    Three rows still get a line, and with replicates each row may have its constant.
    """
    plain = 4 * distinct - 3 if replicates else 5 if distinct == 3 else max(2 * distinct - 3, 1)
    return plain + int(problem.leaf_sizes.max() - 1) * (distinct - 1)


@dataclass(kw_only=True, eq=False, repr=False)
class SemanticRegressor(Regressor, _SteeredMethod):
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
    warm_start, checkpoint
        Go on from the last fit, or from this file, which is kept up to date during the search.

    Attributes
    ----------
    model_ : Model
    front_ : list of Model
        By rising size and strictly falling training loss. Each has its `scores`.
    history_ : DataFrame
        One row for each step of the search, on the rows that the step worked on.
    """

    _rules: ClassVar[dict[str, Rule]] = _SteeredMethod._rules | {"loss": one_of("squared", "huber")}

    loss: str = "squared"

    def _training(self, X: Any, y: Any, sample_weight: Any) -> Training:
        return without_rare_gaps(super()._training(X, y, sample_weight))

    def _loss_kind(self) -> LossKind:
        return LossKind[self.loss.upper()]


@dataclass(kw_only=True, eq=False, repr=False)
class SemanticClassifier(Classifier, _SteeredMethod):
    """`SemanticRegressor`'s search under the log loss, with its parameters and `class_weight`.

    `max_size` holds for each class's formula.
    """

    _rules: ClassVar[dict[str, Rule]] = _SteeredMethod._rules | {"loss": one_of("log")}

    loss: str = "log"
