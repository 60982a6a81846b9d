"""A SLIM run. It is GSGP's, with another mutation and lists of blocks in place of ancestry."""

import numpy as np

from semgp.compiled.memory import Array
from semgp.compiled.team import Team
from semgp.expr.compose import stack
from semgp.expr.graph import NODE, Graph
from semgp.fitting.problem import Problem
from semgp.search import trees
from semgp.search.budget import Budget
from semgp.search.gsgp import variation
from semgp.search.gsgp.records import Settings
from semgp.search.gsgp.search import GSGP
from semgp.search.loop import State
from semgp.search.slim import mutation
from semgp.search.slim.blocks import BLOCK, Variant, write_individual


class SLIM(GSGP):
    _lists: tuple[Array, Array]
    _next_lists: tuple[Array, Array]

    def __init__(
        self,
        settings: Settings,
        variant: Variant,
        problem: Problem,
        test: Problem | None,
        budget: Budget,
        team: Team,
    ) -> None:
        super().__init__(settings, problem, test, budget, team)
        self._variant, self._room = variant, 2 * trees.capacity(settings.max_depth) + 16
        self._nodes = np.empty(settings.population_size * self._room, NODE)
        firsts = np.empty((settings.population_size, 1), BLOCK)
        firsts["key"][:, 0] = self._offspring["trees"][:, 0]
        firsts["step"][:, 0] = self._offspring["number"]
        self._make_room(firsts, np.ones(len(firsts), np.int64))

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
            planned = offspring["number"].copy()
            deflates = offspring["trees"][:, 1] != mutation.INFLATES
            variation.choose_steps(self._blocks, offspring, settings.step)
            np.copyto(offspring["number"], planned, where=deflates)
            if not self._sweep(variation.take_steps, offspring):
                return False
        self._replace()
        longest = mutation.inherit(offspring, self._lists, self._next_lists)
        self._lists, self._next_lists = self._next_lists, self._lists
        if longest + 1 >= self._lists[0].shape[1]:
            self._make_room(*self._lists)
        return True

    def best(self) -> Graph:
        return self._graph_of(int(self._population["loss"].argmin()))

    def snapshot(self) -> State:
        """Deflating rounds differently from never having inflated, so the semantics are kept."""
        blocks, lengths = self._lists
        semantics = self._blocks.semantics[:, self._population["row"]]
        return super().snapshot() | {
            "blocks": blocks.copy(),
            "lengths": lengths.copy(),
            "semantics": semantics,
        }

    def _recover_semantics(self, state: State) -> None:
        self._make_room(state["blocks"], state["lengths"])
        self._blocks.semantics[:, self._population["row"]] = state["semantics"]

    def _graph_of(self, slot: int) -> Graph:
        blocks = self._lists[0][slot, : self._lists[1][slot]]
        nodes = np.zeros(len(blocks) * self._room, NODE)
        root = write_individual(
            self._settings, self._variant, self._problem.leaf_sizes, blocks, self._room, nodes
        )
        return stack([Graph(nodes, np.array([root]))])

    def _make_room(self, blocks: Array, lengths: Array) -> None:
        width = 2 * int(lengths.max()) + 16
        both = np.zeros((2, len(blocks), width), BLOCK)
        both[0, :, : min(width, blocks.shape[1])] = blocks[:, :width]
        self._lists = both[0], lengths.copy()
        self._next_lists = both[1], lengths.copy()
