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
from tspsel.running.processes import Family, adopt_orphans, die_with_parent, has_children
from tspsel.solvers import Search, Solver


class Message(NamedTuple):
    kind: str
    """`solution`, `bound`, `effort`, `done`, `error`, or `invalid` where the solver's own check of a tour failed.

    `done` carries the fault to report if there was no solution. `disk` carries an error that is the machine's fault,
    and says nothing of the solver.
    """
    value: Any
    seconds: float
    """CPU time on the solver's clock."""
    overhead: float
    """CPU time off that clock: start-up, and reporting itself."""


class _Reporter:
    def __init__(self, line: Connection, family: Family, clock: Clock) -> None:
        self.line, self.family, self.clock = line, family, clock
        self.overhead = time.process_time()

    def send(self, kind: str, value: Any = None) -> None:
        paused = time.process_time()
        used = paused + self.clock.read_others(self.family.members() if has_children() else [os.getpid()])
        self.line.send(Message(kind, value, max(used - self.overhead, 0.0), self.overhead))
        self.overhead += time.process_time() - paused


def run_child(
    job: Job, solver: Solver, family: Family, clock: Clock, line: Connection, outputs: tuple[int, int], folder: str
) -> NoReturn:
    """Runs a solver in a freshly forked process, with its output captured and its litter in `folder`."""
    try:
        os.dup2(outputs[0], 1)
        os.dup2(outputs[1], 2)
        os.chdir(folder)
        os.environ["TMPDIR"] = tempfile.tempdir = folder
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        adopt_orphans()
        die_with_parent(or_after=min(10 * job.time_limit + 600, 1e8))
        os.register_at_fork(after_in_child=line.close)  # So that our death shows as the end of the line.
        reporter = _Reporter(line, family, clock)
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
