"""Writing an expression as a person would: like parts merged, signs as subtraction, terms in order.

An expression becomes a sum of products of powers, and is written out again. Sums are never
multiplied out. The result has the original's value wherever that is defined.
"""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from semgp.expr.graph import Expr, apply, chain, constant, tree_size
from semgp.expr.numbers import nice_reciprocal
from semgp.expr.operators import Op

_ODD = (Op.SIN, Op.TANH, Op.TAN, Op.ASIN, Op.ATAN, Op.SINH, Op.ERF)
_WAVES = (Op.SIN, Op.COS)
_EVEN = (Op.COS, Op.ABS, Op.COSH)

Powers = tuple[tuple[Expr, float], ...]
"""Bases and their exponents, in order. With none, the product is 1."""
Terms = dict[Powers, float]
"""Products and their coefficients."""


class Product(NamedTuple):
    coefficient: float
    powers: Powers


def simplify(
    expression: Expr,
    operators: Iterable[Op] = tuple(Op),
    sign_of: Callable[[Expr], int] = lambda _: 0,
    indicators: Collection[Expr] = (),
    clears: bool = False,
) -> Expr:
    """`operators` are those that the result may use.

    `sign_of` gives 1 or -1 for a part known to keep that sign, which allows sqrt(x^2) to become x.
    The result then only holds where those signs do. `indicators` are variables that are 0 or 1.
    `clears` puts each sum within a product over a common denominator.
    """
    return _Simplifier(frozenset(operators), sign_of, indicators, clears).simple(expression)


def without_inner_fractions(expression: Expr) -> Expr:
    """a/(b/x + c) as a*x/(b + c*x), wherever that pattern stands."""
    op, operands, value = expression
    operands = tuple(map(without_inner_fractions, operands))
    if op is Op.DIV and operands[1].op in (Op.ADD, Op.SUB):
        above, (joint, terms, _) = operands
        for divisor in (term.operands[1] for term in terms if term.op is Op.DIV):
            below = apply(joint, *(apply(Op.MUL, term, divisor) for term in terms))
            return apply(Op.DIV, apply(Op.MUL, above, divisor), below)
    return Expr(op, operands, value)


@dataclass(frozen=True)
class _Simplifier:
    operators: frozenset[Op]
    sign_of: Callable[[Expr], int]
    indicators: Collection[Expr]
    clears: bool

    def simple(self, expression: Expr) -> Expr:
        return self._write_sum(self._terms(expression))

    def _terms(self, expression: Expr) -> Terms:
        op, operands, value = expression
        if not operands:
            return {(): value} if op is Op.CONSTANT else _alone(expression)
        first, *rest = map(self._terms, operands)
        if op is Op.NEG:
            return _scaled(first, -1)
        if op in (Op.ADD, Op.SUB):
            _add(first, _scaled(rest[0], 1 if op is Op.ADD else -1))
            return _without_zeros(first)
        if op is Op.MUL or (op is Op.DIV and any(rest[0].values())):
            return self._multiply(first, rest[0], 1 if op is Op.MUL else -1)
        if op in (Op.SQUARE, Op.SQRT):
            return self._raise(first, 2.0 if op is Op.SQUARE else 0.5)
        if op is Op.POW and rest[0].keys() == {()}:
            return self._raise(first, rest[0][()])
        if op is Op.ABS and (sign := self.sign_of(operands[0])):
            return _scaled(first, sign)
        if op in (Op.MIN, Op.MAX) and first == rest[0]:
            return first
        if op in (Op.MIN, Op.MAX) and (sign := self.sign_of(apply(Op.SUB, *operands))):
            return first if (sign > 0) == (op is Op.MAX) else rest[0]
        if op in (Op.EXP, Op.LOG) and (undone := self._undone(op, first)):
            return undone
        if op in _WAVES and abs(first.get((), 0)) > math.pi / 4 and self.operators >= {*_WAVES}:
            return self._with_least_phase(op, first)
        sign = -1 if op in _ODD + _EVEN and all(c < 0 for p, c in first.items() if p) else 1
        function = Expr(op, tuple(map(self._write_sum, [_scaled(first, sign), *rest])))
        return _scaled(_alone(function), sign if op in _ODD else 1)

    def _with_least_phase(self, op: Op, angle: Terms) -> Terms:
        """sin(u + pi/2) as cos(u), and so on."""
        phase = math.remainder(angle[()], math.pi / 2)
        quarters = (round((angle[()] - phase) / (math.pi / 2)) + _WAVES.index(op)) % 4
        wave = apply(_WAVES[quarters % 2], self._write_sum(_without_zeros(angle | {(): phase})))
        return _scaled(self._terms(wave), 1 if quarters < 2 else -1)

    def _undone(self, op: Op, argument: Terms) -> Terms | None:
        """exp(k*log(u)) as u^k, and log(exp(u)) as u. None for any other argument."""
        coefficient, powers = self._product(argument)
        if len(powers) != 1 or powers[0][1] != 1:
            return None
        inner = powers[0][0]
        if op is Op.EXP and inner.op is Op.LOG and {Op.POW, Op.DIV} <= self.operators:
            return self._raise(self._terms(inner.operands[0]), coefficient)
        if op is Op.LOG and inner.op is Op.EXP and coefficient == 1:
            return self._terms(inner.operands[0])
        return None

    def _multiply(self, first: Terms, second: Terms, exponent: int) -> Terms:
        a, b = self._product(first), self._product(second)
        if not a.powers and abs(a.coefficient) == 1 and exponent > 0:
            return _scaled(second, a.coefficient)
        exponents = dict(a.powers)
        for base, power in b.powers:
            exponents[base] = exponents.get(base, 0.0) + exponent * power
        scale = a.coefficient * b.coefficient if exponent > 0 else a.coefficient / b.coefficient
        if scale == 0:
            return {(): 0.0}
        product = {_ordered(exponents): scale}
        exponentials = {base: exponents.pop(base) for base in list(exponents) if base.op is Op.EXP}
        if list(exponentials.values()) in ([], [1]):
            return product
        argument: Terms = {}
        for base, power in exponentials.items():
            _add(argument, _scaled(self._terms(base.operands[0]), power))
        exponents[apply(Op.EXP, self._write_sum(argument))] = 1
        return self._shorter({_ordered(exponents): scale}, product)

    def _shorter(self, preferred: Terms, other: Terms) -> Terms:
        return min(preferred, other, key=lambda terms: tree_size(self._write_sum(terms)))

    def _raise(self, terms: Terms, exponent: float) -> Terms:
        """Raise each factor apart where that is sound and shorter."""
        whole = {_ordered({self._write_sum(terms): exponent}): 1.0}
        coefficient, powers = self._product(terms)
        raised: dict[Expr, float] = {}
        for base, power in powers:
            sign = 1 if exponent % 1 == 0 or power % 1 else self.sign_of(base)
            if not sign:
                return whole
            if sign < 0:
                base = self.simple(apply(Op.NEG, base))
                coefficient = -coefficient if power % 2 else coefficient
            raised[base] = raised.get(base, 0.0) + power * exponent
        is_moderate = 1e-9 < abs(coefficient) < 1e9 and abs(exponent) <= 30
        if not is_moderate or (coefficient < 0 and exponent % 1):
            return whole
        return self._shorter({_ordered(raised): coefficient**exponent}, whole)

    def _product(self, terms: Terms) -> Product:
        """A sum of several terms becomes a base."""
        if len(terms) == 1:
            ((powers, coefficient),) = terms.items()
            return Product(coefficient, powers)
        sign, below = -1.0 if all(c < 0 for c in terms.values()) else 1.0, dict[Expr, float]()
        for base, power in (factor for powers in terms for factor in powers if self.clears):
            below[base] = min(below.get(base, 0.0), power)
        if any(below.values()):
            terms = {_over(powers, below): coefficient for powers, coefficient in terms.items()}
        return Product(sign, _ordered(below | {self._write_sum(_scaled(terms, sign)): 1.0}))

    def _factored(self, terms: Terms) -> Terms:
        """k*a + k*b becomes k*(a + b)."""
        groups: dict[float, Terms] = {}
        for powers, coefficient in terms.items():
            groups.setdefault(abs(coefficient) if powers else 1.0, {})[powers] = coefficient
        factored: Terms = {}
        for size, group in groups.items():
            if size not in (0, 1) and len(group) > 1:
                sign, powers = self._product({p: c / size for p, c in group.items()})
                group = {powers: sign * size}
            _add(factored, group)
        return factored

    def _write_sum(self, terms: Terms) -> Expr:
        products = [Product(c, powers) for powers, c in self._factored(terms).items()]
        products.sort(key=lambda term: (not term.powers, _rank(term.powers)))
        if len(products) == 2 and products[1] == (1, ()) and not _is_plain(products[0]):
            products.reverse()  # 1 + exp(x), as books have it.
        opener = next((k for k, term in enumerate(products) if term.coefficient > 0), 0)
        total = self._write_product(products.pop(opener))
        for coefficient, powers in products:
            term = self._write_product(Product(abs(coefficient), powers))
            total = apply(Op.ADD if coefficient > 0 else Op.SUB, total, term)
        return total

    def _write_product(self, product: Product) -> Expr:
        coefficient, powers = product.coefficient, self._under_one_root(product.powers)
        powers = tuple(map(_upright, powers))
        for k, (base, power) in enumerate(powers):
            # -(a - b) is b - a. A difference that keeps its sign is written as a positive one.
            if base.op is Op.SUB and power % 2 == 1 and (self.sign_of(base) or coefficient) < 0:
                flipped = self._write_sum(_scaled(self._terms(base), -1)), power
                coefficient, powers = -coefficient, (*powers[:k], flipped, *powers[k + 1 :])
        # x^-1.5 keeps its sign if there is nothing to divide.
        divides = Op.DIV in self.operators and any(
            p > 0 or p in (-0.5, -1, -2) or Op.POW not in self.operators for _, p in powers
        )
        above = [self._write_power(b, p) for b, p in powers if p > 0 or not divides]
        below = [self._write_power(b, -p) for b, p in powers if p < 0 and divides]
        divisor = nice_reciprocal(coefficient) if above and divides else None
        if divisor:
            below.insert(0, constant(divisor))
        elif abs(coefficient) != 1 or not above:
            above.insert(0, constant(coefficient))
        elif coefficient < 0:
            above[0] = apply(Op.NEG, above[0])
        numerator = chain(Op.MUL, above)
        return apply(Op.DIV, numerator, chain(Op.MUL, below)) if below else numerator

    def _under_one_root(self, powers: Powers) -> Powers:
        """sqrt(a)/sqrt(b) as sqrt(a/b)."""
        roots = tuple((base, 2 * power) for base, power in powers if abs(power) == 0.5)
        if len(roots) < 2 or Op.DIV not in self.operators:
            return powers
        sign = max(power for _, power in roots)
        radicand = self._write_product(Product(1.0, tuple((b, sign * p) for b, p in roots)))
        return (*(factor for factor in powers if abs(factor[1]) != 0.5), (radicand, sign / 2))

    def _write_power(self, base: Expr, exponent: float) -> Expr:
        if exponent == 1 or (exponent > 0 and base in self.indicators):
            return base
        if exponent == 0.5 and base.op is Op.SQUARE and Op.ABS in self.operators:
            return apply(Op.ABS, *base.operands)
        if exponent in (0.5, 2) or Op.POW not in self.operators:
            if 0 < exponent < 1 and Op.SQRT in self.operators:
                return apply(Op.SQRT, self._write_power(base, 2 * exponent))
            if exponent % 2 == 0 and Op.SQUARE in self.operators:
                return apply(Op.SQUARE, self._write_power(base, exponent / 2))
        if Op.POW in self.operators or exponent < 1:
            return apply(Op.POW, base, exponent)
        return apply(Op.MUL, base, self._write_power(base, exponent - 1))


def _upright(factor: tuple[Expr, float]) -> tuple[Expr, float]:
    """1/sqrt(b/a) is sqrt(a/b)."""
    base, power = factor
    if power < 0 and base.op is Op.DIV and base.operands[0].op is not Op.CONSTANT:
        return Expr(Op.DIV, base.operands[::-1]), -power
    return factor


def _over(powers: Powers, divisor: dict[Expr, float]) -> Powers:
    return _ordered({base: dict(powers).get(base, 0.0) - power for base, power in divisor.items()})


def _is_plain(product: Product) -> bool:
    """Whether it is a bare variable."""
    (base, power), *others = product.powers
    return product.coefficient == power == 1 and not others and not base.operands


def _alone(base: Expr) -> Terms:
    return {((base, 1.0),): 1.0}


def _add(total: Terms, terms: Terms) -> None:
    for powers, coefficient in terms.items():
        total[powers] = total.get(powers, 0.0) + coefficient


def _without_zeros(terms: Terms) -> Terms:
    return {powers: c for powers, c in terms.items() if c} or {(): 0.0}


def _scaled(terms: Terms, factor: float) -> Terms:
    return {powers: coefficient * factor for powers, coefficient in terms.items()}


def _ordered(exponents: dict[Expr, float]) -> Powers:
    return tuple(sorted(((b, p) for b, p in exponents.items() if p), key=lambda x: _rank([x])))


def _rank(powers: Iterable[tuple[Expr, float]]) -> tuple[int, list[tuple[Expr, float]]]:
    """Simple things first, then by column."""
    listed = list(powers)
    return sum(tree_size(base) for base, _ in listed), listed
