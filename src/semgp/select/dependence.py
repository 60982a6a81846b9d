"""Related residuals, as in time series or groups, mean fewer observations than rows."""

import math

import numpy as np
from scipy.spatial import KDTree

from semgp.compiled.memory import Array
from semgp.expr.operators import Op
from semgp.fitting.measure import newton_model, outputs_of
from semgp.fitting.problem import Problem

_SAMPLE_ROWS, _QUERY_ROWS = 4096, 1024
_SIGNIFICANT = 3.0  # Standard errors.


def design_effect(formula: Array, problem: Problem, groups: Array) -> float:
    """How many rows are worth one observation, given how alike a group's residuals are."""
    weights, residuals = _working_residuals(formula, problem)
    pulls = weights * residuals
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], pulls)
    return max(float(np.square(totals).sum() / (np.square(pulls).sum() + 1e-300)), 1.0)


def saving_by_levels(formula: Array, problem: Problem, groups: Array) -> float:
    """The nats saved on the residuals if each group has a random level of its own."""
    weights, residuals = _working_residuals(formula, problem)
    members = np.unique(groups, return_inverse=True)[1]
    totals, rows, count = np.bincount(members, weights), problem.rows, members.max() + 1
    between = float((np.bincount(members, weights * residuals) ** 2 / totals.clip(1e-300)).sum())
    whole = float((weights * residuals**2).sum())
    within = whole - between
    if not between * (rows - count) > within * count > 0:
        return 0.0
    apart = (rows - count) * math.log(within / (rows - count)) + count * math.log(between / count)
    return (rows * math.log(whole / rows) - apart) / 2


def _working_residuals(formula: Array, problem: Problem) -> tuple[Array, Array]:
    outputs = outputs_of(formula, problem)
    weights, goals = newton_model(outputs, problem)
    return weights, goals - outputs[: problem.rows]


def neighbour_correlation(formula: Array, problem: Problem) -> float:
    """The rank correlation of each row's residual with its nearest row's. 0 if within chance."""
    sample = problem.head(_SAMPLE_ROWS)
    features = np.unique(formula["left"][formula["op"] == Op.VARIABLE.value])
    own = np.arange(min(sample.rows, _QUERY_ROWS))
    if not len(features) or len(own) <= _SIGNIFICANT**2:
        return 0.0
    inputs = sample.inputs[features, : sample.rows].T
    points = inputs / (np.ptp(inputs, axis=0) + 1e-300)
    first, second = KDTree(points).query(points[own], 2)[1].T
    residuals = (sample.target - outputs_of(formula, sample)[: sample.rows]) * np.sqrt(
        sample.weights
    )
    ranks = residuals.argsort(kind="stable").argsort() - (sample.rows - 1) / 2
    nearest = np.where(second == own, first, second)
    correlation = float(np.mean(ranks[own] * ranks[nearest]) / ranks.var())
    return min(correlation, 1.0) if correlation * math.sqrt(len(own)) > _SIGNIFICANT else 0.0
