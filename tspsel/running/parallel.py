"""Spreads plain function calls over processes. Solver runs, which must be timed and killed, use the pool instead."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import closing
from contextvars import ContextVar
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from tspsel.errors import TspselError

Key = TypeVar("Key")
Result = TypeVar("Result")
Calls = Iterable[tuple[Key, tuple[Any, ...]]]
is_wanted: ContextVar[Callable[[], bool]] = ContextVar("is_wanted", default=lambda: True)


def check_wanted() -> None:
    """For a long call to make now and then. A cluster cannot kill one whose command has gone."""
    if not is_wanted.get()():
        raise TspselError("nobody is waiting for this any more.")


def in_parallel(
    function: Callable[..., Result], calls: Calls[Key], jobs: int, scheduler: str | None = None
) -> Iterator[tuple[Key, Result]]:
    """Yields each call's key and result as it ends. Calls are drawn only as workers fall free.

    Local workers import the main module, so a script needs an `if __name__ == "__main__"` guard.
    """
    if scheduler:
        return _on_cluster(function, calls, scheduler)
    return _locally(function, calls, jobs) if jobs > 1 else ((key, function(*given)) for key, given in calls)


def _locally(function: Callable[..., Result], calls: Calls[Key], jobs: int) -> Iterator[tuple[Key, Result]]:
    theirs, lifeline = multiprocessing.Pipe(duplex=False)
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _live_while, (theirs,))
    try:
        yield from _feed(pool, function, calls, lambda: jobs)
    except BrokenExecutor:
        raise TspselError("a worker process died, perhaps for lack of memory. Try fewer --jobs.") from None
    finally:
        lifeline.close()
        pool.shutdown()


def _on_cluster(function: Callable[..., Result], calls: Calls[Key], scheduler: str) -> Iterator[tuple[Key, Result]]:
    from tspsel.running.cluster import Cluster, by_itself

    with closing(Cluster(scheduler)) as cluster, cluster.connected():
        yield from _feed(cluster.executor(), partial(by_itself, function), calls, lambda: len(cluster.machines()))


def _feed(
    executor: Executor, function: Callable[..., Result], calls: Calls[Key], workers: Callable[[], int]
) -> Iterator[tuple[Key, Result]]:
    waiting = iter(calls)
    running: dict[Future[Result], Key] = {}
    while True:
        drawn = islice(waiting, max(workers() + 1 - len(running), 0))
        running |= {executor.submit(partial(function, *given)): key for key, given in drawn}
        if not running:
            return
        for future in wait(running, 1, FIRST_COMPLETED).done:
            yield running.pop(future), future.result()


def _live_while(lifeline: Connection) -> None:
    """Ends this worker, even in mid-call, when the line closes: the caller is done, interrupted or killed."""

    def watch() -> None:
        lifeline.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
