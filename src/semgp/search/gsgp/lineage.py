"""Ancestry: who came from whom, and the graph that it stands for. No tree is ever expanded."""

import numpy as np

from semgp.compiled.jit import compiled, kernel
from semgp.compiled.memory import Array
from semgp.expr.compose import set_constant, set_node
from semgp.expr.graph import NODE, Graph
from semgp.expr.operators import Op
from semgp.search.gsgp.planning import tree_shape
from semgp.search.gsgp.records import Birth, GSGPSettings
from semgp.search.trees import capacity, grow

_NODES_A_BIRTH = 6


def living(ancestors: Array, individuals: Array) -> tuple[Array, Array]:
    """Only the ancestry of `individuals`, which are places in it, and their new places."""
    alive = np.zeros(len(ancestors), np.bool_)
    alive[individuals] = True
    _mark_parents(ancestors, alive)
    places = np.append(np.cumsum(alive) - 1, -1)
    kept = ancestors.compress(alive)
    kept["parents"] = places[kept["parents"]]
    return kept, places[individuals]


def unfold(
    settings: GSGPSettings, leaf_sizes: Array, ancestors: Array, individuals: Array
) -> Graph:
    """A graph with an output for each individual. It repeats the search's arithmetic exactly."""
    ancestors, individuals = living(ancestors, individuals)
    nodes, count, roots = _grow_trees(settings, leaf_sizes, ancestors)
    places = np.empty(len(ancestors), np.int64)
    count = _write_births(ancestors, roots, nodes, count, places)
    return Graph(nodes[:count], places[individuals])


def fold_convex(
    settings: GSGPSettings, leaf_sizes: Array, ancestors: Array, individual: int
) -> Graph:
    """Under convex crossover an individual is a weighted sum of trees: one term for each."""
    ancestors, _ = living(ancestors, np.array([individual]))
    nodes, count, roots = _grow_trees(settings, leaf_sizes, ancestors)
    weights = np.zeros(count)
    _weigh_trees(ancestors, roots, np.zeros(len(ancestors)), weights)
    count = _write_sum(weights, nodes, count)
    return Graph(nodes[:count], np.array([count - 1]))


def _grow_trees(
    settings: GSGPSettings, leaf_sizes: Array, ancestors: Array
) -> tuple[Array, int, Array]:
    """Each distinct tree once, with room to spare; the nodes used; and each ancestor's roots."""
    keys, users, inverse = np.unique(ancestors["trees"], return_index=True, return_inverse=True)
    owners = ancestors.take(users // 2)
    slots = np.where(owners["birth"] == Birth.TREE, owners["start_slot"], -1).astype(np.int64)
    draft = np.empty(capacity(settings.max_depth), NODE)
    roots = np.empty(len(keys), np.int64)
    count = _write_trees(settings, leaf_sizes, keys, slots, draft, draft[:0], roots)
    nodes = np.empty(count + _NODES_A_BIRTH * len(ancestors), NODE)
    _write_trees(settings, leaf_sizes, keys, slots, draft, nodes, roots)
    return nodes, count, roots[inverse.reshape(-1, 2)]


@kernel
def _mark_parents(ancestors: Array, alive: Array) -> None:
    for k in range(len(ancestors) - 1, -1, -1):
        if alive[k]:
            for parent in ancestors[k].parents:
                alive[parent if parent >= 0 else k] = True


@kernel
def _write_trees(
    settings: GSGPSettings,
    leaf_sizes: Array,
    keys: Array,
    slots: Array,
    draft: Array,
    nodes: Array,
    roots: Array,
) -> int:
    """Each variable stands once, at its column's place. With no room in `nodes`, this counts."""
    count = len(leaf_sizes)
    for column in range(min(count, len(nodes))):
        set_node(nodes, column, Op.VARIABLE.value, column, 0)
    for k in range(len(keys)):
        if keys[k] >= 0:
            shape = tree_shape(settings, slots[k])
            first, _ = grow(draft, len(draft) - 1, 0, keys[k], shape, leaf_sizes)
            count = _copy_operators(draft[first:], first, nodes, count)
        roots[k] = count - 1 if keys[k] >= 0 else -1
    return count


@compiled
def _copy_operators(tree: Array, first: int, nodes: Array, count: int) -> int:
    """Each of the tree's nodes gets its new place as its `slot`."""
    for node in tree:
        is_operator = node.op > Op.VARIABLE
        node.slot = count if is_operator else node.left
        if len(nodes) and is_operator:
            left, right = tree[node.left - first].slot, tree[node.right - first].slot
            set_node(nodes, count, node.op, left, right)
        count += is_operator
    return count


@compiled
def _join(nodes: Array, count: int, op: Op, left: int, right: int) -> int:
    return set_node(nodes, count, op.value, left, right)


@kernel
def _write_births(ancestors: Array, roots: Array, nodes: Array, count: int, places: Array) -> int:
    for k in range(len(ancestors)):
        birth, tree = ancestors[k], roots[k, 0]
        first, second = places[birth.parents[0]], places[birth.parents[1]]
        if birth.birth == Birth.MUTATION:  # first + step*(tree - other)
            count = set_constant(nodes, count, birth.coefficient)
            count = _join(nodes, count, Op.SUB, tree, roots[k, 1])
            count = _join(nodes, count, Op.MUL, count - 2, count - 1)
            count = _join(nodes, count, Op.ADD, first, count - 1)
        elif birth.birth == Birth.CROSSOVER:  # first*tree + (1 - tree)*second
            if tree < 0:
                tree, count = count, set_constant(nodes, count, birth.coefficient)
            count = _join(nodes, count, Op.MUL, first, tree)
            count = set_constant(nodes, count, 1.0)
            count = _join(nodes, count, Op.SUB, count - 1, tree)
            count = _join(nodes, count, Op.MUL, count - 1, second)
            count = _join(nodes, count, Op.ADD, count - 4, count - 1)
        places[k] = tree if birth.birth == Birth.TREE else count - 1
    return count


@kernel
def _weigh_trees(ancestors: Array, roots: Array, shares: Array, weights: Array) -> None:
    shares[-1] = 1
    for k in range(len(ancestors) - 1, -1, -1):
        birth, share = ancestors[k], shares[k]
        if birth.birth == Birth.TREE:
            weights[roots[k, 0]] += share
        elif birth.birth == Birth.CROSSOVER:
            shares[birth.parents[0]] += share * birth.coefficient
            shares[birth.parents[1]] += share * (1 - birth.coefficient)
        else:
            shares[birth.parents[0]] += share
            weights[roots[k, 0]] += share * birth.coefficient
            weights[roots[k, 1]] -= share * birth.coefficient


@kernel
def _write_sum(weights: Array, nodes: Array, count: int) -> int:
    total = -1
    for root in range(len(weights)):
        if weights[root]:
            count = set_constant(nodes, count, weights[root])
            count = _join(nodes, count, Op.MUL, count - 1, root)
            if total >= 0:
                count = _join(nodes, count, Op.ADD, total, count - 1)
            total = count - 1
    return count
