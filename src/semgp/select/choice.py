"""Choosing a model and its front from candidates."""

from collections.abc import Sequence
from typing import NamedTuple

from semgp.compiled.team import Team
from semgp.expr.graph import Expr, constant, tree_size
from semgp.select.candidates import Candidates
from semgp.select.fronts import front_through, pareto_front
from semgp.select.judge import Judge, Verdict
from semgp.select.member import Member
from semgp.select.prices import GIVEN_PRICE
from semgp.select.refinements import without_credit_for_digits
from semgp.select.rule import Rule
from semgp.select.spikes import is_a_spike

_HOPELESS = 30.0  # In nats: more than simplifying a formula could save it.
_SHORT = 12  # Nodes. So much of the search's front is shown even if a standard form outdoes it.


class Choice(NamedTuple):
    chosen: Member
    front: list[Member]


def choose(
    candidates: Candidates, judge: Judge, by_rule: bool, max_size: int, team: Team
) -> Choice:
    """Judge candidates as they would be delivered. Take the least length, or the least loss."""

    def judged(expressions: Sequence[Expr], is_standard: bool) -> list[Verdict]:
        verdicts = team.map(lambda each: judge.verdict(each, is_standard, by_rule), expressions)
        return [verdict for verdict in verdicts if verdict and verdict.size <= max_size]

    candidates = _contenders(candidates, judge, team) if by_rule else candidates
    versions = [list(map(_as_given, judged(each, True))) for each in candidates.given]
    verdicts = [
        *judged([constant(judge.rule.problem.level), *candidates.standard], is_standard=True),
        *judged(candidates.searched, is_standard=False),
    ]
    return choose_among(verdicts, judge, by_rule, team, versions)


def choose_among(
    verdicts: Sequence[Verdict],
    judge: Judge,
    by_rule: bool,
    team: Team,
    versions: Sequence[Sequence[Verdict]] = (),
) -> Choice:
    """`versions` are those of each formula that the user gave."""

    def rank(verdict: Verdict) -> tuple[float, int]:
        description = verdict.description
        return rule.length(description) if by_rule else description.loss, verdict.size

    rule = judge.rule
    if by_rule and rule.problem.family.has_scale:
        verdicts = without_credit_for_digits(verdicts, rule)
    verdicts = [*(x for each in versions for x in each), *verdicts]
    best = min(verdicts, key=rank)
    if by_rule and best.description.loss > rule.floor:
        verdicts = _without_spikes(sorted(verdicts, key=rank), rule)
        rule = judge.rule_given(verdicts)
        best = min(verdicts, key=rank)

    given = [min(each, key=rank) for each in versions if each]
    by_size = {verdict.size: verdict for verdict in sorted(verdicts, key=rank, reverse=True)}
    others = pareto_front(by_size.values(), lambda verdict: verdict.description.loss)
    shown = [best, *given, *(verdict for verdict in others if verdict is not best)]
    chosen, *members = team.map(lambda verdict: judge.member(verdict, rule), shown)
    return Choice(chosen, _front(chosen, members[: len(given)], members[len(given) :]))


def _without_spikes(ranked: list[Verdict], rule: Rule) -> list[Verdict]:
    """From the best formula on that is no spike."""
    for place, verdict in enumerate(ranked if rule.problem.is_least_squares else ()):
        shorter = (x.curve for x in ranked if x.size < verdict.size)
        if not is_a_spike(verdict.curve, shorter, rule):
            return ranked[place:]
    return ranked


def _as_given(verdict: Verdict) -> Verdict:
    description = verdict.description._replace(structure=GIVEN_PRICE, coincidences=0)
    return verdict._replace(description=description)


def _contenders(candidates: Candidates, judge: Judge, team: Team) -> Candidates:
    """Without the long formulas that only fit noise."""
    searched, standard, given = candidates
    own = team.map(lambda each: judge.rough_length(each, is_standard=False), searched)
    forms = team.map(lambda each: judge.rough_length(each, is_standard=True), standard)
    bar = min([*own, *forms]) + _HOPELESS
    sizes = list(map(tree_size, searched))
    largest = max([_SHORT, *(size for size, x in zip(sizes, own, strict=True) if x <= bar)])
    return Candidates(
        [each for each, size in zip(searched, sizes, strict=True) if size <= largest],
        standard,
        given,
    )


def _front(chosen: Member, given: Sequence[Member], others: Sequence[Member]) -> list[Member]:
    front = front_through(chosen, others, lambda member: member.loss)
    shown = {member.expression for member in front}
    front += [member for member in given if member.expression not in shown]
    return sorted(front, key=lambda member: (member.size, -member.loss))
