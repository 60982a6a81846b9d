"""Searching for a free formula, a sum of terms or both, and choosing between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from semgp.compiled.memory import Array
from semgp.estimators.averaging import blend, mean_of_searches, scored_member
from semgp.estimators.free import FreeFound, find_free, smooth_pieces, timed_work
from semgp.estimators.run import Run
from semgp.expr.graph import Expr, tree_size
from semgp.search.history import Generation
from semgp.search.steered.search import SteeredSettings
from semgp.search.terms.search import Sums, TermsFound, TermsSearch, TermsSettings
from semgp.select.choice import Choice
from semgp.select.coefficients import with_coefficients
from semgp.select.evidence import Evidence
from semgp.select.forms import free_choice, needs_no_rival
from semgp.select.fronts import front_through
from semgp.select.member import Member

# Shares of a single free search's work.
_SCOUTING_SHARE = 0.25  # For a free formula beside a sum of terms, unless a law shows.
_TERMS_SHARE = 0.65
_MEMBER_SHARE = 0.35  # For each free formula of an average.
_PATHS_A_MEMBER = 3
_TIME_FOR_A_LAW = 0.8  # Of a time limit.


@dataclass(frozen=True)
class Forms:
    form: str
    free: SteeredSettings
    given: Sequence[Sequence[Expr]]
    features: Sequence[Expr]
    max_terms: int
    """Besides the constant."""
    max_size: int | None
    """The user's own limit, less the nodes that delivery adds."""
    may_take_logs: bool
    n_models: int

    def find(self, evidence: Evidence, run: Run) -> tuple[Choice, list[Generation]]:
        """One formula or, with `n_models`, an average. The front is that of single formulas."""
        parts = (
            1 + (self.form != "free") + (self.n_models > 1 and self.form != "terms") * self.n_models
        )
        runs = (run.part(place, parts) if parts > 1 else run for place in range(parts))
        first = next(runs)
        if self.form != "free" and self.n_models == 1:  # It uses all this only if a law shows.
            share = _TIME_FOR_A_LAW if self.form == "auto" else _SCOUTING_SHARE
            first = first._replace(budget=run.budget.share(share))
        free = self._find_free(evidence, first)
        choice, is_exact = free.choice, free.choice.chosen.loss <= evidence.problem.floor
        average = None
        is_settled = is_exact or self._is_enough(choice.chosen, run)
        if self.form == "terms" or (self.form == "auto" and not is_settled):
            smooth = list(dict.fromkeys(smooth_pieces(free.choice.chosen.expression)))
            found = self.find_terms(evidence, [evidence.problem.target], smooth, next(runs))
            choice = self._better(free.choice, self._terms_choice(found, evidence), evidence)
            average = found.average and _member(found.average, found.link, evidence)
        if self.n_models > 1 and self.form != "terms" and not is_exact:
            settings = self.free._replace(work=self.free.work * _MEMBER_SHARE)
            mean = mean_of_searches(
                lambda seen, part: find_free(settings, seen, self.given, part).choice.chosen,
                evidence,
                runs,
            )
            average = blend(mean, average, evidence) if average else mean
        return choice._replace(chosen=average or choice.chosen), free.history

    def find_terms(
        self, evidence: Evidence, targets: Sequence[Array], smooth: Sequence[Expr], run: Run
    ) -> TermsFound:
        work = timed_work(run) or _TERMS_SHARE * self.free.work
        paths = _PATHS_A_MEMBER * self.n_models if self.n_models > 1 else 0
        settings = TermsSettings(work, self.max_terms, self.may_take_logs, paths)
        found = TermsSearch(
            settings, evidence, targets, self.features, smooth, run.budget, run.team
        ).run()
        sizes, room = evidence.problem.leaf_sizes.tolist(), self.max_size or math.inf
        room -= found.link != evidence.problem.family.link and len(targets) == 1  # For exp().
        constant, *rest = found.front
        fitting = [x for x in rest if all(tree_size(each, sizes) <= room for each in x.expressions)]
        # An average may be as long as so many formulas.
        average = found.average
        is_short = average and all(
            tree_size(x, sizes) <= room * self.n_models for x in average.expressions
        )
        return found._replace(front=[constant, *fitting], average=average if is_short else None)

    def _find_free(self, evidence: Evidence, run: Run) -> FreeFound:
        """Beside terms, it goes on only if a law shows. For terms alone, it proposes pieces."""
        settings = self.free
        if self.form == "terms":
            settings = settings._replace(work=settings.work * _SCOUTING_SHARE)
        elif self.form == "auto" and self.max_size is None:
            settings = settings._replace(share_without_a_law=_SCOUTING_SHARE)
        elif self.n_models > 1:
            settings = settings._replace(work=settings.work * _MEMBER_SHARE)
        return find_free(settings, evidence, self.given, run)

    def _is_enough(self, free: Member, run: Run) -> bool:
        """Whether the free formula needs no rival, or no time is left to find one."""
        is_out_of_time = run.budget.spent() and not run.is_resumed
        return (self.n_models == 1 and needs_no_rival(free)) or is_out_of_time

    def _terms_choice(self, found: TermsFound, evidence: Evidence) -> Choice:
        members = [
            with_coefficients(_member(x, found.link, evidence), evidence) for x in found.front
        ]
        return Choice(members[-1], front_through(members[-1], members, lambda member: member.loss))

    def _better(self, free: Choice, terms: Choice, evidence: Evidence) -> Choice:
        if self.form == "terms":
            return terms
        free = free._replace(
            front=[x for x in free.front if len(x.constants) <= self.max_terms + 1]
        )
        return (
            free_choice(free, terms.chosen, evidence, is_limited=self.max_size is not None) or terms
        )


def _member(sums: Sums, link: str, evidence: Evidence) -> Member:
    (expression,), (corrections,) = sums.expressions, sums.corrections
    size = tree_size(expression, evidence.problem.leaf_sizes.tolist())
    return scored_member(expression, link, size, corrections, evidence)
