"""Threads that share out kernel work, and a cluster for the tasks that can travel."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import joblib
import numpy as np
from numba import types
from numba.extending import intrinsic

from semgp.cluster import Cluster, enclosing_cluster
from semgp.compiled.jit import inlined, kernel
from semgp.compiled.memory import Array

_NEXT, _DONE, _END = range(3)


class Team:
    """The calling thread and `size - 1` others."""

    def __init__(self, size: int, cluster: Cluster | None = None) -> None:
        self.size, self._cluster = size, cluster
        self.workers = cluster.size if cluster else size
        """How many of the tasks given to `spread` can run at once."""
        self._pool = ThreadPoolExecutor(size, thread_name_prefix="semgp")

    @classmethod
    def of(cls, n_jobs: int | None) -> Self:
        """As the user's `n_jobs` and any enclosing joblib or Dask context say."""
        size, cluster = joblib.effective_n_jobs(n_jobs), enclosing_cluster()
        return cls(min(size, joblib.cpu_count()) if cluster else size, cluster)

    @property
    def has_cluster(self) -> bool:
        return self._cluster is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def map[Item, Result](
        self, job: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """For jobs of milliseconds or more."""
        return list((self._pool.map if self.size > 1 else map)(job, items))

    def spread[Item, Result](
        self, job: Callable[[Item], Result], items: Sequence[Item], gives_up: Callable[[], bool]
    ) -> list[Result]:
        """For jobs that pickle and change nothing. Results are missing if it gave up."""
        if self._cluster:
            return self._cluster.map(job, items, gives_up)
        results = self.map(lambda item: [] if gives_up() else [job(item)], items)
        return [result for each in results for result in each]

    def share(self, worker: Callable[..., None], tasks: range, *args: Any) -> None:
        """For tasks of microseconds. Each thread calls `worker(tickets, thread, *args)`.

        The worker claims tasks until none is left. The caller starts at once and waits only for
        tasks already claimed, so a thread that wakes late delays nobody.
        """
        tickets = np.array([tasks.start, tasks.start, tasks.stop])
        others = range(1, min(self.size, len(tasks)))
        for thread in others:
            self._pool.submit(worker, tickets, thread, *args)
        worker(tickets, 0, *args)
        if others:
            _await_all(tickets)


@intrinsic
def _fetch_and_add(_: Any, array: Any, index: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.atomic_rmw("add", builder.gep(data, [args[1]]), args[2], "acq_rel")

    return types.int64(array, types.intp, types.int64), generate


@inlined
def claim(tickets: Array) -> int:
    """The next task that nobody has taken, or -1."""
    task = _fetch_and_add(tickets, _NEXT, 1)
    return int(task) if task < tickets[_END] else -1


@inlined
def finish_and_claim(tickets: Array) -> int:
    _fetch_and_add(tickets, _DONE, 1)
    return claim(tickets)


@kernel
def _await_all(tickets: Array) -> None:
    while _fetch_and_add(tickets, _DONE, 0) < tickets[_END]:
        pass
