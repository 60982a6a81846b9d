"""An island's inner loop: draw a parent, edit it a few times, and offer each result."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array, aligned_zeros, on_stack
from semgp.compiled.streams import below, uniform
from semgp.expr.graph import NODE
from semgp.search.problem import Problem
from semgp.search.steered import moves
from semgp.search.steered.archive import Archive, bar_for, draw, offer
from semgp.search.steered.context import Style
from semgp.search.steered.fitting import (
    CODES,
    SEARCHING,
    Bench,
    Care,
    block_rows,
    fit_constants,
    linearize,
    list_constants,
    nudge_constants,
)
from semgp.search.steered.formula import MAX_NODES, copy_tree, shape_key, size_of
from semgp.search.steered.fragments import Pool, Sandbox, renew
from semgp.search.steered.steering import Compass, steer
from semgp.search.steered.tidy import tidy

_OVERSHOOT = 12  # A chain of edits may pass through formulas this much over the largest size.
_EDIT_ROOM = 48
_RENEWED_FRAGMENTS = 72
_RENEWALS_A_GROWTH = 4
_LONGEST_CHAIN = 8
_FORMULA, _DRAFT, _SPARE, _PART = range(4)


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


class Workshop(NamedTuple):
    """One thread's scratch. Nothing in it outlives an epoch."""

    bench: Bench
    pool: Pool
    compass: Compass
    trees: Array
    scratch: Array
    tried: Array
    """Shapes lately fitted, by hash."""

    @classmethod
    def of(cls, max_size: int, features: int, rows: int) -> "Workshop":
        nodes = max_size + _OVERSHOOT + _EDIT_ROOM
        pool = Pool.of(features, _RENEWED_FRAGMENTS, rows)
        return cls(
            Bench.of(nodes, rows),
            pool,
            Compass.of(2 * nodes, len(pool.fragments), rows),
            np.zeros((4, MAX_NODES * 2), NODE),
            aligned_zeros(nodes + 1, rows),
            np.zeros(1 << 13, np.int64),
        )


@kernel
def explore(
    problem: Problem,
    box: Array,
    archive: Archive,
    style: Style,
    shop: Workshop,
    key: int,
    work: float,
) -> None:
    """Improve the archive for the given amount of work."""
    stream = on_stack(1, np.uint64)
    stream[0] = key
    bench, formula, draft = shop.bench, shop.trees[_FORMULA], shop.trees[_DRAFT]
    rows = block_rows(problem, bench)
    part, window = shop.trees[_PART], (style.window, style.window + rows)
    sandbox = Sandbox(part, shop.scratch, bench.ranges, box, problem.inputs, style.window, rows)
    _clear(shop)
    move, length, filled, chain, hole = Move.STOP.value, 0, 0, 0, -1
    while bench.work[0] < work:
        if move == Move.STOP:
            length = _draw_parent(archive, style, draft, formula, stream)
            move, chain = _OPENINGS[below(stream, len(_OPENINGS))], 0
        if move == Move.GROW:
            filled = _stock_pool(filled, shop, sandbox, archive, style, problem.leaf_sizes, stream)
        constants = list_constants(formula[:length], bench.lists[CODES])
        linearize(problem, bench, formula[:length], constants, window, 0)
        bench.work[0] += 600 + 60 * length
        place = _edit(move, formula[:length], constants, hole, shop, sandbox, style, stream)
        hole, chain = -1, chain + 1
        if place < 0:
            move = Move.STOP.value
        elif move == Move.SWAP:
            removed = length - 1 - copy_tree(draft, length - 1, formula, 0)
            move, length, hole = Move.GROW.value, length - removed, place - removed
        else:
            length, bar = _prepare(move, length, problem, archive, style, shop, stream)
            loss = math.inf
            if length:
                hope = max(bar * style.patience, style.floor)
                loss = fit_constants(problem, box, bench, formula[:length], hope, SEARCHING)
                length = _submit(length, loss, problem, archive, style, shop)
            move = _next_move(move, loss / bar, chain, style, stream)


@kernel
def adopt(
    problem: Problem,
    box: Array,
    archive: Archive,
    style: Style,
    shop: Workshop,
    source: Array,
    care: Care,
) -> None:
    """Fit a formula from elsewhere to this problem, and offer it."""
    formula = shop.trees[_FORMULA]
    length = tidy(source, len(source) - 1, style.operators, shop.trees[_SPARE], formula)
    if length < len(shop.bench.ranges):
        loss = fit_constants(problem, box, shop.bench, formula[:length], math.inf, care)
        _submit(length, loss, problem, archive, style, shop)


@compiled
def _clear(shop: Workshop) -> None:
    shop.bench.work[0] = 0
    for k in range(len(shop.tried)):
        shop.tried[k] = 0
    for fragment in shop.pool.fragments:
        fragment.length, fragment.merit = 0, 0.0


@compiled
def _draw_parent(
    archive: Archive, style: Style, draft: Array, formula: Array, stream: Array
) -> int:
    size = draw(archive, style.slack, style.focus, stream)
    root = copy_tree(archive.nodes[size], archive.lengths[size] - 1, draft, 0)
    moves.shuffle(draft, root + 1, stream)
    return copy_tree(draft, root, formula, 0) + 1


@compiled
def _stock_pool(
    filled: int,
    shop: Workshop,
    sandbox: Sandbox,
    archive: Archive,
    style: Style,
    leaf_sizes: Array,
    stream: Array,
) -> int:
    """Fill the pool's places from `filled` on, or renew a few. Return the new count."""
    end = max(len(shop.pool.fragments), filled + _RENEWALS_A_GROWTH)
    for place in range(filled, end):
        renew(sandbox, shop.pool, place, archive, style, leaf_sizes, stream)
        shop.bench.work[0] += 400 + 1.2 * sandbox.rows
    return end


@compiled
def _edit(
    move: int,
    formula: Array,
    constants: int,
    hole: int,
    shop: Workshop,
    sandbox: Sandbox,
    style: Style,
    stream: Array,
) -> int:
    """Draft an offspring of a linearized formula. Return where it was cut, or -1 on failure."""
    bench, draft = shop.bench, shop.trees[_DRAFT]
    copy_tree(formula, len(formula) - 1, draft, 0)
    if move == Move.DROP:
        return moves.drop_constant(draft, formula, constants, bench, stream) - 1
    if move == Move.RESHAPE:
        return moves.reshape(draft, formula, bench, sandbox, style, stream) - 1
    if move != Move.GROW:
        return moves.cut(draft, formula, bench, sandbox, stream)
    growth = steer(formula, constants, bench, sandbox, shop.pool, shop.compass, hole, stream)
    if growth.place >= 0:
        share = 1.0 if uniform(stream) < 0.65 else 0.25
        nudge_constants(draft, bench.lists[CODES][:constants], shop.compass.correction[0], share)
        moves.grow(draft, len(formula), growth, share, shop.pool, style, stream)
    return growth.place


@compiled
def _prepare(
    move: int,
    length: int,
    problem: Problem,
    archive: Archive,
    style: Style,
    shop: Workshop,
    stream: Array,
) -> tuple[int, float]:
    """Take up the draft. Return its length, or 0 if it is not worth fitting, and its bar."""
    draft, formula = shop.trees[_DRAFT], shop.trees[_FORMULA]
    neat = formula[: tidy(draft, length - 1, style.operators, shop.trees[_SPARE], formula)]
    size, shape = size_of(neat, problem.leaf_sizes), shape_key(neat)
    is_stale = shop.tried[shape % len(shop.tried)] == shape and uniform(stream) < 0.8
    shop.tried[shape % len(shop.tried)] = shape
    bar = bar_for(archive, min(size, len(archive.losses) - 1), style.slack)
    if is_stale or size >= len(archive.losses) + _OVERSHOOT:
        return 0, bar
    if move == Move.GROW:  # Its tidy form would bend the straight path from the parent.
        return copy_tree(draft, length - 1, formula, 0) + 1, bar
    return len(neat), bar


@compiled
def _submit(
    length: int, loss: float, problem: Problem, archive: Archive, style: Style, shop: Workshop
) -> int:
    """Tidy the fitted formula and offer it. Return its new length."""
    formula = shop.trees[_FORMULA]
    neat = formula[: tidy(formula, length - 1, style.operators, shop.trees[_SPARE], formula)]
    offer(archive, neat, size_of(neat, problem.leaf_sizes), max(loss, style.floor), style.slack)
    return len(neat)


@compiled
def _next_move(move: int, shortfall: float, chain: int, style: Style, stream: Array) -> int:
    """An offspring that came close gets another edit: a shrink if it grew, and the reverse."""
    draw = uniform(stream)
    if shortfall < 1:
        return Move.DROP.value if draw < 0.5 else Move.STOP.value
    if not shortfall < style.slack**4 + 0.25 or chain > _LONGEST_CHAIN or uniform(stream) < 0.3:
        return Move.STOP.value
    if move == Move.GROW or move == Move.RESHAPE:
        return Move.DROP.value if draw < 0.7 else Move.CUT.value
    return Move.GROW.value if draw < 0.6 else Move.DROP.value
