"""A solver's process, as its supervisor sees it."""

import os
import signal
import sys
import time
from multiprocessing.connection import Connection, Pipe, wait

import psutil

from tspsel.running.child import Message, run_child
from tspsel.running.clock import Clock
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
        (stdout, child_stdout), (stderr, child_stderr) = os.pipe(), os.pipe()
        self.outputs = {stdout: b"", stderr: b""}
        """The end of each stream. They are kept apart so that a flood on one does not hide an error on the other."""
        self._clock = Clock()
        sys.stdout.flush()
        strangers = psutil.pids()
        self.pid = os.fork()
        self._family = Family(self.pid or os.getpid(), strangers)
        if self.pid == 0:
            control.close()
            self.close()
            run_child(job, solver, self._family, self._clock, child_line, (child_stdout, child_stderr), folder)
        child_line.close()
        os.close(child_stdout)
        os.close(child_stderr)
        self.sources: list[Connection | int] = [self.line, *self.outputs]
        self.spent = 0.0
        """CPU seconds on its own clock."""
        self._overhead = 0.0
        self._measured_at, self._idle, self._spent_when_active = time.monotonic(), 0.0, 0.0

    def close(self) -> None:
        self.line.close()
        for output in self.outputs:
            os.close(output)

    def pause(self) -> None:
        self._family.send(signal.SIGSTOP)

    def resume(self) -> None:
        self._family.send(signal.SIGCONT)
        self._measured_at = time.monotonic()

    def measure(self) -> float:
        """Brings `spent` up to date, and returns for how many seconds it has slept, using next to no CPU."""
        self.spent = max(self.spent, self._clock.read(self._family.members()) - self._overhead)
        before, self._measured_at = self._measured_at, time.monotonic()
        idle = self._idle + min(self._measured_at - before, _LONGEST_LOOK)
        if self.spent - self._spent_when_active > 0.02 * idle:
            self._idle, self._spent_when_active = 0.0, self.spent
        elif self._family.is_asleep():  # Otherwise it is starved, which says nothing of the solver.
            self._idle = idle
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
        for output in wait([source for source in self.outputs if source in self.sources], 0):
            assert isinstance(output, int)
            if chunk := os.read(output, 1 << 16):
                self.outputs[output] = (self.outputs[output] + chunk)[-_KEPT_OUTPUT:]
            else:
                self.sources.remove(output)

    def explained(self, fault: str) -> str:
        self.read_output()
        words = " ".join(b" ".join(self.outputs.values()).decode(errors="replace").split())
        return f"{fault} Its last output: {words}" if words else fault
