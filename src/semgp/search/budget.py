"""When a search must stop: at its time limit, or on Ctrl-C."""

import math
import signal
import threading
import time
from collections.abc import Callable
from typing import Self

from semgp.compiled.jit import compile_clock

_SIGNALS = signal.SIGINT, signal.SIGTERM
_GRACE = 0.2  # Seconds.


class Budget:
    """A clock that does not charge for compiling.

    Within `with budget:` the first signal that would raise KeyboardInterrupt only marks the budget
    as spent, so that the search ends in a sound state. A second one raises as usual.
    """

    def __init__(self, max_time: float | None = None) -> None:
        self.max_time = math.inf if max_time is None else max_time
        self._origin = self._now()
        self._whole = self
        self._interrupted_at = math.inf

    def share(self, fraction: float) -> Budget:
        """A new clock, for that much of the time that is left. Ctrl-C stops both."""
        part = Budget(max(self.max_time - self.elapsed, 1e-9) * fraction)
        part._whole = self._whole
        return part

    def charge(self, seconds: float) -> None:
        """Count time that an earlier process used."""
        self._origin -= seconds

    @property
    def interrupted(self) -> bool:
        return self._whole._interrupted_at < math.inf

    @property
    def is_timed(self) -> bool:
        return self.max_time < math.inf

    @property
    def elapsed(self) -> float:
        return self._now() - self._origin

    def spent(self) -> bool:
        return self.interrupted or self.elapsed >= self.max_time

    def overdue(self) -> bool:
        """Whether the whole run is so late that it should skip all that its result can lack."""
        whole = self._whole
        return whole.elapsed > min(whole.max_time, whole._interrupted_at) + _GRACE

    def __reduce__(self) -> tuple[type[Budget], tuple[float]]:
        """In another process it is a new clock, for the time that is left."""
        return Budget, (0.0 if self.interrupted else self.max_time - self.elapsed,)

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            _swap_handler(signal.default_int_handler, self._interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        _swap_handler(self._interrupt, signal.default_int_handler)

    def _interrupt(self, *_: object) -> None:
        self._interrupted_at = self.elapsed
        self.__exit__()

    @staticmethod
    def _now() -> float:
        return time.monotonic() - compile_clock.seconds


def _swap_handler(old: object, new: Callable[..., object]) -> None:
    for number in _SIGNALS:
        if signal.getsignal(number) == old:
            signal.signal(number, new)
