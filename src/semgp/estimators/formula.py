"""The user's own formula as a scikit-learn estimator."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from semgp.compiled.memory import Array
from semgp.data.training import Training, checked_weights, flat_target
from semgp.errors import InputError, check_known, listed
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.delivery import formula_of
from semgp.estimators.knowledge import (
    FUNCTIONS,
    KNOWLEDGE,
    columns_of,
    feature_names,
    on_features,
    read_template,
    units_of,
)
from semgp.estimators.request import Request, column_place, request_of
from semgp.estimators.run import Found, Run, Target
from semgp.estimators.scoring import Scoring
from semgp.estimators.tasks import Regressor
from semgp.expr.graph import variable
from semgp.expr.parse import parse_functions
from semgp.fitting.forms import Form
from semgp.fitting.measure import outputs_of
from semgp.parameters import INTERVAL, NONE, TEXT, Rule, interval_of, mapping_to, one_of
from semgp.search.given import Undefined, fit_given, fit_relative
from semgp.search.history import Generation
from semgp.search.templates import Template

_BOUNDS = Rule("a low below a high (to fix a parameter, type its value)", INTERVAL.accepts)
_NUMBER = Rule("a number", lambda x: isinstance(x, Real) and math.isfinite(x))


@dataclass(eq=False, repr=False)
class FormulaRegressor(Regressor, FormulaEstimator):
    """Fits exactly the given formula by least squares. It needs no starting values.

    Parameters
    ----------
    formula
        Such as "Vm*conc/(K + conc)". A name that is no column is a parameter, and numbers stay as
        typed. An array's columns are x0, x1 and so on.
    start
        {name: value} for any of the parameters. Of equally good fits, the nearest is taken.
    bounds
        {name: (low, high)}, with None for no limit.
    per_group
        A column, such as the subject. Each parameter gets a value for each group, unless the groups
        do not differ in it.
    loss
        "relative" is for noise in proportion to the value, as where the data spans decades.
    functions
        Such as {"hill(u)": "u/(1 + u)"}.
    units, target_units
        {column: unit} and a unit, as Pint reads them. `model_.parameters` then gives each one's.
    random_state
        Seeds the starts. The default gives the same fit every time.

    Attributes
    ----------
    model_ : Model
        With `parameters`, `correlations` and `predict_interval`.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "formula": TEXT,
        "loss": one_of("squared", "relative"),
        "start": mapping_to(_NUMBER, "{'K': 0.1}") | NONE,
        "bounds": mapping_to(_BOUNDS, "{'K': (0, None)}") | NONE,
        "functions": FUNCTIONS,
        **KNOWLEDGE,
    }

    formula: str
    start: Any = None
    bounds: Any = None
    per_group: str | int | None = None
    _: KW_ONLY
    loss: str = "squared"
    functions: Any = None
    units: Any = None
    target_units: str | None = None

    @property
    def _has_a_form(self) -> bool:
        return True

    def _prepare(self, X: Any, y: Any, sample_weight: Any, emphasis: Any) -> Training:
        """Rows where a column of the formula is empty are set aside."""
        data = super()._prepare(X, y, sample_weight, emphasis)
        used = [column_place(k, data, "a formula") for k in columns_of(self._template(data))]
        if (has_gap := np.isnan(data.matrix[:, used]).any(axis=1)).all():
            raise InputError("no row is left to fit: each has an empty cell (NaN) in the formula")
        if has_gap.any():
            weights = checked_weights(sample_weight, len(flat_target(y))).copy()
            weights[data.sources[has_gap]] = 0
            data = super()._prepare(X, y, weights, emphasis)
            data.notes.append(f"{has_gap.sum():,} row(s) with an empty input were set aside.")
        return replace(data, features=list(map(variable, used)))

    def _search(self, data: Training, target: Target, run: Run) -> Found:
        if target.test is not None:
            raise InputError("a formula's fit has no history, and takes no eval_set")
        request, form = self._request(data, target), self._template(data).form
        if len(form.names) > len(data.matrix):
            raise InputError(
                f"the formula has {len(form.names)} parameters, and only {len(data.matrix)} row(s) "
                "to fit them to"
            )
        expression, bounds = on_features(form.expression, data, "a formula"), self._bounds(form)
        form = Form(expression, len(data.features), form.names, self._start(form, bounds))
        data.notes.extend(_near_misses(form, data))
        rng = np.random.default_rng(0 if self.random_state is None else run.seed)
        codes = None if request.per_group is None else request.group_codes
        if self.loss == "relative" and data.has_sigma:
            raise InputError("sigma already says how the noise varies; leave out loss='relative'")
        fit = fit_relative if self.loss == "relative" else fit_given
        try:
            member = fit(form, request.evidence, bounds, codes, rng, run.budget)
        except Undefined:
            raise InputError(_undefined_message(form, request)) from None
        if request.units and not request.units.agree_in(member.form or form):
            raise InputError(
                f"the units of {self.formula!r:.60} do not agree. Write any conversion, such as "
                "d/100 or angle*pi/180, and make a number that has a unit a parameter"
            )
        step = Generation(member.loss, math.nan, member.size, member.size, 1, math.nan, math.nan)
        return Found(formula_of(member, request), [], Scoring(target.loss).history([step]))

    def _request(self, data: Training, target: Target) -> Request:
        """Every row is an observation, also one that repeats another."""
        request = request_of(data, target.values, target.loss, per_group=self.per_group)
        evidence = request.evidence._replace(observations=len(data.matrix))
        units = units_of(self.units, self.target_units, data)
        return request._replace(evidence=evidence, units=units)

    def _template(self, data: Training) -> Template:
        return read_template(self.formula, data, parse_functions(self.functions), False)

    def _bounds(self, form: Form) -> Array:
        check_known("parameter", bounds := self.bounds or {}, form.names)
        pairs = [interval_of(bounds.get(name, (None, None))) for name in form.names]
        return np.reshape(pairs, (-1, 2)).T

    def _start(self, form: Form, bounds: Array) -> Array:
        start: Mapping[str, float] = self.start or {}
        check_known("parameter", start, form.names)
        for name, low, high in zip(form.names, *bounds, strict=True):
            if name in start and not low <= start[name] <= high:
                raise InputError(
                    f"{name} starts at {start[name]:g}, outside its bounds of {low:g} to {high:g}"
                )
        return np.array([start.get(name, math.nan) for name in form.names], float)


def _undefined_message(form: Form, request: Request) -> str:
    problem, data = request.evidence.problem, request.data
    curve = form._replace(values=np.ones(len(form.names))).curve()
    row = np.isnan(outputs_of(curve.nodes, problem)).argmax()
    cells = zip(feature_names(data), problem.inputs[:, row], strict=True)
    where = listed(f"{name} is {value:g}" for name, value in cells)
    return (
        f"the formula is undefined on some rows, as where {where}, whatever its parameters; write "
        "it so that it neither divides by 0 nor takes a logarithm or root of too low a value there"
    )


def _near_misses(form: Form, data: Training) -> Iterator[str]:
    """A mistyped column would pass for a parameter."""
    used = {int(feature.value) for feature in data.features}
    unused = {x.name.lower(): x.name for k, x in enumerate(data.columns) if k not in used}
    for name in form.names:
        if len(name) > 1 and name.lower() in unused:
            yield f"{name} is a parameter; the column is spelled {unused[name.lower()]!r}."
