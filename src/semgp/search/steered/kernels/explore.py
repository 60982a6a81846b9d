"""An island's inner loop: draw a parent, edit it a few times, and offer each result."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array, aligned_zeros, on_stack
from semgp.compiled.streams import below, uniform
from semgp.expr.calculus import is_bounded
from semgp.expr.graph import NODE
from semgp.fitting.formula import MAX_NODES, copy_tree, shape_key, size_of
from semgp.fitting.least_squares import (
    SEARCHING,
    FitBuffers,
    Stopping,
    block_rows,
    fit_constants,
    linearize,
    list_constants,
    nudge_constants,
)
from semgp.fitting.problem import Problem
from semgp.fitting.tidy import tidy
from semgp.search.steered.kernels import moves
from semgp.search.steered.kernels.archive import Archive, bar_for, draw, offer
from semgp.search.steered.kernels.fragments import PartBuffers, Pool, renew
from semgp.search.steered.kernels.pricing import cycles_price, with_price
from semgp.search.steered.kernels.steering import SteeringBuffers, steer
from semgp.search.steered.kernels.strategy import Strategy
from semgp.select.prices import UNDEFINED_PRICE, operators_price

_OVERSHOOT = 12  # A chain of edits may pass through formulas this much over the largest size.
_EDIT_ROOM = 48
_RENEWED_FRAGMENTS = 72
_RENEWALS_A_GROWTH = 4
_LONGEST_CHAIN = 8


class Move(IntEnum):
    STOP = 0
    GROW = 1
    DROP = 2
    CUT = 3
    RESHAPE = 4
    SWAP = 5
    """Cut, then grow at the same place."""


_OPENING_ODDS = {Move.GROW: 5, Move.DROP: 2, Move.CUT: 1, Move.RESHAPE: 7, Move.SWAP: 2}
_OPENINGS = np.repeat(list(_OPENING_ODDS), list(_OPENING_ODDS.values()))


class Scratch(NamedTuple):
    """One thread's scratch. Nothing in it outlives an epoch."""

    fit: FitBuffers
    pool: Pool
    steering: SteeringBuffers
    formula: Array
    draft: Array
    """The formula's offspring, while it is edited."""
    spare: Array
    part: Array
    """A new part, while it is put together."""
    values: Array
    tried: Array
    """Shapes lately fitted, by hash."""

    @classmethod
    def of(cls, max_size: int, features: int, rows: int) -> Scratch:
        nodes = max_size + _OVERSHOOT + _EDIT_ROOM
        pool = Pool.of(features, _RENEWED_FRAGMENTS, rows)
        formula, draft, spare, part = np.zeros((4, MAX_NODES * 2), NODE)
        return cls(
            FitBuffers.of(nodes, 2 * nodes, rows),
            pool,
            SteeringBuffers.of(2 * nodes, len(pool.fragments), rows),
            formula,
            draft,
            spare,
            part,
            aligned_zeros(nodes + 1, rows),
            np.zeros(1 << 13, np.int64),
        )


@kernel
def explore(
    problem: Problem,
    box: Array,
    archive: Archive,
    strategy: Strategy,
    scratch: Scratch,
    key: int,
    work: float,
) -> None:
    """Improve the archive for the given amount of work."""
    stream = on_stack(1, np.uint64)
    stream[0] = key
    fit, formula, draft = scratch.fit, scratch.formula, scratch.draft
    rows = block_rows(problem, fit)
    part, window = scratch.part, (strategy.window, strategy.window + rows)
    trial = PartBuffers(
        part,
        scratch.values,
        fit.ranges,
        box,
        problem.inputs,
        strategy.window,
        rows,
        problem.may_have_poles,
    )
    _clear(scratch)
    move, length, filled, chain, hole = Move.STOP.value, 0, 0, 0, -1
    while fit.work[0] < work:
        if move == Move.STOP:
            length = _draw_parent(archive, strategy, draft, formula, stream)
            move, chain = _OPENINGS[below(stream, len(_OPENINGS))], 0
        if move == Move.GROW:
            filled = _stock_pool(
                filled, scratch, trial, archive, strategy, problem.leaf_sizes, stream
            )
        constants = list_constants(formula[:length], fit.codes)
        linearize(problem, fit, formula[:length], constants, window, fit.gram)
        fit.work[0] += 600 + 60 * length
        place = _edit(move, formula[:length], constants, hole, scratch, trial, strategy, stream)
        hole, chain = -1, chain + 1
        if place < 0:
            move = Move.STOP.value
        elif move == Move.SWAP:
            removed = length - 1 - copy_tree(draft, length - 1, formula, 0)
            move, length, hole = Move.GROW.value, length - removed, place - removed
        else:
            length, bar = _prepare(move, length, problem, archive, strategy, scratch, stream)
            loss = math.inf
            if length:
                hope = max(bar * strategy.give_up_ratio, strategy.floor)
                constants = list_constants(formula[:length], fit.codes)
                loss = fit_constants(
                    problem, box, fit, formula[:length], constants, hope, SEARCHING
                )
                length = _submit(length, loss, problem, box, archive, strategy, scratch)
            move = _next_move(move, loss / bar, chain, strategy, stream)


@kernel
def adopt(
    problem: Problem,
    box: Array,
    archive: Archive,
    strategy: Strategy,
    scratch: Scratch,
    source: Array,
    stopping: Stopping,
) -> None:
    """Fit a formula from elsewhere to this problem, and offer it."""
    formula, fit = scratch.formula, scratch.fit
    length = tidy(source, len(source) - 1, strategy.operators, scratch.spare, formula)
    if length < len(fit.ranges):
        constants = list_constants(formula[:length], fit.codes)
        loss = fit_constants(problem, box, fit, formula[:length], constants, math.inf, stopping)
        _submit(length, loss, problem, box, archive, strategy, scratch)


@compiled
def _clear(scratch: Scratch) -> None:
    scratch.fit.work[0] = 0
    for k in range(len(scratch.tried)):
        scratch.tried[k] = 0
    for fragment in scratch.pool.fragments:
        fragment.length, fragment.merit = 0, 0.0


@compiled
def _draw_parent(
    archive: Archive, strategy: Strategy, draft: Array, formula: Array, stream: Array
) -> int:
    size = draw(archive, strategy.slack, strategy.focus, stream)
    root = copy_tree(archive.nodes[size], archive.lengths[size] - 1, draft, 0)
    moves.shuffle(draft, root + 1, stream)
    return copy_tree(draft, root, formula, 0) + 1


@compiled
def _stock_pool(
    filled: int,
    scratch: Scratch,
    trial: PartBuffers,
    archive: Archive,
    strategy: Strategy,
    leaf_sizes: Array,
    stream: Array,
) -> int:
    """Fill the pool's places from `filled` on, or renew a few. Return the new count."""
    end = max(len(scratch.pool.fragments), filled + _RENEWALS_A_GROWTH)
    for place in range(filled, end):
        renew(trial, scratch.pool, place, archive, strategy, leaf_sizes, stream)
        scratch.fit.work[0] += 400 + 1.2 * trial.rows
    return end


@compiled
def _edit(
    move: int,
    formula: Array,
    constants: int,
    hole: int,
    scratch: Scratch,
    trial: PartBuffers,
    strategy: Strategy,
    stream: Array,
) -> int:
    """Draft an offspring of a linearized formula. Return where it was cut, or -1 on failure."""
    fit, draft = scratch.fit, scratch.draft
    copy_tree(formula, len(formula) - 1, draft, 0)
    if move == Move.DROP:
        return moves.drop_constant(draft, formula, constants, fit, stream) - 1
    if move == Move.RESHAPE:
        return moves.reshape(draft, formula, fit, trial, strategy, stream) - 1
    if move != Move.GROW:
        return moves.cut(draft, formula, fit, trial, stream)
    growth = steer(formula, constants, fit, trial, scratch.pool, scratch.steering, hole, stream)
    if growth.place >= 0:
        share = 1.0 if uniform(stream) < 0.65 else 0.25
        nudge_constants(draft, fit.codes[:constants], scratch.steering.correction[0], share)
        moves.grow(draft, len(formula), growth, share, scratch.pool, strategy, stream)
    return growth.place


@compiled
def _prepare(
    move: int,
    length: int,
    problem: Problem,
    archive: Archive,
    strategy: Strategy,
    scratch: Scratch,
    stream: Array,
) -> tuple[int, float]:
    """Take up the draft. Return its length, or 0 if it is not worth fitting, and its bar."""
    draft, formula = scratch.draft, scratch.formula
    neat = formula[: tidy(draft, length - 1, strategy.operators, scratch.spare, formula)]
    size, shape = size_of(neat, problem.leaf_sizes), shape_key(neat)
    is_stale = scratch.tried[shape % len(scratch.tried)] == shape and uniform(stream) < 0.8
    scratch.tried[shape % len(scratch.tried)] = shape
    score = bar_for(archive, min(size, len(archive.losses) - 1), strategy.slack)
    bar = max(with_price(score, -_price(neat, scratch, strategy), strategy.pricing), 1e-300)
    if is_stale or size >= len(archive.losses) + _OVERSHOOT:
        return 0, bar
    if move == Move.GROW:  # Its tidy form would bend the straight path from the parent.
        return copy_tree(draft, length - 1, formula, 0) + 1, bar
    return len(neat), bar


@compiled
def _submit(
    length: int,
    loss: float,
    problem: Problem,
    box: Array,
    archive: Archive,
    strategy: Strategy,
    scratch: Scratch,
) -> int:
    """Tidy the fitted formula and offer it. Return its new length."""
    formula = scratch.formula
    neat = formula[: tidy(formula, length - 1, strategy.operators, scratch.spare, formula)]
    if loss <= strategy.floor:  # That would end the run, and tidying can lose a term to underflow.
        rows = 0, problem.inputs.shape[1]
        loss = linearize(problem, scratch.fit, neat, 0, rows, scratch.fit.gram)
    size, loss = size_of(neat, problem.leaf_sizes), max(loss, strategy.floor)
    if size < len(archive.losses) and loss < bar_for(archive, size, strategy.slack):
        price, ranges = _price(neat, scratch, strategy), scratch.fit.ranges
        has_ranges = is_bounded(neat, box, ranges)
        if has_ranges or problem.may_have_poles:
            price += cycles_price(neat, ranges) if has_ranges else UNDEFINED_PRICE
            score = with_price(loss, price, strategy.pricing)
            offer(archive, neat, size, loss, score, strategy.slack)
    return len(neat)


@compiled
def _price(formula: Array, scratch: Scratch, strategy: Strategy) -> float:
    """Roughly the nats that a formula takes to describe, besides those for its size."""
    constants, pricing = list_constants(formula, scratch.fit.codes), strategy.pricing
    return operators_price(formula, pricing.variable) + constants * pricing.constant


@compiled
def _next_move(move: int, shortfall: float, chain: int, strategy: Strategy, stream: Array) -> int:
    """An offspring that came close gets another edit: a shrink if it grew, and the reverse."""
    draw = uniform(stream)
    if shortfall < 1:
        return Move.DROP.value if draw < 0.5 else Move.STOP.value
    if not shortfall < strategy.slack**4 + 0.25 or chain > _LONGEST_CHAIN or uniform(stream) < 0.3:
        return Move.STOP.value
    if move == Move.GROW or move == Move.RESHAPE:
        return Move.DROP.value if draw < 0.7 else Move.CUT.value
    return Move.GROW.value if draw < 0.6 else Move.DROP.value
