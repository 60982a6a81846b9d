"""What a search records as it goes."""

from typing import NamedTuple


class Generation(NamedTuple):
    loss: float
    """Of the best individual, as are the test loss and the size."""
    test_loss: float
    size: int
    total_size: int
    individuals: int
    crossover_success: float
    mutation_success: float
