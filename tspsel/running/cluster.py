"""Runs jobs on the workers of a Dask scheduler. Workers need tspsel, but neither read nor write the workspace."""

import logging
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent import futures
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from tspsel.errors import TspselError
from tspsel.running.executor import Executor
from tspsel.running.jobs import Job, Run, Status
from tspsel.running.machines import machine
from tspsel.running.pool import Pool
from tspsel.solvers import Solver
from tspsel.wording import option

try:
    import distributed
except ImportError:
    raise TspselError(f"{option('scheduler')} needs Dask. Run `pip install distributed`.") from None

log = logging.getLogger(__name__)
_TIMEOUT = 15
"""Seconds to wait for an answer from the scheduler or a worker."""
_INSTALL_HINT = "The scheduler and the workers need tspsel, and the plugins and solver commands that you use."
_REFRESH_INTERVAL = 1.0
_MAX_ATTEMPTS = 3
"""If this many workers die while running the same job, we assume that the job is the cause."""


class _Worker(NamedTuple):
    machine: str
    threads: int


class Cluster(Executor):
    """We choose the worker for each job, so that runs which will be compared can stay on one kind of machine."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._workers: dict[str, _Worker] = {}
        self._refreshed_at = -_REFRESH_INTERVAL
        self._busy: dict[Any, tuple[str, str, Job]] = {}
        """For each future: the worker's address, the worker's machine, and the job."""
        self._to_retry: list[tuple[str, Job]] = []
        self._failures: Counter[Job] = Counter()
        self._ended: SimpleQueue[Any] = SimpleQueue()
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", module="distributed")
        security = _security(address)
        try:
            self._client = distributed.Client(address, timeout=_TIMEOUT, set_as_default=False, security=security)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            also = ", and use the certificates that it uses" if address.startswith("tls://") else ""
            raise TspselError(
                f"no Dask scheduler answers at {address} ({error}). "
                f"Give the address that it printed as it started{also}."
            ) from None

    def close(self) -> None:
        with suppress(Exception):  # The scheduler may be gone.
            if self._client.status == "running":
                self._client.run(_close_idle_pools, on_error="ignore", callback_timeout=_TIMEOUT)
            self._client.close(timeout=_TIMEOUT)

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            if self._client.status != "running":
                raise ConnectionError
            yield
        except (ConnectionError, TimeoutError, CancelledError, distributed.comm.CommClosedError):
            raise TspselError(
                f"the scheduler at {self.address} is gone. Finished work is stored, so run this again to continue."
            ) from None
        except distributed.KilledWorker:
            raise TspselError("several workers died while fitting one model. They may need more memory.") from None
        except (ImportError, RuntimeError) as error:
            raise TspselError(f"the cluster failed: {error}. {_INSTALL_HINT}") from None

    def machines(self) -> list[str]:
        """Waits until at least one worker has joined."""
        self._refresh_workers()
        if not self._workers:
            log.warning("waiting for workers to join %s.", self.address)
        while not self._workers:
            if self.interrupted:
                raise KeyboardInterrupt
            time.sleep(_REFRESH_INTERVAL / 4)
            self._refresh_workers()
        return [worker.machine for worker in self._workers.values() for _ in range(worker.threads)]

    def futures_executor(self) -> futures.Executor:
        return self._client.get_executor(pure=False)

    def results(self, next_job: Callable[[str], Job | None]) -> Iterator[tuple[Job, Run]]:
        """If a worker dies, its job is retried on the same kind of machine, or ends as interrupted if there is none."""
        while not self.interrupted:
            self.machines()
            for future in [future for future, (address, *_) in self._busy.items() if address not in self._workers]:
                yield from self._retry_or_fail(future)
            self._submit_jobs(next_job)
            if not self._busy:
                break
            with suppress(Empty):
                yield from self._collect(self._ended.get(timeout=0.1))
        while self._to_retry:
            yield self._to_retry.pop()[1], Run(Status.INTERRUPTED)

    def _refresh_workers(self) -> None:
        if time.monotonic() < self._refreshed_at + _REFRESH_INTERVAL:
            return
        with self.explaining_errors():
            threads = self._client.nthreads(callback_timeout=_TIMEOUT)
            new = [address for address in threads if address not in self._workers]
            answers = self._client.run(_version_and_machine, workers=new, on_error="return") if new else {}
        self._workers = {address: worker for address, worker in self._workers.items() if address in threads}
        for address, answer in answers.items():
            if isinstance(answer, OSError):  # The worker is shutting down.
                continue
            if isinstance(answer, Exception) or answer[0] != version("tspsel"):
                raise TspselError(
                    f"the worker {address} lacks tspsel {version('tspsel')} ({answer}). Install it there."
                )
            self._workers[address] = _Worker(answer[1], threads[address])
        self._refreshed_at = time.monotonic()

    def _submit_jobs(self, next_job: Callable[[str], Job | None]) -> None:
        load = Counter(address for address, *_ in self._busy.values())
        for address, worker in self._workers.items():
            for _ in range(worker.threads - load[address]):
                if retry := next((pair for pair in self._to_retry if pair[0] == worker.machine), None):
                    self._to_retry.remove(retry)
                if job := retry[1] if retry else next_job(worker.machine):
                    with self.explaining_errors():  # Dask would take a dataclass apart, but leaves a partial whole.
                        call = partial(_run_job, job, job.solver.version)
                        future = self._client.submit(call, workers=[address], pure=False)
                    self._busy[future] = address, worker.machine, job
                    future.add_done_callback(self._ended.put)

    def _collect(self, future: Any) -> Iterator[tuple[Job, Run]]:
        if future not in self._busy:
            return
        try:
            run = future.result(timeout=_TIMEOUT)
        except (OSError, CancelledError, distributed.KilledWorker):
            yield from self._retry_or_fail(future)
        except Exception as error:
            hint = "" if isinstance(error, TspselError) else f". {_INSTALL_HINT}"
            raise TspselError(f"on {self._busy[future][0]}: {error}{hint}") from None
        else:
            if run.status is Status.CRASHED and not self._failures[self._busy[future][2]]:
                yield from self._retry_or_fail(future)  # A batch system may kill the solver just before its worker.
            else:
                yield self._busy.pop(future)[2], run

    def _retry_or_fail(self, future: Any) -> Iterator[tuple[Job, Run]]:
        _, kind, job = self._busy.pop(future)
        with self.explaining_errors():
            future.release()
        self._failures[job] += 1
        self._refreshed_at = -_REFRESH_INTERVAL
        if self._failures[job] < _MAX_ATTEMPTS:
            log.warning("a run was lost on a worker, and will be repeated.")
            self._to_retry.append((kind, job))
        else:
            yield job, Run(Status.CRASHED, "the workers that tried it died.", machine=kind)


def _security(address: str) -> Any:
    """Loads the TLS settings from Dask's configuration, which the scheduler and the workers also read."""
    advice = (
        "Set ca-file, client.cert and client.key under distributed.comm.tls in Dask's configuration, "
        "such as the file that DASK_CONFIG names."
    )
    try:
        security = distributed.Security()
        context = security.get_connection_args("client")["ssl_context"]
    except (OSError, ValueError) as error:
        raise TspselError(f"Dask's certificates cannot be loaded ({error}). {advice}") from None
    if address.startswith("tls://") and not context:
        raise TspselError(f"{address} needs certificates. {advice}")
    return security


# What follows runs on the workers.

_idle_pools: list[Pool] = []


def _version_and_machine() -> tuple[str, str]:
    return version("tspsel"), machine()


def current_task() -> Any:
    """The Dask task that this thread is running. Its state becomes `cancelled` when the client ends or is killed."""
    worker = distributed.get_worker()
    return worker.state.tasks[worker.get_current_task()]


def _run_job(job: Job, solver_version: str) -> Run:
    solver = Solver.load(job.solver.spec)  # This machine's configuration says where a user's command is.
    if solver.version != solver_version:
        raise TspselError(f"{solver.spec} has version {solver.version} here, but {solver_version} is needed.")
    jobs, task = [replace(job, solver=solver)], current_task()
    try:
        pool = _idle_pools.pop()
    except IndexError:
        pool = Pool(1)

    def stop_if_cancelled(_: object) -> None:
        if task.state == "cancelled":
            pool.stop()

    runs = [run for _, run in pool.results(lambda _: jobs.pop() if jobs else None, stop_if_cancelled)]
    if task.state == "cancelled":
        pool.close()
    else:
        _idle_pools.append(pool)
    return runs[0] if runs else Run(Status.INTERRUPTED)


def _close_idle_pools() -> None:
    with suppress(IndexError):
        while True:
            _idle_pools.pop().close()
