"""The don't-care walk: a random walk through equivalent circuits, drifting toward small ones.

A step picks a gate, flips it to find the rows where it matters, and expresses it anew on those
rows with none, one or two gates over signals outside its fan-out.
"""

from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import compiled, inlined, kernel
from semgp.compiled.memory import Array, address, aligned_zeros, on_stack
from semgp.compiled.streams import below, uniform
from semgp.logic import bits
from semgp.logic.netlist import AND, NEGATED, XOR, Netlist, renumbered, simulate_all
from semgp.logic.specification import Specification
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


class Wiring(NamedTuple):
    gates: Array
    """By node. Nodes keep their places as the circuit changes."""
    order: Array
    """The nodes in use, operands first, and then the free ones."""
    outputs: Array
    size: Array

    def netlist(self, inputs: int) -> Netlist:
        order = self.order[: self.size[0]]
        places = np.arange(len(self.gates))
        places[order] = np.arange(1 + inputs, 1 + inputs + len(order))
        return renumbered(inputs, self.gates[order], self.outputs, places)


class Walker(NamedTuple):
    now: Wiring
    best: Wiring
    finder: Finder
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
    def of(cls, netlist: Netlist, specification: Specification) -> Walker:
        first, words = 1 + netlist.inputs, specification.inputs.shape[1]
        nodes = first + netlist.size + netlist.size // 2 + 16
        gates = np.zeros((nodes, 3), np.int64)
        gates[first : first + netlist.size] = netlist.gates
        now = Wiring(
            gates, np.arange(first, nodes), netlist.outputs.copy(), np.array([netlist.size])
        )
        finder = Finder.of(nodes, words)
        finder.signals[1:first] = specification.inputs
        simulate_all(netlist.gates, finder.signals, first)
        users = np.bincount(np.append(netlist.gates[:, :2], netlist.outputs) >> 1, minlength=nodes)
        users[:first] += 1
        return cls(
            now=now,
            best=Wiring(*(array.copy() for array in now)),
            finder=finder,
            inputs=netlist.inputs,
            cares=specification.on | specification.off,
            flipped=aligned_zeros(nodes, words, dtype=np.int64),
            users=users,
            affected=np.zeros(nodes, np.int64),
            fan_out=np.zeros(nodes, np.int64),
            stack=np.zeros(2 * nodes + 4, np.int64),
        )


@kernel
def walk(walker: Walker, steps: int, growth: float, slack: int, key: int) -> None:
    """`growth` is the chance of taking a move that adds a gate, up to `slack` above the best."""
    stream = on_stack(1, np.uint64)
    stream[0] = key
    now, best, finder = walker.now, walker.best, walker.finder
    outer, inner = on_stack(3, np.int64), on_stack(3, np.int64)
    for _ in range(steps):
        size = now.size[0]
        if size == 0:
            return
        position = below(stream, size)
        node = now.order[position]
        reach = _list_fan_out(walker, position)
        _find_care(walker, node, reach)
        freed = _release(walker, now.gates[node, 0], now.gates[node, 1], -1)
        count = _list_divisors(walker)
        wire = find_wire(finder, count, stream)
        if wire >= 0:
            _bypass(walker, node, wire, reach)
        else:
            has_room = size < min(best.size[0] + slack, len(now.order) - 1)
            allowance = freed + (has_room and uniform(stream) < growth)
            gates = _rewrite(walker, node, count, freed, allowance, outer, inner, stream)
            if gates == 0:
                _release(walker, now.gates[node, 0], now.gates[node, 1], 1)
                continue
            _replace(walker, node, outer, inner, gates)
        _reorder(walker, node, reach)
        if now.size[0] < best.size[0]:
            _copy(now, best)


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
    """Take a user from two literals, or with +1 add one. Return the gates that die or revive."""
    stack, users, gates = walker.stack, walker.users, walker.now.gates
    stack[0], stack[1], waiting, count = a >> 1, b >> 1, 2, 0
    while waiting:
        waiting -= 1
        node = stack[waiting]
        users[node] += change
        if users[node] == (change > 0):
            stack[waiting], stack[waiting + 1] = gates[node, 0] >> 1, gates[node, 1] >> 1
            waiting, count = waiting + 2, count + 1
    return count


@compiled
def _list_divisors(walker: Walker) -> int:
    now, finder, count = walker.now, walker.finder, walker.inputs
    for k in range(count):
        finder.divisors[k] = 1 + k
    for k in range(now.size[0]):
        node = now.order[k]
        finder.divisors[count], finder.prices[node] = node, 0
        count += 1 - walker.affected[node]
        if walker.users[node] == 0:
            a, b = now.gates[node, 0] >> 1, now.gates[node, 1] >> 1
            finder.prices[node] = 1 + finder.prices[a] + finder.prices[b]
    return count


@compiled
def _rewrite(
    walker: Walker,
    node: int,
    count: int,
    freed: int,
    allowance: int,
    outer: Array,
    inner: Array,
    stream: Array,
) -> int:
    """Find one gate or two that add at most `allowance` to the circuit. Return how many."""
    finder, old, single = walker.finder, walker.now.gates[node], on_stack(3, np.int64)
    price = find_gate(finder, count, old, single, stream)
    shrinks = price // PRICE_UNIT < freed
    if not shrinks and allowance > 0 and (price == NONE or uniform(stream) < 0.6):
        _peel(walker, old, count, outer, stream)
        needs_gate = find_wire(finder, count, stream) < 0
        if needs_gate and find_gate(finder, count, old, inner, stream) < NONE:
            added = 1 + _release(walker, inner[0], inner[1], 1) + _release(walker, outer[0], 0, 1)
            if added <= allowance:
                return 2
            _release(walker, inner[0], inner[1], -1)
            _release(walker, outer[0], 0, -1)
    if price == NONE:
        return 0
    outer[0], outer[1], outer[2] = single[0], single[1], single[2]
    _release(walker, outer[0], outer[1], 1)
    return 1


@compiled
def _peel(walker: Walker, old: Array, count: int, outer: Array, stream: Array) -> None:
    """Choose the outer gate and one of its operands, and set the rows for the other."""
    finder, gates = walker.finder, walker.now.gates
    rows, words = finder.rows, finder.rows.shape[1]
    covers, counts = finder.covers, finder.cover_counts
    on, off, zeros = address(rows, ON, 0), address(rows, OFF, 0), address(rows, ZEROS, 0)
    saved, total = address(rows, _SAVED, 0), counts[ON] + counts[OFF]
    if total and uniform(stream) < 0.35:
        pick = below(stream, total)
        side = int(pick >= counts[ON])
        outer[0], outer[2] = covers[side, pick - side * counts[ON]], AND + side * NEGATED
        signal = address(finder.signals, outer[0] >> 1, 0)
        bits.choose(saved, signal, -(outer[0] & 1), on if side else off, zeros, words)
        bits.choose(on, zeros, -side, off, on, words)
        bits.choose(off, zeros, 0, zeros, saved, words)
        return
    node = finder.divisors[below(stream, count)]
    if uniform(stream) < 0.35:  # A near ancestor is far likelier to leave something simple.
        node = old[below(stream, 2)] >> 1
        while node > walker.inputs and uniform(stream) < 0.6:
            node = gates[node, below(stream, 2)] >> 1
    outer[0], outer[2], signal = 2 * node, XOR, address(finder.signals, node, 0)
    bits.choose(saved, signal, 0, off, on, words)
    bits.choose(off, signal, 0, on, off, words)
    bits.choose(on, zeros, 0, zeros, saved, words)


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
        now.gates[fresh, 0], now.gates[fresh, 1], now.gates[fresh, 2] = inner[0], inner[1], inner[2]
        outer[1], walker.users[fresh], walker.affected[fresh] = 2 * fresh, 1, 0
        _simulate(walker, fresh)
    now.gates[node, 0], now.gates[node, 1], now.gates[node, 2] = outer[0], outer[1], outer[2]


@compiled
def _bypass(walker: Walker, node: int, wire: int, reach: int) -> None:
    """Hand all of a gate's users to a literal."""
    now = walker.now
    _release(walker, wire, 0, 1)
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
