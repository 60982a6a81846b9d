import naive
import numpy as np
import pytest

from semgp import SLIMRegressor, TreeGPRegressor
from semgp.compiled.team import Team
from semgp.data.training import Training
from semgp.estimators.run import Run
from semgp.expr.graph import NODE, Graph
from semgp.search.budget import Budget
from semgp.search.gsgp.records import Birth
from semgp.search.tree.genes import decode

SMALL = {"population_size": 40, "generations": 40, "random_state": 0}
SLIMS = [
    SLIMRegressor(variant=f"SLIM{sign}{squash}", mutation_step=step, p_inflate=0.5, **SMALL)
    for sign in "+*"
    for squash in ("SIG2", "SIG1", "ABS")
    for step in (1.0, "optimal")
]
TREES = [
    TreeGPRegressor(**options, **SMALL)
    for options in (
        {},
        {"standardize": False},
        {"init": "diverse", "crossover": "driven", "mutation": "driven"},
        {"crossover": "similar"},
        {"crossover": "most_similar"},
    )
]


def start(estimator, data):
    training = Training.of(*data, None)
    problem = training.problem(training.plain, training.target)
    return estimator._start(problem, None, Run(0, Budget(), Team(1)))


def trees_of(search):
    for genes, member in zip(*search._old, strict=True):
        nodes = np.empty(member["length"], NODE)
        decode(genes[: len(nodes)], nodes)
        yield Graph(nodes, np.array([len(nodes) - 1]))


def semantics_of(search, X):
    return [naive.evaluate(graph, X)[0].round(8).tobytes() for graph in trees_of(search)]


@pytest.mark.parametrize("search", SLIMS + TREES, ids=repr)
def test_the_history_is_true_of_the_model(search, data):
    X, y = data
    history = search.fit(X[:250], y[:250], eval_set=(X[250:], y[250:])).history_
    errors = (naive.evaluate(search.model_.graph, X)[0] - y) ** 2
    last = history.iloc[-1]
    assert np.sqrt([errors[:250].mean(), errors[250:].mean()]) == pytest.approx(
        [last.train_rmse, last.test_rmse]
    )
    assert last["size"] == naive.count_expanded(search.model_.graph)
    assert history.train_rmse.is_monotonic_decreasing
    assert last.train_rmse < history.train_rmse[0]


def test_deflating_keeps_slim_models_small(data):
    sizes = [
        SLIMRegressor(p_inflate=p, **SMALL).fit(*data).history_.mean_size.iloc[-1]
        for p in (0.2, 1.0)
    ]
    assert 3 * sizes[0] < sizes[1]


def test_trees_keep_to_their_depth(data):
    search = start(TreeGPRegressor(max_depth=5, **SMALL), data)
    while search.advance():
        pass
    depths = [
        graph.fold(lambda op, parts, _: max(parts, default=-1) + 1)[0] for graph in trees_of(search)
    ]
    assert max(depths) == 5


def test_a_diverse_start_has_no_twins(data):
    counts = [
        len(set(semantics_of(start(TreeGPRegressor(init=init, init_depth=2), data), data[0])))
        for init in ("ramped", "diverse")
    ]
    assert counts[0] < counts[1] == 200


def test_driven_operators_change_the_semantics(data):
    def repeats(guide):
        settings = {"crossover": guide, "mutation": guide, "tries": 200, "init_depth": 1}
        search = start(
            TreeGPRegressor(population_size=2, p_crossover=0.9, p_mutation=0.1, **settings), data
        )
        count = 0
        for _ in range(150):
            state = search.snapshot()
            parents = semantics_of(search, data[0])
            search.advance()
            is_varied = search._old.members["birth"][1] != Birth.COPY
            count += (
                is_varied and len(set(parents)) == 1 and semantics_of(search, data[0])[1] in parents
            )
            state["genes"][1], state["members"][1] = state["genes"][0], state["members"][0]
            search.restore(state | {"history": search.history})
        return count

    assert repeats("driven") == 0 < repeats("subtree")


@pytest.mark.parametrize("estimator", [SLIMS[0], SLIMS[-1], TREES[2]], ids=repr)
def test_a_restored_search_goes_on_unchanged(estimator, data):
    first, second = start(estimator, data), start(estimator, data)
    for _ in range(20):
        first.advance()
    second.restore(first.snapshot())
    for search in (first, second):
        while search.advance():
            pass
    assert list(first.best()) == list(second.best())
