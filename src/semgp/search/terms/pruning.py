"""The few terms that best stand in for an average of many."""

from collections.abc import Callable, Iterator

import numpy as np

from semgp.search.terms.fitting import JointFit
from semgp.search.terms.growth import parents_in
from semgp.search.terms.regression import Sum

_LEAST_NATS = 0.15  # Little, as the goal holds little noise. It keeps out terms that do nothing.
_SPARE_TERMS = 0.2  # As a share of the limit. Growing past it and pruning back undoes early slips.
_SWEEPS = 2


def room_for(most_terms: int) -> int:
    return most_terms + max(round(_SPARE_TERMS * most_terms), 1)


def fit_terms(fit: JointFit, most_terms: int, must_stop: Callable[[], bool]) -> None:
    """Grow the sums, prune them to the limit, and try to better each term in turn."""
    fit.settle(rounds=2)
    for _ in range(2 * most_terms):  # Under constraints, a new term may push another out.
        if not fit.grow(_LEAST_NATS, room_for(most_terms)) or must_stop():
            break
    for place, regression in enumerate(fit.regressions):
        while len(regression.terms) > most_terms + 1:
            regression.remove(int(regression.harms().argmin()))
        fit.refit(place)
    for _ in range(_SWEEPS):
        for place in range(len(fit.regressions)):
            _replace_terms(fit, place, must_stop)
    fit.settle(rounds=3)


def shrinking(fit: JointFit) -> Iterator[tuple[Sum, ...]]:
    """The sums, and then again each time that the longest have lost their least useful term."""
    yield fit.sums
    while (most := max(len(regression.terms) for regression in fit.regressions)) > 1:
        for regression in fit.regressions:
            if len(regression.terms) == most:
                regression.remove(int(regression.harms().argmin()))
        fit.settle(rounds=1)
        yield fit.sums


def _replace_terms(fit: JointFit, place: int, must_stop: Callable[[], bool]) -> None:
    regression, grower, nat = fit.regressions[place], fit.growers[place], fit.refit(place)
    for term in [regression.terms[k] for k in np.argsort(regression.harms())[:-1]]:
        if must_stop():
            return
        if term not in regression.terms:
            continue
        before = regression.loss
        regression.remove(regression.terms.index(term))
        own = regression.loss - before - grower.price(term) * nat
        best = grower.best(nat, tuple(part for part in parents_in(term) if part != term))
        if best and best.merit > max(own, _LEAST_NATS * nat):
            regression.add(best.term, best.values)
        elif own > _LEAST_NATS * nat:
            regression.add(term, regression.factors.values(term))
