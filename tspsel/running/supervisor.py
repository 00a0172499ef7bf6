"""Forks a process for one run, and enforces its deadline from outside."""

import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from multiprocessing.connection import Connection, Pipe, wait

from tspsel.problems import Tsp
from tspsel.problems.tours import exhaustive_tour
from tspsel.running.child import Message, run_child
from tspsel.running.jobs import Guide, Improvement, Job, Run, Status
from tspsel.running.judge import Judge
from tspsel.running.processes import descendants_seconds, kill_descendants
from tspsel.solvers import Solver

_TICK = 0.2
_SHORTEST_HANG = 2.0
"""A run that uses next to no CPU for its limit, or for this many seconds if that is more, has hung."""
_LONGEST_START = 600
"""Seconds after which a worker that is stuck in a solver's start-up dies, which the pool reports as a crash."""
_KEPT_OUTPUT = 400


def execute(job: Job, control: Connection, on_improvement: Callable[[Improvement], None]) -> Run:
    """Carries out a job. Anything arriving on `control`, or its closing, interrupts the run."""
    judge = Judge(job, on_improvement)
    try:
        signal.alarm(_LONGEST_START)
        if reason := job.solver.refusal(job.problem):
            judge.end(Status.NOT_APPLICABLE, reason)
        elif isinstance(job.problem, Tsp) and job.problem.size <= 3:
            tour = exhaustive_tour(job.problem)
            judge.hear(Message("solution", tour, 0.0, 0.0))
            judge.hear(Message("bound", job.problem.cost(tour), 0.0, 0.0))
        else:
            _warm_up(job.solver, job.guide, job.problem.kind)
    except Exception as error:
        judge.end(Status.CRASHED, f"it failed to start: {type(error).__name__}: {error}")
    signal.alarm(0)
    if not judge.decided:
        with tempfile.TemporaryDirectory(prefix="tspsel-", ignore_cleanup_errors=True) as folder:
            _Watch(judge, control, folder).until_decided()
    return judge.run


@cache
def _warm_up(solver: Solver, guide: Guide | None, kind: str) -> None:
    solver.warm_up()
    if guide:
        guide.warm_up(kind)


class _Watch:
    def __init__(self, judge: Judge, control: Connection, folder: str) -> None:
        self.judge, self.control, self.job = judge, control, judge.job
        self.line, child_line = Pipe(duplex=False)
        self.output, child_output = os.pipe()
        sys.stdout.flush()
        self.pid = os.fork()
        if self.pid == 0:
            control.close()
            self.line.close()
            os.close(self.output)
            run_child(self.job, child_line, child_output, folder)
        child_line.close()
        os.close(child_output)
        self.sources: list[Connection | int] = [self.line, self.output, control]
        self.last_output = b""
        self.overhead = 0.0
        self.last_active = (time.monotonic(), 0.0)
        # A slow start may use up the wait, but the solver still gets half its time.
        self.due = max(self.job.due, time.time() + self.job.time_limit / 2) if self.job.due else float("inf")

    def until_decided(self) -> None:
        try:
            next_check = time.monotonic() + self._pause()
            while not self.judge.decided:
                self._listen(next_check - time.monotonic())
                if time.monotonic() >= next_check and not self.judge.decided:
                    self._check()
                    next_check = time.monotonic() + self._pause()
            if self.judge.run.status is Status.CRASHED:
                self._explain_crash()
        finally:
            kill_descendants(self.pid)
            self.line.close()
            os.close(self.output)

    def _pause(self) -> float:
        return max(0.005, min(_TICK, self.job.time_limit - self.judge.run.seconds, self.due - time.time()))

    def _listen(self, timeout: float) -> None:
        ready = wait(self.sources, max(timeout, 0.0))
        if self.output in ready:
            self._read_output()
        if self.line in ready:
            self._read_message()
        elif self.control in ready:
            self.judge.end(Status.INTERRUPTED)

    def _read_output(self) -> None:
        if chunk := os.read(self.output, 1 << 16):
            self.last_output = (self.last_output + chunk)[-_KEPT_OUTPUT:]
        else:
            self.sources.remove(self.output)

    def _read_message(self) -> None:
        try:
            message = self.line.recv()
        except (EOFError, OSError):
            self.sources.remove(self.line)
        else:
            self.overhead = message.overhead
            self.judge.hear(message)

    def _check(self) -> None:
        """Ends a run that has died, hung, been interrupted or run out of time."""
        used = descendants_seconds(os.getpid())
        ended, code = os.waitpid(self.pid, os.WNOHANG)
        # What it sent before that moment still counts.
        patience = time.monotonic() + _TICK
        while not self.judge.decided and self.line in self.sources and self.line.poll() and time.monotonic() < patience:
            self._read_message()
        if self.judge.decided:
            return
        used -= self.overhead
        self.judge.spend(used)
        since, used_then = self.last_active
        idle = time.monotonic() - since
        if ended:
            self.judge.end(Status.CRASHED, _describe_exit(os.waitstatus_to_exitcode(code)))
        elif used >= self.job.time_limit or time.time() >= self.due:
            self.judge.end(Status.TIMEOUT)
        elif self.control.poll():
            self.judge.end(Status.INTERRUPTED)
        elif used - used_then > 0.02 * idle:
            self.last_active = (time.monotonic(), used)
        elif idle > max(self.job.time_limit, _SHORTEST_HANG):
            self.judge.end(Status.TIMEOUT, f"it hung, using no CPU for {idle:.0f} s.")

    def _explain_crash(self) -> None:
        if self.output in self.sources and wait([self.output], 0):
            self._read_output()
        if words := " ".join(self.last_output.decode(errors="replace").split()):
            self.judge.run.message += f" Its last output: {words}"


def _describe_exit(code: int) -> str:
    return f"it died: {signal.strsignal(-code)}." if code < 0 else f"it exited with code {code}."
