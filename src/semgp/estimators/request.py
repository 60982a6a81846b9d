"""What the default method is asked for: a table, a loss, an exposure, constraints and splits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.data.columns import place_among
from semgp.data.observations import count_observations, rows_with_gaps
from semgp.data.training import Training
from semgp.errors import InputError
from semgp.expr.graph import Expr, Graph, variable
from semgp.expr.operators import Op
from semgp.fitting.losses import LOSSES, LossKind
from semgp.select.evidence import Evidence
from semgp.select.noise import first_noise
from semgp.select.units import Units

Range = tuple[float, float]
MAX_GROUPS = 2000


class Request(NamedTuple):
    data: Training
    evidence: Evidence
    """With an exposure, its target is the rate."""
    exposure: Expr | None
    output_range: Range | None
    loss_scale: float
    """From the evidence's losses to those in the target's units."""
    per_group: int | None = None
    """The column whose levels have constants of their own. It is no feature."""
    units: Units | None = None

    @property
    def group_codes(self) -> Array:
        return self.data.matrix[self.data.rows.places, self.per_group].astype(np.int64)


def request_of(
    data: Training,
    target: Array,
    loss: LossKind,
    quantile: float = 0.5,
    exposure: str | int | None = None,
    monotonic_cst: Any = None,
    output_range: Range | None = None,
    per_group: str | int | None = None,
) -> Request:
    place = None if exposure is None else column_place(exposure, data, "exposure")
    amounts = np.ones(1) if place is None else _exposures(place, data)
    directions = _directions(monotonic_cst, data, place)
    grouping = None if per_group is None else group_place(per_group, data)
    if apart := {place, grouping} - {None}:
        features = [x for x in data.features if apart.isdisjoint(Graph.of(x).columns.tolist())]
        data = replace(data, features=features or [Expr(Op.CONSTANT)])
    _check_target(target, loss, data.target_name, output_range)
    problem, emphasis = data.problem(data.plain, target, loss), amounts ** LOSSES[loss].degree
    loss_scale = problem.mean(np.resize(emphasis, problem.rows))
    problem = problem.with_labels(target / amounts, problem.weights * emphasis)
    by_feature = [directions.get(_number_in(feature), 0) for feature in data.features]
    problem = problem._replace(quantile=float(quantile), directions=np.array(by_feature, np.int64))
    problem = problem._replace(threshold=first_noise(problem).threshold)
    limits = output_range and np.broadcast_to(np.c_[[*output_range]] / amounts, (2, problem.rows))
    observations, gaps = count_observations(data), rows_with_gaps(data)
    evidence = Evidence(problem, observations, gaps, data.groups, data.splits, limits)
    amount = None if place is None else variable(place)
    return Request(data, evidence, amount, output_range, loss_scale, grouping)


def group_place(name: str | int, data: Training) -> int:
    place = _place_of(name, data)
    if not 2 <= len((column := data.columns[place]).levels) <= MAX_GROUPS:
        raise InputError(
            f"per_group needs from 2 to {MAX_GROUPS:,} groups in {column.name!r}, most of them "
            "with several rows"
        )
    return place


def column_place(name: Any, data: Training, setting: str) -> int:
    """Of a column of numbers that a setting names, or gives the place of."""
    column = data.columns[place := _place_of(name, data)]
    if column.kind == "category":
        raise InputError(
            f"{setting} needs a column of numbers, but {column.name!r} holds categories"
        )
    return place


def _place_of(name: Any, data: Training) -> int:
    return place_among(name, [column.name for column in data.columns])


def _exposures(place: int, data: Training) -> Array:
    amounts: Array = data.matrix[data.rows.places, place]
    if faults := np.count_nonzero(~(data.matrix[:, place] > 0)):
        raise InputError(
            f"the exposure {data.columns[place].name!r} must be above zero, but is zero, negative "
            f"or empty in {faults:,} row(s); remove them"
        )
    return amounts


def _directions(constraints: Any, data: Training, exposure: int | None) -> dict[int | None, int]:
    """By column. As in scikit-learn, a sequence has an entry for every column."""
    if constraints is None:
        return {}
    if not isinstance(constraints, Mapping):
        if len(constraints) != len(data.columns):
            raise InputError(
                f"monotonic_cst needs an entry for each of {len(data.columns)} columns"
            )
        constraints = dict(enumerate(constraints))
    directions: dict[int | None, int] = {}
    for name, direction in ((name, int(x)) for name, x in constraints.items() if x):
        place = column_place(name, data, "monotonic_cst")
        if directions.setdefault(place, direction) != direction or (
            place == exposure and direction < 0
        ):
            cause = "it is the exposure" if place == exposure else "it is also asked to rise"
            raise InputError(f"predictions cannot fall with {data.columns[place].name!r}: {cause}")
    return directions


def _number_in(feature: Expr) -> int | None:
    """The column whose number the feature is, perhaps with its gaps filled."""
    column = feature.operands[0] if feature.op is Op.FILL else feature
    return int(column.value) if column.op is Op.VARIABLE else None


def _check_target(target: Array, loss: LossKind, name: str, limits: Sequence[float] | None) -> None:
    least, (low, high) = float(target.min()), limits or (-math.inf, math.inf)
    if loss is LossKind.POISSON and (least < 0 or not target.any()):
        fault = f"goes down to {least:g}" if least < 0 else "is zero throughout"
        raise InputError(f"the Poisson loss is for counts, but {name!r} {fault}; use loss='auto'")
    if loss is LossKind.GAMMA and least <= 0:
        raise InputError(
            f"the gamma and relative losses need a target above zero, but {name!r} goes down to "
            f"{least:g}; use loss='auto'"
        )
    if low > target.max() or high < least or (LOSSES[loss].link == "log" and high <= 0):
        raise InputError(
            f"output_range ({low:g}, {high:g}) excludes every value of {name!r}, which runs from "
            f"{least:g} to {target.max():g}"
        )
