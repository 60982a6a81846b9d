"""When a search must stop: at its time limit, or on Ctrl-C."""

import math
import signal
import threading
import time
from typing import Self

from semgp.compiled.jit import compile_clock


class Budget:
    """A clock that does not charge for compiling.

    Within `with budget:` the first Ctrl-C only marks the budget as spent, so that the search ends
    in a sound state. A second one raises KeyboardInterrupt as usual.
    """

    def __init__(self, max_time: float | None = None) -> None:
        self.max_time = math.inf if max_time is None else max_time
        self._stop = threading.Event()
        self._origin = self._now()

    @property
    def interrupted(self) -> bool:
        return self._stop.is_set()

    def share(self, fraction: float) -> "Budget":
        """A new clock, for that much of the time that is left. Ctrl-C stops both."""
        part = Budget(max(self.max_time - self.elapsed, 1e-9) * fraction)
        part._stop = self._stop
        return part

    @property
    def is_timed(self) -> bool:
        return self.max_time < math.inf

    @property
    def elapsed(self) -> float:
        return self._now() - self._origin

    def spent(self) -> bool:
        return self.interrupted or self.elapsed >= self.max_time

    def charge(self, seconds: float) -> None:
        """Count time that an earlier process used."""
        self._origin -= seconds

    def __enter__(self) -> Self:
        is_default = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if is_default and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, self._interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        if signal.getsignal(signal.SIGINT) == self._interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _interrupt(self, *_: object) -> None:
        self._stop.set()
        self.__exit__()

    @staticmethod
    def _now() -> float:
        return time.monotonic() - compile_clock.seconds
