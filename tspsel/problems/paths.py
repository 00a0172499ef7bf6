"""Restates what a user asks for, such as a first stop or a path that does not return, as a problem for solvers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tspsel.problems.metrics import Metric
from tspsel.problems.problem import Problem
from tspsel.problems.tsp import Tsp
from tspsel.problems.weights import tour_ceiling, with_capped_weights

EXACT_PATH_SIZE = 3000
"""Solving a path as a tour needs a matrix. Above this size, the path is cut from an ordinary tour instead."""


@dataclass(frozen=True)
class Reduction:
    """Restates a request as a problem for solvers. This base class is for a problem that they can take as it is."""

    problem: Problem

    @property
    def for_solvers(self) -> Problem:
        return self.problem

    @property
    def offset(self) -> float:
        """How much more every solution of `for_solvers` costs than the answer that it stands for."""
        return 0

    @property
    def caveat(self) -> str | None:
        """Why the best solution of `for_solvers` may not be the best answer. Its bounds then do not hold either."""
        return None

    def answer(self, solution: np.ndarray) -> np.ndarray:
        """Turns a solution of `for_solvers` into one of the user's problem."""
        return self.problem.standard_form(solution)

    def cost(self, answer: np.ndarray) -> float:
        return self.problem.cost(answer)


@dataclass(frozen=True)
class Route(Reduction):
    """A tour with a given first stop, or a path that does not return."""

    problem: Tsp
    start: int | None = None
    open: bool = False

    @property
    def _through_hub(self) -> bool:
        return self.open and (self.problem.size <= EXACT_PATH_SIZE or not self.problem.has_coordinates)

    @cached_property
    def _matrix(self) -> Tsp:
        problem = self.problem
        return with_capped_weights(Tsp(problem.matrix(), Metric.EXPLICIT) if problem.has_coordinates else problem)

    @cached_property
    def _toll(self) -> float:
        """The cost from the hub to any city but the start. It is more than starting elsewhere could save."""
        return 0.0 if self.start is None else tour_ceiling(self._matrix) or 1.0

    @cached_property
    def for_solvers(self) -> Tsp:
        """For a path there is one more city, a hub that joins its two ends."""
        if not self._through_hub:
            return self.problem
        outward = np.where(np.arange(self.problem.size) == self.start, 0.0, self._toll)
        return self._matrix.with_hub(outward, outward * self.problem.symmetric)

    @property
    def offset(self) -> float:
        """In a symmetric problem, the edge from the last stop to the hub carries the toll."""
        return self._toll if self._through_hub and self.problem.symmetric else 0.0

    @property
    def caveat(self) -> str | None:
        if self.open and not self._through_hub:
            return f"above {EXACT_PATH_SIZE:,} cities, the path is made by cutting one long edge from a tour."
        return None

    def answer(self, solution: np.ndarray) -> np.ndarray:
        problem, tour = self.problem, solution
        if self._through_hub:
            tour = np.roll(tour, -int(tour.argmax()))[1:]
            tour = tour[::-1] if problem.symmetric and tour[-1] == self.start else tour
            if self.start is None:
                return tour
        elif self.open and self.start is None:
            return np.roll(tour, -int(problem.distances(np.roll(tour, 1), tour).argmax()))
        tour = np.roll(tour, -int((tour == (self.start or 0)).argmax()))
        if self.open and problem.symmetric:
            return min(tour, np.roll(tour[::-1], 1), key=self.cost)
        return tour

    def cost(self, answer: np.ndarray) -> float:
        if not self.open:
            return self.problem.cost(answer)
        return self.problem.total(self.problem.distances(answer[:-1], answer[1:]))
