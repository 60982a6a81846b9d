"""The names of a model's scores, such as `train_rmse`: the rows, then the measure."""

from collections.abc import Iterable

_HIGHER_IS_BETTER = ("accuracy", "r2")


def loss_measure(names: Iterable[str]) -> str:
    """The measure of the first training score that is a loss, such as "rmse", or else "loss"."""
    measures = (name.removeprefix("train_") for name in names if name.startswith("train_"))
    return next((measure for measure in measures if measure not in _HIGHER_IS_BETTER), "loss")
