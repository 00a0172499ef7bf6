"""The process in which a solver searches."""

import errno
import os
import resource
import sys
import tempfile
import time
import traceback
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, NoReturn

import numpy as np

from tspsel.errors import TspselError
from tspsel.running.clock import Clock
from tspsel.running.jobs import Job
from tspsel.running.processes import ProcessTree, adopt_orphans, die_with_parent, has_children
from tspsel.solvers import Search, Solver


class Message(NamedTuple):
    kind: str
    """One of `solution`, `bound`, `effort`, `done`, `error`, `invalid` (the solver rejected its tour) and `disk`.

    With `done`, the value is the text to report if there was no solution. With `disk`, it is the error of a full disk,
    which is the machine's fault and must not count against the solver.
    """
    value: Any
    seconds: float
    """CPU time on the solver's clock."""
    overhead: float
    """CPU time that is not charged to the solver: its start-up, and the sending of messages."""


class _Reporter:
    def __init__(self, connection: Connection, tree: ProcessTree, clock: Clock) -> None:
        self.connection, self.tree, self.clock = connection, tree, clock
        self.overhead = time.process_time()

    def send(self, kind: str, value: Any = None) -> None:
        paused = time.process_time()
        used = paused + self.clock.read_except_self(self.tree.pids() if has_children() else [os.getpid()])
        self.connection.send(Message(kind, value, max(used - self.overhead, 0.0), self.overhead))
        self.overhead += time.process_time() - paused


def run_child(
    job: Job,
    solver: Solver,
    tree: ProcessTree,
    clock: Clock,
    connection: Connection,
    outputs: tuple[int, int],
    folder: str,
) -> NoReturn:
    """Runs a solver in a freshly forked process. Its output is captured, and its temporary files go to `folder`."""
    try:
        os.dup2(outputs[0], 1)
        os.dup2(outputs[1], 2)
        os.chdir(folder)
        os.environ["TMPDIR"] = tempfile.tempdir = folder
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        adopt_orphans()
        die_with_parent(fallback_cpu_seconds=min(10 * job.time_limit + 600, 1e8))
        os.register_at_fork(after_in_child=connection.close)  # Our death must close the connection.
        reporter = _Reporter(connection, tree, clock)
        search = Search(
            seed=job.seed,
            time_limit=job.time_limit,
            target=job.target,
            report=lambda solution: reporter.send("solution", np.asarray(solution)),
            report_bound=lambda bound: reporter.send("bound", float(bound)),
            report_effort=lambda effort: reporter.send("effort", int(effort)),
            guess=lambda: job.guide.guess(job.problem) if job.guide else None,
        )
        try:
            try:
                solver.work_on(job.problem, search)
            finally:
                sys.stdout.flush()
            reporter.send("done", "it ended without proposing a solution.")
        except TspselError as error:
            reporter.send("invalid", str(error))
        except BaseException as error:
            if is_full_disk(error):
                reporter.send("disk", error)
            reporter.send("error", traceback.format_exception_only(error)[-1].strip()[:1000])
    finally:
        os._exit(0)


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
