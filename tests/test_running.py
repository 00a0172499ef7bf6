"""Runs solvers that misbehave, and parallel calls, in real processes."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from conftest import alive, random_problem, wait_until

from tspsel import TspselError
from tspsel.formats.tsplib import format_tsplib
from tspsel.running import Job, Pool, Status
from tspsel.running.parallel import in_parallel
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


UNGUARDED_SCRIPT = """
import os, numpy, psutil, threadpoolctl
from tspsel.running.parallel import in_parallel

class Answer:
    def __init__(self, number):
        self.square, self.pid = numpy.square(number), os.getpid()
        self.threads = {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
        self.threads.add(int(os.environ["OMP_NUM_THREADS"]))

print("started")
answers = dict(in_parallel(Answer, ((number, (number,)) for number in range(5)), jobs=2))
assert [answers[number].square for number in range(5)] == [0, 1, 4, 9, 16]
assert all(isinstance(answer, Answer) and answer.threads == {1} for answer in answers.values())
assert len({answer.pid for answer in answers.values()} - {os.getpid()}) == 2
assert not psutil.Process().children()
"""
BUSY_SCRIPT = """
import os, pathlib
from tspsel.running.parallel import in_parallel

def spin():
    pathlib.Path(f"{os.getpid()}.pid").touch()
    while True:
        pass

list(in_parallel(spin, [(number, ()) for number in range(4)], jobs=2))
"""


@pytest.mark.parametrize("source", ["script.py", "-"])
def test_parallel_calls_need_no_main_guard_and_use_one_thread_each(tmp_path, source):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    options = {"cwd": tmp_path, "env": os.environ | {"OMP_NUM_THREADS": "4"}, "capture_output": True, "text": True}
    result = subprocess.run([sys.executable, source], input=UNGUARDED_SCRIPT, timeout=280, **options)
    assert (result.returncode, result.stdout, result.stderr) == (0, "started\n", "")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_parallel_calls_end_with_their_caller(tmp_path, how):
    caller = psutil.Popen([sys.executable, "-c", BUSY_SCRIPT], cwd=tmp_path)
    try:
        wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
        workers = caller.children(recursive=True)
    finally:
        caller.send_signal(how)
    caller.wait(timeout=120)
    wait_until(lambda: not any(alive(worker.pid) for worker in workers))


@pytest.mark.parametrize(
    ("function", "arguments", "error", "message"),
    [(time.sleep, [1000, -1], ValueError, "non-negative"), (os._exit, [1], TspselError, "worker process died")],
)
def test_a_failed_parallel_call_raises_and_ends_the_others(function, arguments, error, message):
    others = psutil.Process().children()
    with pytest.raises(error, match=message):
        list(in_parallel(function, [(argument, (argument,)) for argument in arguments], jobs=2))
    assert set(psutil.Process().children()) <= set(others)
