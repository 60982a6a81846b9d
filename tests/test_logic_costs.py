"""Costs, depth, and circuits as the synthesiser's input."""

import itertools
import signal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semgp import InputError
from semgp.logic import Circuit, TruthTable, synthesize
from semgp.logic.bits import pack
from semgp.logic.costs import COSTS
from semgp.logic.equivalence import compare
from semgp.logic.formats.cubes import all_rows
from semgp.logic.netlist import AND, NEGATED, XOR, Builder, Netlist, hashed, without_xors
from semgp.logic.specification import Specification
from semgp.logic.synthesis import netlists, proving
from semgp.logic.synthesis.balancing import within_depth
from semgp.logic.synthesis.goal import Depth, Goal
from semgp.logic.synthesis.shrinking import Shrinker
from semgp.logic.synthesis.windows import blocks, grown_window, replaced

SEEDS = st.integers(0, 2**32)


def random_netlist(seed, inputs=7, size=60, outputs=5):
    rng = np.random.default_rng(seed)
    ends = 2 * (1 + inputs + np.arange(size))
    kinds = rng.choice([AND, AND, XOR, AND + NEGATED], size)
    gates = np.column_stack([rng.integers(2, ends), rng.integers(ends // 2, ends), kinds])
    return Netlist(inputs, gates, rng.integers(ends[-1] * 2 // 3, ends[-1], outputs))


def outputs_of(netlist):
    return netlist.simulate(pack(all_rows(max(netlist.inputs, 9)))[: netlist.inputs]).tolist()


def named(netlist, **more):
    ports = (("x", netlist.inputs), ("y", len(netlist.outputs)))
    return Circuit(netlist, *(tuple(f"{x}{k}" for k in range(n)) for x, n in ports), **more)


def wasteful_adder(bits):
    """Of ANDs alone, eleven to a bit."""
    builder, carry, sums = Builder(2 * bits), 0, []
    for a, b in zip(builder.inputs[:bits], builder.inputs[bits:], strict=True):
        sums.append(builder.xor(builder.xor(a, carry), b))
        pairs = builder.and_(a, b), builder.and_(a, carry), builder.and_(b, carry)
        carry = builder.or_(builder.or_(*pairs[:2]), pairs[2])
    netlist = builder.finish([*sums, carry])
    return named(without_xors(netlist, np.zeros(netlist.size, bool)))


def adds(circuit, bits):
    """Also where a carry runs through every place."""
    rng = np.random.default_rng(0)
    a = rng.integers(2, size=(3000, bits))
    b = np.where(rng.random(a.shape) < rng.choice([0.5, 0.95], (3000, 1)), 1 - a, a)
    x, y, total = (v @ (1 << np.arange(v.shape[1])) for v in (a, b, circuit.predict(np.c_[a, b])))
    return (x + y == total).all()


@given(SEEDS)
def test_hashing_is_the_builders_and_expanding_xors_keeps_the_function(seed):
    netlist, builder = random_netlist(seed), Builder(7)
    assert hashed(netlist).size <= builder.finish(builder.include(netlist)).size
    plain = without_xors(netlist, np.random.default_rng(seed).random(netlist.size) < 0.5)
    assert outputs_of(plain) == outputs_of(hashed(netlist)) == outputs_of(netlist)
    assert not plain.gates[:, 2].any()


@pytest.mark.parametrize("name", COSTS)
@settings(max_examples=15, deadline=None)
@given(SEEDS, st.booleans())
def test_the_walks_score_is_the_circuits_cost_and_depth(name, seed, is_limited):
    netlist, rng = hashed(random_netlist(seed)), np.random.default_rng(seed)
    goal = Goal(COSTS[name], Depth.LIMITED if is_limited else Depth.FREE, 2 * netlist.depth)
    rows = Specification.of_circuit(netlist, pack(all_rows(9))[:7])
    shrinker = Shrinker(rows, netlist, goal)
    before = shrinker.score
    shrinker.run(2e6, rng, bool)
    circuit = named(hashed(shrinker.best), cost_name=name)
    assert outputs_of(shrinker.best) == outputs_of(netlist)
    assert shrinker.score <= before
    assert goal.score(circuit.netlist).cost // COSTS[name].and_weight == circuit.cost
    assert shrinker.score.lateness >= circuit.depth - goal.deadlines


@pytest.mark.parametrize(
    ("cost", "least"), [("xaig", 5), ("aig", 7), ("nand", 9), ("and", 1), ("instructions", 5)]
)
def test_a_full_adder_reaches_its_known_least_cost(cost, least):
    rows = all_rows(3)
    table = TruthTable(rows, rows.sum(axis=1, keepdims=True) >> np.arange(2, dtype=np.uint8) & 1)
    circuit = synthesize(table, cost, effort=0.3, random_state=0)
    assert (circuit.cost, circuit.accuracy(table)) == (least, 1)


def test_one_not_can_serve_several_outputs():
    builder = Builder(3)
    a, b, c = builder.inputs
    netlist = builder.finish([builder.xor(a, b) ^ 1, builder.xor(a, c) ^ 1, a ^ 1])
    assert named(netlist, cost_name="instructions").counts == {"not": 1, "xor": 2}


def test_of_equal_circuits_the_shallower_is_taken():
    rows = all_rows(8)
    circuit = synthesize(TruthTable(rows, rows.sum(axis=1) % 2), effort=0.5, random_state=0)
    assert (circuit.gates, circuit.depth) == (7, 3)


def test_a_limit_on_depth_holds_or_is_refused():
    circuit = synthesize(wasteful_adder(24), max_depth=12, effort=0.05, random_state=0)
    assert (circuit.depth <= 12, adds(circuit, 24)) == (True, True)
    with pytest.raises(InputError, match="the shallowest has depth 2"):
        synthesize(TruthTable(all_rows(4), all_rows(4).all(axis=1)), max_depth=1, effort=0.1)


@settings(max_examples=8, deadline=None)
@given(SEEDS)
def test_balancing_and_windows_keep_the_function(seed):
    netlist, rng = hashed(random_netlist(seed, 10, 150)), np.random.default_rng(seed)
    shallow = within_depth(netlist, Goal(depth=Depth.LIMITED, deadlines=3), rng, bool)
    assert (outputs_of(shallow), shallow.depth <= netlist.depth) == (outputs_of(netlist), True)
    for windows in ([grown_window(netlist, 6, 30, seed)], blocks(netlist, 3, rng)) * bool(
        netlist.size
    ):
        parts = [x._replace(part=without_xors(x.part, np.ones(x.part.size, bool))) for x in windows]
        assert outputs_of(replaced(netlist, parts)) == outputs_of(netlist)


@settings(max_examples=40, deadline=None)
@given(SEEDS)
def test_the_solver_agrees_with_simulation(seed):
    first, rng = random_netlist(seed), np.random.default_rng(seed)
    second = without_xors(first, rng.random(first.size) < 0.5)
    second.gates[rng.integers(second.size or 1) :][:1, 0] ^= seed % 2
    verdict = compare(first, second, pack(np.zeros((1, 7), bool)), None)
    assert verdict.are_equal == (outputs_of(first) == outputs_of(second))
    if not verdict.are_equal:
        a, b = (named(x).predict(verdict.counterexample) for x in (first, second))
        assert (a != b).any()


@pytest.mark.parametrize(("cost", "most"), [("xaig", 5 * 20), ("aig", 7.5 * 20), ("and", 22)])
def test_a_wide_circuit_shrinks_and_stays_right(cost, most):
    circuit = synthesize(wasteful_adder(20), cost, effort=0.2, random_state=0)
    assert (circuit.cost <= most, adds(circuit, 20)) == (True, True)


def test_a_rare_row_that_no_sample_holds_is_kept():
    builder = Builder(60)
    match = 1
    for k, literal in enumerate(builder.inputs):
        match = builder.and_(match, literal ^ (k % 3 == 0))
    circuit = synthesize(named(builder.finish([match])), effort=0.1, random_state=0)
    assert (circuit.gates, circuit.predict(np.arange(60) % 3 > 0).item()) == (59, 1)


def test_dont_cares_of_a_wide_circuit_are_used():
    adder, builder = wasteful_adder(12), Builder(24)
    free = builder.finish([builder.inputs[0] ^ 1] * 12 + [1])
    circuit = synthesize(named(adder.netlist, dont_cares=free), effort=0.3, random_state=0)
    rows = np.random.default_rng(0).integers(2, size=(2000, 24)) | (np.arange(24) == 0)
    assert circuit.gates < 5 * 12 - 6
    np.testing.assert_array_equal(circuit.predict(rows)[:, :12], adder.predict(rows)[:, :12])


def test_blocks_give_one_circuit_for_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(netlists, "_BLOCK_GATES", 40)
    one, two = (
        synthesize(wasteful_adder(20), effort=0.03, random_state=0, n_jobs=k) for k in (1, 2)
    )
    assert (str(one), adds(one, 20)) == (str(two), True)


def test_ctrl_c_leaves_a_proved_circuit(monkeypatch):
    def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        return compare(*arguments)

    monkeypatch.setattr(proving, "compare", interrupted)
    adder = wasteful_adder(20)
    circuit = synthesize(adder, max_time=60, random_state=0)
    assert (circuit.gates <= adder.gates, adds(circuit, 20)) == (True, True)


@pytest.mark.parametrize("ending", ["aig", "aag", "blif", "json"])
def test_the_command_line_shrinks_a_circuit(cli, ending):
    wasteful_adder(10).save(f"in.{ending}")
    options = "--cost", "nand", "--max-depth", "30", "--set", "effort=0.02", "-o", "out.json"
    status, text, _ = cli("synth", f"in.{ending}", *options)
    circuit = Circuit.load("out.json")
    assert (status, circuit.depth <= 30, adds(circuit, 10)) == (0, True, True)
    assert f"After: {circuit.cost} NANDs" in text


@pytest.mark.parametrize(
    ("join", "cost", "depth"), [("xor", "xaig", 6), ("xor", "aig", 12), ("or_", "aig", 6)]
)
def test_chains_are_balanced_to_their_least_depth(join, cost, depth):
    builder = Builder(64)
    chain = builder.finish(itertools.accumulate(builder.inputs, getattr(builder, join)))
    assert synthesize(named(chain), cost, depth, effort=0.01, random_state=0).depth == depth
