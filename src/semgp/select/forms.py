"""When a free formula is to be preferred to a sum of terms."""

import math

from semgp.expr.graph import Graph
from semgp.select.choice import Choice
from semgp.select.evidence import Evidence
from semgp.select.fronts import front_through
from semgp.select.judge import Member

LAW_NODES, _LAW_CONSTANTS = 40, 5  # Few published laws have more.
_NOTHING_LEFT = 0.01  # Of the variance. No sum of terms could repay its length by explaining that.
_AS_GOOD = 1.005  # As a ratio of losses.
_FAR_BETTER = 0.6  # A long formula has to be, since its validation score flatters it.
_GRACE = 2.0  # In nats. On few rows, validation cannot tell such a difference.
_LUCK_A_NODE = 0.7  # In nats.


def needs_no_rival(free: Choice) -> bool:
    """Whether the formula is short and explains nearly everything."""
    return free.chosen.is_short and free.chosen.unexplained <= _NOTHING_LEFT


def free_choice(free: Choice, terms: Member, evidence: Evidence, is_limited: bool) -> Choice | None:
    """The free formula that explains the rows as well as the terms, if it is short or a law.

    With `is_limited`, the user has said what is short enough.
    """
    best = free.chosen
    may_be_a_law = best.size <= LAW_NODES and len(best.constants) <= _LAW_CONSTANTS
    if may_be_a_law and best.validation_loss <= _FAR_BETTER * terms.validation_loss:
        return free
    short = [member for member in free.front if member.is_short or is_limited]
    best = min(short, key=lambda member: member.length, default=best)
    allowance = math.exp(min(2 * (_GRACE - _luck(best, evidence)) / evidence.observations, 1))
    is_as_good = best.validation_loss <= _AS_GOOD * allowance * terms.validation_loss
    if not short or not (is_as_good or terms.size == 1):
        return None
    return Choice(best, front_through(best, free.front, lambda member: member.loss))


def _luck(member: Member, evidence: Evidence) -> float:
    """The nats by which its validation flatters it, having seen all the rows for its shape."""
    columns = len(Graph.of(member.expression).columns) * math.log(len(evidence.problem.inputs))
    return columns + (0 if member.is_standard else _LUCK_A_NODE * member.size)
