"""The standard forms that suit a table best."""

from collections.abc import Sequence, Set

from semgp.expr.graph import Expr
from semgp.expr.operators import Op
from semgp.expr.parse import Function
from semgp.fitting.curves import Curve
from semgp.fitting.least_squares import FROM_AFAR
from semgp.search.standard.calls import called_curves
from semgp.search.standard.curves import named_curves, smoothest_columns
from semgp.search.standard.regressions import products_of_factors, sums_of_terms
from semgp.select.rule import Rule

SAMPLE_ROWS = 512
_KEPT_FORMS = 6  # Enough that the ranking may change on all the rows, and with rounding.


def standard_forms(
    rule: Rule,
    operators: Set[Op],
    max_size: int,
    functions: Sequence[Function] = (),
    kept: int = _KEPT_FORMS,
) -> list[Expr]:
    """The few that the rule likes best, fitted to its rows."""
    problem, box = rule.problem, rule.box
    curves = list(map(Curve.of, sums_of_terms(problem, box, max_size)))
    if problem.family.link == "identity":
        curves += [*map(Curve.of, products_of_factors(problem, box, max_size)), *named_curves(rule)]
    allowed = {Op.CONSTANT, Op.VARIABLE, *operators}
    for function in functions:
        curves += called_curves(function, smoothest_columns(problem), problem)
    usable = (
        x for x in curves if len(x.nodes) <= max_size and allowed >= {*x.nodes["op"].tolist()}
    )
    fits = [fit for curve in usable if (fit := curve.fitted(problem, box, FROM_AFAR))]
    fits.sort(key=lambda fit: rule.rough_length(fit, is_standard=True))
    return list(dict.fromkeys(fit.expression for fit in fits))[:kept]
