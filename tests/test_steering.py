"""Steering against a plain twin, which tries each growth by linear regression."""

import numpy as np
import pytest

from semgp.compiled.jit import kernel
from semgp.data.training import Training
from semgp.expr.parse import parse
from semgp.fitting.convert import to_formula
from semgp.fitting.least_squares import linearize, list_constants
from semgp.fitting.measure import outputs_of
from semgp.search.steered.kernels.archive import Archive
from semgp.search.steered.kernels.explore import Scratch
from semgp.search.steered.kernels.fragments import PartBuffers, renew
from semgp.search.steered.kernels.pricing import Pricing
from semgp.search.steered.kernels.steering import steer
from semgp.search.steered.strategies import trend_strategy

ROWS = 128
NUDGE = 1e-6


@kernel
def _steer(problem, box, archive, strategy, scratch, formula, place, stream):
    fit, pool = scratch.fit, scratch.pool
    trial = PartBuffers(
        scratch.part, scratch.values, fit.ranges, box, problem.inputs, 0, ROWS, False
    )
    for k in range(len(pool.fragments)):
        renew(trial, pool, k, archive, strategy, problem.leaf_sizes, stream)
    constants = list_constants(formula, fit.codes)
    linearize(problem, fit, formula, constants, (0, ROWS), fit.gram)
    return constants, steer(formula, constants, fit, trial, pool, scratch.steering, place, stream)


def slope(formula, problem, place, field):
    moved = formula.copy()
    moved[field][place] += NUDGE
    return (outputs_of(moved, problem) - outputs_of(formula, problem)) / NUDGE


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("seed", range(5))
def test_the_growth_is_the_least_squares_one_and_near_the_best_for_its_size(seed, place):
    X = np.random.default_rng(seed).uniform(1, 3, (ROWS, 3))
    data = Training.of(X, np.exp(0.5 * X[:, 0] + 0.2 * X[:, 1] * X[:, 2]), None)
    problem = data.problem(data.plain, data.target)
    formula = to_formula(parse("exp(a)", ["a"]))
    formula["scale"] = 0.6, 1.9
    scratch, archive = Scratch.of(30, 3, ROWS), Archive.empty(30)
    archive.lengths[:] = 1
    strategy, stream = trend_strategy(-1, Pricing.of(problem, None)), np.array([seed], np.uint64)
    count, growth = _steer(problem, problem.box, archive, strategy, scratch, formula, place, stream)

    residuals = problem.target - outputs_of(formula, problem)
    adjoint = slope(formula, problem, place, "shift")
    known = [slope(formula, problem, k, "scale") for k in range(count)] + [adjoint]

    def explained(columns):
        columns = np.transpose(columns)
        return columns @ np.linalg.lstsq(columns, residuals, rcond=1e-5)[0]

    def grow_by(k):
        fragment = scratch.pool.fragments[k]
        values = outputs_of(scratch.pool.nodes[k, : fragment["length"]], problem)
        return [*known, adjoint * (values - fragment["mean"])]

    def merit(k):
        gain = np.sum(explained(grow_by(k)) ** 2) - np.sum(explained(known) ** 2)
        return gain / (scratch.pool.fragments[k]["size"] + 4)

    steps = [*scratch.steering.correction[0, :count], growth.offset, growth.step]
    columns = grow_by(growth.fragment)
    beyond_refitting = explained(columns) - explained(known[:count])
    np.testing.assert_allclose(np.dot(steps, columns), beyond_refitting, atol=2e-3)
    # The choice is random within a factor of two, after a rough and random shortlist.
    filled = np.flatnonzero(scratch.pool.fragments["length"])
    assert merit(growth.fragment) > max(map(merit, filled)) / 2.5
