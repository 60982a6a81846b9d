"""The two ways of making formulas, and which of them validation favours."""

from collections.abc import Sequence
from typing import NamedTuple

from semgp.search.steered.habitat import Island
from semgp.search.steered.linear import linear_fronts
from semgp.search.steered.search import SteeredSearch
from semgp.search.steered.validation import Front, Validation, Verdict

_LINEAR_ROWS = 3000  # With more, the search itself finds any linear formula that is worth having.


class Family(NamedTuple):
    """A way of making formulas, as it did on all rows and on each fold's."""

    front: Front
    fold_fronts: Sequence[Front]
    validation: Validation
    verdict: Verdict
    is_fitted: bool


def best_family(search: SteeredSearch, island: Island) -> Family:
    """The search's formulas or the cautious linear ones; either must clearly beat a constant."""

    def judge(front: Front, fronts: Sequence[Front], patience: float, is_fitted: bool) -> Family:
        validation = Validation(search.problem, search.folds, fronts)
        return Family(front, fronts, validation, validation.verdict(patience), is_fitted)

    patience = 0.5 if search.settings.repeats == 1 else 0.0
    best = judge(island.by_size(), [fold.island.by_size() for fold in search.folds], patience, True)
    compare = best.validation
    if island.is_exact:
        return best._replace(verdict=Verdict(island.max_size, 1.0, best.verdict.losses, -1.0))
    if search.problem.rows <= _LINEAR_ROWS and not search.is_cut_short:
        front, *fronts = linear_fronts(search.problem, search.folds, island.max_size)
        linear = judge(front, fronts, patience / 2, False)
        is_far_shorter = 2 * best.verdict.size < linear.verdict.size
        if compare.certainty(best.verdict.losses, linear.verdict.losses) > (
            0.5 if is_far_shorter else 0
        ):
            best = linear
    if not compare.beats_constant(best.verdict.losses):
        return best._replace(verdict=best.verdict._replace(size=0, boldness=1.0))
    return best
