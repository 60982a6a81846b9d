"""A formula as it is handed over for delivery."""

import math
from typing import Literal, NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.graph import Expr
from semgp.fitting.forms import Form
from semgp.fitting.mixed import Mixed


class Member(NamedTuple):
    """A formula of a front, with scores over all the rows under the user's own weights."""

    expression: Expr
    link: str
    size: int
    loss: float
    validation_loss: float
    """With each row predicted by constants that were fitted without it."""
    corrections: Array
    """For each of the first rows, how that would change its output."""
    outputs: Array
    """For each of those rows, and perhaps more."""
    length: float = math.nan
    form: Form | None = None
    """The expression with its fitted constants as parameters."""
    covariance: Array = np.empty((0, 0))
    scatter: tuple[float, float, float] | None = None
    """The noise's spread, power and offset."""
    is_standard: bool = False
    is_short: bool = False
    """Whether a reader can take it in at a glance, or knows its form."""
    unexplained: float = 1.0
    """Its share of the variance."""
    freedom: float = 0.0
    """The observations, less those that its constants use up."""
    origin: Literal["given", "searched", "terms"] = "searched"
    form_price: float = 0.0
    mixed: Mixed | None = None
    undetermined: tuple[int, ...] = ()
    """The places of the parameters that the rows leave open."""
    remarks: tuple[str, ...] = ()

    @property
    def constants(self) -> Array:
        """The values of those that were fitted."""
        return self.form.values if self.form else np.empty(0)

    @property
    def is_free_formula(self) -> bool:
        """Whether it is one free formula. Sums of terms and averages have no description length."""
        return not math.isnan(self.length)
