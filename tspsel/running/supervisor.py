"""Gives the solvers of a run their turns, and enforces its deadline from outside."""

import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from multiprocessing.connection import Connection, wait

from tspsel.problems import Tsp
from tspsel.problems.tours import exhaustive_tour
from tspsel.running.child import Message, is_full_disk
from tspsel.running.contestant import Contestant
from tspsel.running.jobs import Guide, Improvement, Job, Run, Status
from tspsel.running.judge import Judge
from tspsel.running.plans import next_turn, restricted
from tspsel.running.processes import kill_descendants
from tspsel.solvers import Solver

_TICK = 0.2
_ENDINGS = ("done", "error", "invalid")
_SHORTEST_HANG = 2.0
"""A solver that sleeps for this many seconds, and if it is alone for its limit, has hung."""
_LONGEST_START = 600
"""A worker dies, which the pool reports as a crash, if a start-up takes this many CPU seconds or stalls this long."""


def execute(job: Job, control: Connection, on_improvement: Callable[[Improvement], None]) -> Run:
    """Carries out a job. Anything arriving on `control`, or its closing, interrupts the run."""
    judge = Judge(job, on_improvement)
    with _dying_if_stuck():
        for solver in list(judge.racing.values()):
            _prepare(judge, solver)
    if not judge.decided:
        with tempfile.TemporaryDirectory(prefix="tspsel-", ignore_cleanup_errors=True) as folder:
            _Watch(judge, control, folder).until_decided()
    return judge.run


@contextmanager
def _dying_if_stuck() -> Iterator[None]:
    """Any progress puts off the alarm, so that a start-up may be starved without being taken for a crash."""
    signal.signal(signal.SIGVTALRM, lambda *_: signal.alarm(_LONGEST_START))
    signal.alarm(_LONGEST_START)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
    signal.setitimer(signal.ITIMER_PROF, _LONGEST_START)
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
            judge.retire(solver.spec, Status.NOT_APPLICABLE, reason)
        elif isinstance(problem, Tsp) and problem.size <= 3:
            tour = exhaustive_tour(problem)
            judge.hear(solver.spec, Message("solution", tour, 0.0, 0.0))
            judge.hear(solver.spec, Message("bound", problem.cost(tour), 0.0, 0.0))
        else:
            _warm_up(solver, judge.job.guide, problem.kind)
    except Exception as error:
        if is_full_disk(error):
            raise
        judge.retire(solver.spec, Status.CRASHED, f"it failed to start: {type(error).__name__}: {error}")


@cache
def _warm_up(solver: Solver, guide: Guide | None, kind: str) -> None:
    solver.warm_up()
    if guide:
        guide.warm_up(kind)


class _Watch:
    """Only one solver runs at a time, and the judge's clock is the sum of theirs."""

    def __init__(self, judge: Judge, control: Connection, folder: str) -> None:
        self.judge, self.control, self.job, self.folder = judge, control, judge.job, folder
        self.started: dict[str, Contestant] = {}
        # A slow start may use up the wait, but the solvers still get half their time.
        self.due = max(self.job.due, time.time() + self.job.time_limit / 2) if self.job.due else float("inf")

    def until_decided(self) -> None:
        try:
            current = None
            while not self.judge.decided:
                name, end = self._next_turn()
                if current is None or current.name != name:
                    current = self._switch(current, name)
                self._watch(current, end)
        finally:
            kill_descendants()
            for contestant in self.started.values():
                contestant.close()

    def _next_turn(self) -> tuple[str, float]:
        racing = self.judge.racing
        if len(racing) == 1:
            return next(iter(racing)), float("inf")
        spent = {name: self.started[name].spent if name in self.started else 0.0 for name in racing}
        return next_turn(restricted(self.job.plan, racing), spent)

    def _switch(self, current: Contestant | None, name: str) -> Contestant:
        if current:
            current.pause()
        if name in self.started:
            self.started[name].resume()
        else:
            self.started[name] = Contestant(self.job, self.judge.racing[name], self.control, self.folder)
        return self.started[name]

    def _watch(self, current: Contestant, end: float) -> None:
        """Until the run is decided, or the solver has dropped out or had its turn."""
        judge = self.judge
        others = sum(each.spent for each in self.started.values() if each is not current)
        while judge.is_racing(current.name) and current.spent < end:
            left = min(end, self.job.time_limit - others) - current.spent
            next_check = time.monotonic() + max(0.002, min(_TICK, left, self.due - time.time()))
            while judge.is_racing(current.name) and (pause := next_check - time.monotonic()) > 0:
                self._listen(current, others, pause)
            if judge.is_racing(current.name):
                self._check(current, others)

    def _listen(self, current: Contestant, others: float, timeout: float) -> None:
        ready = wait([*current.sources, self.control], timeout)
        if any(output in ready for output in current.outputs):
            current.read_output()
        if current.line in ready:
            self._relay(current, others)
        elif self.control in ready:
            self.judge.end(Status.INTERRUPTED)

    def _relay(self, current: Contestant, others: float) -> None:
        if message := current.read_message():
            value = current.explained(message.value) if message.kind in _ENDINGS else message.value
            self.judge.hear(current.name, message._replace(value=value, seconds=others + message.seconds))

    def _check(self, current: Contestant, others: float) -> None:
        """Ends a run that has been interrupted or is out of time, and drops a solver that has died or hung."""
        judge = self.judge
        idle, death = current.measure(), current.death()
        # What it sent before that moment still counts, however little of a core we get to read it.
        patience = time.process_time() + _TICK
        while judge.is_racing(current.name) and current.has_message() and time.process_time() < patience:
            self._relay(current, others)
        if not judge.is_racing(current.name):
            return
        judge.spend(others + current.spent)
        if death:
            judge.retire(current.name, Status.CRASHED, current.explained(death))
        elif others + current.spent >= self.job.time_limit or time.time() >= self.due:
            judge.end(Status.TIMEOUT)
        elif self.control.poll():
            judge.end(Status.INTERRUPTED)
        elif idle > max(self.job.time_limit * (len(judge.racing) == 1), _SHORTEST_HANG):
            judge.retire(current.name, Status.TIMEOUT, current.explained(f"it hung, using no CPU for {idle:.0f} s."))
