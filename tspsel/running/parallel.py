"""Spreads plain function calls over processes. Solver runs, which must be timed and killed, use an Executor instead."""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable
from concurrent import futures
from contextlib import ExitStack, closing, suppress
from contextvars import ContextVar
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from tspsel.errors import TspselError
from tspsel.running.pool import WorkerProcess
from tspsel.wording import option

Key = TypeVar("Key")
Result = TypeVar("Result")
Calls = Iterable[tuple[Key, tuple[Any, ...]]]
Results = Generator[tuple[Key, Result], None, None]
_dask_task: ContextVar[Any] = ContextVar("dask_task", default=None)
_one_call_at_a_time = threading.Lock()


def raise_if_cancelled() -> None:
    """Raises an error if the caller has gone. Dask cannot kill a call, so a long call should check now and then."""
    if (task := _dask_task.get()) and task.state == "cancelled":
        raise TspselError("the call was cancelled.")


def in_parallel(
    function: Callable[..., Result], calls: Calls[Key], jobs: int, scheduler: str | None = None
) -> Results[Key, Result]:
    """Yields the key and the result of each call as it ends. Closing the generator kills the local workers.

    Args:
        function: What to call. It may be defined in a script or a notebook, which workers never run again.
        calls: A key and the arguments for each call. They are read only as workers become free.
        jobs: The number of local workers, which use one thread each. With 1, the calls run in this process.
        scheduler: The address of a Dask scheduler, whose workers are then used instead.
    """
    if scheduler:
        return _on_cluster(function, calls, scheduler)
    return _locally(function, calls, jobs) if jobs > 1 else ((key, function(*arguments)) for key, arguments in calls)


def _locally(function: Callable[..., Result], calls: Calls[Key], jobs: int) -> Results[Key, Result]:
    waiting = iter(calls)
    running: dict[Any, Key] = {}

    def submit(connection: Any, key: Key, arguments: tuple[Any, ...]) -> None:
        running[connection] = key
        _send(connection, partial(function, *arguments))

    with ExitStack() as cleanup:
        first_calls = []
        for call in islice(waiting, jobs):
            worker = WorkerProcess(__name__, stdin=subprocess.PIPE)
            cleanup.callback(worker.kill)
            first_calls.append((worker.connection, *call))
        while first_calls:  # Sending may block until a worker is ready, so all of them were started first.
            submit(*first_calls.pop())
        while running:
            for connection in wait(running):
                finished = running.pop(connection), _receive_result(connection)
                if next_call := next(waiting, None):
                    submit(connection, *next_call)
                yield finished


def _send(connection: Connection, value: object) -> None:
    """Uses joblib's pickler, which sends the code of anything that is defined in a script or a notebook."""
    from joblib import wrap_non_picklable_objects

    with suppress(ConnectionError):  # The death of the other process is noticed when the connection is read.
        connection.send(wrap_non_picklable_objects(value, keep_wrapper=False))


def _receive_result(connection: Any) -> Any:
    try:
        result, error = connection.recv()
    except (EOFError, OSError):
        raise TspselError(f"a worker process died, perhaps for lack of memory. Try fewer {option('jobs')}.") from None
    if error is not None:
        raise error
    return result


def _serve(connection: Connection) -> None:
    """The main loop of a local worker."""

    def exit_with_caller() -> None:
        os.read(0, 1)  # Nothing is written to standard input, so this returns only when the caller has died.
        os._exit(0)

    threading.Thread(target=exit_with_caller, daemon=True).start()
    while True:
        pickled_call = connection.recv_bytes()
        try:
            outcome: tuple[Any, Exception | None] = pickle.loads(pickled_call)(), None
        except Exception as error:
            error.add_note(f"In the worker process:\n{traceback.format_exc()}")
            outcome = None, error
        sys.stdout.flush()  # A worker ends by being killed, which would lose what the call has printed.
        _send(connection, outcome)


def _on_cluster(function: Callable[..., Result], calls: Calls[Key], scheduler: str) -> Results[Key, Result]:
    from tspsel.running.cluster import Cluster

    waiting = iter(calls)
    running: dict[futures.Future[Result], Key] = {}
    with closing(Cluster(scheduler)) as cluster, cluster.explaining_errors():
        dask = cluster.futures_executor()
        while True:
            for key, arguments in islice(waiting, max(len(cluster.machines()) + 1 - len(running), 0)):
                running[dask.submit(partial(_call_on_dask_worker, function, *arguments))] = key
            if not running:
                return
            for future in futures.wait(running, 1, futures.FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


def _call_on_dask_worker(function: Callable[..., Result], *arguments: Any) -> Result:
    """A process makes one call at a time, because its threads share torch's seed and the CPU clock."""
    from tspsel.running.cluster import current_task

    _dask_task.set(current_task())
    with _one_call_at_a_time:
        raise_if_cancelled()
        return function(*arguments)


if __name__ == "__main__":
    with suppress(EOFError, OSError):  # The caller has died.
        _serve(Connection(int(sys.argv[1])))
