"""A solver's process, as its supervisor sees it."""

import os
import signal
import sys
import time
from multiprocessing.connection import Connection, Pipe, wait

import psutil

from tspsel.running.child import Message, run_child
from tspsel.running.jobs import Job
from tspsel.running.processes import Family
from tspsel.solvers import Solver

_KEPT_OUTPUT = 400
_LONGEST_LOOK = 0.5
"""More seconds between two looks mean that we were suspended ourselves, and not that the solver was idle."""


class Contestant:
    def __init__(self, job: Job, solver: Solver, control: Connection, folder: str) -> None:
        """Forks it, and it begins at once."""
        self.name = solver.spec
        self.line, child_line = Pipe(duplex=False)
        self.output, child_output = os.pipe()
        sys.stdout.flush()
        strangers = psutil.pids()
        self.pid = os.fork()
        self._family = Family(self.pid or os.getpid(), strangers)
        if self.pid == 0:
            control.close()
            self.close()
            run_child(job, solver, self._family, child_line, child_output, folder)
        child_line.close()
        os.close(child_output)
        self.sources: list[Connection | int] = [self.line, self.output]
        self.spent = 0.0
        """CPU seconds on its own clock."""
        self._overhead, self._last_output = 0.0, b""
        self._measured_at, self._idle, self._spent_when_active = time.monotonic(), 0.0, 0.0

    def close(self) -> None:
        self.line.close()
        os.close(self.output)

    def pause(self) -> None:
        self._family.send(signal.SIGSTOP)

    def resume(self) -> None:
        self._family.send(signal.SIGCONT)
        self._measured_at = time.monotonic()

    def measure(self) -> float:
        """Brings `spent` up to date, and returns for how many seconds it has used next to no CPU."""
        self.spent = max(self.spent, self._family.seconds() - self._overhead)
        before, self._measured_at = self._measured_at, time.monotonic()
        self._idle += min(self._measured_at - before, _LONGEST_LOOK)
        if self.spent - self._spent_when_active > 0.02 * self._idle:
            self._idle, self._spent_when_active = 0.0, self.spent
        return self._idle

    def death(self) -> str | None:
        ended, status = os.waitpid(self.pid, os.WNOHANG)
        if not ended:
            return None
        code = os.waitstatus_to_exitcode(status)
        return f"it died: {signal.strsignal(-code)}." if code < 0 else f"it exited with code {code}."

    def has_message(self) -> bool:
        return self.line in self.sources and self.line.poll()

    def read_message(self) -> Message | None:
        try:
            message: Message = self.line.recv()
        except (EOFError, OSError):
            self.sources.remove(self.line)
            return None
        self.spent = max(self.spent - (message.overhead - self._overhead), message.seconds)
        self._overhead = message.overhead
        return message

    def read_output(self) -> None:
        if chunk := os.read(self.output, 1 << 16):
            self._last_output = (self._last_output + chunk)[-_KEPT_OUTPUT:]
        else:
            self.sources.remove(self.output)

    def explained(self, fault: str) -> str:
        if self.output in self.sources and wait([self.output], 0):
            self.read_output()
        words = " ".join(self._last_output.decode(errors="replace").split())
        return f"{fault} Its last output: {words}" if words else fault
