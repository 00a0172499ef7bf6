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
    """Made before a run is forked, and read both by the run and by its supervisor.

    Linux tells anyone the time of the children that a process has waited for. macOS tells only that process, and
    psutil gives 0. So we also remember what each process had used when last seen, and the two readers share their
    latest reading. Each source is a lower bound, so the greatest counts.
    """

    def __init__(self) -> None:
        self._latest = ctypes.c_double.from_buffer(mmap.mmap(-1, ctypes.sizeof(ctypes.c_double)))
        self._last_seen: dict[int, float] = {}
        self._ended = 0.0
        """The seconds of the processes that have ended."""

    def read(self, pids: Iterable[int]) -> float:
        """The seconds of these living processes, each listed after its parent, and of those that have ended."""
        latest, living, waited_for = self._latest.value, {}, 0.0
        for pid in pids:
            with suppress(psutil.Error, OSError):
                if pid == os.getpid():
                    waited_for += _own_children()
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

    def read_others(self, pids: Iterable[int]) -> float:
        """The same without the process that asks, which is among them."""
        return self.read(pids) - self._last_seen[os.getpid()]


def _own_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
