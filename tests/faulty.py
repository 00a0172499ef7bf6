"""Solvers and a model that misbehave on request."""

import errno
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil

from tspsel.models.knn import MpGe
from tspsel.problems.tours import quick_tour
from tspsel.running import supervisor
from tspsel.solvers import Solver
from tspsel.solvers.lkh import Lkh

BURN = "import time\nwhile time.process_time() < {}: pass"


def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass


def give_tickets(folder, count):
    """Returns a solver whose first `count` runs end at once. Later runs wait until the folder is removed.

    This lets a test stop a command in the middle of its work, however fast or slow the machine is.
    """
    folder.mkdir(exist_ok=True)
    for number in range(count):
        (folder / str(number)).touch()
    return f"faulty:does=queue:file={folder}"


def take_ticket(folder):
    while folder.exists():
        with suppress(FileNotFoundError, StopIteration):
            return next(folder.iterdir()).unlink()
        time.sleep(0.01)
    return None


@dataclass(frozen=True)
class Faulty(Solver):
    """Proposes the cities in file order, and then does as told."""

    does: str = "spin"
    file: str = ""
    after: float = 0.3

    def unsupported(self, problem):
        return "it never applies." if self.does == "refuse" else None

    def warm_up(self):
        if self.does == "start_slowly":
            burn(0.5)

    def solve(self, problem, search):
        if self.does == "delegate":
            subprocess.run([sys.executable, "-S", "-c", BURN.format(self.after)])
        if self.does == "delegate_twice":  # The shell is still running when the tour is reported, but its child is not.
            script = '"$0" -S -c "$1"; echo; read line'
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            shell = subprocess.Popen(["sh", "-c", script, sys.executable, BURN.format(self.after)], **pipes)
            shell.stdout.readline()
        if self.does != "say_nothing":
            search.report(np.arange(problem.size))
        match self.does:
            case "spin":
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
                burn(1000)
            case "improve_late":
                burn(self.after)
                search.report(quick_tour(problem))
                burn(1000)
            case "improve_by_child":
                subprocess.run([sys.executable, "-S", "-c", BURN.format(self.after)])
                search.report(quick_tour(problem))
                burn(1000)
            case "doze":  # While its supervisor is suspended.
                os.kill(os.getppid(), signal.SIGSTOP)
                time.sleep(2.5)
                os.kill(os.getppid(), signal.SIGCONT)
                time.sleep(0.3)
            case "queue":
                take_ticket(Path(self.file))
            case "fill_disk":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            case "hang":
                time.sleep(1000)
            case "raise":
                raise ValueError("out of ideas")
            case "segfault":
                os.write(2, b"about to go")
                os.kill(os.getpid(), signal.SIGSEGV)
            case "kill_worker":
                os.kill(os.getppid(), signal.SIGKILL)
                burn(1000)
            case "flood":
                while True:
                    os.write(1, b"x" * 4096)
            case "repeat_city":
                search.report(np.zeros(problem.size, int))
            case "overclaim":
                search.report_bound(1e18)
            case "leave_child" | "spin_with_child":
                command = [sys.executable, "-S", "-c", "import time; time.sleep(1000)"]
                child = subprocess.Popen(command, start_new_session=True)
                with open(self.file, "w") as file:  # noqa: PTH123
                    print(os.getppid(), os.getpid(), child.pid, file=file)
                burn(1000 * (self.does == "spin_with_child"))


@dataclass(frozen=True)
class Planner(Faulty):
    """A solver that is not anytime: its search depends on the time limit."""

    does: str = "stop"

    @property
    def anytime(self):
        return False


@dataclass(frozen=True)
class Queueing(MpGe):
    """Takes a ticket for each epoch."""

    file: str = ""

    def fit(self, inputs, targets, training):
        return super().fit(inputs, targets, replace(training, on_epoch=lambda: take_ticket(Path(self.file))))


class OnMacos:
    """Makes its worker see what psutil and Python 3.11 show on macOS."""

    def warm_up(self):
        super().warm_up()
        cpu_times = psutil.Process.cpu_times
        psutil.Process.cpu_times = lambda self: cpu_times(self)._replace(children_user=0.0, children_system=0.0)
        psutil.Process.status = lambda self: psutil.STATUS_RUNNING
        psutil.LINUX = False
        vars(os).pop("waitid", None)


class FaultyOnMacos(OnMacos, Faulty):
    pass


class LkhOnMacos(OnMacos, Lkh):
    pass


class SlowStarter(Faulty):
    """With `stop`, it lowers its worker's start-up timeout to two seconds. Otherwise it starts up as told."""

    def warm_up(self):
        if self.does == "stop":
            supervisor._STARTUP_TIMEOUT = 2
        elif self.does == "hang":
            time.sleep(1000)
        elif self.does == "spin":
            burn(1000)
        else:
            for _ in range(12):
                burn(0.08)
                time.sleep(0.15)


class Starved(Faulty):
    """Works in a thread of the lowest priority until its file is removed, on a core that a rival keeps busy."""

    def warm_up(self):
        # The rival is a child of the worker, so it shares the session and control group but is not timed.
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        subprocess.Popen([sys.executable, "-S", "-c", "while True: pass"])

    def solve(self, problem, search):
        def work():
            Path(self.file).write_text(str(os.getpid()))
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
            while Path(self.file).exists():
                pass

        (thread := threading.Thread(target=work)).start()
        thread.join()
        search.report(np.arange(problem.size))
