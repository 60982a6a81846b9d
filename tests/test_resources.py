"""A job keeps to the memory and the cores that it is given."""

import threading
from types import SimpleNamespace

import joblib
import psutil
import pytest

from semgp import GSGPRegressor, InputError, headroom
from semgp.compiled.team import Team
from semgp.logic import TruthTable, synthesize
from semgp.study import Study, run_study, running

GIB = 2**30
V1 = "5:cpu,cpuacct:/other\n4:memory:/pod/job\n0::/\n"
V2 = "0::/pod/job\n"


def v1(folder, limit, usage, cached=0):
    return {
        f"memory/{folder}/memory.limit_in_bytes": limit,
        f"memory/{folder}/memory.usage_in_bytes": usage,
        f"memory/{folder}/memory.stat": f"total_rss 7\ntotal_inactive_file {cached}",
    }


def v2(folder, limit, usage, cached=0):
    return {
        f"{folder}/memory.max": limit,
        f"{folder}/memory.current": usage,
        f"{folder}/memory.stat": f"anon 7\ninactive_file {cached}",
    }


@pytest.mark.parametrize(
    ("groups", "files", "free"),
    [
        pytest.param(None, {}, 64, id="no cgroups"),
        pytest.param(V2, v2("pod/job", 4 * GIB, GIB), 3, id="v2"),
        pytest.param(V2, v2("pod/job", "max", GIB), 64, id="v2 unlimited"),
        pytest.param(V2, v2("pod/job", 4 * GIB, 4 * GIB, 2 * GIB), 2, id="v2 cached files"),
        pytest.param(V2, v2("pod/job", "max", 0) | v2("pod", 2 * GIB, GIB), 1, id="v2 parent"),
        pytest.param("0::/\n", v2(".", 4 * GIB, GIB), 3, id="v2 container"),
        pytest.param(V1, v1("pod/job", 4 * GIB, 3 * GIB, GIB), 2, id="v1"),
        pytest.param(V1, v1("pod/job", 2**63 - 4096, GIB), 64, id="v1 unlimited"),
        pytest.param(V1, v1(".", 4 * GIB, GIB) | v1("other", GIB, 0), 3, id="v1 container"),
    ],
)
def test_the_memory_guard_keeps_to_the_tightest_limit(tmp_path, monkeypatch, groups, files, free):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    if groups:
        (tmp_path / "cgroup").write_text(groups)
    monkeypatch.setattr(headroom, "_OWN_CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(headroom, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=64 * GIB))
    headroom.require_memory(free * GIB, "use less")
    with pytest.raises(InputError, match=f"but {free}.0 GiB is free; use less"):
        headroom.require_memory(free * GIB + 1, "use less")


@pytest.mark.parametrize("task", ["fit", "synthesize"])
def test_threads_follow_joblibs_configuration_unless_given(data, tmp_path, monkeypatch, task):
    sizes, start = [], Team.__init__
    monkeypatch.setattr(
        Team, "__init__", lambda team, size, _: sizes.append(size) or start(team, 1)
    )
    (tmp_path / "xor.csv").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")

    def threads(n_jobs):
        sizes.clear()
        if task == "fit":
            GSGPRegressor(generations=1, n_jobs=n_jobs).fit(*data)
        else:
            synthesize(TruthTable.read(tmp_path / "xor.csv"), effort=0.01, n_jobs=n_jobs)
        return max(sizes)

    assert threads(None) == 1
    with joblib.parallel_config(n_jobs=3):
        assert [threads(None), threads(2)] == [3, 2]


def test_a_study_follows_joblibs_configuration(frame, tmp_path, monkeypatch):
    on_main_thread, run_trial = [], running.run_trial

    def spy(*arguments):
        on_main_thread.append(threading.current_thread() is threading.main_thread())
        return run_trial(*arguments)

    monkeypatch.setattr(running, "run_trial", spy)
    frame.to_csv(tmp_path / "data.csv", index=False)
    study = Study.of([tmp_path / "data.csv"], ["gsgp"], settings={"generations": 1}, runs=2)
    with joblib.parallel_config("threading", n_jobs=2):
        run_study(study, tmp_path / "out")
    assert on_main_thread == [False, False]
