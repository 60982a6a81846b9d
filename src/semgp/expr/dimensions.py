"""Dimensional analysis: the dimensions that a formula's parameters must have for it to be sound.

A dimension is a vector of exponents. Sums need equal ones, and functions take pure numbers.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semgp.expr.graph import Expr, apply, tree_size, variable
from semgp.expr.operators import Op

Matrix = NDArray[np.float64]

_ALIKE = (Op.ADD, Op.SUB, Op.MIN, Op.MAX)
_KEEPING = (Op.NEG, Op.ABS, Op.FILL)
_POWERS = {Op.SQUARE: 2.0, Op.SQRT: 0.5}
_DUST = 1e-9


class Analysis(NamedTuple):
    expression: Expr
    """With a new parameter as a factor, wherever none could make two dimensions agree."""
    dimensions: Matrix
    """For each parameter, and then for each new one. Where there is a choice, a pure number."""
    values: Matrix
    logarithms: int
    """How many are taken of a quantity, which then stands for its number in its own unit."""


def analyse(
    expression: Expr, known: Matrix, result: Matrix, values: Matrix, as_typed: bool = True
) -> Analysis:
    """The first variables have the `known` dimensions. The rest are parameters of these values.

    A number in a sum may need a dimension. It stays `as_typed`, or else becomes a parameter.
    """
    solver = _Solver(known, values, tree_size(expression), as_typed)
    part = solver.made(solver.visit(expression), solver.vector(result))
    dimensions = solver.solved[len(result) :][: len(solver.values), : len(result)]
    dimensions[np.abs(dimensions) < _DUST] = 0
    return Analysis(part, dimensions, np.array(solver.values), solver.logarithms)


class _Solver:
    """Gaussian elimination. A vector holds known exponents, then a share of each parameter's."""

    def __init__(self, known: Matrix, values: Matrix, most_new: int, as_typed: bool) -> None:
        self._known, self._bases, self.values = known, known.shape[1], values.tolist()
        self.solved = np.eye(self._bases + len(values) + 2 * most_new)
        self.logarithms, self._as_typed = 0, as_typed

    def vector(self, exponents: Matrix | float = 0) -> Matrix:
        vector = np.zeros(len(self.solved))
        vector[: self._bases] = exponents
        return vector

    def visit(self, expression: Expr) -> tuple[Expr, Matrix]:
        op, operands, value = expression
        if op is Op.VARIABLE and (place := int(value) - len(self._known)) >= 0:
            return expression, self.solved[self._bases + place].copy()
        if not operands or op in (Op.IS, Op.EMPTY):
            return expression, self.vector(self._known[int(value)] if op is Op.VARIABLE else 0)
        parts = list(map(self.visit, operands))
        (first, a), (last, b) = parts[0], parts[-1]
        if op in _ALIKE:
            if first.op is Op.CONSTANT and not self._equate(a - b):  # As in 273.15 + T.
                first, a = first if self._as_typed else self.made(parts[0], b), b
            elif not (self._as_typed and last.op is Op.CONSTANT) or self._equate(a - b):
                last = self.made(parts[1], a)
        elif op in (Op.MUL, Op.DIV, Op.PDIV):
            a = a + b if op is Op.MUL else a - b
        elif op in _POWERS or op in _KEEPING:
            a = a * _POWERS.get(op, 1)
        elif op is Op.POW and (exponent := self._number(last)) is not None:
            last, a = self.made(parts[1], self.vector()), a * exponent
        elif op is Op.LOG:
            self.logarithms, a = self.logarithms + (not self._equate(a)), self.vector()
        else:
            a = self.vector()
            first, *rest = (self.made(part, a) for part in parts)
            last = rest[0] if rest else first
        return Expr(op, (first, last)[: len(operands)]), a

    def made(self, part: tuple[Expr, Matrix], wanted: Matrix) -> Expr:
        """The part, with a new factor if it cannot otherwise have the wanted dimension."""
        expression, vector = part
        if self._equate(vector - wanted):
            return expression
        place, is_number = len(self.values), expression.op is Op.CONSTANT
        self.values.append(expression.value if is_number else 1.0)
        self._equate(vector + self.solved[self._bases + place] - wanted)
        factor = variable(len(self._known) + place)
        return factor if is_number else apply(Op.MUL, factor, expression)

    def _equate(self, vector: Matrix) -> bool:
        """Solve for the last open parameter so that the vector is zero. False if none can."""
        vector = vector @ self.solved
        present = np.flatnonzero(np.abs(vector) > _DUST)
        if len(present) and (pivot := present[-1]) >= self._bases:
            self.solved -= np.outer(self.solved[:, pivot], vector / vector[pivot])
            return True
        return not len(present)

    def _number(self, expression: Expr) -> float | None:
        """The value of an exponent made of numbers and parameters."""
        op, operands, value = expression
        if not operands:
            place = int(value) - len(self._known)
            return value if op is Op.CONSTANT else self.values[place] if place >= 0 else None
        a, b = self._number(operands[0]), self._number(operands[-1])
        if a is None or b is None:
            return None
        results = {Op.NEG: -a, Op.ADD: a + b, Op.SUB: a - b, Op.MUL: a * b, Op.DIV: b and a / b}
        return results.get(op)
