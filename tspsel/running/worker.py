"""A long-lived process that warms solvers up once, and then supervises one forked run after another."""

import gc
import logging
import os
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from tspsel.errors import TspselError
from tspsel.running.jobs import Job, Run
from tspsel.running.processes import adopt_orphans
from tspsel.running.supervisor import execute
from tspsel.running.transport import receive_job


class _ForwardWarnings(logging.Handler):
    def __init__(self, control: Connection) -> None:
        super().__init__(logging.WARNING)
        self.control = control

    def emit(self, record: logging.LogRecord) -> None:
        if not self.control.closed:
            self.control.send(record.getMessage())


def serve(control: Connection) -> None:
    """Runs jobs until the pool is gone. It sends back warnings as text, improvements, and each job's run or error."""
    adopt_orphans()
    # A batch system sends SIGTERM to every process. The worker must survive it to hand over the best solution.
    signal.signal(signal.SIGTERM, lambda *_: None)
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    gc.set_threshold(100_000)  # Otherwise, garbage collection takes much of the time that numba needs to import.
    logging.getLogger("tspsel").addHandler(_ForwardWarnings(control))
    with suppress(EOFError, ConnectionError):
        while True:
            if job := receive_job(control):  # None is a request to stop that came after the run had ended.
                control.send(_outcome(job, control))


def _outcome(job: Job, control: Connection) -> Run | TspselError:
    try:
        return execute(job, control, control.send if job.deadline else lambda _: None)
    except OSError as error:
        return TspselError(f"cannot run solvers on this machine: {error}. What was stored before is unchanged.")


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
