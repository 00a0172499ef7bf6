"""CPU time and lifetime of all the processes that descend from a worker."""

import ctypes
import os
import platform
import signal
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Keeps processes that lose their parent among our descendants, where the system can."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def descendants_seconds(pid: int) -> float:
    """CPU time of a process's descendants, including those that they have waited for."""
    total = 0.0
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error, OSError):
            times = process.cpu_times()
            total += times.children_user + times.children_system
            # Linux rounds `times` to hundredths, but also has a nanosecond clock for each process.
            precise = sys.platform == "linux"
            total += time.clock_gettime((~process.pid << 3) | 2) if precise else times.user + times.system
    return total


def has_children() -> bool:
    """Far quicker than listing them. It may say yes when it cannot tell."""
    try:
        if hasattr(os, "waitid"):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def kill_descendants(child: int) -> None:
    if sys.platform == "linux":  # Its orphans come to us, so the usual case needs no listing of processes.
        with suppress(ChildProcessError):
            if os.waitpid(child, os.WNOHANG)[0] == 0:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
    while has_children() and (descendants := psutil.Process().children(recursive=True)):
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        for process in descendants:
            with suppress(ChildProcessError):
                os.waitpid(process.pid, 0)


@cache
def machine() -> str:
    """What decides whether times compare: the processor and the system. No host or user name."""
    processor = platform.processor()
    with suppress(OSError):
        names = (line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name"))
        processor = next(names, processor).rpartition(":")[2].strip()
    return " ".join(filter(None, [platform.system(), platform.machine(), processor]))
