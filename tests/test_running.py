"""The runner against solvers that misbehave, as real processes."""

import signal

import psutil
import pytest
from conftest import alive, random_problem, wait_until

from tspsel.formats.tsplib import format_tsplib
from tspsel.running import Job, Pool, Status
from tspsel.solvers import Solver

PROBLEM = random_problem(30)


@pytest.fixture(scope="module")
def run():
    with Pool(1) as pool:
        yield lambda does, limit=5: pool.run(Job(PROBLEM, Solver.load(f"faulty:does={does}"), 0, limit))


@pytest.mark.parametrize(
    ("does", "status", "message"),
    [
        ("stop", Status.FINISHED, ""),
        ("spin", Status.TIMEOUT, ""),
        ("flood", Status.TIMEOUT, ""),
        ("hang", Status.TIMEOUT, "it hung"),
        ("raise", Status.CRASHED, "ValueError: out of ideas"),
        ("segfault", Status.CRASHED, "about to go"),
        ("say_nothing", Status.CRASHED, "without proposing"),
        ("kill_worker", Status.CRASHED, "worker process died"),
        ("repeat_city", Status.INVALID, "repeats city 0"),
        ("overclaim", Status.INVALID, "lower bound"),
        ("refuse", Status.NOT_APPLICABLE, "never applies"),
    ],
)
def test_each_fault_is_a_status_and_the_pool_goes_on(run, does, status, message):
    result = run(does, limit=0.2)
    assert result.status is status
    assert message in result.message
    assert run("stop").cost == PROBLEM.cost(range(30))


def test_only_tours_within_the_limit_count(run):
    assert len(run("improve_late", limit=0.2).trace) == 1
    first, second = run("improve_late", limit=0.5).trace
    assert first.seconds < 0.3 <= second.seconds


def test_the_clock_resolves_short_runs(run):
    assert all(run("stop").trace[0].seconds > 0 for _ in range(10))


def test_warming_up_is_off_the_clock_and_children_are_on_it(run):
    assert run("start_slowly", limit=0.3).status is Status.FINISHED
    assert run("delegate").trace[0].seconds >= 0.3
    assert run("delegate", limit=0.1).cost is None


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux hands a process its orphaned grandchildren")
def test_children_that_are_left_behind_are_killed(run, tmp_path):
    assert run(f"leave_child:file={tmp_path / 'pids'}").status is Status.FINISHED
    assert not alive((tmp_path / "pids").read_text().split()[-1])


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(cli, how):
    pids = cli.write("pids", "")
    instance = cli.write("x.tsp", format_tsplib(PROBLEM))
    solver = f"faulty:does=spin_with_child:file={pids}"
    process = cli.start("solve", instance, "--solver", solver, "--time-limit", 900, "--json")
    wait_until(lambda: pids.read_text())
    process.send_signal(how)
    out, _ = process.communicate(timeout=280)
    wait_until(lambda: not any(map(alive, pids.read_text().split())))
    if how == signal.SIGINT:
        assert process.returncode == 0
        assert f'"status": "interrupted", "cost": {PROBLEM.cost(range(30))}' in out.decode()
