"""Searches on many lanes, and on a real Dask cluster."""

import socket

import joblib
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

from semgp import SemanticRegressor
from semgp.cluster import Cluster
from semgp.compiled.team import Team
from semgp.logic import TruthTable, synthesize
from semgp.logic.synthesis import tournaments
from semgp.search.steered import schedule


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as local:
        yield local


@pytest.fixture
def sent(monkeypatch):
    """The number of tasks in each batch that went to a cluster."""
    counts, plain = [], Cluster.map

    def counting(self, job, items, gives_up):
        counts.append(len(items))
        return plain(self, job, items, gives_up)

    monkeypatch.setattr(Cluster, "map", counting)
    return counts


def fitted(data, **settings):
    search = SemanticRegressor(form="free", effort=0.1, random_state=0, **settings)
    return [str(model) for model in search.fit(*data).front_]


def test_lanes_grow_with_the_work_and_a_timed_run_fills_its_workers():
    assert [schedule.Allotment(work).lanes for work in (2e9, 1e10, 1e11, 1e12)] == [4, 8, 32, 256]
    assert [schedule.Allotment(1e12, workers).lanes for workers in (1, 48)] == [8, 48]


def test_a_very_long_run_starts_with_short_steps():
    allotment = schedule.Allotment(1e12)
    lanes = [allotment.lanes_after(tasks * allotment.task_work) for tasks in (0, 16, 100, 9999)]
    assert lanes == [8, 16, 64, 256]


def test_many_lanes_give_one_model_for_any_number_of_threads(data, monkeypatch):
    monkeypatch.setattr(schedule.Allotment, "lanes", 16)
    assert fitted(data, n_jobs=1) == fitted(data, n_jobs=3)


def test_a_team_that_gives_up_returns_only_what_is_done():
    done = []
    assert Team(1).spread(done.append, range(9), lambda: len(done) == 2) == [None, None]


def test_a_joblib_context_sends_the_search_to_its_cluster(data, cluster, sent):
    expected = fitted(data)
    with (
        Client(cluster, set_as_default=False) as client,
        joblib.parallel_config(backend="dask", client=client),
    ):
        assert fitted(data) == expected
    assert sent


def test_the_command_line_takes_a_scheduler(frame, cluster, sent, cli):
    frame.to_csv("t.csv", index=False)
    command = "fit", "t.csv", "--set", "effort=0.1"
    here = cli(*command)[:2]
    assert not sent
    assert cli(*command, "--scheduler", cluster.scheduler_address)[:2] == here
    assert sent


def test_a_scheduler_that_does_not_answer_is_named(frame, cli, monkeypatch):
    monkeypatch.setattr("semgp.cluster._SECONDS_TO_CONNECT", 0.2)
    frame.to_csv("t.csv", index=False)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        status, _, err = cli("fit", "t.csv", "--scheduler", address)
    assert (status, f"no Dask scheduler answers at {address}" in err) == (2, True)


def test_tournaments_side_by_side_give_one_circuit_anywhere(cluster, sent, monkeypatch):
    monkeypatch.setattr(tournaments, "_WORK_A_HEAT", 3e7)
    bits = np.arange(64)[:, None] >> np.arange(6) & 1
    table = TruthTable(bits, np.arange(64) % 7 < 3)
    here = synthesize(table, effort=0.05, random_state=0, n_jobs=2)
    with Client(cluster):
        assert str(synthesize(table, effort=0.05, random_state=0)) == str(here)
    assert set(sent) == {3}


def test_a_worker_lost_midway_changes_nothing(data, cluster, monkeypatch):
    expected, plain, batches = fitted(data), Cluster.map, []

    def losing(self, job, items, gives_up):
        def looks():
            if len(batches) == 3 and batches[-1] is None:
                batches[-1] = cluster.workers[0].pid
                psutil.Process(batches[-1]).kill()
            return gives_up()

        batches.append(None)
        return plain(self, job, items, looks)

    monkeypatch.setattr(Cluster, "map", losing)
    with Client(cluster):
        assert fitted(data) == expected
    assert any(batches)
