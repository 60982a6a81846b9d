"""An average of formulas, each searched for on its own share of the rows."""

from collections.abc import Callable, Iterable

import numpy as np

from semgp.estimators.run import Run
from semgp.expr.graph import apply, chain
from semgp.expr.operators import Op
from semgp.fitting.convert import to_formula
from semgp.fitting.measure import outputs_of
from semgp.select.evidence import Evidence
from semgp.select.judge import Member
from semgp.select.validation import VALIDATION_ROWS, losses_of

_SEEN_SHARE = 0.8
# The members' chance errors partly cancel, so each can afford more detail than it could alone.
_LENIENCY = 3.0


def average(
    search: Callable[[Evidence, Run], Member], evidence: Evidence, runs: Iterable[Run]
) -> Member:
    """The mean of a formula from each run, with scores of its own."""
    problem, members = evidence.problem, list[Member]()
    corrections = np.zeros(min(problem.rows, VALIDATION_ROWS))
    for run in runs:
        if members and run.budget.overdue() and not run.is_resumed:
            break
        order = np.random.default_rng(run.seed).permutation(problem.rows)
        rows = np.sort(order[: max(round(_SEEN_SHARE * problem.rows), 1)])
        seen = evidence.subset(rows)
        members.append(search(seen._replace(leniency=_LENIENCY), run))
        # A row that a member never saw needs no correction.
        corrected = rows[rows < len(corrections)]
        corrections[corrected] += members[-1].corrections[: len(corrected)]
    mean = apply(Op.MUL, 1 / len(members), chain(Op.ADD, [x.expression for x in members]))
    corrections /= len(members)
    losses = losses_of(outputs_of(to_formula(mean), problem), corrections, problem)
    return Member(mean, sum(member.size + 1 for member in members) + 1, *losses, corrections)
