"""The pool of fragments: small expressions that a formula could take in.

They are made from the construction set, which is the variables, the parts of archived formulas
and the fragments that have lately looked useful. Their values are kept centred and scaled.
"""

import math
from typing import NamedTuple

import numpy as np

from semgp.compiled.algebra import TILE
from semgp.compiled.jit import compiled
from semgp.compiled.lanes import Lanes
from semgp.compiled.memory import LANES, Array, address, aligned_zeros, on_stack
from semgp.compiled.streams import below, normal, uniform
from semgp.compiled.vectorize import Sum, steps, vectorized
from semgp.expr.calculus import is_bounded
from semgp.expr.evaluate import Operand, evaluate_block, write_out
from semgp.expr.graph import NODE
from semgp.expr.operators import Op
from semgp.fitting.formula import (
    MAX_NODES,
    allows,
    copy_tree,
    size_of,
    span,
    transform,
    write,
    write_constant,
)
from semgp.search.steered.kernels.archive import Archive
from semgp.search.steered.kernels.strategy import MAX_FRAGMENT_NODES, Strategy

_MAX_PART_NODES = 7
_SAMPLE_ROWS = 32
_CALL_SHARE = 0.3  # Of new fragments, if the user has functions.

FRAGMENT = np.dtype(
    [("length", np.int64)] + [(name, np.float64) for name in ("size", "mean", "spread", "merit")]
)


class Pool(NamedTuple):
    fragments: Array
    """A length of 0 marks an empty place."""
    nodes: Array
    values: Array
    lasting: int
    """The first so many are variables and their logarithms, which are never renewed."""

    @classmethod
    def of(cls, features: int, renewed: int, rows: int) -> Pool:
        lasting = 2 * features if features <= 32 else min(features, 1024)
        count = -(-(lasting + renewed) // TILE) * TILE
        return cls(
            np.zeros(count, FRAGMENT),
            np.zeros((count, MAX_FRAGMENT_NODES), NODE),
            aligned_zeros(count, rows + LANES, dtype=np.float32),
            lasting,
        )


class PartBuffers(NamedTuple):
    """Where a new part is put together and tried on the steering rows."""

    nodes: Array
    scratch: Array
    ranges: Array
    box: Array
    inputs: Array
    start: int
    rows: int
    may_have_poles: bool


class Profile(NamedTuple):
    """Enough about a part's values to choose constants for it."""

    typical: float
    """Its value on a random row."""
    spread: float
    low: float
    high: float
    may_divide: bool
    """Whether it may be a divisor although it changes sign."""


@vectorized(returns=2)
def _sums_about(values: Operand, centre: Lanes, count: Lanes) -> list[Lanes]:
    gaps, squares = Sum(values.row), Sum(values.row)
    for i in steps(count):
        gap = values.at(i) - centre
        gaps.add(gap, gap.like(1))
        squares.add(gap, gap)
    return [gaps.result(), squares.result()]


@compiled
def _moments(values: Operand, count: int) -> tuple[float, float]:
    first = values.row[0] * values.scale + values.shift
    gaps, squares = _sums_about(values, first, count)
    return first + gaps / count, math.sqrt(max(squares / count - (gaps / count) ** 2, 0.0))


@compiled
def try_out(trial: PartBuffers, root: int, count: int) -> Operand:
    return evaluate_block(trial.nodes, 0, root, trial.inputs, trial.start, count, trial.scratch)


@compiled
def profile(trial: PartBuffers, root: int, stream: Array) -> Profile:
    """The spread is 0 if the part is constant or has a pole that it may not have."""
    if trial.may_have_poles:
        return _profile_on_rows(try_out(trial, root, trial.rows), trial.rows, stream)
    if not is_bounded(trial.nodes[: root + 1], trial.box, trial.ranges):
        return Profile(0.0, 0.0, 0.0, 0.0, False)
    count = min(trial.rows, _SAMPLE_ROWS * (1 + 3 * (uniform(stream) < 0.3)))
    values = try_out(trial, root, count)
    typical = values.row[below(stream, count)] * values.scale + values.shift
    low, high = trial.ranges[root, 0], trial.ranges[root, 1]
    return Profile(typical, _moments(values, count)[1], low, high, False)


@compiled
def _profile_on_rows(values: Operand, count: int, stream: Array) -> Profile:
    """The spread is the gap between two rows, since a row beside a pole would swamp a variance."""
    if not _moments(values, count)[1] < 1e140:
        return Profile(0.0, 0.0, 0.0, 0.0, False)
    low, high = math.inf, -math.inf
    for row in range(count):
        value = values.row[row] * values.scale + values.shift
        low, high = min(low, value), max(high, value)
    one, other = values.row[below(stream, count)], values.row[below(stream, count)]
    return Profile(
        one * values.scale + values.shift, abs((one - other) * values.scale), low, high, True
    )


@compiled
def wrap(nodes: Array, root: int, seen: Profile, strategy: Strategy, stream: Array) -> int:
    """Put a random function round the last tree, bent where its values lie. Return the new root."""
    op, node = strategy.wrappers[below(stream, len(strategy.wrappers))], nodes[root]
    is_bare, rate = (
        uniform(stream) < strategy.bare,
        math.exp(0.3 + 0.9 * normal(stream)) / seen.spread,
    )
    if op == Op.MIN or op == Op.MAX:
        return write(nodes, root + 2, op, root, write_constant(nodes, root + 1, seen.typical))
    if op == Op.SQUARE or op == Op.ABS:
        transform(node, 1.0, 0.0 if is_bare else -seen.typical)
    elif op == Op.EXP:
        rate = (1.0 if is_bare else 0.5 * rate) * (1 if uniform(stream) < 0.35 else -1)
        transform(node, rate, 0.0 if is_bare else -rate * seen.typical)
    elif op == Op.TAN or op == Op.ASIN or op == Op.ACOS:  # These need a narrow range round zero.
        limit = math.pi / 2 if op == Op.TAN else 1.0
        centre = 0.0 if is_bare or uniform(stream) < 0.5 else (seen.low + seen.high) / 2
        widest = max(seen.high - centre, centre - seen.low)
        rate = 1.0 if is_bare and widest <= limit else limit * (1 - uniform(stream) / 2) / widest
        transform(node, rate, -rate * centre)
    elif op != Op.SQRT and op != Op.LOG and op != Op.DIV and op != Op.POW:  # Waves and bends.
        rate = 2.0 ** (below(stream, 5) // 2 % 2 - (uniform(stream) < 0.15)) if is_bare else rate
        transform(node, rate, 0.0 if is_bare else -rate * seen.typical)
    elif op == Op.DIV and seen.may_divide and uniform(stream) < 0.7:
        transform(node, 1.0, 0.0 if is_bare else 0.01 * seen.spread - seen.typical)
    elif seen.may_divide and seen.high < 0 and is_bare:
        transform(node, -1.0, 0.0)
    elif seen.low <= 0 or uniform(stream) > 0.4 + 0.5 * strategy.bare:  # The rest need positives.
        margin = seen.spread * math.exp(1.2 * normal(stream) - 1.2)
        if uniform(stream) < 0.25:
            transform(node, -1.0, seen.high + margin)
        else:
            transform(node, 1.0, margin - seen.low)
    if op == Op.DIV:
        return write(nodes, root + 2, op, write_constant(nodes, root + 1, 1.0), root)
    if op == Op.POW:
        exponent = (below(stream, 15) - 6) / 2 if is_bare else 1 + normal(stream)
        return write(nodes, root + 2, op, root, write_constant(nodes, root + 1, exponent))
    return write(nodes, root + 1, op, root, root)


@compiled
def _element(nodes: Array, start: int, pool: Pool, archive: Archive, stream: Array) -> int:
    """Copy a member of the construction set, without its scale and shift."""
    draw, root = uniform(stream), -1
    if draw < 0.35:
        size = below(stream, len(archive.losses))
        while size > 1 and archive.losses[size] == math.inf:
            size -= 1
        source, place = archive.nodes[size], below(stream, archive.lengths[size])
        if size > 1 and source[place].op != Op.CONSTANT and span(source, place) <= _MAX_PART_NODES:
            root = copy_tree(source, place, nodes, start)
    elif draw < 0.6:
        best = below(stream, len(pool.fragments))
        for _ in range(5):
            rival = below(stream, len(pool.fragments))
            best = rival if pool.fragments[rival].merit > pool.fragments[best].merit else best
        if 0 < pool.fragments[best].length <= _MAX_PART_NODES:
            root = copy_tree(pool.nodes[best], pool.fragments[best].length - 1, nodes, start)
    if root < 0:
        return -1
    nodes[root].scale, nodes[root].shift = 1.0, 0.0
    return root


@compiled
def _variable_or_element(
    trial: PartBuffers, start: int, pool: Pool, archive: Archive, stream: Array
) -> int:
    root = _element(trial.nodes, start, pool, archive, stream)
    if root >= 0:
        return root
    return write(trial.nodes, start, Op.VARIABLE.value, below(stream, len(trial.inputs)), 0)


@compiled
def _lift(trial: PartBuffers, root: int, stream: Array) -> None:
    """Shift a part that just touches zero, so that it can divide or have a logarithm."""
    seen = profile(trial, root, stream)
    if seen.low == 0:
        trial.nodes[root].shift = seen.spread * math.exp(normal(stream) - 2)


@compiled
def _invent(
    trial: PartBuffers, pool: Pool, archive: Archive, strategy: Strategy, stream: Array
) -> int:
    """Combine two members of the construction set, or wrap one, or both. Return the root."""
    nodes, root, wraps = trial.nodes, -1, uniform(stream) < 0.9
    for _ in range(1 + (uniform(stream) < 0.6)):
        first, root = root, _variable_or_element(trial, root + 1, pool, archive, stream)
        if first < 0:
            continue
        draw, op = uniform(stream), Op.MUL.value
        if draw < 0.3:
            op, nodes[root].scale = Op.ADD.value, 1.0 if uniform(stream) < 0.3 else -1.0
            if uniform(stream) >= strategy.bare:
                spread = profile(trial, first, stream).spread
                ratio = spread / profile(trial, root, stream).spread
                nodes[root].scale = normal(stream) * ratio
        elif draw < 0.55 and allows(strategy.operators, Op.DIV):
            op = Op.DIV.value
            _lift(trial, root, stream)
        root = write(nodes, root + 1, op, first, root)
        wraps = uniform(stream) < (0.85 if op == Op.ADD else 0.3)
    if len(strategy.functions.lengths) and uniform(stream) < _CALL_SHARE:
        return _call(trial, root, pool, archive, strategy, stream)
    if not wraps or len(strategy.wrappers) == 0:
        return root
    seen = profile(trial, root, stream)
    return wrap(nodes, root, seen, strategy, stream) if seen.spread > 0 else root


@compiled
def _call(
    trial: PartBuffers, root: int, pool: Pool, archive: Archive, strategy: Strategy, stream: Array
) -> int:
    """Write out one of the user's functions, with the part as its first argument."""
    nodes, functions, seen = trial.nodes, strategy.functions, profile(trial, root, stream)
    which, places = below(stream, len(functions.lengths)), on_stack(MAX_FRAGMENT_NODES, np.int64)
    if seen.spread > 0 and uniform(stream) >= strategy.bare:
        rate = math.exp(normal(stream)) / seen.spread
        transform(nodes[root], rate, -rate * seen.typical * (uniform(stream) < 0.3))
    arguments = on_stack(MAX_FRAGMENT_NODES, np.int64)
    arguments[0] = root
    for k in range(1, functions.arities[which]):
        if uniform(stream) < 0.5:
            root = write_constant(nodes, root + 1, math.exp(normal(stream)))
        else:
            root = _variable_or_element(trial, root + 1, pool, archive, stream)
        arguments[k] = root
    for k in range(functions.lengths[which]):
        node = functions.nodes[which, k]
        if node.op == Op.VARIABLE:
            places[k] = arguments[node.left]
        elif node.op == Op.CONSTANT:
            places[k] = root = write_constant(nodes, root + 1, node.shift)
        else:
            places[k] = root = write(
                nodes, root + 1, node.op, places[node.left], places[node.right]
            )
    # Copying gives each use of an argument its own nodes.
    last = places[functions.lengths[which] - 1]
    return copy_tree(nodes, copy_tree(nodes, last, nodes, MAX_NODES), nodes, 0)


@compiled
def _basic(trial: PartBuffers, place: int, pool: Pool, strategy: Strategy, stream: Array) -> int:
    """The variable, or its logarithm, that belongs at one of the lasting places."""
    features = len(trial.inputs)
    column = place % features if features <= pool.lasting else below(stream, features)
    root = write(trial.nodes, 0, Op.VARIABLE.value, column, 0)
    if place >= features and allows(strategy.operators, Op.LOG):
        _lift(trial, root, stream)
        return write(trial.nodes, 1, Op.LOG.value, root, root)
    return root


@compiled
def _admit(trial: PartBuffers, root: int, pool: Pool, place: int, leaf_sizes: Array) -> None:
    """Store the trial's part in the pool, if it is small, admissible and not constant."""
    part = trial.nodes[: root + 1]
    if root >= MAX_FRAGMENT_NODES:
        return
    if not (trial.may_have_poles or is_bounded(part, trial.box, trial.ranges)):
        return
    values = try_out(trial, root, trial.rows)
    mean, spread = _moments(values, trial.rows)
    if not 1e-10 * abs(mean) + 1e-140 < spread < 1e140:
        return
    standard = Operand(values.row, values.scale / spread, (values.shift - mean) / spread)
    write_out(address(pool.values, place, 0), standard, trial.rows)
    fragment = pool.fragments[place]
    fragment.length = copy_tree(part, root, pool.nodes[place], 0) + 1
    fragment.size, fragment.mean, fragment.spread = size_of(part, leaf_sizes), mean, spread
    fragment.merit = 0.05


@compiled
def renew(
    trial: PartBuffers,
    pool: Pool,
    place: int,
    archive: Archive,
    strategy: Strategy,
    leaf_sizes: Array,
    stream: Array,
) -> None:
    """Fill a place of the pool. One past its end stands for the less useful of two."""
    if place >= len(pool.fragments):
        renewed = len(pool.fragments) - pool.lasting
        first, second = pool.lasting + below(stream, renewed), pool.lasting + below(stream, renewed)
        place = first if pool.fragments[first].merit < pool.fragments[second].merit else second
    if place < pool.lasting:
        root = _basic(trial, place, pool, strategy, stream)
    else:
        root = _invent(trial, pool, archive, strategy, stream)
    _admit(trial, root, pool, place, leaf_sizes)
