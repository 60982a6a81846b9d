"""The user's own functions as standard forms."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from semgp.expr.graph import Expr, apply, variable
from semgp.expr.operators import Op
from semgp.expr.parse import Function
from semgp.fitting.curves import Curve
from semgp.fitting.forms import Form
from semgp.fitting.multistart import best_starts
from semgp.fitting.problem import Problem

_EFFORT = 0.1


def called_curves(function: Function, columns: Sequence[int], problem: Problem) -> Iterator[Curve]:
    """a*f(x), with x perhaps scaled and shifted, and perhaps plus b. Other arguments are fitted."""
    width, rng = len(problem.inputs), np.random.default_rng(0)
    for column, steps, has_offset in itertools.product(columns, range(3), (False, True)):
        parameters = map(variable, itertools.count(width))
        x = variable(column)
        x = apply(Op.SUB, x, next(parameters)) if steps == 2 else x
        x = apply(Op.MUL, next(parameters), x) if steps else x
        call: Expr = function(x, *itertools.islice(parameters, function.arity - 1))
        whole = apply(Op.MUL, next(parameters), call)
        whole = apply(Op.ADD, whole, next(parameters)) if has_offset else whole
        count = int(next(parameters).value) - width
        form = Form(whole, width, ("",) * count, np.full(count, np.nan))
        for values in best_starts(form, problem, form.no_bounds, rng, effort=_EFFORT)[:1]:
            yield form._replace(values=values).curve()
