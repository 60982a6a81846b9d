"""Leave-one-out errors of a fitted formula, from its rows' leverages and without refitting."""

import numpy as np

from semgp.compiled.memory import Array
from semgp.fitting.measure import newton_model
from semgp.fitting.problem import Problem, loss_of, with_padding

VALIDATION_ROWS = 4096  # Beyond so many rows, one more or less hardly moves a fit.
_FULL_LEVERAGE = 0.999  # Such a row has a constant to itself, so the others cannot predict it.


def corrections_of(outputs: Array, leverages: Array, problem: Problem) -> Array:
    """How each row's output would change if the constants were fitted without that row.

    This is one Newton step, which is exact for constants that enter linearly. A row that the
    others cannot predict gets the target's mean.
    """
    fitted = outputs[: problem.rows]
    residuals = newton_model(outputs, problem)[1] - fitted
    steps = residuals * leverages / (leverages.clip(max=_FULL_LEVERAGE) - 1)
    return np.where(leverages < _FULL_LEVERAGE, steps, problem.level - fitted)


def losses_of(outputs: Array, corrections: Array, problem: Problem) -> tuple[float, float]:
    """The training loss and the validation loss. The corrected rows show how much they differ."""
    loss, sample = loss_of(outputs, problem), problem.head(len(corrections))
    fitted = outputs[: sample.inputs.shape[1]]
    left_out = loss_of(fitted + with_padding(corrections), sample)
    return loss, loss + max(left_out - loss_of(fitted, sample), 0)
