"""What `solve` returns."""

from dataclasses import dataclass

import numpy as np

from tspsel.problems import reaches
from tspsel.running import Status
from tspsel.running.plans import Plan


@dataclass(frozen=True)
class Solution:
    """The best tour or schedule that a search found."""

    instance: str
    solver: str
    """The solver that found it."""
    status: Status
    """How the search ended."""
    cost: float
    """The length of the tour, or the makespan of the schedule."""
    tour: np.ndarray
    """The cities in visiting order, by their positions in the instance from 0. It is empty for a job shop."""
    seconds: float
    """The CPU time to this solution. For a plan, it is the time of all its solvers together."""
    bound: float | None
    """A proven lower bound."""
    notes: tuple[str, ...]
    """Anything that the user should know about this answer."""
    starts: np.ndarray | None = None
    """For a job shop, a row for each job with the start of each of its operations."""
    plan: Plan = ()
    """The plan that was run. It is empty if a solver was named."""

    @property
    def proven(self) -> bool:
        """Whether the solution is proven to be optimal."""
        return self.bound is not None and reaches(self.cost, self.bound)

    @property
    def gap(self) -> float | None:
        """The most that the cost can be above the optimum, as a share of the optimum."""
        if self.proven:
            return 0.0
        return self.cost / self.bound - 1 if self.bound and self.bound > 0 else None


class Interrupted(KeyboardInterrupt):
    """Raised by Ctrl-C during a search. `solution` is the best one that had been found."""

    def __init__(self, solution: Solution) -> None:
        super().__init__()
        self.solution = solution
