"""Spreads plain function calls over processes. Solver runs, which must be timed and killed, use the pool instead."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from itertools import islice
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from tspsel.errors import TspselError

Key = TypeVar("Key")
Result = TypeVar("Result")


def in_parallel(
    function: Callable[..., Result], calls: Iterable[tuple[Key, tuple[Any, ...]]], jobs: int
) -> Iterator[tuple[Key, Result]]:
    """Yields each call's key and result as it ends. Calls are drawn only as workers fall free.

    Workers import the main module, so a script needs an `if __name__ == "__main__"` guard.
    """
    if jobs == 1:
        yield from ((key, function(*arguments)) for key, arguments in calls)
        return
    theirs, lifeline = multiprocessing.Pipe(duplex=False)
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _live_while, (theirs,))
    waiting = iter(calls)
    running: dict[Future[Result], Key] = {}
    try:
        while True:
            running |= {pool.submit(function, *given): key for key, given in islice(waiting, jobs + 1 - len(running))}
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    except BrokenExecutor:
        raise TspselError("a worker process died, perhaps for lack of memory. Try fewer --jobs.") from None
    finally:
        lifeline.close()
        pool.shutdown()


def _live_while(lifeline: Connection) -> None:
    """Ends this worker, even in mid-call, when the line closes: the caller is done, interrupted or killed."""

    def watch() -> None:
        lifeline.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
