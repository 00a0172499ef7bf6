"""CPU time and lifetime of all the processes that descend from a run."""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

import psutil

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_PRCTL = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def adopt_orphans() -> None:
    """Keeps processes that lose their parent among our descendants, where the system can."""
    if _PRCTL:
        _PRCTL(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def die_with_parent() -> None:
    """Even while it is paused, where the system can."""
    if _PRCTL:
        _PRCTL(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


class Family:
    """A process and its descendants. Every other process is looked at only once, which keeps this quick."""

    def __init__(self, head: int, strangers: Iterable[int]) -> None:
        self._members, self._strangers = [head], set(strangers)

    def members(self) -> list[int]:
        """Each after its parent."""
        living, parents = set(psutil.pids()), {}
        for pid in living.difference(self._members, self._strangers):
            with suppress(psutil.Error):
                parents[pid] = psutil.Process(pid).ppid()
        for member in self._members:  # The list grows on the way.
            self._members += [pid for pid, parent in parents.items() if parent == member]
        self._members = [pid for pid in self._members if pid in living]
        self._strangers = living.difference(self._members)
        return self._members

    def forget(self, pids: list[int]) -> None:
        """Their numbers may go to other processes."""
        self._members = [pid for pid in self._members if pid not in pids]

    def seconds(self) -> float:
        """Their CPU time, with that of the children that they have waited for."""
        total = 0.0
        for pid in self.members():
            with suppress(psutil.Error, OSError):
                times = psutil.Process(pid).cpu_times()
                total += times.children_user + times.children_system
                # Linux rounds `times` to hundredths, but also has a nanosecond clock for each process.
                total += time.clock_gettime((~pid << 3) | 2) if _PRCTL else times.user + times.system
        return total

    def send(self, number: signal.Signals) -> None:
        """Also reaches a child that is born just before its parent stops."""
        told: set[int] = set()
        while untold := [pid for pid in self.members() if pid not in told]:
            for pid in untold:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, number)
            told.update(untold)


def has_children() -> bool:
    """Far quicker than listing them. It may say yes when it cannot tell."""
    try:
        if hasattr(os, "waitid"):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def kill_descendants() -> None:
    """Each after its parent, by when it has come to us and can be waited for."""
    while has_children() and (descendants := _own_family().members()[1:]):
        for pid in descendants:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        for pid in descendants:
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)
        _own_family().forget(descendants)


@cache
def _own_family() -> Family:
    return Family(os.getpid(), ())
