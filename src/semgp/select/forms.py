"""When a free formula is to be preferred to a sum of terms."""

import math

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import Graph, to_postfix
from semgp.fitting.convert import to_formula
from semgp.fitting.losses import relinked
from semgp.fitting.measure import outputs_of, row_losses
from semgp.fitting.problem import Problem, with_padding
from semgp.select.choice import Choice
from semgp.select.evidence import Evidence
from semgp.select.fronts import front_through
from semgp.select.member import Member
from semgp.select.prices import LAW_CONSTANTS, LAW_NODES, bends

# Of the variance. No sum of terms could repay its length by explaining that, or the second share
# if the formula has a standard form.
_NOTHING_LEFT, _LITTLE_LEFT = 0.01, 0.02
_AS_GOOD = 1.005  # As a ratio of losses.
_FAR_BETTER = 0.6  # A long formula has to be, since its validation score flatters it.
_BEYOND_DOUBT = 0.01  # For one that is longer than laws are: a tenth of the error.
# Terms must win by so many standard errors, divided by the number of features: the more of those,
# the less likely a law.
_CONVINCING = 2.5
_GRACE, _LUCK_A_NODE = 2.0, 0.7  # In nats.


def needs_no_rival(member: Member) -> bool:
    """Whether the formula is short and explains nearly everything."""
    most = _LITTLE_LEFT if member.is_standard else _NOTHING_LEFT
    return member.is_short and member.unexplained <= most


def free_choice(free: Choice, terms: Member, evidence: Evidence, is_limited: bool) -> Choice | None:
    """The free formula if it far beats the terms, or else a short one that does as well as they.

    With `is_limited`, the user has said what is short enough.
    """
    best = free.chosen
    may_be_a_law = best.size <= LAW_NODES and len(best.constants) <= LAW_CONSTANTS
    bar = _FAR_BETTER if may_be_a_law else _BEYOND_DOUBT
    if not best.validation_loss <= bar * terms.validation_loss:
        if not (short := [member for member in free.front if member.is_short or is_limited]):
            return None
        best = min(short, key=lambda member: member.length)
        if not (needs_no_rival(best) or terms.size == 1 or _is_as_good(best, terms, evidence)):
            return None
    return Choice(best, front_through(best, free.front, lambda member: member.loss))


def _is_as_good(free: Member, terms: Member, evidence: Evidence) -> bool:
    features = len(evidence.problem.inputs)
    # Its validation flatters it by so many nats, having seen all the rows for its shape.
    used = len(Graph.of(free.expression).columns)
    # In a linear formula all columns play the same part, so only the set of them was chosen.
    choices = features**used if bends(to_postfix(free.expression)) else math.comb(features, used)
    luck = math.log(choices)
    luck += 0 if free.is_standard else _LUCK_A_NODE * free.size
    allowance = _AS_GOOD * math.exp(min(2 * (_GRACE - luck) / evidence.observations, 1))
    rows = evidence.problem.head(min(len(free.corrections), len(terms.corrections)))
    with np.errstate(all="ignore"):
        gaps = _left_out_losses(free, rows) - _left_out_losses(terms, rows)
        error = np.sqrt(rows.mean((gaps - rows.mean(gaps)) ** 2) / evidence.observations)
    doubt = _CONVINCING / features * (error if np.isfinite(error) else 0)
    return bool(free.validation_loss <= allowance * terms.validation_loss + doubt)


def _left_out_losses(member: Member, rows: Problem) -> Array:
    outputs = outputs_of(to_formula(member.expression), rows)[: rows.rows]
    outputs = relinked(outputs + member.corrections[: rows.rows], member.link, rows.family.link)
    return row_losses(with_padding(outputs), rows)
