"""Whether to hold a formula to the range of the target, as min(max(formula, low), high)."""

import functools

import numpy as np

from semgp.compiled.memory import Array, aligned_zeros
from semgp.expr.graph import Expr, apply
from semgp.expr.operators import Op
from semgp.fitting.formula import allows
from semgp.fitting.losses import LossKind
from semgp.fitting.measure import outputs_of
from semgp.fitting.problem import Problem
from semgp.search.steered.search import PLAIN_NODES, SteeredSearch
from semgp.search.steered.validation import Verdict, output_range

CLAMP_NODES = 4
_STRAYING, _SPIKING = 0.3, 1.0  # Beyond the range of the target, as a share of it.
_NOTICEABLE = 0.005  # As a share of the loss.
_PROBE_ROWS = 2048


class Clamp:
    def __init__(self, search: SteeredSearch, sample: Problem) -> None:
        self._search, self._sample = search, sample
        self._low, self._high = output_range(search.problem)
        # Log odds need none: the chances that they give are bounded.
        self._is_possible = sample.loss != LossKind.LOGISTIC and all(
            allows(search.settings.operators, op) for op in (Op.MIN, Op.MAX)
        )

    def round(self, expression: Expr) -> Expr:
        return apply(Op.MIN, apply(Op.MAX, expression, self._low), self._high)

    def is_harmless(self, verdict: Verdict) -> bool:
        return self._is_possible and verdict.clamp_gain > -_NOTICEABLE

    def is_needed(self, formula: Array, size: int, verdict: Verdict) -> bool:
        """Only a formula that strays near the data's edge, and only if validation agrees.

        A spike is rare enough for the folds to miss it, so for a long formula that spikes it is
        enough that clamping cost them nothing. Clamping a law, even a noisy one, does cost.
        """
        if not self.is_harmless(verdict):
            return False
        outputs = outputs_of(formula, self._probes)
        excess = max(self._low - outputs.min(), outputs.max() - self._high)
        straying = excess / (self._high - self._low + 1e-300)
        is_spike = straying > _SPIKING and size > PLAIN_NODES
        return bool(is_spike or (straying > _STRAYING and verdict.clamp_gain > 4 * _NOTICEABLE))

    @functools.cached_property
    def _probes(self) -> Problem:
        """Rows like the data's, with the same correlations, but reaching a little further."""
        sample, box = self._sample, self._search.wide_box
        rng = np.random.default_rng(self._search.settings.seed)
        own, plus, minus = (rng.integers(sample.rows, size=_PROBE_ROWS) for _ in range(3))
        # A quarter instead have one feature at an end of its range, the others as they were.
        edge = np.arange(_PROBE_ROWS // 4)
        plus[edge] = minus[edge]
        inputs = aligned_zeros(len(box), _PROBE_ROWS)
        for out, values in zip(inputs, sample.inputs, strict=True):
            out[:] = values[own] + 0.5 * (values[plus] - values[minus])
        features = rng.integers(len(box), size=len(edge))
        inputs[features, edge] = (0.9 * self._search.tight_box + 0.1 * box)[features, edge % 2]
        inputs.clip(box[:, :1], box[:, 1:], out=inputs)
        return Problem.of(inputs, np.zeros(_PROBE_ROWS), np.ones(_PROBE_ROWS), sample.leaf_sizes)
