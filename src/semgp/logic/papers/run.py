"""The record of a run of one of the published methods."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from semgp.logic.circuit import Circuit
from semgp.model.model import Model
from semgp.model.record import describe_size

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Run:
    circuit: Circuit | None
    """The best one found, which is wrong on some rows unless `solved`. None for integers."""
    errors: int
    """Wrong output values, over all rows."""
    iterations: int
    """Rounds or generations, summed over the outputs."""
    history: pd.DataFrame
    trace: str = ""
    """TDFComp's account of each round, in the paper's manner."""
    model: Model | None = None
    """For a table of integers, the best formula found."""
    unsimplified_gates: int | None = None
    """For Boolean GSGP, the exact number of gates in the evolved tree."""

    @property
    def solved(self) -> bool:
        return self.errors == 0

    def __str__(self) -> str:
        verdict = "Solved" if self.solved else f"NOT solved, with {self.errors} wrong values left,"
        result = f"{self.circuit.gates} gates" if self.circuit else str(self.model)
        if self.unsimplified_gates is not None:
            result += f", simplified from {describe_size(self.unsimplified_gates)}"
        return f"{verdict} after {self.iterations} iterations: {result}"
