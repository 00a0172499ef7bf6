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
from tspsel.running.processes import ProcessTree
from tspsel.solvers import Solver

_KEPT_OUTPUT_BYTES = 400
_MAX_MEASURE_GAP = 0.5
"""A longer gap between two measurements means that the supervisor was suspended, not that the solver was idle."""


class SolverProcess:
    def __init__(self, job: Job, solver: Solver, control: Connection, folder: str) -> None:
        """Forks the process, in which the solver starts at once."""
        self.name = solver.spec
        self.connection, child_end = Pipe(duplex=False)
        (stdout, child_stdout), (stderr, child_stderr) = os.pipe(), os.pipe()
        self.outputs = {stdout: b"", stderr: b""}
        """The last bytes of each stream. They are separate so that a flood on one cannot hide an error on the other."""
        self._clock = Clock()
        sys.stdout.flush()
        unrelated = psutil.pids()
        self.pid = os.fork()
        self._tree = ProcessTree(self.pid or os.getpid(), unrelated)
        if self.pid == 0:
            control.close()
            self.close()
            run_child(job, solver, self._tree, self._clock, child_end, (child_stdout, child_stderr), folder)
        child_end.close()
        os.close(child_stdout)
        os.close(child_stderr)
        self.sources: list[Connection | int] = [self.connection, *self.outputs]
        self.spent = 0.0
        """The CPU seconds that are charged to this solver."""
        self._overhead = 0.0
        self._measured_at, self._idle, self._spent_when_active = time.monotonic(), 0.0, 0.0

    def close(self) -> None:
        self.connection.close()
        for output in self.outputs:
            os.close(output)

    def pause(self) -> None:
        self._tree.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._tree.send_signal(signal.SIGCONT)
        self._measured_at = time.monotonic()

    def measure(self) -> float:
        """Updates `spent`, and returns for how many seconds the solver has been asleep, using almost no CPU."""
        self.spent = max(self.spent, self._clock.read(self._tree.pids()) - self._overhead)
        before, self._measured_at = self._measured_at, time.monotonic()
        idle = self._idle + min(self._measured_at - before, _MAX_MEASURE_GAP)
        if self.spent - self._spent_when_active > 0.02 * idle:
            self._idle, self._spent_when_active = 0.0, self.spent
        elif self._tree.is_asleep():  # Otherwise it is waiting for a core, which is not its fault.
            self._idle = idle
        return self._idle

    def exit_reason(self) -> str | None:
        """None while the process is alive."""
        ended, status = os.waitpid(self.pid, os.WNOHANG)
        if not ended:
            return None
        code = os.waitstatus_to_exitcode(status)
        return f"it died: {signal.strsignal(-code)}." if code < 0 else f"it exited with code {code}."

    def has_message(self) -> bool:
        return self.connection in self.sources and self.connection.poll()

    def read_message(self) -> Message | None:
        try:
            message: Message = self.connection.recv()
        except (EOFError, OSError):
            self.sources.remove(self.connection)
            return None
        self.spent = max(self.spent - (message.overhead - self._overhead), message.seconds)
        self._overhead = message.overhead
        return message

    def read_output(self) -> None:
        for output in wait([source for source in self.outputs if source in self.sources], 0):
            assert isinstance(output, int)
            if chunk := os.read(output, 1 << 16):
                self.outputs[output] = (self.outputs[output] + chunk)[-_KEPT_OUTPUT_BYTES:]
            else:
                self.sources.remove(output)

    def with_last_output(self, reason: str) -> str:
        self.read_output()
        output = " ".join(b" ".join(self.outputs.values()).decode(errors="replace").split())
        return f"{reason} Its last output: {output}" if output else reason
