"""Keeps worker processes busy with jobs."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path

from tspsel.errors import TspselError
from tspsel.running.executor import Executor
from tspsel.running.jobs import Improvement, Job, Run, Status
from tspsel.running.machines import machine
from tspsel.running.transport import send_job

log = logging.getLogger(__name__)

ONE_THREAD = dict.fromkeys(
    [
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "NUMBA_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
    ],
    "1",
)
_GRACE, _LONG_GRACE = 0.5, 60
"""Seconds for which interrupted workers may hand in what they have: any, and one that has a solution for a user."""


class _Worker:
    def __init__(self) -> None:
        self.line, theirs = Pipe()
        self.has_solution = False
        # A new interpreter, because a fork would inherit the caller's threads and multiprocessing would run its
        # script again. Its own session shields it from Ctrl-C, and lets us kill all that it starts.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tspsel.running.worker", str(theirs.fileno())],
            env=os.environ
            | ONE_THREAD
            | {"PYTHONPATH": os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
        theirs.close()

    def send(self, job: Job | None) -> None:
        with suppress(ConnectionError):  # Its death shows when its line is read.
            send_job(self.line, job)

    @property
    def grace(self) -> float:
        return _LONG_GRACE if self.has_solution else _GRACE

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.line.close()


class Pool(Executor):
    """Up to `size` workers on this machine, started when needed."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._idle: list[_Worker] = []
        self._busy: dict[Connection, tuple[_Worker, Job]] = {}
        self._notes: set[str] = set()
        self._stopping = False

    def machines(self) -> list[str]:
        return [machine()] * self.size

    def close(self) -> None:
        for worker, _ in self._busy.values():
            worker.has_solution = False  # Nobody is waiting for it any more.
        with suppress(TspselError):
            list(self._stop_busy())
        self._idle += [self._busy.popitem()[1][0] for _ in list(self._busy)]
        while self._idle:
            self._idle.pop().kill()

    def results(
        self,
        next_job: Callable[[str], Job | None],
        on_progress: Callable[[Improvement | None], None] = lambda _: None,
    ) -> Iterator[tuple[Job, Run]]:
        """`on_progress` hears of the improvements of jobs that are due, and gets None as time passes."""
        self._stopping = False
        while not (self.interrupted or self._stopping):
            while len(self._busy) < self.size and (job := next_job(machine())):
                self._idle = [worker for worker in self._idle if worker.process.poll() is None]
                worker = self._idle.pop() if self._idle else _Worker()
                self._busy[worker.line] = (worker, job)
                worker.has_solution = False
                worker.send(job)
            if not self._busy:
                return
            yield from self._collect(on_progress)
            on_progress(None)
        yield from self._stop_busy()

    def stop(self) -> None:
        """Has `results` end with what the runs under way have so far."""
        self._stopping = True

    def run(self, job: Job) -> Run:
        jobs = [job]
        for _, run in self.results(lambda _: jobs.pop() if jobs else None):
            if not self.interrupted:
                return run
        raise KeyboardInterrupt

    def _stop_busy(self) -> Iterator[tuple[Job, Run]]:
        for worker, _ in self._busy.values():
            worker.send(None)
        began = time.monotonic()
        while any(time.monotonic() < began + worker.grace for worker, _ in self._busy.values()):
            yield from self._collect(lambda _: None)
        while self._busy:
            self._busy.popitem()[1][0].kill()

    def _collect(self, on_improvement: Callable[[Improvement], None]) -> Iterator[tuple[Job, Run]]:
        ready = wait(list(self._busy), 0.1)
        for line in [line for line in self._busy if line in ready]:
            worker, job = self._busy[line]
            try:
                news = line.recv()
            except (EOFError, OSError):
                del self._busy[line]
                worker.kill()
                yield job, Run(Status.CRASHED, "its worker process died.", machine=machine())
                continue
            if isinstance(news, Run):
                del self._busy[line]
                self._idle.append(worker)
                yield job, news
            elif isinstance(news, TspselError):
                self._busy.pop(line)[0].kill()
                raise news
            elif isinstance(news, Improvement):
                worker.has_solution = True
                on_improvement(news)
            elif news not in self._notes:
                self._notes.add(news)
                log.warning("%s", news)
