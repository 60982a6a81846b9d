"""Sums of terms for many classes, fitted jointly."""

import math
from collections.abc import Sequence

from semgp.compiled.memory import Array
from semgp.estimators.forms import Forms
from semgp.estimators.one_against_rest import side_by_side
from semgp.estimators.request import Request
from semgp.estimators.run import Formula, Found, Run
from semgp.estimators.scoring import Scoring
from semgp.expr.compose import substitute
from semgp.expr.graph import Graph
from semgp.fitting.losses import LossKind
from semgp.search.history import Generation
from semgp.search.terms.search import Sums
from semgp.select.fronts import front_through


def search_jointly(forms: Forms, request: Request, targets: Sequence[Array], run: Run) -> Found:
    """`targets` are each class's against the rest."""
    data, found = request.data, forms.find_terms(request.evidence, targets, [], run)

    def scored(sums: Sums) -> Formula:
        graphs = (substitute(Graph.of(each), data.plain.graph) for each in sums.expressions)
        pairs = zip(graphs, sums.corrections, strict=True)
        return side_by_side([Formula(g, {}, corrections=c) for g, c in pairs], data, found.link)

    single = scored(found.front[-1])
    members = [scored(sums) for sums in found.front[:-1] if not run.budget.overdue()]
    front = front_through(single, members, lambda formula: formula.scores["train_log_loss"])
    steps = [
        Generation(2 * x.scores["train_log_loss"], math.nan, x.size, x.size, 1, math.nan, math.nan)
        for x in front
    ]
    chosen = scored(found.average) if found.average else single
    return Found(chosen, front, Scoring(LossKind.LOGISTIC).history(steps))
