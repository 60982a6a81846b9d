"""The two ways of making formulas, and which of them validation favours."""

from collections.abc import Sequence
from typing import NamedTuple

from semgp.search.steered.island import Island
from semgp.search.steered.search import SteeredSearch
from semgp.search.steered.validation import Front, Validation, Verdict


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
    if cautious := search.linear_fronts():
        linear = judge(cautious[0], cautious[1:], patience / 2, False)
        is_far_shorter = 2 * best.verdict.size < linear.verdict.size
        if compare.certainty(best.verdict.losses, linear.verdict.losses) > (
            0.5 if is_far_shorter else 0
        ):
            best = linear
    if not compare.beats_constant(best.verdict.losses):
        return best._replace(verdict=best.verdict._replace(size=0, boldness=1.0))
    return best
