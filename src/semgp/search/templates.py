"""Templates: a fixed form with unknown functions in it, and the problem that each one poses."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros
from semgp.expr.graph import Expr, apply, chain, constant, substituted, to_postfix, variable
from semgp.expr.operators import Op
from semgp.expr.slopes import Slopes
from semgp.fitting.curves import Curve
from semgp.fitting.forms import Form
from semgp.fitting.measure import outputs_of
from semgp.fitting.problem import Problem

_ROWS_A_COEFFICIENT, _HIGHEST_DEGREE = 4, 8
_WEAKEST_PULL = (
    1e-3  # Of the typical one. A row where a function hardly matters says nothing of it.
)

Bodies = Mapping[str, Form]
"""For each unknown function, a form in its arguments."""


class Call(NamedTuple):
    name: str
    arguments: tuple[Expr, ...]


class Template(NamedTuple):
    form: Form
    """After the inputs and the named parameters comes a variable for each call."""
    calls: Sequence[Call]
    """A call's arguments may hold earlier calls."""

    @property
    def arities(self) -> dict[str, int]:
        return {call.name: len(call.arguments) for call in self.calls}

    def linear_bodies(self) -> Bodies:
        """A start for the search, with every constant open."""
        bodies = {}
        for name, arity in self.arities.items():
            terms = (apply(Op.MUL, variable(arity + k), variable(k)) for k in range(arity))
            body = chain(Op.ADD, [*terms, variable(2 * arity)])
            bodies[name] = Form(body, arity, ("",) * (arity + 1), np.full(arity + 1, np.nan))
        return bodies

    def polynomial_bodies(self, bodies: Bodies, rows: Problem) -> Bodies:
        """Open polynomials in each argument, scaled to its range under the present bodies."""
        count = sum(self.arities.values())
        degree = int(
            np.clip(rows.rows / (_ROWS_A_COEFFICIENT * count), 2, _HIGHEST_DEGREE / count**0.5)
        )
        polynomials = {}
        for place, (name, _) in enumerate(self.calls):
            arguments = self._arguments(place, bodies, rows)[1:]
            coefficients = map(variable, itertools.count(len(arguments)))
            total = next(coefficients)
            for k, values in enumerate(arguments):
                middle, half = (values.max() + values.min()) / 2, np.ptp(values) / 2 or 1.0
                x, part = apply(Op.DIV, apply(Op.SUB, variable(k), middle), half), None
                for coefficient in itertools.islice(coefficients, degree):
                    part = apply(
                        Op.MUL, x, apply(Op.ADD, coefficient, part) if part else coefficient
                    )
                total = apply(Op.ADD, total, part or 0)
            size = 1 + degree * len(arguments)
            polynomials[name] = Form(total, len(arguments), ("",) * size, np.full(size, np.nan))
        return polynomials

    def filled(self, bodies: Bodies) -> Form:
        """The whole formula. Its parameters are the named ones, and then each body's."""
        return self._filled(bodies, None)[0]

    def split(self, bodies: Bodies, values: Array) -> tuple[Template, Bodies]:
        """The template and the bodies, with these values for the parameters of `filled`."""
        counts = [len(self.form.names), *(len(body.names) for body in bodies.values())]
        own, *others = np.split(values, np.cumsum(counts)[:-1])
        pairs = zip(bodies.items(), others, strict=True)
        fitted = {name: body._replace(values=each) for (name, body), each in pairs}
        return self._replace(form=self.form._replace(values=own)), fitted

    def problem_of(self, place: int, bodies: Bodies, problem: Problem) -> Problem | None:
        """What one call should give, by a Gauss-Newton step. None if it has no effect."""
        form, inputs = self._filled(bodies, place)[0], self._arguments(place, bodies, problem)
        slopes = Slopes(form.expression, problem.inputs[:, : problem.rows], len(form.names))
        outputs, (*_, pulls) = slopes(form.values)
        with np.errstate(all="ignore"):
            has_say = np.abs(pulls) > _WEAKEST_PULL * np.median(np.abs(pulls))
            goals = inputs[0, : problem.rows] + (problem.target - outputs) / pulls
            weights = problem.weights * pulls**2
        rows = np.flatnonzero(has_say & (np.abs(goals) < 1e100) & (weights > 0) & (weights < 1e200))
        if len(rows) < 2 or not np.abs(inputs).max() < 1e100:
            return None
        sizes = np.ones(len(inputs) - 1, np.int64)
        whole = Problem.of(inputs[1:], np.nan_to_num(goals), problem.weights, sizes).subset(rows)
        return whole.with_labels(goals[rows], weights[rows])

    def _arguments(self, place: int, bodies: Bodies, problem: Problem) -> Array:
        """A call's values, and then those of its arguments."""
        form, own, arguments = self._filled(bodies, place)
        values = aligned_zeros(len(arguments) + 1, problem.inputs.shape[1])
        for row, part in zip(values, [own, *arguments], strict=True):
            row[:] = outputs_of(to_postfix(form._replace(expression=part).numeric), problem)
        return values

    def _filled(self, bodies: Bodies, probed: int | None) -> tuple[Form, Expr, list[Expr]]:
        """With a last parameter added to the `probed` call; and that call, and its arguments."""
        width, names, values = self.form.width, [*self.form.names], [*self.form.values]
        first_call, starts = width + len(names), {}
        for name, body in bodies.items():
            starts[name] = width + len(names)
            names, values = [*names, *body.names], [*values, *body.values]
        results, own, seen = list[Expr](), constant(0), list[Expr]()

        def resolved(part: Expr) -> Expr:
            return substituted(
                part, lambda k: variable(k) if k < first_call else results[k - first_call]
            )

        for place, (name, parts) in enumerate(self.calls):
            constants = (variable(starts[name] + k) for k in range(len(bodies[name].names)))
            sources = [*map(resolved, parts), *constants]
            results.append(substituted(bodies[name].expression, sources.__getitem__))
            if place == probed:
                own, seen = results[-1], sources[: len(parts)]
                results[-1] = apply(Op.ADD, own, variable(width + len(names)))
                names, values = [*names, ""], [*values, 0.0]
        form = Form(resolved(self.form.expression), width, tuple(names), np.array(values, float))
        return form, own, seen


def body_of(expression: Expr, arity: int) -> Form:
    return Form.of(Curve.of(expression), arity)


def with_one_fixed(body: Form) -> Iterator[Expr]:
    """The body with each constant in turn as 0 or 1, as another may do its work."""
    for k, value in enumerate(body.values):
        for fixed in (0.0, np.sign(value)):
            yield body._replace(
                values=np.where(np.arange(len(body.values)) == k, fixed, body.values)
            ).numeric
