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
    """Makes this process the new parent of any descendant whose parent dies. Only Linux can do this."""
    if _PRCTL:
        _PRCTL(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def die_with_parent(fallback_cpu_seconds: float) -> None:
    """On Linux, this process dies with its parent, even while paused. Elsewhere, it dies after so much CPU time."""
    if _PRCTL:
        _PRCTL(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    else:
        signal.setitimer(signal.ITIMER_PROF, fallback_cpu_seconds)  # On Linux this would coarsen the CPU clock.


class ProcessTree:
    """A process and its descendants. Each unrelated process is examined only once, which keeps `pids` fast."""

    def __init__(self, root: int, unrelated: Iterable[int]) -> None:
        self._members, self._unrelated = [root], set(unrelated)

    def pids(self) -> list[int]:
        """The living processes of the tree, each listed after its parent."""
        living, parents = set(psutil.pids()), {}
        for pid in living.difference(self._members, self._unrelated):
            with suppress(psutil.Error):
                parents[pid] = psutil.Process(pid).ppid()
        for member in self._members:  # The loop also visits the children that it appends.
            self._members += [pid for pid, parent in parents.items() if parent == member]
        self._members = [pid for pid in self._members if pid in living]
        self._unrelated = living.difference(self._members)
        return self._members

    def forget(self, pids: list[int]) -> None:
        """Removes processes that have ended, since the system may give their ids to other processes."""
        self._members = [pid for pid in self._members if pid not in pids]

    def is_asleep(self) -> bool:
        """Whether every thread is sleeping by choice, rather than being stopped or waiting for a core or a disk."""
        return set(_states(self.pids())) <= set("SIZX")

    def send_signal(self, number: signal.Signals) -> None:
        """Repeats until no process is new, in order to reach a child that was forked just before its parent stopped."""
        signalled: set[int] = set()
        while remaining := [pid for pid in self.pids() if pid not in signalled]:
            for pid in remaining:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, number)
            signalled.update(remaining)


def _states(pids: list[int]) -> list[str]:
    """State letters, as in `ps`. psutil reads only the first thread, and on macOS reports sleeping as running."""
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
    """This is far faster than listing the children. It returns True on a system that cannot tell."""
    try:
        if hasattr(os, "waitid"):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def kill_descendants() -> None:
    """Parents are waited for first. By then this process has adopted their children, and can wait for them too."""
    while has_children() and (descendants := _own_tree().pids()[1:]):
        for pid in descendants:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        for pid in descendants:
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)
        _own_tree().forget(descendants)


@cache
def _own_tree() -> ProcessTree:
    return ProcessTree(os.getpid(), ())
