"""Standard GP as a scikit-learn estimator."""

from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

from semgp.estimators.generational import CrossingMethod
from semgp.estimators.run import Run
from semgp.estimators.tasks import Regressor
from semgp.fitting.problem import Problem
from semgp.parameters import Rule, one_of, whole
from semgp.search.tree.breeding import Guide, TreeGPSettings
from semgp.search.tree.genes import MAX_DEPTH
from semgp.search.tree.search import TreeGP

_BOUNDS = Rule(
    "a pair of numbers, the lower first",
    lambda x: (
        isinstance(x, tuple | list)
        and len(x) == 2
        and all(isinstance(k, Real) for k in x)
        and x[0] < x[1]
    ),
)


@dataclass(kw_only=True, eq=False, repr=False)
class TreeGPRegressor(Regressor, CrossingMethod):
    """Standard GP over + - * and protected division. A baseline: its formulas can spike.

    Parameters
    ----------
    init
        "ramped" half-and-half, or "diverse" so that no two first trees share their semantics.
    crossover
        "subtree"; "driven", whose offspring differs in semantics from both parents; "similar",
        which swaps subtrees whose mean absolute distance lies within `similarity`; or
        "most_similar", the nearest pair above its lower bound.
    mutation
        "subtree" or "driven".
    tries
        How often a semantic operator tries. Semantics are sampled on 64 rows.
    init_depth, max_depth
        Of new trees, and of any tree. An offspring that is deeper, or has over 8,191 nodes, gives
        way to its first parent.

    The others are as in `GSGPRegressor`.
    """

    _rules: ClassVar[dict[str, Rule]] = CrossingMethod._rules | {
        "init": one_of("ramped", "diverse"),
        "crossover": one_of(*(guide.name.lower() for guide in Guide)),
        "mutation": one_of("subtree", "driven"),
        "init_depth": whole(1, 12),
        "max_depth": whole(1, MAX_DEPTH),
        "tries": whole(1, 1000),
        "similarity": _BOUNDS,
    }

    init: str = "ramped"
    crossover: str = "subtree"
    mutation: str = "subtree"
    init_depth: int = 6
    max_depth: int = 17
    tries: int = 12
    similarity: tuple[float, float] = (1e-4, 0.4)

    def _start(self, problem: Problem, test: Problem | None, run: Run) -> TreeGP:
        settings = self._record(
            TreeGPSettings,
            seed=run.seed,
            init_depth=min(self.init_depth, self.max_depth),
            diverse_start=self.init == "diverse",
            crossover=Guide[self.crossover.upper()],
            mutation=Guide[self.mutation.upper()],
            similarity=map(float, self.similarity),
        )
        return TreeGP(settings, problem, test, run.budget, run.team)
