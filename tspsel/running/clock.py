"""The CPU time of all the processes of a run."""

import ctypes
import mmap
import os
import resource
import sys
import time
from collections.abc import Iterable
from contextlib import suppress

import psutil


class Clock:
    """A CPU clock that is made before a solver is forked, and is then read by both the solver and its supervisor.

    On Linux, anyone can read the time of the children that a process has waited for. On macOS only that process can,
    and psutil reports 0. We therefore also remember what each process had used when it was last seen, and the two
    readers share their latest reading. Each of these sources is a lower bound, so we take the greatest.
    """

    def __init__(self) -> None:
        self._latest = ctypes.c_double.from_buffer(mmap.mmap(-1, ctypes.sizeof(ctypes.c_double)))
        self._last_seen: dict[int, float] = {}
        self._ended = 0.0
        """The seconds of the processes that have ended."""

    def read(self, pids: Iterable[int]) -> float:
        """The CPU seconds of these living processes, and of all that have ended. List parents before their children."""
        latest, living, waited_for = self._latest.value, {}, 0.0
        for pid in pids:
            with suppress(psutil.Error, OSError):
                if pid == os.getpid():
                    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
                    waited_for += usage.ru_utime + usage.ru_stime
                    living[pid] = time.process_time()
                    continue
                times = psutil.Process(pid).cpu_times()
                waited_for += times.children_user + times.children_system
                # Linux rounds `times` to hundredths, but also has a nanosecond clock for each process.
                living[pid] = time.clock_gettime(~pid << 3 | 2) if sys.platform == "linux" else sum(times[:2])
        vanished = sum(seconds for pid, seconds in self._last_seen.items() if pid not in living)
        self._ended = max(self._ended + vanished, waited_for, latest - sum(living.values()))
        self._last_seen = living
        self._latest.value = total = sum(living.values()) + self._ended
        return total

    def read_except_self(self, pids: Iterable[int]) -> float:
        """Like `read`, but without the time of the calling process, which must be in `pids`."""
        return self.read(pids) - self._last_seen[os.getpid()]
