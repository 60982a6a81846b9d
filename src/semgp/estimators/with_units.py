"""Finding a dimensionally sound formula."""

from collections.abc import Sequence

from semgp.estimators.free import FreeFound, find_free
from semgp.estimators.run import Run
from semgp.expr.graph import Expr
from semgp.search.dimensional import DimensionalAnalysis
from semgp.search.steered.search import SteeredSettings
from semgp.select.evidence import Evidence
from semgp.select.units import Units

_REDUCED_SHARE = 0.5  # Of the work, for the search among dimensionless groups.


def find_with_units(
    settings: SteeredSettings,
    evidence: Evidence,
    given: Sequence[Sequence[Expr]],
    run: Run,
    units: Units,
) -> FreeFound:
    """Search the dimensionless groups, then the columns, where constants with units pay a price."""
    analysis = DimensionalAnalysis(evidence.problem, units, settings.operators)
    hints, work = analysis.candidates(), settings.work
    if reduced := analysis.reduced():
        settings = settings._replace(work=work * (1 - _REDUCED_SHARE))
        inner = settings._replace(work=work * _REDUCED_SHARE, noise_may_grow=False)
        chosen, front = find_free(inner, evidence.about(reduced.problem), (), run.part(0, 2)).choice
        shorter = (member.expression for member in front if member.size <= chosen.size)
        hints += [analysis.written(reduced.restored(each)) for each in shorter]
    return find_free(
        settings._replace(hints=hints),
        evidence,
        given,
        run.part(1, 2),
        units._replace(forced=analysis.forced),
    )
