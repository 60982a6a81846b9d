"""Averages of formulas, with scores of their own."""

from collections.abc import Callable, Iterable

import numpy as np

from semgp.compiled.memory import Array
from semgp.estimators.run import Run
from semgp.expr.graph import Expr, apply, chain
from semgp.expr.operators import Op
from semgp.fitting.convert import to_formula
from semgp.fitting.losses import relinked
from semgp.fitting.measure import outputs_of
from semgp.select.evidence import Evidence
from semgp.select.member import Member
from semgp.select.validation import VALIDATION_ROWS

_SEEN_SHARE = 0.8
# The members' chance errors partly cancel, so each can afford more detail than it could alone.
_LENIENCY = 3.0
_FREE_SHARES = (0.0, 0.25, 0.4, 0.55, 0.7)


def mean_of_searches(
    search: Callable[[Evidence, Run], Member], evidence: Evidence, runs: Iterable[Run]
) -> Member:
    """The mean of a formula from each run, each searched for on its own share of the rows."""
    problem, members = evidence.problem, list[Member]()
    changes, visits = np.zeros((2, min(problem.rows, VALIDATION_ROWS)))
    fitted, head = np.zeros(len(visits)), problem.head(len(visits))
    for run in runs:
        if members and run.budget.overdue() and not run.is_resumed:
            break
        seen, unseen = evidence.folds(round(1 / (1 - _SEEN_SHARE)), 1, run.seed)[0]
        part = evidence.subset(np.flatnonzero(seen))._replace(leniency=_LENIENCY)
        members.append(search(part, run))
        outputs = outputs_of(to_formula(members[-1].expression), head)[: head.rows]
        fitted, visits = fitted + outputs, visits + unseen[: head.rows]
        changes += outputs * unseen[: head.rows]
    # A row's output from the members that never saw it, less that from all of them.
    corrections = np.where(visits > 0, changes / visits.clip(1e-9) - fitted / len(members), 0)
    # The rows that some member never saw stand in for all.
    corrections *= np.sqrt(len(visits) / max(int(np.count_nonzero(visits)), 1))
    mean = apply(Op.MUL, 1 / len(members), chain(Op.ADD, [x.expression for x in members]))
    size = sum(member.size + 1 for member in members) + 1
    return scored_member(mean, members[0].link, size, corrections, evidence)


def blend(free: Member, terms: Member, evidence: Evidence) -> Member:
    """The mixture of the two that validates best."""
    head = evidence.head(min(len(free.corrections), len(terms.corrections)))
    rows, written = head.problem.rows, terms.expression
    outputs = outputs_of(to_formula(written), head.problem)[:rows]
    both = (
        relinked(x, terms.link, free.link) for x in (outputs + terms.corrections[:rows], outputs)
    )
    corrections = np.subtract(*both)
    written = written if terms.link == free.link else apply(Op.EXP, written)

    def mixed(share: float, on: Evidence) -> Member:
        parts = apply(Op.MUL, round(1 - share, 2), written), apply(Op.MUL, share, free.expression)
        changes = (1 - share) * corrections + share * free.corrections[:rows]
        size = free.size + terms.size + 5 + (terms.link != free.link)
        return scored_member(apply(Op.ADD, *parts), free.link, size, changes, on)

    share = min(_FREE_SHARES, key=lambda share: mixed(share, head).validation_loss)
    return mixed(share, evidence) if share else terms


def scored_member(
    expression: Expr, link: str, size: int, corrections: Array, evidence: Evidence
) -> Member:
    """For a formula with no description length: a sum of terms or an average."""
    outputs = outputs_of(to_formula(expression), evidence.problem)
    return Member(
        expression,
        link,
        size,
        *evidence.losses(outputs, corrections, link),
        corrections,
        outputs[: len(corrections)].copy(),
    )
