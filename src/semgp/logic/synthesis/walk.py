"""The don't-care walk: a random walk through equivalent circuits, drifting toward cheap ones.

A step picks a gate, flips it to find the rows where it matters, and expresses it anew on those
rows with none, one or two gates over signals outside its fan-out.
"""

from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, inlined, kernel
from semgp.compiled.memory import Array, address, aligned_zeros, on_stack
from semgp.compiled.streams import below, uniform
from semgp.logic import bits
from semgp.logic.costs import Inverters
from semgp.logic.netlist import AND, NEGATED, TRUE, XOR, Netlist, simulate_all
from semgp.logic.specification import Specification
from semgp.logic.synthesis.goal import (
    Depth,
    Goal,
    Meter,
    Wiring,
    excess_of,
    inverters_in,
    lateness,
    nand_inverters,
    weight,
    weight_of,
)
from semgp.logic.synthesis.resubstitution import (
    NONE,
    OFF,
    ON,
    PRICE_UNIT,
    SPARE_ROWS,
    ZEROS,
    Finder,
    find_gate,
    find_wire,
)

_CARE, _SAVED = SPARE_ROWS, SPARE_ROWS + 1
_NO_LIMIT = 1 << 40
_DEAR_SHARE = 0.05  # Of growing moves, those that may add an AND where XORs are cheaper.
_MOST_PLACED = 256  # Gates. Beyond that, NOTs inside the circuit are left until after the walk.


class Heat(NamedTuple):
    growth: float
    """The chance of taking a move that adds a gate."""
    ceiling: int
    most_gates: int
    """No move adds one above this cost or this size."""


class Walker(NamedTuple):
    now: Wiring
    best: Wiring
    record: Array
    """The best's `Score`."""
    finder: Finder
    meter: Meter
    inputs: int
    cares: Array
    """For each output, the rows where it matters."""
    flipped: Array
    """Signals with the chosen gate flipped."""
    users: Array
    affected: Array
    """By node: 1 in the chosen gate's fan-out."""
    fan_out: Array
    stack: Array

    @classmethod
    def of(
        cls, netlist: Netlist, specification: Specification, goal: Goal, uses_xors: bool
    ) -> Walker:
        first, words = 1 + netlist.inputs, specification.inputs.shape[1]
        nodes, score = first + netlist.size + netlist.size // 2 + 16, goal.score(netlist)
        finder = Finder.of(nodes, words, goal.cost.and_weight, goal.cost.xor_weight * uses_xors)
        finder.signals[1:first] = specification.inputs
        simulate_all(netlist.gates, finder.signals, first)
        users = np.bincount(np.append(netlist.gates[:, :2], netlist.outputs) >> 1, minlength=nodes)
        users[:first] += 1
        return cls(
            now=Wiring.of(netlist, nodes),
            best=Wiring.of(netlist, nodes),
            record=np.array(score),
            finder=finder,
            meter=Meter.of(goal, netlist, nodes),
            inputs=netlist.inputs,
            cares=specification.on | specification.off,
            flipped=aligned_zeros(nodes, words, dtype=np.int64),
            users=users,
            affected=np.zeros(nodes, np.int64),
            fan_out=np.zeros(nodes, np.int64),
            stack=np.zeros(2 * nodes + 4, np.int64),
        )


@kernel
def walk(walker: Walker, steps: int, heat: Heat, key: int) -> None:
    stream = on_stack(1, np.uint64)
    stream[0] = key
    now, meter, cost = walker.now, walker.meter, walker.meter.cost
    total, late = weight_of(now, cost), lateness(now, meter)
    if cost.inverters == Inverters.NAND:
        total += inverters_in(now, meter, 0)
    for _ in range(steps):
        size = now.size[0]
        if size == 0:
            return
        position = below(stream, size)
        node = now.order[position]
        reach = _list_fan_out(walker, position)
        extra, level = 0, _NO_LIMIT
        if total < heat.ceiling and size < heat.most_gates and uniform(stream) < heat.growth:
            extra = (
                cost.and_weight
                if uniform(stream) < _DEAR_SHARE
                else min(cost.and_weight, cost.xor_weight)
            )
            if cost.inverters == Inverters.NAND:  # A new gate often brings an inverter.
                extra += uniform(stream) < 0.5
        if meter.depth != Depth.FREE:
            level = _deadline(walker, node, reach)
            if level < meter.levels[node]:  # It is late already, and may at least get no later.
                is_pressed = uniform(stream) < 0.5
                level = meter.levels[node] - is_pressed
                extra = 2 * cost.and_weight if is_pressed and excess_of(late, meter) else extra
        change = _move(walker, node, reach, extra, level, stream)
        if change != NONE:
            total += change
            late = lateness(now, meter) if meter.depth != Depth.FREE else late
            _keep_if_best(walker, total, excess_of(late, meter), stream)


@compiled
def _move(walker: Walker, node: int, reach: int, extra: int, level: int, stream: Array) -> int:
    """Express a gate anew, by `level` and for at most `extra` more. Return the change, or NONE."""
    now, meter, users = walker.now, walker.meter, walker.users
    old, outer, inner = on_stack(3, np.int64), on_stack(3, np.int64), on_stack(3, np.int64)
    _set_gate(old, now.gates[node])
    is_nand = meter.cost.inverters == Inverters.NAND
    inverters = nand_inverters(now, meter, users, -1, 0) if is_nand else 0
    _find_care(walker, node, reach)
    freed = weight(old[2], meter.cost) + _release(walker, old[0], old[1], -1)
    count = _list_divisors(walker, level - 1)
    wire = find_wire(walker.finder, count, stream)
    if wire >= 0:
        change = _release(walker, wire, 0, 1) - freed
        change += nand_inverters(now, meter, users, node, wire) - inverters if is_nand else 0
        if change <= extra or wire <= TRUE:
            _bypass(walker, node, wire, reach)
            _reorder(walker, node, reach)
            return change
        _release(walker, wire, 0, -1)
    # A move may pay for a gate with an inverter that it saves.
    allowance = freed + extra + is_nand
    gates, added = _rewrite(walker, node, count, freed, allowance, level, outer, inner, stream)
    if gates:
        _replace(walker, node, outer, inner, gates)
        change = added - freed
        change += nand_inverters(now, meter, users, -1, 0) - inverters if is_nand else 0
        if change <= extra:
            _reorder(walker, node, reach)
            return change
        _release(walker, outer[0], outer[1], -1)
        _set_gate(now.gates[node], old)
        now.size[0] -= gates - 1
    _release(walker, old[0], old[1], 1)
    return NONE


@compiled
def _keep_if_best(walker: Walker, total: int, excess: int, stream: Array) -> None:
    """`total` lacks any NOT instructions, which are costly to count."""
    now, meter, record = walker.now, walker.meter, walker.record
    if (excess, total) > (record[0], record[1]):
        return
    if meter.cost.inverters == Inverters.INSTRUCTIONS:
        # If one output needs a NOT, some always will. Ties in depth are then left alone.
        if (excess, total + 1) >= (record[0], record[1]) and uniform(stream) < 0.9:
            return
        total += inverters_in(now, meter, _MOST_PLACED)
    late = lateness(now, meter)
    if (excess, total, late) < (record[0], record[1], record[2]):
        record[0], record[1], record[2] = excess, total, late
        _copy(now, walker.best)


@compiled
def _deadline(walker: Walker, node: int, reach: int) -> int:
    """The highest level at which the gate would keep no output waiting."""
    now, due = walker.now, walker.stack
    due[node] = _NO_LIMIT
    for k in range(reach):
        due[walker.fan_out[k]] = _NO_LIMIT
    for k in range(len(now.outputs)):
        source = now.outputs[k] >> 1
        due[source] = min(due[source], walker.meter.deadlines[k])
    for k in range(2 * reach - 1, -1, -1):
        user = walker.fan_out[k >> 1]
        operand = now.gates[user, k & 1] >> 1
        due[operand] = min(due[operand], due[user] - 1)
    return int(due[node])


@compiled
def _list_fan_out(walker: Walker, position: int) -> int:
    """Mark and list the gates that depend on the one at this position. Return how many."""
    now, affected = walker.now, walker.affected
    for k in range(position):
        affected[now.order[k]] = 0
    affected[now.order[position]], reach = 1, 0
    for k in range(position + 1, now.size[0]):
        other = now.order[k]
        affected[other] = affected[now.gates[other, 0] >> 1] | affected[now.gates[other, 1] >> 1]
        walker.fan_out[reach] = other
        reach += affected[other]
    return reach


@compiled
def _find_care(walker: Walker, node: int, reach: int) -> None:
    """Set the finder's rows to those where flipping the gate would change an output."""
    now, flipped, affected = walker.now, walker.flipped, walker.affected
    signals, rows, words = walker.finder.signals, walker.finder.rows, flipped.shape[1]
    own, zeros, care = address(signals, node, 0), address(rows, ZEROS, 0), address(rows, _CARE, 0)
    for word in range(words):
        flipped[node, word], care[word] = ~own[word], 0
    for k in range(reach):
        gate = now.gates[walker.fan_out[k]]
        a, b = gate[0] >> 1, gate[1] >> 1
        first = address(flipped, a, 0) if affected[a] else address(signals, a, 0)
        second = address(flipped, b, 0) if affected[b] else address(signals, b, 0)
        bits.simulate_gate(address(flipped, walker.fan_out[k], 0), first, second, gate, words)
    for k in range(len(now.outputs)):
        source = now.outputs[k] >> 1
        if affected[source]:
            before, after = address(signals, source, 0), address(flipped, source, 0)
            bits.add_differences(care, before, after, address(walker.cares, k, 0), words)
    bits.choose(address(rows, ON, 0), own, 0, care, zeros, words)
    bits.choose(address(rows, OFF, 0), own, -1, care, zeros, words)


@compiled
def _release(walker: Walker, a: int, b: int, change: int) -> int:
    """Take a user from two literals, or with +1 add one. Return the weight that dies or revives."""
    stack, users, gates = walker.stack, walker.users, walker.now.gates
    stack[0], stack[1], waiting, count = a >> 1, b >> 1, 2, 0
    while waiting:
        waiting -= 1
        node = stack[waiting]
        users[node] += change
        if users[node] == (change > 0):
            stack[waiting], stack[waiting + 1] = gates[node, 0] >> 1, gates[node, 1] >> 1
            waiting, count = waiting + 2, count + weight(gates[node, 2], walker.meter.cost)
    return count


@compiled
def _list_divisors(walker: Walker, level: int) -> int:
    """Those of at most this level."""
    now, finder, levels, count = walker.now, walker.finder, walker.meter.levels, 0
    for node in range(1, 1 + walker.inputs):
        finder.divisors[count] = node
        count += levels[node] <= level
    for k in range(now.size[0]):
        node = now.order[k]
        finder.divisors[count], finder.prices[node] = node, 0
        count += (walker.affected[node] == 0) & (levels[node] <= level)
        if walker.users[node] == 0:
            a, b, kind = now.gates[node, 0] >> 1, now.gates[node, 1] >> 1, now.gates[node, 2]
            finder.prices[node] = (
                weight(kind, walker.meter.cost) + finder.prices[a] + finder.prices[b]
            )
    return count


@compiled
def _rewrite(
    walker: Walker,
    node: int,
    count: int,
    freed: int,
    allowance: int,
    level: int,
    outer: Array,
    inner: Array,
    stream: Array,
) -> tuple[int, int]:
    """Find one gate or two that weigh at most `allowance`. Return how many, and their weight."""
    finder, old, single = walker.finder, walker.now.gates[node], on_stack(3, np.int64)
    cost, price = walker.meter.cost, find_gate(finder, count, old, single, stream)
    has_room = allowance >= 2 * min(cost.and_weight, cost.xor_weight) and walker.now.size[0] < len(
        walker.now.order
    )
    tries_two = price // PRICE_UNIT >= freed and (price == NONE or uniform(stream) < 0.6)
    if tries_two and has_room and count and _peel(walker, old, count, outer, stream):
        count = _list_divisors(walker, level - 2) if level < _NO_LIMIT else count
        is_possible = (
            walker.meter.levels[outer[0] >> 1] < level and find_wire(finder, count, stream) < 0
        )
        if is_possible and find_gate(finder, count, old, inner, stream) < NONE:
            added = weight(outer[2], cost) + _release(walker, outer[0], 0, 1)
            added += weight(inner[2], cost) + _release(walker, inner[0], inner[1], 1)
            if added <= allowance:
                return 2, added
            _release(walker, inner[0], inner[1], -1)
            _release(walker, outer[0], 0, -1)
    if price == NONE:
        return 0, 0
    _set_gate(outer, single)
    return 1, weight(outer[2], cost) + _release(walker, outer[0], outer[1], 1)


@compiled
def _peel(walker: Walker, old: Array, count: int, outer: Array, stream: Array) -> bool:
    """Choose the outer gate and one of its operands, if any, and set the rows for the other."""
    finder, gates = walker.finder, walker.now.gates
    rows, words = finder.rows, finder.rows.shape[1]
    covers, counts = finder.covers, finder.cover_counts
    on, off, zeros = address(rows, ON, 0), address(rows, OFF, 0), address(rows, ZEROS, 0)
    saved, total = address(rows, _SAVED, 0), counts[ON] + counts[OFF]
    if total and (not finder.xor_weight or uniform(stream) < 0.35):
        pick = below(stream, total)
        side = int(pick >= counts[ON])
        outer[0], outer[2] = covers[side, pick - side * counts[ON]], AND + side * NEGATED
        signal = address(finder.signals, outer[0] >> 1, 0)
        bits.choose(saved, signal, -(outer[0] & 1), on if side else off, zeros, words)
        bits.choose(on, zeros, -side, off, on, words)
        bits.choose(off, zeros, 0, zeros, saved, words)
        return True
    if not finder.xor_weight:
        return False
    node = finder.divisors[below(stream, count)]
    if uniform(stream) < 0.35:  # A near ancestor is far likelier to leave something simple.
        node = old[below(stream, 2)] >> 1
        while node > walker.inputs and uniform(stream) < 0.6:
            node = gates[node, below(stream, 2)] >> 1
    outer[0], outer[2], signal = 2 * node, XOR, address(finder.signals, node, 0)
    bits.choose(saved, signal, 0, off, on, words)
    bits.choose(off, signal, 0, on, off, words)
    bits.choose(on, zeros, 0, zeros, saved, words)
    return True


@inlined
def _set_gate(gate: Array, source: Array) -> None:
    gate[0], gate[1], gate[2] = source[0], source[1], source[2]


@inlined
def _simulate(walker: Walker, node: int) -> None:
    signals, gate = walker.finder.signals, walker.now.gates[node]
    a, b = address(signals, gate[0] >> 1, 0), address(signals, gate[1] >> 1, 0)
    bits.simulate_gate(address(signals, node, 0), a, b, gate, signals.shape[1])


@compiled
def _replace(walker: Walker, node: int, outer: Array, inner: Array, gates: int) -> None:
    now = walker.now
    if gates == 2:
        fresh = now.order[now.size[0]]
        now.size[0] += 1
        _set_gate(now.gates[fresh], inner)
        outer[1], walker.users[fresh], walker.affected[fresh] = 2 * fresh, 1, 0
        _simulate(walker, fresh)
    _set_gate(now.gates[node], outer)


@compiled
def _bypass(walker: Walker, node: int, wire: int, reach: int) -> None:
    """Hand all of a gate's users to a literal, which already counts one of them."""
    now = walker.now
    walker.users[wire >> 1] += walker.users[node] - 1
    walker.users[node] = 0
    for k in range(reach):
        _redirect(now.gates[walker.fan_out[k]], 2, node, wire)
    _redirect(now.outputs, len(now.outputs), node, wire)


@inlined
def _redirect(literals: Array, count: int, node: int, wire: int) -> None:
    for k in range(count):
        if literals[k] >> 1 == node:
            literals[k] = wire ^ (literals[k] & 1)


@compiled
def _reorder(walker: Walker, node: int, reach: int) -> None:
    """Put the changed gate and its fan-out last, bring their signals up to date, free the dead."""
    now, spare = walker.now, walker.stack
    size, kept, dead = now.size[0], 0, 0
    for k in range(size):
        other = now.order[k]
        now.order[kept], spare[dead] = other, other
        kept += (walker.users[other] > 0) & (walker.affected[other] == 0)
        dead += walker.users[other] == 0
    for k in range(-1 if walker.users[node] else 0, reach):
        now.order[kept] = node if k < 0 else walker.fan_out[k]
        _simulate(walker, now.order[kept])
        kept += 1
    for k in range(dead):
        now.order[kept + k] = spare[k]
    now.size[0] = kept


@compiled
def _copy(source: Wiring, copy: Wiring) -> None:
    copy.size[0] = source.size[0]
    for k in range(source.size[0]):
        node = copy.order[k] = source.order[k]
        for field in range(3):
            copy.gates[node, field] = source.gates[node, field]
    for k in range(len(source.outputs)):
        copy.outputs[k] = source.outputs[k]
