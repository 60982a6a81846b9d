"""Running a study on local cores or on a Dask cluster."""

import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from semgp.cluster import connected
from semgp.files import PathLike, write_atomically
from semgp.parameters import COMMON, check
from semgp.study.curves import write_curves
from semgp.study.design import Study
from semgp.study.folder import Folder
from semgp.study.statistics import write_tables
from semgp.study.trial import Result, Trial, run_trial
from semgp.tables.write import to_csv


def run_study(
    study: Study,
    folder: PathLike,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> pd.DataFrame:
    """Do the runs that the folder lacks, write the tables and curves, and return `runs.csv`.

    A run that fails has its `error` in the result, and is tried again by the next call.
    `scheduler` is a Dask scheduler's address; its workers need semgp, but no shared disk.
    """
    check(locals(), {"n_jobs": COMMON["n_jobs"]})
    store = Folder(Path(folder), study)
    trials = [Trial(*x) for x in itertools.product(study.data, study.methods, range(study.runs))]
    pending, failures = [trial for trial in trials if not store.has(trial)], {}
    store.prepare(pending)
    for reason in store.outdated(trials):
        warnings.warn(f"{reason}; they are reported as they stand", stacklevel=2)
    results = (
        _on_cluster(study, pending, scheduler) if scheduler else _on_cores(study, pending, n_jobs)
    )
    for done, result in enumerate(results if pending else (), len(trials) - len(pending) + 1):
        if result.error:
            failures[result.trial] = result
        else:
            store.store(result)
        progress(done, len(trials))
    runs = _frame([failures.get(trial) or store.load(trial) for trial in trials])
    write_atomically(store.path / "runs.csv", to_csv(runs))
    write_tables(runs[runs.error == ""], store.path)
    write_curves(study, store)
    return runs


def _frame(results: list[Result]) -> pd.DataFrame:
    rows = [(*x.trial, x.train_rmse, x.test_rmse, None, x.seconds, x.error) for x in results]
    frame = pd.DataFrame(
        rows, columns=[*Trial._fields, "train_rmse", "test_rmse", "size", "seconds", "error"]
    )
    return frame.assign(size=pd.Series([result.size for result in results], dtype=object))


def _arguments(study: Study, trial: Trial, tables: Mapping[str, Any]) -> tuple[Any, ...]:
    return trial, tables[trial.dataset], study.methods[trial.method], study.seed, study.test_size


def _on_cores(study: Study, trials: list[Trial], n_jobs: int | None) -> Iterator[Result]:
    jobs = (joblib.delayed(run_trial)(*_arguments(study, trial, study.data)) for trial in trials)
    yield from joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(jobs)


def _on_cluster(study: Study, trials: list[Trial], address: str) -> Iterator[Result]:
    with connected(address) as client:
        import distributed

        # As tasks and not scattered, the tables can be sent again if a worker is lost.
        tables = {name: client.submit(_pair, *table) for name, table in study.data.items()}
        futures = {
            client.submit(run_trial, *_arguments(study, trial, tables), pure=False): trial
            for trial in trials
        }
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except distributed.KilledWorker:
                yield Result(futures[future], error="the run killed every worker that tried it")
            future.release()


def _pair(X: Any, y: Any) -> tuple[Any, Any]:
    return X, y
