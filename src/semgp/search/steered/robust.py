"""Where the Huber loss should turn from square to straight."""

import numpy as np

from semgp.compiled.memory import Array
from semgp.fitting.measure import outputs_of
from semgp.fitting.problem import Problem

# Huber's 1.345 standard deviations, in median absolute deviations of a normal error.
_MEDIANS = 1.345 / 0.6745


def huber_threshold(problem: Problem, formula: Array | None) -> float:
    """From the errors of a formula or, before there is one, from the target's own spread."""
    target = problem.target
    spread = np.abs(target - np.median(target))
    errors = spread
    if formula is not None:
        errors = np.abs(target - outputs_of(formula, problem)[: problem.rows])
    typical = _MEDIANS * float(np.median(errors))
    # Most targets may be equal, as with counts that are mostly zero, or be fitted exactly.
    scale = float(np.median(spread)) or float(spread.mean()) or 1.0
    return max(typical, scale * (1e-6 if np.median(spread) else 1))
