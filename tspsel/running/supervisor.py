"""Gives the solvers of a run their turns on the core, and enforces the time limit from outside their processes."""

import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from multiprocessing.connection import Connection, wait

from tspsel.running.child import Message, is_full_disk
from tspsel.running.jobs import Guide, Improvement, Job, Run, Status
from tspsel.running.judge import Judge
from tspsel.running.plans import next_turn, restricted
from tspsel.running.processes import kill_descendants
from tspsel.running.solver_process import SolverProcess
from tspsel.solvers import Solver

_CHECK_INTERVAL = 0.2
_FINAL_MESSAGES = ("done", "error", "invalid")
_HANG_SECONDS = 2.0
"""A solver has hung if it sleeps for this many seconds. A solver without partners may sleep for its time limit."""
_STARTUP_TIMEOUT = 600
"""A worker dies, which the pool reports as a crash, if a start-up takes this many CPU seconds or stalls this long."""


def execute(job: Job, control: Connection, on_improvement: Callable[[Improvement], None]) -> Run:
    """Runs a job. The run is interrupted if anything arrives on `control`, or if `control` is closed."""
    judge = Judge(job, on_improvement)
    with _startup_watchdog():
        for solver in list(judge.active.values()):
            _prepare(judge, solver)
    if not judge.has_ended:
        with tempfile.TemporaryDirectory(prefix="tspsel-", ignore_cleanup_errors=True) as folder:
            _Supervisor(judge, control, folder).run()
    return judge.run


@contextmanager
def _startup_watchdog() -> Iterator[None]:
    """Any use of the CPU postpones the alarm, so that a slow start-up on a busy machine does not count as a crash."""
    signal.signal(signal.SIGVTALRM, lambda *_: signal.alarm(_STARTUP_TIMEOUT))
    signal.alarm(_STARTUP_TIMEOUT)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
    signal.setitimer(signal.ITIMER_PROF, _STARTUP_TIMEOUT)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.alarm(0)


def _prepare(judge: Judge, solver: Solver) -> None:
    problem = judge.job.problem
    try:
        if reason := solver.refusal(problem):
            judge.drop_solver(solver.spec, Status.NOT_APPLICABLE, reason)
        elif (optimum := problem.trivial_solution()) is not None:
            judge.handle_message(solver.spec, Message("solution", optimum, 0.0, 0.0))
            judge.handle_message(solver.spec, Message("bound", problem.cost(optimum), 0.0, 0.0))
        else:
            _warm_up(solver, judge.job.guide, problem.kind)
    except Exception as error:
        if is_full_disk(error):
            raise
        judge.drop_solver(solver.spec, Status.CRASHED, f"it failed to start: {type(error).__name__}: {error}")


@cache
def _warm_up(solver: Solver, guide: Guide | None, kind: str) -> None:
    solver.warm_up()
    if guide:
        guide.warm_up(kind)


class _Supervisor:
    """Lets one solver run at a time. The time of the run is the sum of the CPU times of its solvers."""

    def __init__(self, judge: Judge, control: Connection, folder: str) -> None:
        self.judge, self.control, self.job, self.folder = judge, control, judge.job, folder
        self.started: dict[str, SolverProcess] = {}
        # If a slow start-up has used up the user's wait, the solvers still get half of their time limit.
        self.due = max(self.job.deadline, time.time() + self.job.time_limit / 2) if self.job.deadline else float("inf")

    def run(self) -> None:
        try:
            current = None
            while not self.judge.has_ended:
                name, end = self._next_turn()
                if current is None or current.name != name:
                    current = self._switch(current, name)
                self._run_turn(current, end)
        finally:
            kill_descendants()
            for process in self.started.values():
                process.close()

    def _next_turn(self) -> tuple[str, float]:
        active = self.judge.active
        if len(active) == 1:
            return next(iter(active)), float("inf")
        spent = {name: self.started[name].spent if name in self.started else 0.0 for name in active}
        return next_turn(restricted(self.job.plan, active), spent)

    def _switch(self, current: SolverProcess | None, name: str) -> SolverProcess:
        if current:
            current.pause()
        if name in self.started:
            self.started[name].resume()
        else:
            self.started[name] = SolverProcess(self.job, self.judge.active[name], self.control, self.folder)
        return self.started[name]

    def _run_turn(self, current: SolverProcess, end: float) -> None:
        """Returns when the run has ended, or when the solver has been dropped or has had its turn."""
        judge = self.judge
        others_spent = sum(each.spent for each in self.started.values() if each is not current)
        while judge.is_active(current.name) and current.spent < end:
            left = min(end, self.job.time_limit - others_spent) - current.spent
            next_check = time.monotonic() + max(0.002, min(_CHECK_INTERVAL, left, self.due - time.time()))
            while judge.is_active(current.name) and (pause := next_check - time.monotonic()) > 0:
                self._wait_for_events(current, others_spent, pause)
            if judge.is_active(current.name):
                self._check(current, others_spent)

    def _wait_for_events(self, current: SolverProcess, others_spent: float, timeout: float) -> None:
        ready = wait([*current.sources, self.control], timeout)
        if any(output in ready for output in current.outputs):
            current.read_output()
        if current.connection in ready:
            self._forward_message(current, others_spent)
        elif self.control in ready:
            self.judge.end(Status.INTERRUPTED)

    def _forward_message(self, current: SolverProcess, others_spent: float) -> None:
        if message := current.read_message():
            value = current.with_last_output(message.value) if message.kind in _FINAL_MESSAGES else message.value
            seconds = others_spent + message.seconds
            self.judge.handle_message(current.name, message._replace(value=value, seconds=seconds))

    def _check(self, current: SolverProcess, others_spent: float) -> None:
        """Ends a run that has been interrupted or is out of time, and drops a solver that has died or hung."""
        judge = self.judge
        idle, exit_reason = current.measure(), current.exit_reason()
        # Messages sent before this point still count. The limit on reading them is CPU time, in case the core is busy.
        read_until = time.process_time() + _CHECK_INTERVAL
        while judge.is_active(current.name) and current.has_message() and time.process_time() < read_until:
            self._forward_message(current, others_spent)
        if not judge.is_active(current.name):
            return
        judge.record_time(others_spent + current.spent)
        if exit_reason:
            judge.drop_solver(current.name, Status.CRASHED, current.with_last_output(exit_reason))
        elif others_spent + current.spent >= self.job.time_limit or time.time() >= self.due:
            judge.end(Status.TIMEOUT)
        elif self.control.poll():
            judge.end(Status.INTERRUPTED)
        elif idle > max(self.job.time_limit if len(judge.active) == 1 else 0, _HANG_SECONDS):
            reason = f"it hung, using no CPU for {idle:.0f} s."
            judge.drop_solver(current.name, Status.TIMEOUT, current.with_last_output(reason))
