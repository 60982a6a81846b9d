"""Fitting a formula's constants by Levenberg-Marquardt, a block of rows at a time."""

import math
from typing import NamedTuple

import numpy as np

from semgp.compiled.algebra import TILE, cholesky, gram_of, multiply, solve_lower, solve_upper
from semgp.compiled.jit import compiled, inlined
from semgp.compiled.lanes import Lanes
from semgp.compiled.memory import LANES, Array, address, aligned_zeros, on_stack
from semgp.compiled.vectorize import Outcome, Row, Sum, cases, steps, vectorized
from semgp.expr.calculus import backpropagate, is_bounded
from semgp.expr.evaluate import Operand, evaluate_block, operand
from semgp.expr.operators import Op
from semgp.search.losses import LOSSES, Goal
from semgp.search.problem import Problem, goal_at
from semgp.search.steered.formula import COST, MAX_NODES, has_scale, is_exponent, is_reciprocal

# Rows of `Bench.lists`. A constant's code is twice its node's place, plus 1 for a shift.
CODES, SLOPE_ROWS, ADJOINT_ROWS = range(3)
_MAX_CONSTANTS = 2 * MAX_NODES


class Care(NamedTuple):
    effort: int
    """A step that gains little uses up 4 of it, and one that fails up to 3."""
    tolerance: float
    """Stop when a step promises less than this share of the loss."""
    damping: float


SEARCHING = Care(40, 2e-4, 1e-8)
MOVING = Care(12, 1e-4, 1e-8)
FINISHING = Care(24, 1e-6, 1e-10)
FROM_AFAR = Care(1000, 1e-10, 0.1)


class Bench(NamedTuple):
    """One thread's scratch for fitting. After `linearize` it describes that formula."""

    tape: Array
    """Rows of values, adjoints and slopes for one block."""
    grams: Array
    """Two matrices of the slopes' dot products, with the residual as the last row."""
    factor: Array
    lists: Array
    ranges: Array
    work: Array
    """One counter, in roughly nanoseconds on a current processor."""

    @classmethod
    def of(cls, nodes: int, block_rows: int) -> "Bench":
        order = 2 * nodes + 2 * TILE
        return cls(
            # The spare lanes keep rows from falling on the same cache sets.
            tape=aligned_zeros(3 * nodes + 3, block_rows + LANES // 2),
            grams=np.zeros((2, order, order)),
            factor=np.zeros((order, order)),
            lists=np.zeros((3, order), np.int64),
            ranges=np.zeros((nodes, 2)),
            work=np.zeros(1),
        )


@inlined
def block_rows(problem: Problem, bench: Bench) -> int:
    return int(min(problem.inputs.shape[1], bench.tape.shape[1] // LANES * LANES))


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
            terms = outputs.at(i), goal.target[i], goal.threshold
            slope, curvature = loss.newton(*terms)
            seed[i] = (goal.weights[i] * curvature).call("sqrt")
            residual[i] = seed[i] * (slope / curvature)
            total.add(goal.weights[i], loss.value(*terms))
        result.set(total.result())
    return result.get()


@compiled
def linearize(
    problem: Problem, bench: Bench, formula: Array, constants: int, span: tuple[int, int], side: int
) -> float:
    """The loss over a span of rows, with `bench.grams[side]` for the constants already listed."""
    tape, length, inputs = bench.tape, len(formula), problem.inputs
    codes, rows, adjoints = bench.lists[CODES], bench.lists[SLOPE_ROWS], bench.lists[ADJOINT_ROWS]
    rows[constants] = 2 * length + 1
    seed, residual = address(tape, 2 * length, 0), address(tape, rows[constants], 0)
    loss, block = 0.0, block_rows(problem, bench)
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
        gram_of(tape, rows[: constants + 1], count, bench.grams[side], start > span[0])
    passes = 8 + constants * (1.5 + constants / 9)
    for node in formula:
        passes += 1.5 * COST[node.op]
    bench.work[0] += passes * (0.09 * (span[1] - span[0]) + 12)
    return loss


@compiled
def fit_constants(
    problem: Problem, box: Array, bench: Bench, formula: Array, bar: float, care: Care
) -> float:
    """Fit in place and return the loss, or infinity if the formula has a pole in the box.

    Gives up once even the linear model cannot get below `bar`.
    """
    codes, rows = bench.lists[CODES], (0, problem.inputs.shape[1])
    constants = list_constants(formula, codes)
    best, step = on_stack(_MAX_CONSTANTS, np.float64), bench.factor[-1]
    loss, damping, effort, side, detours = math.inf, care.damping, care.effort, 0, 0
    while True:
        trial = math.inf
        if is_bounded(formula, box, bench.ranges):
            trial = linearize(problem, bench, formula, constants, rows, 1 - side)
        if trial < loss:
            effort -= 4 * (trial > 0.7 * loss)
            loss, damping, side, detours = trial, max(damping / 10, 1e-15), 1 - side, 0
            for k in range(constants):
                best[k] = constant_at(formula, codes[k])
        elif loss == math.inf:
            return loss
        elif detours < 2 and trial - _step(bench, 1 - side, constants, max(damping, 1e-5)) < loss:
            # A step along a curved valley climbs its wall. A cautious one from there comes down.
            detours, effort = detours + 1, effort - 1
            nudge_constants(formula, codes[:constants], step, 1.0)
            continue
        else:
            effort -= 3 if trial < math.inf else 1
            damping, detours = max(damping * 20, 1e-9), 0
        for k in range(constants):
            set_constant_at(formula, codes[k], best[k])
        gain = _step(bench, side, constants, damping)
        is_hopeless = loss - 1.5 * gain > bar and damping < 1e-4
        if effort <= 0 or is_hopeless or not gain > care.tolerance * loss:
            return loss
        nudge_constants(formula, codes[:constants], step, 1.0)


@compiled
def invert_gram(bench: Bench, constants: int) -> None:
    """Put the inverse of the first Gram matrix in the second."""
    cholesky(bench.grams[0], constants, 1e-12, bench.factor)
    for k in range(constants):
        row = address(bench.grams[1], k, 0)
        for j in range(constants):
            row[j] = j == k
        solve_lower(bench.factor, constants, row)
        solve_upper(bench.factor, constants, row)
    bench.work[0] += 0.6 * constants**3


@compiled
def _step(bench: Bench, side: int, constants: int, damping: float) -> float:
    """Leave the damped Newton step in the factor's last row, and return the gain it promises."""
    gram, step = bench.grams[side], address(bench.factor, len(bench.factor) - 1, 0)
    cholesky(gram, constants, damping, bench.factor)
    for k in range(constants):
        step[k] = gram[constants, k]
    solve_lower(bench.factor, constants, step)
    solve_upper(bench.factor, constants, step)
    gain = 0.0
    for k in range(constants):
        gain += step[k] * (gram[constants, k] + damping * gram[k, k] * step[k])
    return gain
