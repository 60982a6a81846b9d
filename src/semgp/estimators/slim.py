"""SLIM as a scikit-learn estimator."""

from dataclasses import dataclass
from typing import ClassVar

from semgp.errors import InputError
from semgp.estimators.generational import GenerationalMethod
from semgp.estimators.gsgp import longest_step
from semgp.estimators.run import Run
from semgp.estimators.tasks import Regressor
from semgp.expr.operators import Op
from semgp.fitting.problem import Problem
from semgp.parameters import CHANCE, POSITIVE, Rule, one_of, whole
from semgp.search import trees
from semgp.search.gsgp.records import GSGPSettings
from semgp.search.slim.blocks import Squash, Variant
from semgp.search.slim.search import SLIM

_VARIANTS = [f"SLIM{sign}{squash.name}" for sign in "+*" for squash in Squash]
_LONGEST_FACTOR_STEP = 0.99  # A factor of zero could never be deflated away.


@dataclass(kw_only=True, eq=False, repr=False)
class SLIMRegressor(Regressor, GenerationalMethod):
    """SLIM (Vanneschi 2024): geometric mutation that adds a block, or removes one.

    Parameters
    ----------
    variant
        "SLIM", then + to sum the blocks or * to multiply them, then SIG2, SIG1 or ABS.
    p_inflate
        The chance of adding a block. Otherwise one is removed, if there is one.
    mutation_step
        Steps are uniform from 0 to this number, or "optimal" for the least-squares step.

    The others are as in `GSGPRegressor`.
    """

    _rules: ClassVar[dict[str, Rule]] = GenerationalMethod._rules | {
        "variant": one_of(*_VARIANTS),
        "p_inflate": CHANCE,
        "mutation_step": one_of("optimal") | POSITIVE,
        "max_depth": whole(1, 12),
    }

    variant: str = "SLIM+SIG2"
    p_inflate: float = 0.2
    mutation_step: str | float = 1.0
    population_size: int = 100
    generations: int = 1000
    tournament_size: int = 2
    max_depth: int = 6

    def check_parameters(self) -> None:
        super().check_parameters()
        is_long = self.mutation_step != "optimal" and float(self.mutation_step) > 1
        if is_long and "*" in self.variant:
            raise InputError(f"{self.variant} needs a mutation_step of at most 1, or 'optimal'")

    def _centres_target(self) -> bool:
        """Positive factors never change a sign, so a centred target would be out of reach."""
        return "+" in self.variant

    def _start(self, problem: Problem, test: Problem | None, run: Run) -> SLIM:
        multiplies, is_optimal = "*" in self.variant, self.mutation_step == "optimal"
        limit = _LONGEST_FACTOR_STEP if multiplies else longest_step(problem)
        squash = Op.LOGISTIC if multiplies and problem.target.min() >= 0 else Op.TANH
        settings = self._record(
            GSGPSettings,
            seed=run.seed,
            step=limit if is_optimal else self.mutation_step,
            optimal_step=is_optimal,
            start_squash=squash if self.standardize else trees.BARE,
        )
        variant = self._record(Variant, squash=Squash[self.variant[5:]], multiplies=multiplies)
        return SLIM(settings, variant, problem, test, run.budget, run.team)
