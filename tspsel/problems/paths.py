"""Routes with a given first stop, or that do not return, as tours."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tspsel.problems.metrics import Metric
from tspsel.problems.tsp import Tsp
from tspsel.problems.weights import tamed, tour_ceiling

EXACT_PATH_SIZE = 3000
"""The tour that stands for a path needs a matrix. Above this size, the path is cut from an ordinary tour."""


@dataclass(frozen=True)
class Route:
    problem: Tsp
    start: int | None = None
    open: bool = False

    @property
    def through_hub(self) -> bool:
        return self.open and (self.problem.size <= EXACT_PATH_SIZE or not self.problem.has_coordinates)

    @cached_property
    def _matrix(self) -> Tsp:
        return tamed(Tsp(self.problem.matrix(), Metric.EXPLICIT) if self.problem.has_coordinates else self.problem)

    @cached_property
    def _toll(self) -> float:
        """The cost of an edge from the hub to any city but the start: more than another start could save."""
        return 0.0 if self.start is None else tour_ceiling(self._matrix) or 1.0

    @cached_property
    def _paid(self) -> float:
        """What every tour pays on top of its path. Without directions, the hub's other edge has the toll too."""
        return self._toll if self.through_hub and self.problem.symmetric else 0.0

    @cached_property
    def as_tour(self) -> Tsp:
        """The problem to solve. For a path it has one more city, a hub that joins the two ends."""
        if not self.through_hub:
            return self.problem
        outward = np.where(np.arange(self.problem.size) == self.start, 0.0, self._toll)
        return self._matrix.with_hub(outward, outward * self.problem.symmetric)

    def tour_cost(self, cost: float) -> float:
        """The cost of a tour of `as_tour` whose route has this cost."""
        return cost + self._paid

    def route_cost(self, tour_cost: float) -> float:
        return tour_cost - self._paid

    def stops(self, tour: np.ndarray) -> np.ndarray:
        """A tour of `as_tour` as the route's stops in order."""
        problem = self.problem
        if self.through_hub:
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

    def cost(self, stops: np.ndarray) -> float:
        if not self.open:
            return self.problem.cost(stops)
        return self.problem.total(self.problem.distances(stops[:-1], stops[1:]))
