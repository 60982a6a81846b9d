"""What the methods with a population and generations share."""

from dataclasses import dataclass
from typing import Any, ClassVar, get_type_hints

from semgp.data.training import Training
from semgp.estimators.base import FormulaEstimator
from semgp.estimators.run import Formula, Found, Run, Target
from semgp.estimators.scaling import Scaling
from semgp.estimators.scoring import Scoring
from semgp.fitting.problem import Problem
from semgp.parameters import CHANCE, FLAG, Rule, check_rates, whole


@dataclass(kw_only=True, eq=False, repr=False)
class GenerationalMethod(FormulaEstimator):
    _rules: ClassVar[dict[str, Rule]] = {
        "population_size": whole(2, 100_000),
        "generations": whole(0, 10**9),
        "tournament_size": whole(1, 100_000),
        "standardize": FLAG,
    }

    population_size: int = 200
    generations: int = 300
    tournament_size: int = 4
    standardize: bool = True

    def _search(self, data: Training, target: Target, run: Run) -> Found:
        scaling = Scaling.of(data, target, self.standardize, self._centres_target())
        problem, test = scaling.problems(data, target)
        search = self._start(problem, test, run)
        scoring = Scoring(target.loss, scaling.unit, scaling.extra_size)
        run.drive(search, scoring)
        scores = scoring.scores(train=search.history[-1].loss)
        history = scoring.history(search.history, has_test=test is not None)
        return Found(Formula(scaling.unscaled(search.best()), scores), [], history)

    def _start(self, problem: Problem, test: Problem | None, run: Run) -> Any:
        """A search with a `history` and a `best` graph."""
        raise NotImplementedError

    def _record[Record](self, kind: type[Record], **derived: Any) -> Record:
        """A kernel's settings, from the parameters of the same names and the `derived` values.

        Each is cast to its declared type, so that one compiled kernel serves all.
        """
        values, types = vars(self) | derived, get_type_hints(kind)
        return kind(**{name: types[name](values[name]) for name in types if name in values})

    def _centres_target(self) -> bool:
        return True


@dataclass(kw_only=True, eq=False, repr=False)
class CrossingMethod(GenerationalMethod):
    """One whose offspring come by crossover, by mutation, or else as copies."""

    _rules: ClassVar[dict[str, Rule]] = GenerationalMethod._rules | {
        "p_crossover": CHANCE,
        "p_mutation": CHANCE,
    }

    p_crossover: float = 0.6
    p_mutation: float = 0.3

    def check_parameters(self) -> None:
        super().check_parameters()
        check_rates(self.p_crossover, self.p_mutation)
