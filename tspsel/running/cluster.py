"""Jobs and fits on the workers of a Dask scheduler. They need tspsel, but none of our files, and write nothing."""

import logging
import threading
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
from tspsel.running.parallel import check_wanted, is_wanted
from tspsel.running.pool import Pool
from tspsel.solvers import Solver

try:
    import distributed
except ImportError:
    raise TspselError("--scheduler needs Dask. Run `pip install distributed`.") from None

log = logging.getLogger(__name__)
_PATIENCE = 15
"""Seconds to wait for an answer from the scheduler or a worker."""
_NEEDS = "The scheduler and the workers need tspsel, and the plugins and solver commands that you use."
_SURVEY_EVERY = 1.0
_MOST_LOSSES = 3
"""A job that was on this many workers as they died is taken to be the cause."""


class _Worker(NamedTuple):
    machine: str
    threads: int


class Cluster(Executor):
    """Each job goes to a worker of our choice, so that runs which are compared can stay on one kind of machine."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._workers: dict[str, _Worker] = {}
        self._surveyed = -_SURVEY_EVERY
        self._busy: dict[Any, tuple[str, str, Job]] = {}
        """For each future, the worker's address and machine."""
        self._lost: list[tuple[str, Job]] = []
        self._losses: Counter[Job] = Counter()
        self._ended: SimpleQueue[Any] = SimpleQueue()
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", module="distributed")
        security = _security(address)
        try:
            self._client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False, security=security)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            also = ", and use the certificates that it uses" if address.startswith("tls://") else ""
            raise TspselError(
                f"no Dask scheduler answers at {address} ({error}). "
                f"Give the address that it printed as it started{also}."
            ) from None

    def close(self) -> None:
        with suppress(Exception):  # The scheduler may be gone.
            if self._client.status == "running":
                self._client.run(_dismiss, on_error="ignore", callback_timeout=_PATIENCE)
            self._client.close(timeout=_PATIENCE)

    @contextmanager
    def connected(self) -> Iterator[None]:
        try:
            if self._client.status != "running":
                raise ConnectionError
            yield
        except (ConnectionError, TimeoutError, CancelledError, distributed.comm.CommClosedError):
            raise TspselError(
                f"the scheduler at {self.address} is gone. What had finished is stored, so run the command again."
            ) from None
        except distributed.KilledWorker:
            raise TspselError("several workers died in one fit, perhaps for lack of memory. Give them more.") from None
        except (ImportError, RuntimeError) as error:
            raise TspselError(f"the cluster failed: {error}. {_NEEDS}") from None

    def machines(self) -> list[str]:
        """Waits until there is a worker."""
        self._survey()
        if not self._workers:
            log.warning("waiting for workers to join %s.", self.address)
        while not self._workers:
            if self.interrupted:
                raise KeyboardInterrupt
            time.sleep(_SURVEY_EVERY / 4)
            self._survey()
        return [worker.machine for worker in self._workers.values() for _ in range(worker.threads)]

    def executor(self) -> futures.Executor:
        return self._client.get_executor(pure=False)

    def results(self, next_job: Callable[[str], Job | None]) -> Iterator[tuple[Job, Run]]:
        """A job whose worker dies goes to a like one. If only unlike ones are left, it ends as interrupted."""
        while not self.interrupted:
            self.machines()
            for future in [future for future, (address, *_) in self._busy.items() if address not in self._workers]:
                yield from self._lose(future)
            self._fill(next_job)
            if not self._busy:
                break
            with suppress(Empty):
                yield from self._collect(self._ended.get(timeout=0.1))
        while self._lost:
            yield self._lost.pop()[1], Run(Status.INTERRUPTED)

    def _survey(self) -> None:
        if time.monotonic() < self._surveyed + _SURVEY_EVERY:
            return
        with self.connected():
            threads = self._client.nthreads(callback_timeout=_PATIENCE)
            new = [address for address in threads if address not in self._workers]
            answers = self._client.run(_introduce, workers=new, on_error="return") if new else {}
        self._workers = {address: worker for address, worker in self._workers.items() if address in threads}
        for address, answer in answers.items():
            if isinstance(answer, OSError):  # It is dying.
                continue
            if isinstance(answer, Exception) or answer[0] != version("tspsel"):
                raise TspselError(
                    f"the worker {address} lacks tspsel {version('tspsel')} ({answer}). Install it there."
                )
            self._workers[address] = _Worker(answer[1], threads[address])
        self._surveyed = time.monotonic()

    def _fill(self, next_job: Callable[[str], Job | None]) -> None:
        load = Counter(address for address, *_ in self._busy.values())
        for address, worker in self._workers.items():
            for _ in range(worker.threads - load[address]):
                if lost := next((pair for pair in self._lost if pair[0] == worker.machine), None):
                    self._lost.remove(lost)
                if job := lost[1] if lost else next_job(worker.machine):
                    with self.connected():  # In a partial, which Dask does not take apart as it does a dataclass.
                        call = partial(_carry_out, job, job.solver.version)
                        future = self._client.submit(call, workers=[address], pure=False)
                    self._busy[future] = address, worker.machine, job
                    future.add_done_callback(self._ended.put)

    def _collect(self, future: Any) -> Iterator[tuple[Job, Run]]:
        if future not in self._busy:
            return
        try:
            run = future.result(timeout=_PATIENCE)
        except (OSError, CancelledError, distributed.KilledWorker):
            yield from self._lose(future)
        except Exception as error:
            needs = "" if isinstance(error, TspselError) else f". {_NEEDS}"
            raise TspselError(f"on {self._busy[future][0]}: {error}{needs}") from None
        else:
            if run.status is Status.CRASHED and not self._losses[self._busy[future][2]]:
                yield from self._lose(future)  # A batch system that ends a worker may reach its solver first.
            else:
                yield self._busy.pop(future)[2], run

    def _lose(self, future: Any) -> Iterator[tuple[Job, Run]]:
        _, kind, job = self._busy.pop(future)
        with self.connected():
            future.release()
        self._losses[job] += 1
        self._surveyed = -_SURVEY_EVERY
        if self._losses[job] < _MOST_LOSSES:
            log.warning("a run was lost on a worker, and is made again.")
            self._lost.append((kind, job))
        else:
            yield job, Run(Status.CRASHED, "the workers that tried it died.", machine=kind)


def _security(address: str) -> Any:
    """From Dask's own configuration, which the scheduler and the workers read too."""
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
_fitting = threading.Lock()


def _introduce() -> tuple[str, str]:
    return version("tspsel"), machine()


def _current_task() -> Any:
    """Its state is `cancelled` once the command has ended or been killed."""
    worker = distributed.get_worker()
    return worker.state.tasks[worker.get_current_task()]


def _carry_out(job: Job, solver_version: str) -> Run:
    solver = Solver.load(job.solver.spec)  # A user's command lies where this machine's configuration says.
    if solver.version != solver_version:
        raise TspselError(f"there is version {solver.version} of {solver.spec}, not {solver_version}.")
    jobs, task = [replace(job, solver=solver)], _current_task()
    try:
        pool = _idle_pools.pop()
    except IndexError:
        pool = Pool(1)

    def stop_if_unwanted(_: object) -> None:
        if task.state == "cancelled":
            pool.stop()

    runs = [run for _, run in pool.results(lambda _: jobs.pop() if jobs else None, stop_if_unwanted)]
    if task.state == "cancelled":
        pool.close()
    else:
        _idle_pools.append(pool)
    return runs[0] if runs else Run(Status.INTERRUPTED)


def _dismiss() -> None:
    with suppress(IndexError):
        while True:
            _idle_pools.pop().close()


def by_itself(function: Callable[..., Any], *arguments: Any) -> Any:
    """One call at a time in a process, since torch's seed and the CPU clock are shared by its threads."""
    task = _current_task()
    with _fitting:
        is_wanted.set(lambda: task.state != "cancelled")
        check_wanted()
        return function(*arguments)
