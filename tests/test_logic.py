import itertools
import signal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semgp import InputError
from semgp.logic import IntegerTable, TruthTable, evolve, synthesize, tdf_comp
from semgp.logic.netlist import hashed
from semgp.logic.specification import Specification
from semgp.logic.synthesis import shrinking
from semgp.logic.synthesis.constructors import Constructors
from semgp.logic.synthesis.goal import Goal
from semgp.logic.synthesis.shrinking import Shrinker


def tabulate(inputs, outputs, function):
    rows = np.arange(1 << inputs)
    values = np.asarray(function(rows), np.int64)[:, None]
    return TruthTable(rows[:, None] >> np.arange(inputs) & 1, values >> np.arange(outputs) & 1)


def slow_outputs(netlist, row):
    values = [0, *row]
    for a, b, kind in netlist.gates.tolist():
        x, y = values[a >> 1] ^ (a & 1), values[b >> 1] ^ (b & 1)
        values.append((x ^ y if kind & 1 else x & y) ^ (kind >> 1))
    return [values[literal >> 1] ^ (literal & 1) for literal in netlist.outputs.tolist()]


def matches(netlist, table):
    actual = np.array([slow_outputs(netlist, row) for row in table.inputs.tolist()])
    return ((actual == table.outputs) | (table.outputs < 0)).all()


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    whole = tabulate(draw(st.integers(1, 7)), 1, lambda x: x).inputs
    rows = rng.permutation(whole)[: draw(st.sampled_from([1, 5, 40, 128]))]
    values = draw(st.sampled_from([[0, 1], [0, 1, -1], [0, 0, 0, 0, 1], [1]]))
    return TruthTable(rows, rng.choice(values, (len(rows), draw(st.integers(1, 3)))))


PARITY = tabulate(4, 1, np.bitwise_count)
MULTIPLEXER = tabulate(6, 1, lambda x: x >> 2 + (x & 3))


@given(tables())
def test_every_constructor_and_the_walk_keep_every_row(table):
    rng, specification = np.random.default_rng(0), Specification.of(table)
    constructors = Constructors(table, specification)
    built = [constructors.build(way, 1e9, bool, rng)[0] for way in range(3)]
    for netlist in (constructors.quickest(rng), *built):
        assert matches(netlist, table)
        shrinker = Shrinker(specification, netlist, Goal())
        shrinker.run(1e6, rng, bool)
        assert matches(shrinker.best, table)
        assert hashed(shrinker.best).size <= netlist.size


@given(tables())
def test_synthesis_is_exact_on_a_tiny_budget(table):
    circuit = synthesize(table, max_time=1e-6)
    assert matches(circuit.netlist, table)
    assert circuit.predict(table.inputs).tolist() == [
        slow_outputs(circuit.netlist, row) for row in table.inputs.tolist()
    ]


@pytest.mark.parametrize(
    ("table", "gates"),
    [
        (tabulate(8, 1, np.bitwise_count), 7),
        (tabulate(5, 3, np.bitwise_count), 11),
        (tabulate(6, 4, lambda x: (x & 7) + (x >> 3)), 12),
        (MULTIPLEXER, 9),
    ],
    ids=["parity", "count", "adder", "multiplexer"],
)
def test_known_smallest_sizes_are_reached(table, gates):
    assert synthesize(table, effort=0.1, random_state=0).gates == gates


def test_row_order_and_threads_change_nothing():
    table = tabulate(7, 3, lambda x: x % 7)
    first = synthesize(table, effort=0.05, random_state=0)
    second = synthesize(
        table.shuffled(np.random.default_rng(0)), effort=0.05, random_state=0, n_jobs=2
    )
    assert str(first) == str(second)


def test_a_long_table_keeps_its_rare_rows():
    table = tabulate(15, 2, lambda x: (x == 12345) + 2 * (x & 127 > x >> 8))
    circuit = synthesize(table, effort=0.05, random_state=0)
    assert circuit.accuracy(table) == 1
    assert circuit.gates < 50


def test_a_sample_of_many_inputs_generalises():
    X = np.random.default_rng(0).integers(2, size=(3000, 1000))
    y = (X[:, 3] & X[:, 500]) | (X[:, 77] & ~X[:, 999] & X[:, 8])
    circuit = synthesize(TruthTable(X[:1500], y[:1500]), effort=0.1, random_state=0)
    assert circuit.held_out_accuracy == circuit.accuracy(TruthTable(X[1500:], y[1500:])) == 1


def test_held_out_accuracy_exposes_noise():
    cells = np.random.default_rng(0).integers(2, size=(600, 31))
    table = TruthTable(cells[:, 1:], cells[:, 0])
    circuit = synthesize(table, effort=0.02, random_state=0)
    assert circuit.accuracy(table) == 1
    assert circuit.held_out_accuracy < 0.7


def test_ctrl_c_gives_a_correct_circuit(monkeypatch):
    monkeypatch.setattr(shrinking, "walk", lambda *_: signal.raise_signal(signal.SIGINT))
    assert matches(synthesize(MULTIPLEXER, max_time=600).netlist, MULTIPLEXER)


def test_tdf_comp_follows_the_papers_example():
    runs = [tdf_comp(PARITY, random_state=seed) for seed in range(20)]
    assert sum(run.iterations == 3 and run.circuit.gates == 3 for run in runs) >= 18
    assert runs[0].history.score.tolist() == [26, 24, 23]
    assert runs[0].trace.startswith("Iteration 1:\n  C = {x0, x1, x2, x3}\n  Best fragment is (X")
    assert all(matches(run.circuit.netlist, PARITY) for run in runs)


@pytest.mark.parametrize("score", ["gzip", "gain_ratio", "hamming"])
def test_tdf_comp_with_each_score_and_few_functions(score):
    table = tabulate(3, 1, lambda x: x == 7)
    run = tdf_comp(table, score=score, functions=["and", "or"], random_state=0)
    assert run.solved
    assert matches(run.circuit.netlist, table)


def test_tdf_comp_says_when_it_fails():
    run = tdf_comp(MULTIPLEXER, max_iterations=2, random_state=0)
    assert run.errors == round(64 * (1 - run.circuit.accuracy(MULTIPLEXER))) > 0
    assert "NOT solved" in str(run)


def test_tdf_comp_on_integers():
    X = np.array(list(itertools.product(range(5), repeat=3)))
    y = X[:, 0] * X[:, 1] - X[:, 2]
    run = tdf_comp(IntegerTable(X, y), random_state=0)
    assert run.solved
    assert np.array_equal(run.model.predict(X), y)


@pytest.mark.parametrize("replacement", ["elitist", "standard"])
def test_boolean_gsgp_solves_and_simplifies(replacement):
    table = tabulate(5, 2, lambda x: x % 3)
    run = evolve(table, replacement=replacement, random_state=0)
    assert run.solved
    assert matches(run.circuit.netlist, table)
    assert run.circuit.gates < 40 < run.unsimplified_gates
    assert all(errors.is_monotonic_decreasing for _, errors in run.history.groupby("output").errors)


def test_an_unfinished_evolution_reports_its_own_errors():
    run = evolve(MULTIPLEXER, generations=2, random_state=0)
    assert run.errors == run.history.errors.iloc[-1] > 0


@pytest.mark.parametrize(
    ("inputs", "outputs", "words"),
    [
        ([[0], [1], [0]], [0, 1, 1], "rows 0 and 2"),
        ([[2]], [0], "0 or 1"),
        ([[0]], [0, 1], "same rows"),
    ],
)
def test_bad_tables_are_refused(inputs, outputs, words):
    with pytest.raises(InputError, match=words):
        TruthTable(inputs, outputs)
