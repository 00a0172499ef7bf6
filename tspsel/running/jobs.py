"""A `Job` asks for a solver to be run on a problem, and a `Run` is the result."""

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
    """The solver reached the target, or proved its solution optimal."""
    FINISHED = "finished"
    """The solver stopped by itself, without reaching a target or proving optimality."""
    TIMEOUT = "timeout"
    CRASHED = "crashed"
    INVALID = "invalid"
    """The solver proposed something that is not a solution, or a lower bound above the cost of a solution."""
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
    """Predicts the optimal cost for solvers that use a prediction. It must be picklable, to be sent to the worker."""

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
    deadline: float | None = None
    """The `time.time()` by which a waiting user needs the answer, however little CPU time the solver has had.

    Improvements are reported live only if this is set. It is infinite if the user watches, but has set no limit.
    """
    target_is_estimate: bool = False
    """Whether the target is only thought to be the optimum. If so, a run that beats the target keeps searching."""
    guide: Guide | None = None
    partners: tuple[Solver, ...] = ()
    plan: Plan = ()
    """How the solver and its partners share the core. The limit and all times then count their total CPU time."""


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
    """The total CPU time, which may be more than the time to the best solution."""
    effort: int | None = None
    machine: str = ""
    found_by: str = ""
    """The solver that found `solution`."""

    @property
    def cost(self) -> float | None:
        return self.trace[-1].cost if self.trace else None
