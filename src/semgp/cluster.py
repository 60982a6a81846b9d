"""Running tasks on a Dask cluster. Dask is imported only if the user asks for one."""

import contextlib
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import joblib

from semgp.errors import InputError

_PATIENCE = 0.1  # Seconds between looks at whether to give up.
_SECONDS_TO_CONNECT = 10  # Long enough for a scheduler that the same script has just started.


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    @property
    def size(self) -> int:
        """How many tasks it can run at once."""
        return max(sum(self._client.nthreads().values()), 1)

    def map[Item, Result](
        self, job: Callable[[Item], Result], items: Sequence[Item], gives_up: Callable[[], bool]
    ) -> list[Result]:
        """The results in order, less those that were not ready when it gave up."""
        import distributed

        # As a task and not scattered, the job can be sent again if a worker is lost.
        shared = self._client.submit(bytes, pickle.dumps(job), pure=False)
        parcels = list(map(pickle.dumps, items))
        futures = self._client.map(_call, [shared] * len(items), parcels, pure=False)
        while not (gives_up() or all(future.done() for future in futures)):
            with contextlib.suppress(TimeoutError), self._client.as_current():
                distributed.wait(futures, timeout=_PATIENCE)
        return list(map(pickle.loads, self._client.gather([x for x in futures if x.done()])))


def _call(job: bytes, item: bytes) -> bytes:
    """Plain pickles give arrays that can be written to, which is what kernels are compiled for."""
    return pickle.dumps(pickle.loads(job)(pickle.loads(item)))


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at this address, which searches within the block will use."""
    try:
        import distributed
    except ImportError:
        raise InputError("a cluster needs Dask; run `pip install distributed`") from None
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except OSError:
        raise InputError(f"no Dask scheduler answers at {address}") from None
    with client, client.as_current():
        yield client


def enclosing_cluster() -> Cluster | None:
    """That of an enclosing Dask client or joblib backend, unless this already runs on a worker."""
    if not (distributed := sys.modules.get("distributed")):
        return None
    with contextlib.suppress(ValueError):
        distributed.get_worker()
        return None
    if client := getattr(joblib.parallel.get_active_backend()[0], "client", None):
        return Cluster(client)
    with contextlib.suppress(ValueError):
        return Cluster(distributed.Client.current(allow_global=False))
    return None
