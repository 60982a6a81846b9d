"""Geometric semantic GP as scikit-learn estimators."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from semgp.estimators.generational import CrossingMethod
from semgp.estimators.run import Run
from semgp.estimators.tasks import Classifier, Regressor
from semgp.expr.operators import Op
from semgp.fitting.problem import Problem
from semgp.parameters import NONE, POSITIVE, Rule, one_of, whole
from semgp.search import trees
from semgp.search.gsgp.records import GSGPSettings
from semgp.search.gsgp.search import GSGP

_LONGEST_LOGIT_STEP = 4.0


def longest_step(problem: Problem) -> float:
    """Unbounded, a step along trees that barely differ in training would spike on new rows."""
    if not problem.family.has_scale:
        return _LONGEST_LOGIT_STEP
    return float(np.ptp(np.append(problem.target, 0)))


@dataclass(kw_only=True, eq=False, repr=False)
class _GSGPMethod(CrossingMethod):
    _rules: ClassVar[dict[str, Rule]] = CrossingMethod._rules | {
        "mutation_step": one_of("optimal") | POSITIVE,
        "replacement": one_of("elitist", "standard"),
        "survivor": one_of("best", "random"),
        "crossover": one_of("masked", "convex"),
        "max_depth": whole(1, 12),
        "tree_pool": whole(2, 1_000_000) | NONE,
    }

    mutation_step: str | float = "optimal"
    replacement: str = "elitist"
    survivor: str = "best"
    crossover: str = "masked"
    max_depth: int = 6
    tree_pool: int | None = None

    def _start(self, problem: Problem, test: Problem | None, run: Run) -> GSGP:
        is_optimal = self.mutation_step == "optimal"
        settings = self._record(
            GSGPSettings,
            seed=run.seed,
            step=longest_step(problem) if is_optimal else self.mutation_step,
            optimal_step=is_optimal,
            elitist=self.replacement == "elitist",
            random_survivor=self.survivor == "random",
            convex=self.crossover == "convex",
            tree_pool=self.tree_pool or 0,
            start_squash=Op.TANH if self.standardize else trees.BARE,
        )
        return GSGP(settings, problem, test, run.budget, run.team)


@dataclass(kw_only=True, eq=False, repr=False)
class GSGPRegressor(Regressor, _GSGPMethod):
    """Geometric semantic GP, with the elitist replacement of Castelli, Vanneschi and Popovič.

    `GSGPRegressor(standardize=False, mutation_step=1.0)` is the paper's algorithm.

    Parameters
    ----------
    population_size, generations
        Generation 0 is the ramped half-and-half start. The best individual is always kept.
    p_crossover, p_mutation
        The chance of each operator. An offspring of neither is a copy.
    mutation_step
        A number, or "optimal" for the least-squares step, at most the target's range.
    replacement
        "elitist" admits an offspring only if it beats its parents; "standard" admits all.
    survivor
        Which parent stands in for a rejected crossover: the "best" or a "random" one.
    crossover
        "masked" mixes the parents by a random tree. "convex" mixes them by one number, and the
        model then folds to one term a tree.
    tournament_size, max_depth
        The entrants of a tournament, and the depth of every random tree.
    tree_pool
        Draw the operators' trees from a pool of this many, or grow fresh ones if None.
    standardize
        Search on standardised columns and target, from first trees bounded by tanh. All of that
        shows in the formula, and a numeric step is then in standard deviations of the target.
    random_state, n_jobs
        The same seed gives the same model for any number of threads.
    max_time
        Stop after this many seconds, if the generations have not run out.
    verbose
        Show progress on standard error.
    warm_start, checkpoint
        Go on from the last fit, or from this file, which is kept up to date during the search.

    Attributes
    ----------
    model_ : Model
    history_ : DataFrame
        One row a generation. Under convex crossover its sizes are those before folding.
    """


@dataclass(kw_only=True, eq=False, repr=False)
class GSGPClassifier(Classifier, _GSGPMethod):
    """`GSGPRegressor`'s search under the log loss, with its parameters and `class_weight`."""
