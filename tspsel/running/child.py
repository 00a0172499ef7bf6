"""The process in which a solver searches."""

import errno
import math
import os
import resource
import signal
import sys
import tempfile
import time
import traceback
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, NoReturn

import numpy as np

from tspsel.errors import TspselError
from tspsel.running.jobs import Job
from tspsel.running.processes import Family, adopt_orphans, die_with_parent, has_children
from tspsel.solvers import Search, Solver


class Message(NamedTuple):
    kind: str
    """`solution`, `bound`, `effort`, `done`, `error`, or `invalid` where the solver's own check of a tour failed.

    `disk` carries an error that is the machine's fault, and says nothing of the solver.
    """
    value: Any
    seconds: float
    """CPU time on the solver's clock."""
    overhead: float
    """CPU time off that clock: start-up, and reporting itself."""


class _Reporter:
    def __init__(self, line: Connection, family: Family) -> None:
        self.line, self.family = line, family
        self.overhead = time.process_time()

    def send(self, kind: str, value: Any = None) -> None:
        paused = time.process_time()
        if has_children():
            used = self.family.seconds() - (time.process_time() - paused)
        else:
            ended = resource.getrusage(resource.RUSAGE_CHILDREN)
            used = paused + ended.ru_utime + ended.ru_stime
        self.line.send(Message(kind, value, max(used - self.overhead, 0.0), self.overhead))
        self.overhead += time.process_time() - paused


def run_child(job: Job, solver: Solver, family: Family, line: Connection, output: int, folder: str) -> NoReturn:
    """Runs a solver in a freshly forked process, with its output captured and its litter in `folder`."""
    try:
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.chdir(folder)
        os.environ["TMPDIR"] = tempfile.tempdir = folder
        _limit_resources(job)
        adopt_orphans()
        die_with_parent()
        os.register_at_fork(after_in_child=line.close)  # So that our death shows as the end of the line.
        reporter = _Reporter(line, family)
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
            solver.work_on(job.problem, search)
            reporter.send("done")
        except TspselError as error:
            reporter.send("invalid", str(error))
        except BaseException as error:
            if is_full_disk(error):
                reporter.send("disk", error)
            sys.stdout.flush()
            reporter.send("error", traceback.format_exception_only(error)[-1].strip()[:1000])
    finally:
        os._exit(0)


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _limit_resources(job: Job) -> None:
    # A last stop, should the supervisor be killed. A limit on CPU time would make Linux's CPU clock coarse.
    signal.alarm(math.ceil(min(100 * job.time_limit + 600, 1e9)))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
