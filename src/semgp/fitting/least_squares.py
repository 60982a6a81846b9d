"""Fitting a formula's constants by Levenberg-Marquardt, a block of rows at a time."""

import math
from typing import NamedTuple

import numpy as np

from semgp.compiled.algebra import TILE, cholesky, gram_of, mix, multiply, solve_lower, solve_upper
from semgp.compiled.jit import compiled, inlined
from semgp.compiled.lanes import Lanes
from semgp.compiled.memory import LANES, Address, Array, address, aligned_zeros, on_stack
from semgp.compiled.vectorize import Outcome, Row, Sum, cases, steps, vectorized
from semgp.expr.calculus import backpropagate
from semgp.expr.evaluate import Operand, evaluate_block, operand
from semgp.expr.operators import Op
from semgp.fitting.directions import is_admissible
from semgp.fitting.formula import COST, MAX_NODES, has_scale, is_exponent, is_reciprocal
from semgp.fitting.losses import LOSSES, Goal
from semgp.fitting.problem import Problem, goal_at

_MAX_CONSTANTS = 2 * MAX_NODES
RIDGE = 1e-12  # Of the diagonal. It keeps a Gram matrix with a redundant constant invertible.


class Stopping(NamedTuple):
    effort: int
    """A step that gains little uses up 4 of it, and one that fails up to 3."""
    tolerance: float
    """Stop when a step promises less than this share of the loss."""
    damping: float


SEARCHING = Stopping(40, 2e-4, 1e-8)
MOVING = Stopping(12, 1e-4, 1e-8)
FINISHING = Stopping(24, 1e-6, 1e-10)
FROM_AFAR = Stopping(1000, 1e-10, 0.1)


class FitBuffers(NamedTuple):
    """One thread's scratch for fitting. After `linearize` it describes that formula."""

    tape: Array
    """Rows of values, adjoints and slopes for one block."""
    codes: Array
    """For each constant to fit: twice its node's place, plus 1 for a shift."""
    twins: Array
    """For each constant node, the next one that must equal it, or -1."""
    slope_rows: Array
    """For each constant and then for the residual, its row of the tape."""
    adjoint_rows: Array
    """For each node, its adjoint's row of the tape."""
    gram: Array
    """The lower triangle of those rows' dot products."""
    other_gram: Array
    """The same at a trial point, or the inverse."""
    factor: Array
    """A Cholesky factor."""
    step: Array
    ranges: Array
    """Each node's range over the box."""
    work: Array
    """One counter, in roughly nanoseconds on a current processor."""

    @classmethod
    def of(cls, nodes: int, constants: int, block_rows: int) -> FitBuffers:
        order = constants + 2 * TILE
        return cls(
            # The spare lanes keep rows from falling on the same cache sets.
            tape=aligned_zeros(3 * nodes + 3, block_rows + LANES // 2),
            codes=np.zeros(order, np.int64),
            twins=np.full(nodes, -1),
            slope_rows=np.zeros(order, np.int64),
            adjoint_rows=np.zeros(nodes, np.int64),
            gram=np.zeros((order, order)),
            other_gram=np.zeros((order, order)),
            factor=np.zeros((order, order)),
            step=np.zeros((1, order)),
            ranges=np.zeros((nodes, 2)),
            work=np.zeros(1),
        )


@inlined
def block_rows(problem: Problem, fit: FitBuffers) -> int:
    return int(min(problem.inputs.shape[1], fit.tape.shape[1] // LANES * LANES))


@inlined
def constant_at(formula: Array, code: int) -> float:
    return float(formula[code >> 1].shift if code & 1 else formula[code >> 1].scale)


@inlined
def set_constant_at(formula: Array, code: int, value: float) -> None:
    if code & 1:
        formula[code >> 1].shift = value
    else:
        formula[code >> 1].scale = value


@compiled
def nudge_constants(formula: Array, codes: Array, changes: Array, share: float) -> None:
    for k in range(len(codes)):
        set_constant_at(formula, codes[k], constant_at(formula, codes[k]) + share * changes[k])


@compiled
def list_constants(formula: Array, codes: Array) -> int:
    """List the constants to fit. Whole and half exponents stay, as do reciprocals' numerators."""
    is_numerator = on_stack(MAX_NODES, np.bool_)
    for place in range(len(formula)):
        is_numerator[place] = False
        if formula[place].op == Op.DIV:
            is_numerator[formula[place].left] = True
    count = 0
    for place in range(len(formula)):
        node = formula[place]
        if has_scale(node) or is_reciprocal(formula, place):
            codes[count], count = 2 * place, count + 1
        is_fitted = node.shift != 0
        if node.op == Op.CONSTANT:
            is_round_exponent = is_exponent(formula, place) and node.shift % 0.5 == 0
            is_fitted = not (is_numerator[place] or is_round_exponent)
        if is_fitted:
            codes[count], count = 2 * place + 1, count + 1
    return count


@vectorized(returns=1)
def _weigh(outputs: Operand, goal: Goal, seed: Row, residual: Row, count: Lanes) -> Lanes:
    """The loss, and its Newton model as least squares: row weights, and residuals under them."""
    result = Outcome(count)
    for loss in cases(goal.kind, LOSSES):
        total = Sum(seed)
        for i in steps(count):
            terms = outputs.at(i), goal.target[i], goal
            slope, curvature = loss.newton(*terms)
            seed[i] = (goal.weights[i] * curvature).call("sqrt")
            residual[i] = seed[i] * (slope / curvature)
            total.add(goal.weights[i], loss.value(*terms))
        result.set(total.result())
    return result.get()


@compiled
def linearize(
    problem: Problem,
    fit: FitBuffers,
    formula: Array,
    constants: int,
    span: tuple[int, int],
    gram: Array,
) -> float:
    """Return the loss over a span of rows, and fill `gram` for the constants already listed."""
    tape, length, inputs = fit.tape, len(formula), problem.inputs
    codes, rows, adjoints = fit.codes, fit.slope_rows, fit.adjoint_rows
    rows[constants] = 2 * length + 1
    seed, residual = address(tape, 2 * length, 0), address(tape, rows[constants], 0)
    loss, block = 0.0, block_rows(problem, fit)
    for start in range(span[0], span[1], block):
        count = min(block, span[1] - start)
        outputs = evaluate_block(formula, 0, length - 1, inputs, start, count, tape)
        loss += _weigh(outputs, goal_at(problem, start), seed, residual, count)
        backpropagate(formula, inputs, start, count, tape, adjoints)
        spare = rows[constants]
        for k in range(constants):
            place = codes[k] >> 1
            rows[k] = adjoints[place]
            if not codes[k] & 1:
                spare += 1
                unscaled = operand(formula, place, inputs, start, tape).row
                multiply(address(tape, spare, 0), address(tape, rows[k], 0), unscaled, count)
                rows[k] = spare
            while fit.twins[place] >= 0:
                place, spare = fit.twins[place], spare + 1
                own, twin = address(tape, rows[k], 0), address(tape, adjoints[place], 0)
                mix(address(tape, spare, 0), 1.0, own, 1.0, twin, count)
                rows[k] = spare
        gram_of(tape, rows[: constants + 1], count, gram, start > span[0])
    passes = 8 + constants * (1.5 + constants / 9)
    for node in formula:
        passes += 1.5 * COST[node.op]
    fit.work[0] += passes * (0.09 * (span[1] - span[0]) + 12)
    return loss


@compiled
def fit_constants(
    problem: Problem,
    box: Array,
    fit: FitBuffers,
    formula: Array,
    constants: int,
    bar: float,
    stopping: Stopping,
) -> float:
    """Fit the listed constants in place. Return the loss, or infinity if not admissible.

    Gives up once even the linear model cannot get below `bar`.
    """
    codes, rows = fit.codes, (0, problem.inputs.shape[1])
    best, step = on_stack(_MAX_CONSTANTS, np.float64), fit.step[0]
    gram, trial_gram = fit.gram, fit.other_gram
    loss, damping, effort, detours = math.inf, stopping.damping, stopping.effort, 0
    while True:
        trial = math.inf
        for place in range(len(formula)):
            if fit.twins[place] >= 0:
                formula[fit.twins[place]].shift = formula[place].shift
        if problem.may_have_poles or is_admissible(formula, box, problem.directions, fit.ranges):
            trial = linearize(problem, fit, formula, constants, rows, trial_gram)
        if trial < loss:
            effort -= 4 * (trial > 0.7 * loss)
            loss, damping, detours = trial, max(damping / 10, 1e-15), 0
            gram, trial_gram = trial_gram, gram
            for k in range(constants):
                best[k] = constant_at(formula, codes[k])
        elif loss == math.inf:
            return loss
        elif detours < 2 and trial - _step(fit, trial_gram, constants, max(damping, 1e-5)) < loss:
            # A step along a curved valley climbs its wall. A cautious one from there comes down.
            detours, effort = detours + 1, effort - 1
            nudge_constants(formula, codes[:constants], step, 1.0)
            continue
        else:
            effort -= 3 if trial < math.inf else 1
            damping, detours = max(damping * 20, 1e-9), 0
        for k in range(constants):
            set_constant_at(formula, codes[k], best[k])
        gain = _step(fit, gram, constants, damping)
        is_hopeless = loss - 1.5 * gain > bar and damping < 1e-4
        if effort <= 0 or is_hopeless or not gain > stopping.tolerance * loss:
            return loss
        nudge_constants(formula, codes[:constants], step, 1.0)


@compiled
def invert_gram(fit: FitBuffers, constants: int) -> None:
    """Put the inverse of `fit.gram` in `fit.other_gram`."""
    cholesky(fit.gram, constants, RIDGE, fit.factor)
    for k in range(constants):
        row = address(fit.other_gram, k, 0)
        for j in range(constants):
            row[j] = j == k
        solve_lower(fit.factor, constants, row)
        solve_upper(fit.factor, constants, row)
    fit.work[0] += 0.6 * constants**3


@compiled
def orthonormal_row(fit: FitBuffers, k: int, count: int) -> Address:
    """Return the k-th slope's part that the earlier slopes lack, at unit length.

    `fit.factor` must be that of their Gram matrix. The result lies in the tape's last row.
    """
    weights, total = address(fit.step, 0, 0), address(fit.tape, len(fit.tape) - 1, 0)
    for j in range(k + 1):
        weights[j] = j == k
    solve_upper(fit.factor, k + 1, weights)
    last = address(fit.tape, fit.slope_rows[k], 0)
    mix(total, weights[k], last, 0.0, last, count)
    for j in range(k):
        mix(total, 1.0, total, weights[j], address(fit.tape, fit.slope_rows[j], 0), count)
    return total


@compiled
def _step(fit: FitBuffers, gram: Array, constants: int, damping: float) -> float:
    """Leave the damped Newton step in `fit.step`, and return the gain that it promises."""
    step = address(fit.step, 0, 0)
    cholesky(gram, constants, damping, fit.factor)
    for k in range(constants):
        step[k] = gram[constants, k]
    solve_lower(fit.factor, constants, step)
    solve_upper(fit.factor, constants, step)
    gain = 0.0
    for k in range(constants):
        gain += step[k] * (gram[constants, k] + damping * gram[k, k] * step[k])
    return gain
