"""The steered search as scikit-learn estimators."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from semgp.data.observations import count_observations, rows_with_gaps
from semgp.data.training import Training
from semgp.errors import InputError, check_known
from semgp.estimators.averaging import average
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.run import Formula, Found, Run, Target
from semgp.estimators.scoring import LENGTH, Scoring
from semgp.estimators.starts import starting_formulas
from semgp.estimators.tasks import Classifier, Regressor
from semgp.expr.compose import substitute
from semgp.expr.graph import Expr, Graph
from semgp.expr.operators import Op
from semgp.fitting.formula import MAX_SIZE
from semgp.fitting.losses import LOSSES, LossKind
from semgp.model.estimates import Estimates, Noise
from semgp.model.model import Model
from semgp.parameters import POSITIVE, TEXTS, Rule, one_of, whole
from semgp.search.history import Generation
from semgp.search.steered.search import SteeredSearch, SteeredSettings
from semgp.search.steered.strategies import SEARCHABLE
from semgp.select.choice import Choice, choose
from semgp.select.evidence import Evidence
from semgp.select.judge import Judge, Member

_ALWAYS = (Op.ADD, Op.SUB, Op.MUL, Op.NEG)
_OPERATOR_NAMES = {op.name.lower(): (op,) for op in (*_ALWAYS, *SEARCHABLE)} | {
    **{sign: (op,) for sign, op in zip("+-*/", (Op.ADD, Op.SUB, Op.MUL, Op.DIV), strict=True)},
    **dict.fromkeys(("^", "**", "pow"), (Op.POW, Op.SQUARE)),
}
_WORK_AT_1000_ROWS = 1.8e9
# In single searches: the most that all the classes share, and what each member of an average adds.
_WORK_FOR_ALL_CLASSES, _WORK_A_MEMBER = 2.2, 0.35
_MOST_TIMED_THREADS = 8  # A search has no more lanes.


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
            raise InputError("n_models above 1 needs selection='cv'")

    def _search(self, data: Training, target: Target, run: Run) -> Found:
        if target.test is not None:
            raise InputError("the steered search validates itself, and takes no eval_set")
        problem = data.problem(data.plain, target.values, target.loss)
        evidence = Evidence(problem, count_observations(data), rows_with_gaps(data))
        given, scoring = self._given(data, evidence), Scoring(target.loss)
        work = self._work(problem.rows) * min(1, _WORK_FOR_ALL_CLASSES * run.share)
        if self.n_models == 1:
            (chosen, front), history = self._find(evidence, given, work, run)
        else:
            (chosen, front), history = self._find_average(evidence, given, work, run)
        formulas = [_formula(member, data.plain.graph, scoring) for member in (chosen, *front)]
        return Found(formulas[0], formulas[1:], scoring.history(history))

    def _find(
        self, evidence: Evidence, given: list[list[Expr]], work: float, run: Run
    ) -> tuple[Choice, list[Generation]]:
        """Search, then choose among what was found."""
        if run.budget.is_timed:
            work = 1e9 * run.budget.max_time * min(run.team.size, _MOST_TIMED_THREADS)
        operators, by_rule = frozenset(self._operators()), self.selection == "cv"
        may_grow = by_rule and self.loss == "auto"
        settings = SteeredSettings(run.seed, int(self.max_size), operators, work, by_rule, may_grow)
        search = SteeredSearch(settings, evidence, given, run.budget, run.team)
        run.drive(search, Scoring(LossKind(evidence.problem.loss)))

        rows = search.allotment.fitted_rows(run.budget.interrupted)
        judge = Judge(evidence, search.box, search.final_noise(), operators, rows)
        choice = choose(search.candidates(), judge, by_rule, settings.max_size, run.team)
        return choice, search.history

    def _find_average(
        self, evidence: Evidence, given: list[list[Expr]], work: float, run: Run
    ) -> tuple[Choice, list[Generation]]:
        """One search gives the front. Unless it finds an exact law, others give the model."""
        count, work = self.n_models, work * _WORK_A_MEMBER
        choice, history = self._find(evidence, given, work, run.part(0, count + 1))
        if choice.chosen.loss <= evidence.problem.floor:
            return choice, history
        mean = average(
            lambda seen, part: self._find(seen, given, work, part)[0].chosen,
            evidence,
            (run.part(k + 1, count + 1) for k in range(count)),
        )
        return choice._replace(chosen=mean), history

    def _work(self, rows: int) -> float:
        """It grows slowly with the rows, since long tables are sampled."""
        return float(self.effort * _WORK_AT_1000_ROWS * min(max(rows, 10) / 1000, 300) ** 0.3)

    def _given(self, data: Training, evidence: Evidence) -> list[list[Expr]]:
        given, limits = self.initial_formulas, (self._operators(), self.max_size)
        texts = [given] if isinstance(given, str) else given or ()
        return [starting_formulas(text, data, evidence.problem, *limits) for text in texts]

    def _operators(self) -> set[Op]:
        names = _OPERATOR_NAMES if self.operators is None else self.operators
        names = re.findall(r"[^\s,]+", names) if isinstance(names, str) else names
        check_known("operator", names, _OPERATOR_NAMES)
        return {*_ALWAYS, *(op for name in names for op in _OPERATOR_NAMES[name])}


def _formula(member: Member, features: Graph, scoring: Scoring) -> Formula:
    """The member in the user's columns, with its scores and its uncertainty."""
    graph = substitute(Graph.of(member.expression), features)
    scores = scoring.scores(train=member.loss, validation=member.validation_loss)
    scores |= {LENGTH: member.length} if np.isfinite(member.length) else {}
    constants = {value: place for place, (op, _, value) in enumerate(graph) if op is Op.CONSTANT}
    places = tuple(constants[value] for value in member.constants.tolist())
    names = tuple(f"c{k + 1}" for k in range(len(places)))
    estimates = Estimates(names, places, member.covariance) if places else None
    noise = Noise(*member.scatter) if member.scatter and LOSSES[scoring.loss].has_scale else None
    return Formula(graph, scores, estimates, noise, member.corrections)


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
        "cv" picks the formula that describes the table most briefly, which is the one expected
        to do best on new rows. "loss" searches for and picks the lowest training loss.
    n_models
        Average this many formulas, for accuracy over brevity.
    initial_formulas
        Formulas to start from, as text in the columns' names. Each is on the front, fitted.
    loss
        "auto" is least squares, with the rows weighted if the noise grows with the value.
        "squared" takes the noise as constant, and "huber" resists outliers in the target.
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
        By rising size and, but for initial formulas, strictly falling training loss.
    history_ : DataFrame
        One row for each step of the search, on the rows that the step worked on.
    """

    _rules: ClassVar[dict[str, Rule]] = _SteeredMethod._rules | {
        "loss": one_of("auto", "squared", "huber")
    }

    loss: str = "auto"

    def _loss_kind(self) -> LossKind:
        return LossKind.HUBER if self.loss == "huber" else LossKind.SQUARED


@dataclass(kw_only=True, eq=False, repr=False)
class SemanticClassifier(Classifier, _SteeredMethod):
    """`SemanticRegressor`'s search under the log loss, with its parameters and `class_weight`.

    `max_size` holds for each class's formula.
    """

    _rules: ClassVar[dict[str, Rule]] = _SteeredMethod._rules | {"loss": one_of("log")}

    loss: str = "log"
