"""What is asked of a run, and what comes of it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Protocol

import numpy as np

from tspsel.problems import Problem
from tspsel.running.plans import Plan
from tspsel.solvers import Guess, Solver


class Status(StrEnum):
    SOLVED = "solved"
    """Reached its target, or proved its solution optimal."""
    FINISHED = "finished"
    """Stopped by itself without that."""
    TIMEOUT = "timeout"
    CRASHED = "crashed"
    INVALID = "invalid"
    """Proposed something that is not a solution, or a bound above one."""
    NOT_APPLICABLE = "not_applicable"
    INTERRUPTED = "interrupted"

    @property
    def failed(self) -> bool:
        return self in (Status.CRASHED, Status.INVALID)

    @property
    def measured(self) -> bool:
        """Whether the run says anything about the solver's speed."""
        return self in (Status.SOLVED, Status.FINISHED, Status.TIMEOUT)


class Guide(Hashable, Protocol):
    """Predicts optima. It is sent to the worker."""

    def warm_up(self, kind: str) -> None: ...

    def guess(self, problem: Problem) -> Guess: ...


@dataclass(frozen=True, eq=False)
class Job:
    problem: Problem
    solver: Solver
    seed: int
    time_limit: float
    """CPU seconds."""
    target: float | None = None
    due: float | None = None
    """For a user who is waiting: the `time.time()` by which to answer, however little CPU was to be had.

    It is infinite if the user watches the progress, but has set no limit.
    """
    doubts_target: bool = False
    """Whether the target is only thought to be the optimum. A run that beats it then goes on, to find a better one."""
    guide: Guide | None = None
    partners: tuple[Solver, ...] = ()
    plan: Plan = ()
    """How the solver and its partners share the core. The limit and all times are then theirs together."""


class Improvement(NamedTuple):
    seconds: float
    cost: float
    effort: int | None = None


@dataclass
class Run:
    status: Status
    message: str = ""
    solution: np.ndarray | None = None
    trace: list[Improvement] = field(default_factory=list)
    bound: float | None = None
    seconds: float = 0.0
    """CPU time in all, which may be more than the time to the best solution."""
    effort: int | None = None
    machine: str = ""
    finder: str = ""
    """The solver whose solution it is."""

    @property
    def cost(self) -> float | None:
        return self.trace[-1].cost if self.trace else None
