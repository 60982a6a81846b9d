"""Forms: expressions whose constants are named parameters."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import Expr, apply, constant, substituted, to_postfix, variable
from semgp.expr.operators import Op
from semgp.fitting.convert import to_expression
from semgp.fitting.curves import Curve


class Form(NamedTuple):
    expression: Expr
    width: int
    """So many of its variables are inputs. The rest are the parameters."""
    names: tuple[str, ...]
    """Empty for a parameter that the user did not name."""
    values: Array

    @classmethod
    def of(cls, curve: Curve, width: int, names: Sequence[str] = ()) -> Self:
        """With a parameter for each of the curve's free constants."""
        nodes = curve.nodes.copy()
        for k, place in enumerate(curve.free.tolist()):
            while place >= 0:
                nodes[place], place = to_postfix(variable(width + k))[0], curve.twins[place]
        return cls(
            to_expression(nodes), width, tuple(names or [""] * len(curve.free)), curve.values
        )

    @property
    def numeric(self) -> Expr:
        """With each parameter's value in its place."""
        width, values = self.width, self.values
        return substituted(
            self.expression, lambda k: variable(k) if k < width else constant(values[k - width])
        )

    @property
    def no_bounds(self) -> Array:
        return np.array([[-np.inf], [np.inf]]).repeat(len(self.names), axis=1)

    def curve(self, order: Sequence[int] | None = None) -> Curve:
        """The curve whose free constants are the parameters, in their own or the given order."""
        nodes, order = to_postfix(self.expression), order or range(len(self.names))
        numbers = np.where(nodes["op"] == Op.VARIABLE.value, nodes["left"] - self.width, -1)
        places = np.array([at for k in order for at in np.flatnonzero(numbers == k)], np.int64)
        nodes[places] = to_postfix(constant(0))
        nodes["shift"][places] = self.values[numbers[places]]
        return Curve.with_parameters(nodes, places.tolist(), numbers[places].tolist())

    def with_logarithms(self, signs: Array) -> Self:
        """With each parameter p whose sign is not 0 written as sign*exp(p)."""

        def replace(k: int) -> Expr:
            sign = signs[k - self.width] if k >= self.width else 0
            return apply(Op.MUL, sign, apply(Op.EXP, variable(k))) if sign else variable(k)

        return self._replace(expression=substituted(self.expression, replace))

    def linear_parameters(self) -> list[int]:
        """Parameters that one linear regression finds together, once the others are set."""
        chosen: set[int] = set()
        for k in range(self.width, self.width + len(self.names)):
            chosen |= {k} if _degree(self.expression, {*chosen, k}) == 1 else set()
        return [k - self.width for k in sorted(chosen)]

    def labels(self, taken: Sequence[str]) -> tuple[str, ...]:
        """The names, with c1, c2 and so on for those that have none."""
        numbered = (f"c{k}" for k in itertools.count(1))
        used = {*self.names, *taken}
        free = (name for name in numbered if name not in used)
        return tuple(name or next(free) for name in self.names)


def _degree(expression: Expr, variables: set[int]) -> int:
    """As a polynomial in these variables, or 2 or more if it is none."""
    op, operands, value = expression
    degrees = [_degree(operand, variables) for operand in operands]
    if not operands:
        return int(op is Op.VARIABLE and value in variables)
    if op in (Op.ADD, Op.SUB, Op.NEG):
        return max(degrees)
    if op is Op.MUL or (op is Op.DIV and not degrees[1]):
        return sum(degrees)
    return 2 * any(degrees)
