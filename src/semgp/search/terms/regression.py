"""A sum of terms, fitted by weighted ridge regression as terms come and go."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.algebra import cholesky, solve_lower, solve_upper
from semgp.compiled.jit import kernel
from semgp.compiled.memory import Array, address
from semgp.search.terms.factors import Factors, Term
from semgp.search.terms.scan import Residuals


class Sum(NamedTuple):
    """The first term is the constant."""

    terms: tuple[Term, ...]
    coefficients: tuple[float, ...]


class TermRegression:
    def __init__(self, factors: Factors, level: float, most_terms: int) -> None:
        self.factors, self.terms = factors, list[Term]([()])
        self.outputs = np.full(factors.rows, level)
        self.ridge = 0.0
        size = most_terms + 2
        self._design = np.zeros((factors.rows, size))
        self._design[:, 0] = 1
        self._gram, self._factor = np.zeros((2, size, size))
        self._moments, self._solution = np.zeros(size), np.full((1, size), level)
        self._weights = self._goals = np.zeros(factors.rows)
        self._signs = [0]

    @property
    def coefficients(self) -> Array:
        return self._solution[0, : len(self.terms)]

    @property
    def sum(self) -> Sum:
        return Sum(tuple(self.terms), tuple(self.coefficients.tolist()))

    @property
    def loss(self) -> float:
        """The weighted sum of squares, with the ridge's penalty."""
        squares = np.einsum("i,i", self._weights, (self._goals - self.outputs) ** 2)
        return float(squares + self.ridge * np.square(self.coefficients[1:]).sum())

    def residuals(self) -> Residuals:
        pulls = self._weights * (self._goals - self.outputs)
        return Residuals(self._weights, pulls, self._design, self._factor, len(self.terms))

    def aim_at(self, weights: Array, goals: Array) -> None:
        """Take up a new least-squares problem, and solve it."""
        self._weights, self._goals = weights, goals
        self._update(first=0)

    def solve(self) -> None:
        """Solve the same problem again, after a change of ridge."""
        self._update(first=len(self.terms))

    def hold(self, terms: Sequence[Term]) -> None:
        """Take many terms at once, before any problem is aimed at."""
        for term in terms:
            self._append(term, self.factors.values(term))
        self._solution[0, 1:] = 0

    def add(self, term: Term, values: Array) -> None:
        self._append(term, values)
        self._update(first=len(self.terms) - 1)

    def remove(self, place: int) -> None:
        """The last term takes its place."""
        last = len(self.terms) - 1
        self._design[:, place], self._moments[place] = self._design[:, last], self._moments[last]
        self._gram[place] = self._gram[last]
        self._gram[:, place] = self._gram[:, last]
        for each in (self.terms, self._signs):
            each[place] = each[last]  # type: ignore[assignment]
            each.pop()
        self._update(first=last)

    def gain_from(self, values: Array) -> float:
        """The fall in loss if a term with these values were added."""
        novel, residuals = self.novel_part(values), self._goals - self.outputs
        novelty = np.einsum("i,i,i", self._weights, novel, values) + self.ridge + 1e-300
        return float(np.einsum("i,i,i", self._weights, values, residuals) ** 2 / abs(novelty))

    def novel_part(self, values: Array) -> Array:
        """The values, less what the terms already held can express of them."""
        count = len(self.terms)
        design, factor = self._design[:, :count], np.tril(self._factor[:count, :count])
        overlaps = np.einsum("i,ik->k", self._weights * values, design)
        shares = np.linalg.solve(factor.T, np.linalg.solve(factor, overlaps))
        return np.asarray(values - np.einsum("ik,k->i", design, shares))

    def harms(self) -> Array:
        """For each term, the rise in loss if it were removed and the others refitted."""
        count = len(self.terms)
        inverse = np.linalg.inv(np.tril(self._factor[:count, :count]))
        harms: Array = self.coefficients**2 / np.square(inverse).sum(axis=0).clip(1e-300)
        harms[0] = np.inf
        return harms

    def _append(self, term: Term, values: Array) -> None:
        self._design[:, len(self.terms)] = values
        self.terms.append(term)
        self._signs.append(self.factors.sign(term))

    def _update(self, first: int) -> None:
        """Solve, with the Gram matrix worked out from the term `first` on."""
        problem = self._design, self._weights, self._goals
        state = self._gram, self._moments, self._factor, self._solution, self.outputs
        _solve(*problem, first, len(self.terms), self.ridge, *state)
        if any(self._signs) and (agreement := self.coefficients * self._signs).min() < 0:
            self.remove(int(agreement.argmin()))


@kernel
def _solve(
    design: Array,
    weights: Array,
    goals: Array,
    first: int,
    count: int,
    ridge: float,
    gram: Array,
    moments: Array,
    factor: Array,
    solution: Array,
    outputs: Array,
) -> None:
    for j in range(first, count):
        moments[j] = 0.0
        for k in range(j + 1):
            gram[j, k] = 0.0
    for row in range(len(weights)):
        terms = address(design, row, 0)
        for j in range(first, count):
            share = weights[row] * terms[j]
            if share != 0:
                moments[j] += share * goals[row]
                sums = address(gram, j, 0)
                for k in range(j + 1):
                    sums[k] += share * terms[k]
    coefficients = address(solution, 0, 0)
    for j in range(count):
        coefficients[j] = moments[j]
        for k in range(j):
            factor[j, k] = gram[k, j] = gram[j, k]
        factor[j, j] = gram[j, j] + ridge * (j > 0)
    cholesky(factor, count, 1e-13, factor)
    solve_lower(factor, count, coefficients)
    solve_upper(factor, count, coefficients)
    for row in range(len(outputs)):
        terms, total = address(design, row, 0), 0.0
        for k in range(count):
            total += terms[k] * coefficients[k]
        outputs[row] = total
