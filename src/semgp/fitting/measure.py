"""A formula's outputs, loss and curvature on a problem, for the Python side."""

import numpy as np

from semgp.compiled.jit import kernel
from semgp.compiled.memory import Array, address, aligned_zeros
from semgp.expr.calculus import is_bounded
from semgp.expr.evaluate import evaluate_block, write_out
from semgp.fitting import directions
from semgp.fitting.losses import write_terms
from semgp.fitting.problem import Problem, goal_at

_BLOCK_ROWS = 256


def outputs_of(formula: Array, problem: Problem) -> Array:
    """Padded like the problem's rows."""
    outputs = aligned_zeros(1, problem.inputs.shape[1])
    _evaluate(formula, problem.inputs, aligned_zeros(len(formula) + 1, _BLOCK_ROWS), outputs)
    row: Array = outputs[0]
    return row


def row_losses(outputs: Array, problem: Problem) -> Array:
    """Unweighted, and without padding."""
    losses: Array = _terms(outputs, problem)[0]
    return losses


def newton_model(outputs: Array, problem: Problem) -> tuple[Array, Array]:
    """The weights and targets of the least-squares problem that matches the loss nearby."""
    _, slopes, curvatures = _terms(outputs, problem)
    return problem.weights * curvatures, outputs[: problem.rows] + slopes / curvatures


def _terms(outputs: Array, problem: Problem) -> Array:
    terms = np.empty((3, len(outputs)))
    _fill_terms(outputs[None], problem, terms)
    return terms[:, : problem.rows]


def ranges_in(formula: Array, box: Array) -> Array:
    """Each node's lowest and highest value over the box. NaN from the first pole on."""
    ranges = np.full((len(formula), 2), np.nan)
    _fill_ranges(formula, box, ranges)
    return ranges


def is_admissible(formula: Array, box: Array, problem: Problem) -> bool:
    """Whether it keeps the problem's directions, and is free of poles in the box if it must be."""
    ranges = np.empty((len(formula), 2))
    return problem.may_have_poles or _is_admissible(formula, box, problem.directions, ranges)


def is_defined(formula: Array, box: Array) -> bool:
    return not np.isnan(ranges_in(formula, box)[-1, 0])


def sign_in(formula: Array, box: Array) -> int:
    """1 or -1 if the formula keeps that sign all over the box, and otherwise 0."""
    low, high = ranges_in(formula, box)[-1]
    return int(low >= 0) - int(high <= 0)


@kernel
def _evaluate(formula: Array, inputs: Array, scratch: Array, outputs: Array) -> None:
    for start in range(0, inputs.shape[1], _BLOCK_ROWS):
        count = min(_BLOCK_ROWS, inputs.shape[1] - start)
        values = evaluate_block(formula, 0, len(formula) - 1, inputs, start, count, scratch)
        write_out(address(outputs, 0, start), values, count)


@kernel
def _fill_terms(outputs: Array, problem: Problem, terms: Array) -> None:
    rows = address(terms, 0, 0), address(terms, 1, 0), address(terms, 2, 0)
    write_terms(address(outputs, 0, 0), goal_at(problem, 0), rows, outputs.shape[1])


@kernel
def _is_admissible(formula: Array, box: Array, signs: Array, ranges: Array) -> bool:
    return directions.is_admissible(formula, box, signs, ranges)


@kernel
def _fill_ranges(formula: Array, box: Array, ranges: Array) -> None:
    is_bounded(formula, box, ranges)
