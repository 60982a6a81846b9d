"""The steered search as scikit-learn estimators."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

from semgp.data.training import Training
from semgp.errors import InputError, check_known
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.delivery import added_nodes, formula_of
from semgp.estimators.forms import Forms
from semgp.estimators.free import FreeFound, find_free
from semgp.estimators.joint_classes import search_jointly
from semgp.estimators.knowledge import (
    FUNCTIONS,
    KNOWLEDGE,
    feature_names,
    read_template,
    template_on_features,
    units_of,
)
from semgp.estimators.one_against_rest import against_the_rest
from semgp.estimators.request import Request, request_of
from semgp.estimators.run import Found, Run, Target, TestRows
from semgp.estimators.scoring import Scoring
from semgp.estimators.starts import starting_formulas
from semgp.estimators.tasks import Classifier, Regressor
from semgp.estimators.with_groups import find_per_group
from semgp.estimators.with_template import find_in_template
from semgp.estimators.with_units import find_with_units
from semgp.expr.operators import Op
from semgp.expr.parse import parse_functions
from semgp.fitting.formula import MAX_SIZE
from semgp.fitting.losses import LossKind
from semgp.model.model import Model
from semgp.parameters import (
    COLUMN,
    DIRECTIONS,
    INTERVAL,
    NONE,
    POSITIVE,
    TEXT,
    TEXTS,
    Rule,
    interval_of,
    one_of,
    whole,
)
from semgp.search.history import Generation
from semgp.search.steered.search import SteeredSettings
from semgp.search.steered.strategies import SEARCHABLE, USUAL
from semgp.select.choice import Choice
from semgp.select.evidence import Evidence

_ALWAYS = (Op.ADD, Op.SUB, Op.MUL, Op.NEG)
_OPERATOR_NAMES = {op.name.lower(): (op,) for op in (*_ALWAYS, *SEARCHABLE)} | {
    **{sign: (op,) for sign, op in zip("+-*/", (Op.ADD, Op.SUB, Op.MUL, Op.DIV), strict=True)},
    **dict.fromkeys(("^", "**", "pow"), (Op.POW, Op.SQUARE)),
}
_WORK_AT_1000_ROWS = 1.8e9
_WORK_FOR_ALL_CLASSES = 2.2  # In single searches.
_KNOWLEDGE = ("per_group", "template", "units", "target_units")
_POOLED = ("monotonic_cst", "output_range", "cv")  # These are for one set of constants.
_FREE_SIZE = 100  # Unless the user sets a limit.
_LOSSES = {"auto": LossKind.SQUARED, "relative": LossKind.GAMMA} | {
    kind.name.lower(): kind for kind in LossKind if kind is not LossKind.LOGISTIC
}


@dataclass(kw_only=True, eq=False, repr=False)
class _SteeredMethod(FormulaEstimator):
    _rules: ClassVar[dict[str, Rule]] = {
        "form": one_of("auto", "terms", "free"),
        "max_terms": whole(2, 100),
        "max_size": whole(1, MAX_SIZE) | NONE,
        "operators": TEXTS,
        "effort": POSITIVE,
        "selection": one_of("cv", "loss"),
        "n_models": whole(1, 100),
        "initial_formulas": TEXTS,
        "monotonic_cst": DIRECTIONS | NONE,
        "functions": FUNCTIONS,
    }

    form: str = "auto"
    max_terms: int = 25
    max_size: int | None = None
    operators: Any = None
    effort: float = 1.0
    selection: str = "cv"
    n_models: int = 1
    initial_formulas: Any = None
    monotonic_cst: Any = None
    cv: Any = None
    functions: Any = None

    @property
    def front_(self) -> list[Model]:
        return list(self.model_.front)

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.n_models > 1 and self.selection == "loss":
            raise InputError("n_models above 1 needs selection='cv'")
        if (conflict := self._conflict_with_terms()) and self.form == "terms":
            raise InputError(f"form='terms' cannot go with {conflict}")

    def _search(self, data: Training, target: Target, run: Run) -> Found:
        if target.test is not None:
            raise InputError("the steered search validates itself, and takes no eval_set")
        request = self._request(data, target)
        (chosen, front), history = self._find(self._forms(request, run), request, run)
        formulas = [formula_of(member, request) for member in (chosen, *front)]
        return Found(formulas[0], formulas[1:], Scoring(target.loss).history(history))

    def _find(self, forms: Forms, request: Request, run: Run) -> tuple[Choice, list[Generation]]:
        return forms.find(request.evidence, run)

    def _request(self, data: Training, target: Target) -> Request:
        return request_of(data, target.values, target.loss, monotonic_cst=self.monotonic_cst)

    def _forms(self, request: Request, run: Run) -> Forms:
        data, problem = request.data, request.evidence.problem
        # Work grows slowly with the rows, since long tables are sampled.
        work = self.effort * _WORK_AT_1000_ROWS * min(max(problem.rows, 10) / 1000, 300) ** 0.3
        work *= min(1, _WORK_FOR_ALL_CLASSES * run.share)
        room = None if self.max_size is None else max(int(self.max_size) - added_nodes(request), 1)
        functions, by_rule = parse_functions(self.functions), self.selection == "cv"
        operators = frozenset(self._operators()).union(*(x.operators for x in functions.values()))
        is_auto = by_rule and self.loss == "auto" and problem.is_least_squares
        is_auto &= not data.has_sigma
        free = SteeredSettings(run.seed, room or _FREE_SIZE, operators, work, by_rule, is_auto)
        free = free._replace(functions=list(functions.values()))
        texts = (
            [self.initial_formulas]
            if isinstance(self.initial_formulas, str)
            else self.initial_formulas
        )
        return Forms(
            form="free" if self._conflict_with_terms() else self.form,
            free=free,
            given=[
                starting_formulas(x, data, problem, operators, free.max_size, functions)
                for x in (sorted(texts) if isinstance(texts, set) else texts or ())
            ],
            features=data.features,
            max_terms=int(self.max_terms) - 1,
            max_size=room,
            may_take_logs=is_auto
            and Op.EXP in operators
            and problem.target.min() >= 0 < problem.level,
            n_models=int(self.n_models),
        )

    def _conflict_with_terms(self) -> str:
        """A setting that only a free formula can meet, if there is one."""
        if not self._operators() >= {Op.MIN, Op.MAX}:
            return "operators that lack min or max, of which its ramps are made"
        if self.selection == "loss":
            return "selection='loss'"
        return "initial_formulas" if self.initial_formulas else ""

    def _operators(self) -> set[Op]:
        names = [op.name.lower() for op in USUAL] if self.operators is None else self.operators
        names = re.findall(r"[^\s,]+", names) if isinstance(names, str) else names
        check_known("operator", names, _OPERATOR_NAMES)
        return {*_ALWAYS, *(op for name in names for op in _OPERATOR_NAMES[name])}


@dataclass(kw_only=True, eq=False, repr=False)
class SemanticRegressor(Regressor, _SteeredMethod):
    """Finds a short formula where the data follows a law, and otherwise a sum of small terms.

    Parameters
    ----------
    form
        "free" is any formula, "terms" a sum of small bounded terms, and "auto" a free formula
        if a short one, or a law, explains the data as well as the terms do.
    max_terms, max_size
        The most terms, of which the constant is one, and the most nodes. With no `max_size`, a free
        formula has at most 100 nodes. An average of `n_models` may be that many times as long.
    operators
        What a formula may use besides + - *, as a list or one string: any of / ^ square sqrt
        exp log tanh sin cos abs min max, which None allows, and tan asin acos atan sinh cosh erf,
        which must be named.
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
        "poisson" is for counts, and "gamma" or "relative" for errors in proportion to the value;
        these fit the prediction's logarithm. "quantile" predicts the given `quantile`.
    exposure
        A column, such as time at risk, to which the prediction is proportional.
    monotonic_cst, output_range
        {column: 1 or -1} for predictions that never fall or never rise with a column, within its
        range. (low, high) for predictions that never leave that interval.
    template
        Such as "f(T)*g(P) + c*x". The search fills in each unknown function, and fits each name
        that is no column.
    per_group
        A column, such as the subject. One formula is found, with constants for each group.
    units, target_units
        {column: unit} and a unit, as Pint reads them. The formula is dimensionally sound.
    functions
        The search may use these, given as {"hill(u)": "u/(1 + u)"}.
    cv
        A scikit-learn splitter, or a number of folds, for every choice and validation score.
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
        "loss": one_of(*_LOSSES),
        "quantile": Rule("a number between 0 and 1", lambda x: POSITIVE.accepts(x) and x < 1),
        "exposure": COLUMN | NONE,
        "template": TEXT | NONE,
        **KNOWLEDGE,
        "output_range": INTERVAL | NONE,
    }

    loss: str = "auto"
    quantile: float = 0.5
    exposure: str | int | None = None
    output_range: Any = None
    template: str | None = None
    per_group: str | int | None = None
    units: Any = None
    target_units: str | None = None

    def check_parameters(self) -> None:
        super().check_parameters()
        conflicts = {
            f"loss={self.loss!r}": self.loss not in ("auto", "squared"),
            "n_models above 1": self.n_models > 1,
            "exposure": self.exposure is not None,
            "initial_formulas": self.initial_formulas and self.template is not None,
            **{x: getattr(self, x) is not None and self.per_group is not None for x in _POOLED},
        }
        for conflict in (name for name, holds in conflicts.items() if holds and self._knowledge):
            raise InputError(f"{self._knowledge} cannot go with {conflict}")

    @property
    def _knowledge(self) -> str:
        """The first setting that says something about the law, if any does."""
        return next((name for name in _KNOWLEDGE if getattr(self, name) not in (None, {})), "")

    def _conflict_with_terms(self) -> str:
        return self._knowledge or super()._conflict_with_terms()

    def _find(self, forms: Forms, request: Request, run: Run) -> tuple[Choice, list[Generation]]:
        if not self._knowledge:
            return super()._find(forms, request, run)
        data, units = request.data, request.units
        functions = parse_functions(self.functions)

        def pooled(evidence: Evidence, part: Run) -> FreeFound:
            if self.template is not None:
                template = template_on_features(
                    read_template(self.template, data, functions, True), data
                )
                return find_in_template(
                    template, forms.free, evidence, part, units, feature_names(data)
                )
            if units:
                return find_with_units(forms.free, evidence, forms.given, part, units)
            return find_free(
                forms.free._replace(work=forms.free.work / 2), evidence, forms.given, part
            )

        if request.per_group is None:
            return pooled(request.evidence, run)
        codes, has_template = request.group_codes, self.template is not None
        return find_per_group(pooled, forms.free, request.evidence, codes, run, units, has_template)

    def _loss_kind(self, data: Training) -> LossKind:
        is_rate = self.exposure is not None and data.target.min() >= 0 < data.target.max()
        return LossKind.POISSON if self.loss == "auto" and is_rate else _LOSSES[self.loss]

    def _request(self, data: Training, target: Target) -> Request:
        limits = None if self.output_range is None else interval_of(self.output_range)
        constraints = self.exposure, self.monotonic_cst, limits, self.per_group
        request = request_of(data, target.values, target.loss, self.quantile, *constraints)
        return request._replace(units=units_of(self.units, self.target_units, request.data))


@dataclass(kw_only=True, eq=False, repr=False)
class SemanticClassifier(Classifier, _SteeredMethod):
    """`SemanticRegressor`'s search under the log loss, with `class_weight`.

    `max_size` and `max_terms` hold for each class's formula. More than two classes get sums of
    terms that are fitted jointly, unless `form` is "free".
    """

    _rules: ClassVar[dict[str, Rule]] = _SteeredMethod._rules | {"loss": one_of("log")}

    loss: str = "log"

    def _search_classes(self, data: Training, test: TestRows, run: Run) -> Found:
        if len(data.classes) > 2 and self.monotonic_cst is not None:
            raise InputError("monotonic_cst needs two classes: with more, no direction is up")
        if len(data.classes) == 2 or self.form == "free" or self._conflict_with_terms() or test:
            return super()._search_classes(data, test, run)
        targets = [against_the_rest(data, code, None) for code in range(len(data.classes))]
        request = self._request(data, targets[0])
        return search_jointly(self._forms(request, run), request, [x.values for x in targets], run)
