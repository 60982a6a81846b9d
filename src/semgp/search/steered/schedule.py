"""The stages of a steered run, and how its work is shared among them."""

from enum import Enum
from typing import NamedTuple


class Activity(Enum):
    RESTARTS = "short fresh searches on few rows, which find laws"
    REFINING = "one long search on many rows, which finds trends"


class Stage(NamedTuple):
    activity: Activity
    until: float
    """The share of the run's work that is done when it ends."""
    needs_a_law: bool = False
    """Whether it is skipped unless a short formula already explains nearly everything."""


# The noise model is estimated afresh between stages, which is why restarts come in three.
STAGES = (
    Stage(Activity.RESTARTS, until=0.08),
    Stage(Activity.RESTARTS, until=0.3, needs_a_law=True),
    Stage(Activity.RESTARTS, until=0.82, needs_a_law=True),
    Stage(Activity.REFINING, until=1.0),
)
# Restarts look for laws, which classes seldom follow.
STAGES_FOR_CLASSES = (Stage(Activity.REFINING, until=1.0),)

LAWLIKE = (
    0.02  # The share of the variance left unexplained: noise of up to a seventh of the signal.
)

_FIRST_LANES = 8
_FEWEST_STEPS = 12  # Lanes share their finds only between steps.
_STEPS_OF_A_WIDE_RUN = 48  # A formula gains a node or two a step, and needs time to grow.
_LONGEST_TASK = 5e7  # A twentieth of a second, so that Ctrl-C and time limits are met promptly.
_WORK_TO_SHORTEN_A_LAW = 2.5e6  # Times the square of its size.
_WORK_A_SEARCHED_ROW, _WORK_A_FITTED_ROW = 2e5, 6e4
MOST_ROWS = 1 << 17  # More would change no constant in its third digit.
MOST_SEARCHED_ROWS = MOST_ROWS // 4 + 1024


class Allotment(NamedTuple):
    """How much of each thing a run can afford."""

    work: float
    """In roughly nanoseconds. With a time limit, it is only a guide to how long that is."""
    workers: int = 0
    """How many a timed run has to keep busy. Other runs must not depend on that."""

    @property
    def lanes(self) -> int:
        """The most tasks that a step has."""
        few = 2 if self.work < 1e9 else 4 if self.work < 8e9 else _FIRST_LANES
        affordable = self.work / (_STEPS_OF_A_WIDE_RUN * _LONGEST_TASK)
        return max(few, self.workers or _power_of_two(affordable))

    def lanes_after(self, work_done: float) -> int:
        """No more than the tasks done so far, since Ctrl-C or a crash loses the step under way."""
        so_far = _power_of_two(work_done / self.task_work)
        return min(self.lanes, max(_FIRST_LANES, self.workers, so_far))

    @property
    def task_work(self) -> float:
        return min(self.work / (_FEWEST_STEPS * self.lanes), _LONGEST_TASK)

    @property
    def scouted_rows(self) -> int:
        return 2048 if self.work > 1e9 else 1024

    def fitted_rows(self, in_haste: bool) -> int:
        """How many rows the delivered constants are fitted on."""
        return min(max(int(self.work / _WORK_A_FITTED_ROW), 4096), 8192 if in_haste else MOST_ROWS)

    def searched_rows(self, fraction: float) -> int:
        """Long tables are sampled: thinly while the broad shape is found, then more fully."""
        share = 0.25 if fraction < 0.3 else 0.5 if fraction < 0.7 else 1
        rows = share * max(self.work / _WORK_A_SEARCHED_ROW, 2048)
        return min(int(rows) // 1024 * 1024 + 1024, MOST_SEARCHED_ROWS)


def _power_of_two(most: float) -> int:
    """The largest up to `most`, or 1. Those share out evenly among most machines' cores."""
    return 1 << max(int(most), 1).bit_length() - 1


def work_with_a_law(found_at: float, size: int) -> float:
    """The work after which to stop, once an exact law is in hand and can only get shorter."""
    return 1.3 * found_at + _WORK_TO_SHORTEN_A_LAW * size**2
