"""A GSGP run: its state, and the order of a generation's steps."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros, padded
from semgp.compiled.team import Team
from semgp.expr.evaluate import Program
from semgp.expr.graph import NODE, Graph
from semgp.fitting.problem import Problem, loss_of
from semgp.headroom import require_memory
from semgp.search import sizes, trees
from semgp.search.budget import Budget
from semgp.search.gsgp import lineage, planning, variation
from semgp.search.gsgp.records import ANCESTOR, INDIVIDUAL, OFFSPRING, GSGPSettings
from semgp.search.gsgp.replacement import replace
from semgp.search.history import Generation
from semgp.search.loop import State, sweep

# Fresh trees want their operands in the first-level cache; pooled ones want long runs to prefetch.
_FRESH_BLOCK_ROWS, _POOLED_BLOCK_ROWS = 256, 1024
_CELLS_A_CALL = 1 << 24  # Offspring-rows between looks at the budget.
_SECONDS_AN_ANCESTOR, _TOLERATED_SECONDS = 4e-6, 0.3


class GSGP:
    def __init__(
        self,
        settings: GSGPSettings,
        problem: Problem,
        test: Problem | None,
        budget: Budget,
        team: Team,
    ) -> None:
        self.history: list[Generation] = []
        self._settings, self._budget, self._team = settings, budget, team
        rows = problem.rows + (test.rows if test else 0)
        each = 8 * rows + NODE.itemsize * trees.capacity(settings.max_depth)
        mend = "lower population_size, tree_pool or max_depth, or use fewer rows"
        require_memory(each * (2 * settings.population_size + settings.tree_pool), mend)
        self._problem, self._blocks = _lay_out(settings, problem, test, team.size)
        count = settings.population_size
        self._population, self._next_population = np.zeros((2, count), INDIVIDUAL)
        self._sizes, self._next_sizes = sizes.zero_sizes(2, count + 1)  # The last is the total.
        self._ancestors, self._ancestor_count = np.empty(64 * count, ANCESTOR), 0
        planned = np.zeros(count + settings.tree_pool, OFFSPRING)
        self._offspring, self._pool = planned[:count], planned[count:]
        room = max(2 * count, len(planned)) * trees.capacity(settings.max_depth)
        self._nodes = np.empty(room, NODE)
        self._taken = np.empty(2 * count, np.bool_)
        planning.plan_trees(settings, problem.leaf_sizes, planned, self._nodes)
        is_whole = self._sweep(variation.breed, planned, self._nodes, False)
        self._replace()
        if not is_whole:  # Time ran out, so the first trees were ranked on the rows done so far.
            program = Program(GSGP.best(self))
            losses = [loss_of(program(x.inputs.T)[0], x) if x else 0.0 for x in (problem, test)]
            self.history[0] = self.history[0]._replace(loss=losses[0], test_loss=losses[1])

    def advance(self) -> bool:
        settings, offspring = self._settings, self._offspring
        if len(self.history) > settings.generations or self._needs_the_time_left():
            return False
        parents = len(self.history), self._population, self._pool, self._problem.leaf_sizes
        planning.plan_generation(settings, *parents, offspring, self._nodes, self._taken)
        is_whole = self._sweep(variation.breed, offspring, self._nodes, settings.optimal_step)
        if is_whole and settings.optimal_step:
            variation.choose_steps(self._blocks, offspring, settings.step)
            is_whole = self._sweep(variation.take_steps, offspring)
        if is_whole:
            self._replace()
        return is_whole

    def fraction(self) -> float:
        return len(self.history) / (self._settings.generations + 1)

    def best(self) -> Graph:
        """The best individual ever seen, which the elite slot has kept alive."""
        individual = self._population["ancestor"][self._population["loss"].argmin()]
        ancestry = self._settings, self._problem.leaf_sizes, self._ancestors[: self._ancestor_count]
        if self._settings.convex:
            return lineage.fold_convex(*ancestry, individual)
        return lineage.unfold(*ancestry, np.array([individual]))

    def snapshot(self) -> State:
        """Semantics are left out: the ancestry gives them back."""
        ancestors, individuals = self._living()
        population = self._population.copy()
        population["ancestor"] = individuals
        return {
            "ancestors": ancestors,
            "population": population,
            "sizes": self._sizes.copy(),
            "history": list(self.history),
        }

    def restore(self, state: State) -> None:
        self.history = [Generation(*row) for row in state["history"]]
        self._sizes, self._next_sizes = np.array([state["sizes"]] * 2)
        self._population[:] = state["population"]
        self._keep(state["ancestors"], self._population["ancestor"].copy())
        self._recover_semantics(state)

    def _needs_the_time_left(self) -> bool:
        """Making the model of a very long run takes seconds."""
        needed = _SECONDS_AN_ANCESTOR * self._ancestor_count - _TOLERATED_SECONDS
        return needed > 0 and self._budget.elapsed + needed > self._budget.max_time

    def _recover_semantics(self, state: State) -> None:
        problem, blocks = self._problem, self._blocks
        individuals = self._population["ancestor"]
        graph = lineage.unfold(self._settings, problem.leaf_sizes, state["ancestors"], individuals)
        program, spans = Program(graph), itertools.pairwise(blocks.starts)
        for rows, (start, end) in zip(blocks.semantics, spans, strict=True):
            rows[self._population["row"], : end - start] = program(problem.inputs[:, start:end].T)

    def _sweep(self, worker: Callable[..., None], offspring: Array, *args: Any) -> bool:
        """Run a kernel over every block, unless the budget runs out first."""
        total, _, width = self._blocks.semantics.shape
        stride = 1 + _CELLS_A_CALL // (len(offspring) * width)
        shared = self._problem, self._blocks, self._population, offspring, *args
        return sweep(worker, total, stride, self._budget, self._team, *shared)

    def _replace(self) -> None:
        if self._ancestor_count + len(self._population) > len(self._ancestors):
            self._keep(*self._living())
        populations = self._population, self._next_population
        both_sizes = self._sizes, self._next_sizes
        self._ancestor_count, slot, *success = replace(
            self._settings,
            self._blocks,
            self._offspring,
            populations,
            both_sizes,
            self._ancestors,
            self._ancestor_count,
        )
        self._next_population, self._population = populations
        size, total = (sizes.as_integer(self._next_sizes[row]) for row in (slot, -1))
        self._next_sizes, self._sizes = (sizes.with_headroom(each, total) for each in both_sizes)
        loss, test_loss = (self._population[name].item(slot) for name in ("loss", "test_loss"))
        self.history.append(
            Generation(loss, test_loss, size, total, len(self._population), *success)
        )

    def _living(self) -> tuple[Array, Array]:
        return lineage.living(self._ancestors[: self._ancestor_count], self._population["ancestor"])

    def _keep(self, ancestors: Array, individuals: Array) -> None:
        self._ancestor_count = len(ancestors)
        self._ancestors = np.empty(2 * len(ancestors) + 64 * len(individuals), ANCESTOR)
        self._ancestors[: len(ancestors)] = ancestors
        self._population["ancestor"] = individuals


def _lay_out(
    settings: GSGPSettings, problem: Problem, test: Problem | None, threads: int
) -> tuple[Problem, variation.Blocks]:
    """Cut the rows into blocks. The cut ignores the threads, to keep the bits."""
    rows = problem.inputs.shape[1]
    block_count = -(-rows // (_POOLED_BLOCK_ROWS if settings.tree_pool else _FRESH_BLOCK_ROWS))
    width = padded(-(-rows // block_count))
    starts = [*range(0, rows, width), rows]
    training = len(starts) - 1
    if test is not None:
        inputs = np.hstack([problem.inputs, test.inputs])
        problem = problem._replace(inputs=inputs, labels=np.hstack([problem.labels, test.labels]))
        starts += [*range(rows + width, inputs.shape[1], width), inputs.shape[1]]
    planned = settings.population_size + settings.tree_pool
    return problem, variation.Blocks(
        semantics=aligned_zeros(len(starts) - 1, planned + settings.population_size, width),
        starts=np.array(starts),
        training=training,
        sums=np.zeros((len(starts) - 1, planned, 2)),
        scratch=aligned_zeros(threads, trees.FIRST_INNER_SLOT + (1 << settings.max_depth), width),
    )
