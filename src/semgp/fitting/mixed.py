"""One form for many groups: a nonlinear mixed-effects fit (Lindstrom and Bates, 1990).

Each group's parameters scatter round typical values. The fit finds how widely, and a parameter
is shared by all the groups unless its scatter repays what it takes to describe.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from semgp.compiled.memory import Array
from semgp.expr.slopes import Slopes
from semgp.fitting.forms import Form
from semgp.fitting.problem import Problem

# In nats, for each parameter that differs between groups. Chance gains so much once in 140 tables.
VARYING_PRICE = 3.0
# A scatter's variance, in those of a parameter that one group's rows alone would give.
_FIRST_SCATTER, _LEAST_SCATTER, _MOST_SCATTER = 30.0, 1e-3, 1e16
_LARGE_FACTOR, _ONE_SIGN = 4, 0.8  # The second is the share of the groups that must agree.
_MOST_STEPS, _SETTLED = 80, 1e-3
_RIDGE = 1e-12


class Mixed(NamedTuple):
    typical: Array
    values: Array
    """values[group, parameter]"""
    scatter: Array
    """Each parameter's variance between groups, in `unit`s. 0 if it is shared."""
    loss: float = math.inf
    """With the groups' departures from the typical values counted in."""
    cost: float = 0.0
    """In nats, for the groups' own digits."""
    gram: Array = np.empty((0, 0))
    """For the typical values."""
    inverses: Array = np.empty((0, 0, 0))
    """For each group's values."""
    unit: float = 0.0
    """What turns those and the scatter into variances."""

    @property
    def inverse(self) -> Array:
        with np.errstate(all="ignore"):
            return _inverse(self.gram)


class MixedFitter:
    def __init__(self, form: Form, problem: Problem, groups: Array, bounds: Array) -> None:
        """`groups` numbers them from 0, for a table of which `problem` has the first rows."""
        rows, self._count = problem.rows, len(form.names)
        self._form, self._all_groups = form, groups
        self._slopes = Slopes(form.expression, problem.inputs[:, :rows], self._count)
        self._problem, self._groups, self._bounds = problem, groups[:rows], bounds
        cells = problem.weights, (self._groups, np.arange(rows))
        self._totals = csr_array(cells, shape=(groups.max() + 1, rows))
        self._freedom, self._floor = max(rows - self._count, 1), problem.floor

    def fit(self, starts: Array, shares: bool = True) -> Mixed:
        """From values for all the groups, or for each. `shares` tries each parameter as shared.

        Parameters that differ by large factors are also tried with a scatter in their logarithms.
        """
        plain = self._fit(starts, shares)
        values = starts if starts.ndim == 2 else plain.values
        with np.errstate(all="ignore"):
            signs = np.sign(np.median(values, axis=0))
            sizes = np.abs(values).clip(1e-6 * np.abs(np.median(values, axis=0)))
            are_logs = sizes.max(axis=0) > _LARGE_FACTOR * sizes.min(axis=0)
            are_logs &= ((values * signs > 0).mean(axis=0) >= _ONE_SIGN) & (plain.scatter > 0)
            if not are_logs.any():
                return plain
            bounds = np.sort(np.log((self._bounds * signs).clip(0)), axis=0)
            bounds = np.where(are_logs, bounds, self._bounds)
            form = self._form.with_logarithms(signs * are_logs)
            inner = MixedFitter(form, self._problem, self._all_groups, bounds)
            fit = inner._fit(np.where(are_logs, np.log(sizes), values), shares)
            return min(plain, _from_logarithms(fit, signs * are_logs), key=self.length)

    def _fit(self, starts: Array, shares: bool) -> Mixed:
        values = np.broadcast_to(starts, (self._totals.shape[0], self._count))
        with np.errstate(all="ignore"):
            squares, grams, _ = self._linearized(values)
            if not squares < math.inf:
                return Mixed(values[0], values, np.zeros(self._count))
            own = _FIRST_SCATTER / _strengths(grams)
            scatter = np.maximum(own, values.var(axis=0) * self._freedom / (squares + self._floor))
            best = self._settled(Mixed(values.mean(axis=0), values, scatter))
            for k in (best.scatter * _strengths(grams)).argsort().tolist() if shares else ():
                if best.scatter[k]:
                    best = min(self._settled(_sharing(best, k)), best, key=self.length)
        return best

    def length(self, fit: Mixed) -> float:
        """In nats, to compare fits of this one form: minus the restricted log likelihood."""
        if not (fit.loss < math.inf and np.isfinite(fit.gram).all()):
            return math.inf
        ridged = fit.gram + np.diag(_RIDGE * fit.gram.diagonal() + 1e-300)
        length = self._freedom * math.log(fit.loss) + np.linalg.slogdet(ridged)[1] + 2 * fit.cost
        return float(length) / 2 if math.isfinite(length) else math.inf

    def outputs(self, fit: Mixed) -> tuple[Array, Array]:
        """Each row's fitted value, and its leverage."""
        outputs, slopes = self._slopes(fit.values[self._groups].T)
        slopes = np.nan_to_num(slopes)
        reach = np.einsum("ji,ijk,ki->i", slopes, fit.inverses[self._groups], slopes)
        return outputs, reach * self._problem.weights

    def _settled(self, fit: Mixed) -> Mixed:
        """Take damped Gauss-Newton steps, and after each estimate the scatter anew."""
        squares, grams, pulls = self._linearized(fit.values)
        damping, before = 1e-4, math.inf
        if not squares < math.inf:
            return fit._replace(loss=math.inf)
        for _ in range(_MOST_STEPS):
            loss = squares + _penalty(fit)
            trial = self._step(fit, grams, pulls, damping)
            linearized = self._linearized(trial.values)
            if linearized[0] + _penalty(trial) <= loss * (1 + 1e-12) + self._floor:
                fit, (squares, grams, pulls), damping = trial, linearized, damping / 10
            elif (damping := max(30 * damping, 1e-6)) < 1e6:
                continue
            fit, scatter = self._measured(fit, squares, grams)
            if abs(before - (before := self.length(fit))) < _SETTLED or damping > 1e6:
                break
            fit = fit._replace(scatter=scatter)
            for k in np.flatnonzero((scatter > 0) & (scatter * _strengths(grams) < _LEAST_SCATTER)):
                fit = _sharing(fit, int(k))
                squares, grams, pulls = self._linearized(fit.values)
        return self._measured(fit, squares, grams)[0] if squares < math.inf else fit

    def _linearized(self, values: Array) -> tuple[float, Array, Array]:
        """The loss of the residuals alone, and each group's normal equations."""
        outputs, slopes = self._slopes(values[self._groups].T)
        both = np.vstack(
            [np.nan_to_num(slopes).clip(-1e100, 1e100), self._problem.target - outputs]
        )
        products = (both[:, None] * both).reshape(-1, both.shape[1])
        sums = (self._totals @ products.T).reshape(-1, len(both), len(both))
        return float(sums[:, -1, -1].sum()), sums[:, :-1, :-1], sums[:, :-1, -1]

    def _step(self, fit: Mixed, grams: Array, pulls: Array, damping: float) -> Mixed:
        damped = grams + np.diag(damping * _strengths(grams))
        pulls = pulls + np.einsum("gjk,gk->gj", damped, fit.values - fit.typical)
        passed = _passed_on(damped, fit.scatter)
        shift = _inverse((passed @ damped).sum(axis=0)) @ np.einsum("gjk,gk->j", passed, pulls)
        departures = fit.scatter * np.einsum("gjk,gk->gj", passed, pulls - damped @ shift)
        typical = (fit.typical + shift).clip(*self._bounds)
        return fit._replace(typical=typical, values=(typical + departures).clip(*self._bounds))

    def _measured(self, fit: Mixed, squares: float, grams: Array) -> tuple[Mixed, Array]:
        """The fit with its loss and curvature, and a better scatter by MacKay's rule."""
        passed, scatter = _passed_on(grams, fit.scatter), fit.scatter
        gram, loss = (passed @ grams).sum(axis=0), max(squares + _penalty(fit), self._floor)
        shared = _inverse(gram)
        inverses = scatter[:, None] * passed + passed.mT @ shared @ passed
        cost = VARYING_PRICE * np.count_nonzero(scatter) - np.linalg.slogdet(passed)[1].sum() / 2
        # How many of the groups' departures the rows determine, for each parameter.
        informed = passed @ grams
        counts = scatter * np.einsum("gjj->j", informed - informed @ shared @ informed.mT)
        variances = np.square(fit.values - fit.typical).sum(axis=0) / counts.clip(1e-9)
        better = np.minimum(variances * self._freedom / loss, _MOST_SCATTER / _strengths(grams))
        measured = Mixed(*fit[:3], loss, float(cost), gram, inverses, loss / self._freedom)
        return measured, np.where(scatter > 0, better.clip(1e-300), 0)


def _from_logarithms(fit: Mixed, signs: Array) -> Mixed:
    if fit.loss == math.inf:
        return fit
    typical, values = (np.where(signs, signs * np.exp(x), x) for x in (fit.typical, fit.values))
    slope, slopes = np.where(signs, typical, 1), np.where(signs, values, 1)
    gram = fit.gram / slope / slope[:, None]
    inverses = fit.inverses * slopes[:, None] * slopes[:, :, None]
    return Mixed(
        typical, values, fit.scatter * slope**2, fit.loss, fit.cost, gram, inverses, fit.unit
    )


def _strengths(grams: Array) -> Array:
    return np.asarray(np.einsum("gjj->j", grams) / len(grams) + 1e-200)


def _penalty(fit: Mixed) -> float:
    varies = fit.scatter > 0
    return float((np.square(fit.values - fit.typical)[:, varies] / fit.scatter[varies]).sum())


def _sharing(fit: Mixed, k: int) -> Mixed:
    others = np.arange(len(fit.typical)) != k
    values = np.where(others, fit.values, fit.typical)
    return fit._replace(values=values, scatter=fit.scatter * others)


def _passed_on(grams: Array, scatter: Array) -> Array:
    """(1 + gram*scatter)^-1: the share of a group's pull that its own values leave to all."""
    units = np.sqrt(_strengths(grams))
    ridged = grams / units / units[:, None] + _RIDGE * np.eye(len(units))
    inverse = np.linalg.inv(np.eye(len(units)) + ridged * (scatter * units**2))
    return np.asarray(inverse * units[:, None] / units)


def _inverse(gram: Array) -> Array:
    units = np.sqrt(np.abs(gram.diagonal())) + 1e-150
    scaled = np.nan_to_num(gram / units / units[:, None]) + _RIDGE * np.eye(len(units))
    return np.asarray(np.linalg.inv(scaled) / units / units[:, None])
