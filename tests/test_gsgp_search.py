"""The mathematics of GSGP, checked on the search's own semantics."""

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semgp.compiled.team import Team
from semgp.data.training import Training
from semgp.search import trees
from semgp.search.budget import Budget
from semgp.search.gsgp import lineage, search
from semgp.search.gsgp.records import Birth, GSGPSettings

BASE = GSGPSettings(0, 30, 10**6, 4, 4, 0.25, False, trees.BARE, p_crossover=0.5, p_mutation=0.4)
variants = st.builds(
    BASE._replace,
    seed=st.integers(0, 2**31),
    convex=st.booleans(),
    tree_pool=st.sampled_from([0, 9]),
    random_survivor=st.booleans(),
)


@pytest.fixture(scope="module")
def problem(data):
    training = Training.of(*data, np.linspace(1, 2, 300))
    return training.problem(training.plain, training.target)


def start(settings, problem, budget=None):
    return search.GSGP(settings, problem, None, budget or Budget(), Team(1))


def semantics(run):
    rows = run._blocks.semantics[:, run._population["row"]]
    return np.hstack(list(rows))[:, : run._problem.rows]


def births(run, generations=4):
    """Each offspring's plan, with the semantics of its parents and of its slot's new holder."""
    for _ in range(generations):
        before = semantics(run)
        run.advance()
        for child, after in zip(run._offspring, semantics(run), strict=True):
            yield child, [before[k] for k in child["parents"] if k >= 0], after


def loss(problem, outputs):
    return problem.weights @ (problem.target - outputs) ** 2


@given(settings=variants)
def test_the_operators_are_geometric(problem, settings):
    seen = set()
    for child, parents, after in births(start(settings, problem)):
        slack = 1e-12 * (1 + np.abs(parents).max(axis=0))
        reach = settings.step * (child["birth"] == Birth.MUTATION) + slack
        assert (np.min(parents, axis=0) - reach <= after).all()
        assert (after <= np.max(parents, axis=0) + reach).all()
        seen.add(child["birth"])
    assert seen == {Birth.COPY, Birth.CROSSOVER, Birth.MUTATION}


@given(settings=variants)
def test_an_elitist_entrant_beats_its_parents_or_is_one(problem, settings):
    for _, parents, after in births(start(settings._replace(elitist=True), problem)):
        best = min(loss(problem, parent) for parent in parents)
        if settings.random_survivor and any(np.array_equal(after, parent) for parent in parents):
            continue
        assert loss(problem, after) <= best * (1 + 1e-12)


def test_a_random_survivor_is_sometimes_the_worse_parent(problem):
    run = start(BASE._replace(elitist=True, random_survivor=True), problem)
    assert any(
        loss(problem, after) > 1.01 * min(loss(problem, parent) for parent in parents)
        for _, parents, after in births(run)
    )


def test_the_optimal_step_leaves_nothing_to_gain_along_its_line(problem):
    run = start(BASE._replace(optimal_step=True, step=1e9), problem)
    moves = [(a - p[0], a) for child, p, a in births(run) if child["birth"] == Birth.MUTATION]
    assert moves
    for move, after in moves:
        leftover = problem.weights @ (move * (problem.target - after))
        assert abs(leftover) < 1e-9 * loss(problem, after)


@given(settings=variants, optimal=st.booleans())
def test_the_kernels_match_numpy_on_the_ancestry(problem, settings, optimal):
    run = start(settings._replace(optimal_step=optimal), problem)
    for _ in range(4):
        run.advance()
    graph = lineage.unfold(run._settings, problem.leaf_sizes, *run._living())
    expected = naive.evaluate(graph, problem.inputs.T[: problem.rows])
    np.testing.assert_allclose(semantics(run), expected, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(run._population["loss"], [loss(problem, row) for row in expected])
    assert run.history[-1].total_size == naive.count_expanded(graph)


def test_success_rates_count_the_offspring_that_beat_their_parents(problem):
    run = start(BASE, problem)
    wins = {birth: [] for birth in Birth}
    for child, parents, after in births(run, 1):
        wins[child["birth"]].append(loss(problem, after) < min(loss(problem, p) for p in parents))
    assert run.history[-1].crossover_success == pytest.approx(np.mean(wins[Birth.CROSSOVER]))
    assert run.history[-1].mutation_success == pytest.approx(np.mean(wins[Birth.MUTATION]))


@given(settings=variants)
def test_a_restored_search_goes_on_unchanged(problem, settings):
    first, second = start(settings, problem), start(settings, problem)
    for _ in range(5):
        first.advance()
    second.restore(first.snapshot())
    for _ in range(5):
        first.advance()
        second.advance()
    assert np.array_equal(semantics(first), semantics(second))
    assert list(first.best()) == list(second.best())


def test_a_generation_stopped_between_blocks_leaves_no_trace(problem, monkeypatch):
    monkeypatch.setattr(search, "_CELLS_A_CALL", 1)
    budget = Budget()
    stopped, unbroken = start(BASE, problem, budget), start(BASE, problem)
    budget.max_time = 0
    assert not stopped.advance()
    budget.max_time = np.inf
    assert stopped.advance()
    assert unbroken.advance()
    assert np.array_equal(semantics(stopped), semantics(unbroken))


def test_only_living_ancestry_is_kept(problem):
    run = start(BASE._replace(p_crossover=0.0, p_mutation=1.0), problem)
    for _ in range(2000):
        run.advance()
    assert len(run._ancestors) < 2000 * BASE.population_size / 8


@given(key=st.integers(0, 2**62), depth=st.integers(1, 6), full=st.booleans())
def test_trees_keep_to_their_shape(key, depth, full):
    settings = BASE._replace(max_depth=depth)
    deepest_slot = 2 * max(depth - 2, 0) + (not full)
    ancestor = np.array([(Birth.TREE, deepest_slot, (-1, -1), (key, -1), 0)], search.ANCESTOR)
    graph = lineage.unfold(settings, np.ones(3, np.int64), ancestor, np.array([0]))
    (height,) = graph.fold(lambda op, operands, value: max(operands, default=-1) + 1)
    assert 1 <= height <= depth
    assert not full or graph.sizes == [2 ** (depth + 1) - 1]
