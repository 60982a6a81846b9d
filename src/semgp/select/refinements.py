"""Telling a law from an approximation that merely adds digits.

A smooth curve without noise can be matched as closely as one likes, a digit or so for each further
constant. A law is not approached by degrees: it is far better than every shorter formula.
"""

import itertools
import math
from collections.abc import Sequence

from semgp.select.judge import Verdict
from semgp.select.prices import LAW_CONSTANTS
from semgp.select.rule import Rule

_LEAP = 1e6  # As a ratio of losses, so three digits. One more constant seldom gains two.


def without_credit_for_digits(verdicts: Sequence[Verdict], rule: Rule) -> list[Verdict]:
    """The verdicts by size. A mere refinement's loss counts only down to that of what it refines.

    It has more constants than laws do, and gains little on a shorter formula that is already
    within the rule's systematic error.
    """
    close_enough = rule.systematic_error**2 * rule.baseline
    nearest = earned = math.inf
    judged = []
    for _, group in itertools.groupby(sorted(verdicts, key=_size), _size):
        shorter, credit = nearest, min(earned, close_enough)
        for verdict in group:
            description = verdict.description
            is_gradual = shorter <= min(close_enough, _LEAP * description.loss)
            if is_gradual and len(verdict.curve.free) > LAW_CONSTANTS:
                description = description._replace(least_variance=credit)
            else:
                earned = min(earned, description.loss)
            nearest = min(nearest, description.loss)
            judged.append(verdict._replace(description=description))
    return judged


def _size(verdict: Verdict) -> int:
    return verdict.size
