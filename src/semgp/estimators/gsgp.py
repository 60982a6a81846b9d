"""Geometric semantic GP as scikit-learn estimators."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from semgp.estimators.base import Formula, FormulaEstimator, Found, Run, Target
from semgp.estimators.history import history_frame, measured
from semgp.estimators.scaling import Scaling
from semgp.estimators.tasks import Classifier, Regressor
from semgp.estimators.training import Training
from semgp.expr.operators import Op
from semgp.parameters import CHANCE, FLAG, NONE, POSITIVE, Rule, check_rates, one_of, whole
from semgp.search import loop, trees
from semgp.search.gsgp.records import Settings
from semgp.search.gsgp.search import GSGP
from semgp.search.losses import LossKind
from semgp.search.problem import Problem

_LONGEST_LOGIT_STEP = 4.0


@dataclass(kw_only=True, eq=False, repr=False)
class _GSGPMethod(FormulaEstimator):
    _rules: ClassVar[dict[str, Rule]] = {
        "population_size": whole(2, 100_000),
        "generations": whole(0, 10**9),
        "p_crossover": CHANCE,
        "p_mutation": CHANCE,
        "mutation_step": one_of("optimal") | POSITIVE,
        "replacement": one_of("elitist", "standard"),
        "survivor": one_of("best", "random"),
        "crossover": one_of("masked", "convex"),
        "tournament_size": whole(1, 100_000),
        "max_depth": whole(1, 12),
        "tree_pool": whole(2, 1_000_000) | NONE,
        "standardize": FLAG,
    }

    population_size: int = 200
    generations: int = 300
    p_crossover: float = 0.6
    p_mutation: float = 0.3
    mutation_step: str | float = "optimal"
    replacement: str = "elitist"
    survivor: str = "best"
    crossover: str = "masked"
    tournament_size: int = 4
    max_depth: int = 6
    tree_pool: int | None = None
    standardize: bool = True

    def check_parameters(self) -> None:
        super().check_parameters()
        check_rates(self.p_crossover, self.p_mutation)

    def _search(self, data: Training, target: Target, run: Run) -> Found:
        scaling = Scaling.of(data, target, self.standardize)
        problem, test = scaling.problems(data, target)
        search = GSGP(self._settings(run, problem), problem, test, run.budget, run.team)
        loop.run(search, run.budget, run.observe)
        scores = measured(target.loss, scaling.unit, train=search.history[-1].loss)
        history = history_frame(
            search.history, target.loss, test is not None, scaling.unit, scaling.extra_size
        )
        return Found(Formula(scaling.unscaled(search.best()), scores), [], history)

    def _settings(self, run: Run, problem: Problem) -> Settings:
        is_optimal = self.mutation_step == "optimal"
        # Unbounded, a step along trees that barely differ in training would spike on new rows.
        is_logit = problem.loss == LossKind.LOGISTIC
        longest_step = _LONGEST_LOGIT_STEP if is_logit else np.ptp(np.append(problem.target, 0))
        return Settings(
            seed=run.seed,
            population_size=int(self.population_size),
            generations=int(self.generations),
            p_crossover=float(self.p_crossover),
            p_mutation=float(self.p_mutation),
            step=float(longest_step if is_optimal else self.mutation_step),
            optimal_step=bool(is_optimal),
            elitist=self.replacement == "elitist",
            random_survivor=self.survivor == "random",
            convex=self.crossover == "convex",
            tournament_size=int(self.tournament_size),
            max_depth=int(self.max_depth),
            tree_pool=int(self.tree_pool or 0),
            start_squash=int(Op.TANH) if self.standardize else trees.BARE,
        )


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

    Attributes
    ----------
    model_ : Model
    history_ : DataFrame
        One row a generation. Under convex crossover its sizes are those before folding.
    """


@dataclass(kw_only=True, eq=False, repr=False)
class GSGPClassifier(Classifier, _GSGPMethod):
    """`GSGPRegressor`'s search under the log loss, with its parameters and `class_weight`."""
