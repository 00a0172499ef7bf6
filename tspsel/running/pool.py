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
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_GRACE, _LONG_GRACE = 0.5, 60
"""Seconds for a stopped worker to send its run. The longer time applies if it has a solution for a waiting user."""


class WorkerProcess:
    """Runs a module in a new interpreter. The module's argument is the file descriptor of its end of `connection`.

    A fork would inherit the caller's threads, and multiprocessing would run the caller's script again. The worker has
    a separate session, which shields it from Ctrl-C and lets us kill every process that it starts.
    """

    def __init__(self, module: str, stdin: int, stdout: int | None = None) -> None:
        self.connection, worker_end = Pipe()
        path = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
        with worker_end:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(worker_end.fileno())],
                env=os.environ | ONE_THREAD | {"PYTHONPATH": path},
                stdin=stdin,
                stdout=stdout,
                pass_fds=[worker_end.fileno()],
                start_new_session=True,
            )

    def kill(self) -> None:
        with self.connection, self.process, suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)


class _SolverWorker(WorkerProcess):
    def __init__(self) -> None:
        super().__init__("tspsel.running.worker", stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        self.has_solution = False

    def send(self, job: Job | None) -> None:
        with suppress(ConnectionError):  # The worker's death is noticed when the connection is read.
            send_job(self.connection, job)

    @property
    def grace(self) -> float:
        return _LONG_GRACE if self.has_solution else _GRACE


class Pool(Executor):
    """Up to `size` workers on this machine, started when needed."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._idle: list[_SolverWorker] = []
        self._busy: dict[Connection, tuple[_SolverWorker, Job]] = {}
        self._logged_warnings: set[str] = set()
        self._stopping = False

    def machines(self) -> list[str]:
        return [machine()] * self.size

    def close(self) -> None:
        for worker, _ in self._busy.values():
            worker.has_solution = False  # Nobody is waiting for the solution any more.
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
        """`on_progress` is called with each improvement of a job that has a deadline, and with None as time passes."""
        self._stopping = False
        while not (self.interrupted or self._stopping):
            while len(self._busy) < self.size and (job := next_job(machine())):
                self._idle = [worker for worker in self._idle if worker.process.poll() is None]
                worker = self._idle.pop() if self._idle else _SolverWorker()
                self._busy[worker.connection] = (worker, job)
                worker.has_solution = False
                worker.send(job)
            if not self._busy:
                return
            yield from self._collect(on_progress)
            on_progress(None)
        yield from self._stop_busy()

    def stop(self) -> None:
        """Makes `results` interrupt the running jobs, yield what they have found so far, and end."""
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
        for connection in [connection for connection in self._busy if connection in ready]:
            worker, job = self._busy[connection]
            try:
                message = connection.recv()
            except (EOFError, OSError):
                del self._busy[connection]
                worker.kill()
                yield job, Run(Status.CRASHED, "its worker process died.", machine=machine())
                continue
            if isinstance(message, Run):
                del self._busy[connection]
                self._idle.append(worker)
                yield job, message
            elif isinstance(message, TspselError):
                self._busy.pop(connection)[0].kill()
                raise message
            elif isinstance(message, Improvement):
                worker.has_solution = True
                on_improvement(message)
            elif message not in self._logged_warnings:
                self._logged_warnings.add(message)
                log.warning("%s", message)
