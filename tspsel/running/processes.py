"""The state and lifetime of all the processes that descend from a run."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_PRCTL = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def adopt_orphans() -> None:
    """Keeps processes that lose their parent among our descendants, where the system can."""
    if _PRCTL:
        _PRCTL(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def die_with_parent(or_after: float) -> None:
    """Even while it is paused. Where the system cannot do that, it dies after so many CPU seconds instead."""
    if _PRCTL:
        _PRCTL(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    else:
        signal.setitimer(signal.ITIMER_PROF, or_after)  # On Linux this would make the CPU clock coarse.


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

    def is_asleep(self) -> bool:
        """Whether all their threads wait of their own accord: none is stopped, or waits for a core or a disk."""
        return set(_states(self.members())) <= set("SIZX")

    def send(self, number: signal.Signals) -> None:
        """Also reaches a child that is born just before its parent stops."""
        told: set[int] = set()
        while untold := [pid for pid in self.members() if pid not in told]:
            for pid in untold:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, number)
            told.update(untold)


def _states(pids: list[int]) -> list[str]:
    """The system's letters for them. psutil looks only at the first thread, and on macOS calls a sleeper running."""
    if not psutil.LINUX:
        command = ["/bin/ps", "-o", "state=", "-p", ",".join(map(str, pids))]
        return [state[0] for state in subprocess.run(command, capture_output=True, text=True).stdout.split()]
    states = []
    for pid in pids:
        with suppress(OSError):
            for thread in Path(f"/proc/{pid}/task").iterdir():
                states.append((thread / "stat").read_bytes().rpartition(b")")[2].split()[0].decode())
    return states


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
