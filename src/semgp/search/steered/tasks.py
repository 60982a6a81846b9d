"""What a lane does in one step. A task is plain data, so it can be sent to another machine."""

from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.search.steered.island import Island
from semgp.search.steered.kernels.archive import Archive
from semgp.search.steered.restarts import restart_for
from semgp.select.prices import LAW_NODES

_RESTARTS_SHARE = 0.8  # Of a task. The rest improves what they found, on the island's rows.


class Task(NamedTuple):
    island: Island
    work: float
    key: tuple[int, ...]
    """With the lane's number, it seeds every random choice."""
    plain_weights: Array | None = None
    """For restarts: the rows' weights without the noise model's. Without them it only refines."""

    def run(self, lane: int) -> Archive:
        """Work on a copy of the island, and return its archive, packed."""
        island, rng = self.island.fork(), np.random.default_rng([*self.key, lane])
        if self.plain_weights is None:
            island.explore(rng, self.work)
        else:
            restart_for(island, self.plain_weights, rng, _RESTARTS_SHARE * self.work)
            island.explore(rng, (1 - _RESTARTS_SHARE) * self.work, focus=LAW_NODES)
        return island.archive.packed()
