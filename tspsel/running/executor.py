"""What the local pool and a cluster have in common."""

import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Self

from tspsel.running.jobs import Job, Run


class Executor(ABC):
    """Runs jobs on a set of workers. Use it in a `with` block.

    Inside the block, the first Ctrl-C only sets `interrupted`, so that a finished run is not lost while being stored.
    """

    interrupted = False
    _previous_handler: Any = None

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._previous_handler = signal.signal(signal.SIGINT, self._interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.close()
        finally:
            if self._previous_handler is not None:
                signal.signal(signal.SIGINT, self._previous_handler)

    def _interrupt(self, *_: object) -> None:
        if self.interrupted:
            raise KeyboardInterrupt
        self.interrupted = True

    @abstractmethod
    def machines(self) -> list[str]:
        """The machine's name for each slot, where a slot runs one job at a time."""

    @abstractmethod
    def results(self, next_job: Callable[[str], Job | None]) -> Iterator[tuple[Job, Run]]:
        """Yields runs as they end. Whenever a slot is free, `next_job` is called with the name of its machine."""

    @abstractmethod
    def close(self) -> None:
        """Ends all runs."""
