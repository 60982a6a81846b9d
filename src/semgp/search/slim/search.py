"""A SLIM run. It is GSGP's, with another mutation and lists of blocks in place of ancestry."""

import numpy as np

from semgp.compiled.team import Team
from semgp.expr.compose import stack
from semgp.expr.graph import NODE, Graph
from semgp.fitting.problem import Problem
from semgp.search import trees
from semgp.search.budget import Budget
from semgp.search.gsgp import variation
from semgp.search.gsgp.records import GSGPSettings
from semgp.search.gsgp.search import GSGP
from semgp.search.loop import State
from semgp.search.slim import mutation
from semgp.search.slim.blocks import BLOCK, BlockLists, Variant, write_individual


class SLIM(GSGP):
    _lists: BlockLists
    _next_lists: BlockLists

    def __init__(
        self,
        settings: GSGPSettings,
        variant: Variant,
        problem: Problem,
        test: Problem | None,
        budget: Budget,
        team: Team,
    ) -> None:
        super().__init__(settings, problem, test, budget, team)
        self._variant, self._room = variant, 2 * trees.capacity(settings.max_depth) + 16
        self._nodes = np.empty(settings.population_size * self._room, NODE)
        firsts = np.zeros((settings.population_size, 1), BLOCK)
        firsts["key"][:, 0] = self._offspring["trees"][:, 0]
        self._make_room(BlockLists(firsts, np.ones(len(firsts), np.int64), np.arange(len(firsts))))

    def advance(self) -> bool:
        settings, variant, offspring = self._settings, self._variant, self._offspring
        if len(self.history) > settings.generations:
            return False
        parents = len(self.history), self._population, self._lists, self._problem.leaf_sizes
        mutation.plan(settings, variant, *parents, offspring, self._nodes, self._taken)
        if not self._sweep(
            mutation.breed, offspring, self._nodes, variant.multiplies, settings.optimal_step
        ):
            return False
        if settings.optimal_step:
            planned = offspring["coefficient"].copy()
            deflates = offspring["removed_block"] != mutation.INFLATES
            variation.choose_steps(self._blocks, offspring, settings.step)
            np.copyto(offspring["coefficient"], planned, where=deflates)
            if not self._sweep(variation.take_steps, offspring):
                return False
        self._replace()
        longest = mutation.inherit(offspring, self._lists, self._next_lists)
        self._lists, self._next_lists = self._next_lists, self._lists
        if longest + 1 >= self._lists.blocks.shape[1]:
            self._make_room(self._lists)
        return True

    def best(self) -> Graph:
        return self._graph_of(int(self._population["loss"].argmin()))

    def snapshot(self) -> State:
        """The state, with semantics: deflating rounds differently from never having inflated."""
        lists = {name: array.copy() for name, array in self._lists._asdict().items()}
        semantics = self._blocks.semantics[:, self._population["row"]]
        return super().snapshot() | lists | {"semantics": semantics}

    def _recover_semantics(self, state: State) -> None:
        self._make_room(BlockLists(*(state[name] for name in BlockLists._fields)))
        self._blocks.semantics[:, self._population["row"]] = state["semantics"]

    def _graph_of(self, slot: int) -> Graph:
        nodes = np.zeros(self._lists.lengths[slot] * self._room, NODE)
        root = write_individual(
            self._settings,
            self._variant,
            self._problem.leaf_sizes,
            self._lists,
            slot,
            self._room,
            nodes,
        )
        return stack([Graph(nodes, np.array([root]))])

    def _make_room(self, lists: BlockLists) -> None:
        """Adopt these lists, with space for the longest to double."""
        blocks, lengths, start_slots = lists
        width = 2 * int(lengths.max()) + 16
        both = np.zeros((2, len(blocks), width), BLOCK)
        both[0, :, : min(width, blocks.shape[1])] = blocks[:, :width]
        self._lists, self._next_lists = (
            BlockLists(each, lengths.copy(), start_slots.copy()) for each in both
        )
