"""Runs on macOS, in a container and on a busy machine. The first two are simulated."""

import builtins
import io
import math
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from conftest import needs_lkh, random_problem, wait_until
from faulty import Faulty, FaultyOnMacos, LkhOnMacos, SlowStarter, Starved

from tspsel.running import Job, Pool, Status, cores_for

PROBLEM = random_problem(30)
linux_only = pytest.mark.skipif(not psutil.LINUX, reason="it uses a feature of Linux")
needs_ps = pytest.mark.skipif(not Path("/bin/ps").exists(), reason="macOS has ps, and this system does not")


def run(solver, limit, **fields):
    with Pool(1) as pool:
        return pool.run(Job(PROBLEM, solver, 0, limit, **fields))


@linux_only
@needs_lkh
@needs_ps
def test_on_macos_finished_restarts_stay_on_the_clock():
    others = psutil.Process().children()
    with Pool(1) as pool:
        result = pool.run(Job(random_problem(60), LkhOnMacos(), 0, 1))
        (worker,) = set(psutil.Process().children()).difference(others)
        used = worker.cpu_times().children_user + worker.cpu_times().children_system
    assert (result.status, result.message, result.seconds) == (Status.TIMEOUT, "", 1)
    assert 0.9 < used < 2


@needs_ps
def test_on_macos_a_tour_is_timed_with_the_children_that_have_ended():
    assert run(FaultyOnMacos("delegate"), 5).trace[0].seconds >= 0.3
    assert run(FaultyOnMacos("delegate_twice", after=1), 5).trace[0].seconds >= 0.2  # As last seen.


@needs_ps
def test_on_macos_a_sleeping_solver_has_hung():
    assert "it hung" in run(FaultyOnMacos("hang"), 0.2).message


@linux_only
@pytest.mark.parametrize("cause", ["rival", "stop"])
def test_a_starved_solver_has_not_hung(tmp_path, cause):
    """Its first thread sleeps, while another has under 1% of a core. Limiters such as cpulimit stop it instead."""
    file = tmp_path / "starving"
    with ThreadPoolExecutor() as threads:
        result = threads.submit(run, Starved(file=str(file)), 2)
        wait_until(lambda: file.exists() and file.read_text())
        solver = int(file.read_text())
        if cause == "stop":
            os.kill(solver, signal.SIGSTOP)
        time.sleep(3)
        os.kill(solver, signal.SIGCONT)
        file.unlink()
    assert (result.result().status, result.result().message) == (Status.FINISHED, "")


@pytest.mark.parametrize(("does", "status"), [("dawdle", "finished"), ("hang", "crashed"), ("spin", "crashed")])
def test_a_start_up_is_stuck_only_if_it_stalls_or_spins(does, status):
    with Pool(1) as pool:
        pool.run(Job(PROBLEM, SlowStarter("stop"), 0, 5))
        assert pool.run(Job(PROBLEM, SlowStarter(does), 0, 5)).status == status


def test_a_run_has_not_hung_while_its_supervisor_was_suspended():
    result = run(Faulty("doze"), 2)
    assert (result.status, result.message) == (Status.FINISHED, "")


def test_a_job_with_no_deadline_gets_its_whole_limit():
    result = run(Faulty("spin"), 0.3, deadline=math.inf)
    assert (result.status, result.seconds) == (Status.TIMEOUT, 0.3)


@linux_only
@pytest.mark.parametrize(
    "files",
    [{"cpu.max": "300000 100000"}, {"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}],
    ids=["cgroup 2", "cgroup 1"],
)
def test_jobs_keep_within_a_containers_quota(files, monkeypatch, caplog):
    cores_for(None)  # Imports are done before files are faked.
    files, real_open = {f"/sys/fs/cgroup/{name}": text for name, text in files.items()}, open
    with monkeypatch.context() as patch:
        patch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
        patch.setattr(os, "cpu_count", lambda: 64)
        patch.setattr(os, "sched_getaffinity", lambda _: range(64))
        patch.setattr(os.path, "exists", files.__contains__)
        patch.setattr(builtins, "open", lambda path: io.StringIO(files[path]) if path in files else real_open(path))
        assert [cores_for(jobs) for jobs in (None, 1, 2, 8)] == [3, 1, 2, 3]
    assert "lowered to the 3 cores" in caplog.text
