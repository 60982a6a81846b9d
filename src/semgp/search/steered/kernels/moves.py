"""The edits. Each changes a draft, which starts as a copy of the formula and keeps its root."""

import math

import numpy as np

from semgp.compiled.jit import compiled, inlined
from semgp.compiled.lanes import Lanes
from semgp.compiled.memory import Array, address
from semgp.compiled.streams import below, uniform
from semgp.compiled.vectorize import Row, Sum, steps, vectorized
from semgp.expr.evaluate import Operand, operand
from semgp.expr.operators import Op
from semgp.fitting.formula import (
    ARITY,
    allows,
    copy_tree,
    is_exponent,
    transform,
    write,
    write_constant,
)
from semgp.fitting.least_squares import (
    FitBuffers,
    constant_at,
    invert_gram,
    nudge_constants,
    set_constant_at,
)
from semgp.search.steered.kernels.fragments import PartBuffers, Pool, profile, try_out, wrap
from semgp.search.steered.kernels.steering import Growth
from semgp.search.steered.kernels.strategy import Strategy


@compiled
def shuffle(draft: Array, length: int, stream: Array) -> None:
    """Regroup sums and products, so that other groups of terms can be edited together."""
    for _ in range(length // 2):
        node = draft[below(stream, length)]
        if (node.op == Op.ADD or node.op == Op.MUL) and uniform(stream) < 0.5:
            node.left, node.right = node.right, node.left
        if ARITY[node.op] < 2:
            continue
        inner = draft[node.left]
        multiplies = _is_product(node.op) and _is_product(inner.op)
        adds = node.op == Op.ADD and inner.op == Op.ADD
        if (adds or multiplies) and inner.scale == 1 and inner.shift == 0:
            inner.right, node.right = node.right, inner.right
            inner.op, node.op = node.op, inner.op


@inlined
def _is_product(op: int) -> bool:
    return op == Op.MUL or op == Op.DIV


@compiled
def grow(
    draft: Array,
    length: int,
    growth: Growth,
    share: float,
    pool: Pool,
    strategy: Strategy,
    stream: Array,
) -> None:
    """Geometric mutation at a node. With a share of 0 the offspring would equal its parent."""
    place, step, offset = growth.place, share * growth.step, share * growth.offset
    if growth.fragment < 0:
        transform(draft[place], 1 + offset * growth.multiplies, offset * (not growth.multiplies))
        return
    fragment = pool.fragments[growth.fragment]
    draft[length] = draft[place]
    part = copy_tree(pool.nodes[growth.fragment], fragment.length - 1, draft, length + 1)
    offset -= step * fragment.mean
    draw, op = uniform(stream), Op.MUL.value
    if not growth.multiplies:
        op = Op.ADD.value
        transform(draft[part], step, offset)
    elif draft[part].op == Op.LOG and draw < 0.85 and allows(strategy.operators, Op.POW):
        base = draft[part].left
        part = write(draft, part + 1, Op.POW.value, base, write_constant(draft, part, step))
        draft[part].scale = math.exp(offset)
    elif draw < 0.2 and allows(strategy.operators, Op.EXP):
        transform(draft[part], step, offset)
        part = write(draft, part + 1, Op.EXP.value, part, part)
    elif draw < 0.5 and allows(strategy.operators, Op.DIV):
        op = Op.DIV.value
        transform(draft[part], -step, 1 - offset)
    else:
        transform(draft[part], step, 1 + offset)
    write(draft, place, op, length, part)


@compiled
def drop_constant(
    draft: Array, formula: Array, constants: int, fit: FitBuffers, stream: Array
) -> bool:
    """Fix the constant that matters least: at 0, 1 or -1, a round exponent, or its neighbour."""
    invert_gram(fit, constants)
    codes, inverse = fit.codes, fit.other_gram
    least, chosen, target, is_tie = math.inf, -1, 0.0, False
    for k in range(constants):
        value, neighbour = constant_at(formula, codes[k]), _neighbour(formula, codes, k)
        for option in range(2 + (neighbour >= 0)):
            aim, variance = 0.0, inverse[k, k]
            if option == 2:
                other = constant_at(formula, codes[neighbour])
                aim = math.copysign(other, value)
                variance += inverse[neighbour, neighbour] - 2 * aim / other * inverse[k, neighbour]
            elif is_exponent(formula, codes[k] >> 1):
                aim = np.rint((1 + option) * value) / (1 + option)
            elif option == 1 and not codes[k] & 1:
                aim = math.copysign(1.0, value)
            harm = (value - aim) ** 2 / variance * (0.02 + uniform(stream)) ** 2
            if harm < least:
                least, chosen, target, is_tie = harm, k, aim, option == 2
    if chosen < 0:
        return False
    if not is_tie and uniform(stream) < 0.7:  # Let the others make up for it.
        push = (target - constant_at(formula, codes[chosen])) / inverse[chosen, chosen]
        nudge_constants(draft, codes[:constants], inverse[chosen], push)
    set_constant_at(draft, codes[chosen], target)
    return True


@compiled
def _neighbour(formula: Array, codes: Array, k: int) -> int:
    """For the scale of a sum's second term, which constant is the first term's scale, or -1."""
    above = (codes[k] >> 1) + 1
    if not codes[k] & 1 and above < len(formula) and formula[above].op == Op.ADD:
        for other in range(k):
            if codes[other] == 2 * formula[above].left:
                return other
    return -1


@vectorized(returns=6)
def _regression_sums(adjoint: Row, old: Operand, new: Operand, count: Lanes) -> list[Lanes]:
    """Sums of 1, old, new, old^2, old*new and new^2, weighted by how much each row matters."""
    sums = [Sum(adjoint) for _ in range(6)]
    for i in steps(count):
        one = adjoint[i]
        a, b = one * old.at(i), one * new.at(i)
        pairs = (one, one), (one, a), (one, b), (a, a), (a, b), (b, b)
        for total, pair in zip(sums, pairs, strict=True):
            total.add(*pair)
    return [total.result() for total in sums]


@compiled
def _match(
    formula: Array, place: int, new: Operand, fit: FitBuffers, trial: PartBuffers
) -> tuple[float, float, float, float]:
    """The scale and shift that bring `new` nearest a node, the scale alone, and what is lost."""
    adjoint = address(fit.tape, fit.adjoint_rows[place], 0)
    old = operand(formula, place, trial.inputs, trial.start, fit.tape)
    total, a, b, aa, ab, bb = _regression_sums(adjoint, old, new, trial.rows)
    covariance, variance = ab - a * b / total, bb - b * b / total
    scale = covariance / variance if variance > 1e-14 * bb else 0.0
    return scale, (a - scale * b) / total, ab / bb, aa - a * a / total - scale * covariance


@compiled
def cut(draft: Array, formula: Array, fit: FitBuffers, trial: PartBuffers, stream: Array) -> int:
    """Replace a subtree, the least useful of a few, by its mean. Return its place, or -1."""
    least, chosen, mean = math.inf, -1, 0.0
    nothing = Operand(address(fit.tape, 0, 0), 0.0, 0.0)
    for _ in range(1 + below(stream, 3)):
        place = below(stream, len(formula))
        if formula[place].op != Op.CONSTANT:
            _, shift, _, harm = _match(formula, place, nothing, fit, trial)
            if harm < least:
                least, chosen, mean = harm, place, shift
    if chosen >= 0:
        write_constant(draft, chosen, mean)
    return chosen


@compiled
def reshape(
    draft: Array,
    formula: Array,
    fit: FitBuffers,
    trial: PartBuffers,
    strategy: Strategy,
    stream: Array,
) -> bool:
    """Replace a node by itself or a descendant, perhaps under a new function, scaled to fit."""
    place = len(formula) - 1 if uniform(stream) < 0.1 else below(stream, len(formula))
    source = place
    while formula[source].op > Op.VARIABLE and uniform(stream) < (0.6 if source == place else 0.3):
        source = formula[source].left if uniform(stream) < 0.5 else formula[source].right
    if formula[source].op == Op.CONSTANT:
        return False
    root = copy_tree(formula, source, trial.nodes, 0)
    if uniform(stream) < 0.6:
        trial.nodes[root].scale, trial.nodes[root].shift = 1.0, 0.0
    if len(strategy.wrappers) and (source == place or uniform(stream) < 0.55):
        seen = profile(trial, root, stream)
        if not seen.spread > 0:
            return False
        root = wrap(trial.nodes, root, seen, strategy, stream)
    values = try_out(trial, root, trial.rows)
    scale, shift, scale_alone, _ = _match(formula, place, values, fit, trial)
    if formula[place].shift == 0 and uniform(stream) < 0.5 * strategy.bare:
        scale, shift = scale_alone, 0.0
    transform(trial.nodes[root], scale, shift)
    draft[place] = draft[copy_tree(trial.nodes, root, draft, len(formula))]
    return bool(abs(scale) > 0)
