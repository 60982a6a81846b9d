"""The units of a table's features, and what they demand of a formula."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.dimensions import analyse
from semgp.expr.graph import Expr, variable
from semgp.expr.operators import Op
from semgp.fitting.forms import Form

# In nats. A constant with a dimension stands for a quantity that the table lacks.
DIMENSION_PRICE = 5.0


class Units(NamedTuple):
    """Each is a vector: the exponents of the base dimensions, then the logarithm of its scale."""

    features: Array
    target: Array
    spell: Callable[[Array], str]
    forced: float = 0.0
    """The nats of the simplest product with the target's dimension, which the units give away."""

    def made_sound(self, form: Form) -> tuple[Form, float]:
        """The form with a factor of 1 wherever one is needed, and the price of its dimensions.

        Scales are ignored, as a pure number can make up for km beside m.
        """
        known = self.features[:, :-1], self.target[:-1]
        expression, dimensions, values, logarithms = analyse(
            form.expression, *known, form.values, as_typed=any(form.names)
        )
        names = *form.names, *[""] * (len(values) - len(form.names))
        count = np.count_nonzero(dimensions.any(axis=1)) + logarithms
        return Form(
            expression, form.width, names, values
        ), DIMENSION_PRICE * count + self.forced * bool(count)

    def agree_in(self, form: Form) -> bool:
        """Whether the user's form is sound. Any factor that it holds may convert cm to m."""
        if len(self.made_sound(form)[0].names) > len(form.names):
            return False
        values = form.values.tolist()

        def opened(part: Expr, is_factor: bool = False) -> Expr:
            if part.op is Op.CONSTANT and is_factor:
                values.append(part.value)
                return variable(form.width + len(values) - 1)
            operands = (opened(x, part.op in (Op.MUL, Op.DIV)) for x in part.operands)
            return part._replace(operands=tuple(operands))

        expression, scales = opened(form.expression), (self.features[:, -1:], self.target[-1:])
        return len(analyse(expression, *scales, np.array(values)).values) == len(values)

    def are_pure(self, form: Form) -> Array:
        """For each parameter, whether it is a pure number."""
        found = analyse(form.expression, self.features, self.target, form.values).dimensions
        return np.asarray(~found[: len(form.names)].any(axis=1))

    def of_parameters(self, form: Form) -> tuple[str, ...]:
        found = analyse(form.expression, self.features, self.target, form.values).dimensions
        return tuple(map(self.spell, found[: len(form.names)]))
