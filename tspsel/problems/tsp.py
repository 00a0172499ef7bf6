"""The travelling salesman problem."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tspsel.errors import TspselError
from tspsel.problems.cities import NO_ROAD, Cities
from tspsel.problems.metrics import Metric
from tspsel.problems.problem import Problem
from tspsel.problems.tours import EXHAUSTIVE_SIZE, exhaustive_tour, quick_tour


class Tsp(Cities, Problem):
    """A travelling salesman problem, in which a solution lists each city once, by its position from 0.

    Args:
        data: A row of coordinates for each city, or a square matrix of distances.
        metric: A TSPLIB name such as `EUC_2D`, `EXACT_2D` for real distances, or `EXPLICIT` for a matrix.
    """

    plural, parts, solution_name, cost_name = "tours", "cities", "tour", "cost"
    solution_key = "tour"

    @classmethod
    def restore(cls, data: np.ndarray, metric_name: str) -> Self:
        return cls(data, metric_name)

    @classmethod
    def example(cls, kind: str) -> Self:
        return cls.from_array(np.random.default_rng(0).random((30, {"tsp": 2, "atsp": 30}[kind])))

    def __repr__(self) -> str:
        return f"<Tsp: {self.size} cities, {self.metric.name}>"

    @property
    def kind(self) -> str:
        return "tsp" if self.symmetric else "atsp"

    @property
    def cost_unit(self) -> str:
        return self.metric.unit

    def check(self, solution: ArrayLike) -> np.ndarray:
        tour = np.asarray(solution)
        if tour.shape != (self.size,):
            raise TspselError(f"the tour has {tour.size} stops, but there are {self.size} cities.")
        if tour.dtype.kind not in "iu" or tour.min() < 0 or tour.max() >= self.size:
            raise TspselError(f"the tour's stops must be whole numbers from 0 to {self.size - 1}.")
        tour = tour.astype(np.int32, copy=False)
        visits = np.bincount(tour, minlength=self.size)
        if not visits.all():
            raise TspselError(f"the tour repeats city {visits.argmax()} and misses city {visits.argmin()}.")
        return tour

    def cost(self, solution: ArrayLike) -> float:
        """The length of the tour. It is an int where distances are whole, and is the same from any first stop."""
        tour = self.check(solution)
        return self.total(self.distances(tour, np.roll(tour, -1)))

    def total(self, legs: np.ndarray) -> float:
        total = math.fsum(legs.data)
        return int(total) if self.integral else total

    def first_solution(self) -> np.ndarray:
        return quick_tour(self)

    def trivial_solution(self) -> np.ndarray | None:
        return exhaustive_tour(self) if self.size <= 3 else None

    def lower_bound(self, solution: np.ndarray) -> float:
        from tspsel.problems.bounds import tour_bound

        if self.size <= EXHAUSTIVE_SIZE:
            return self.cost(exhaustive_tour(self))
        return tour_bound(self, solution, self.cost(solution))

    def standard_form(self, solution: np.ndarray) -> np.ndarray:
        return np.roll(solution, -int(solution.argmin()))

    def describe(self) -> dict[str, Any]:
        if not self.has_coordinates:
            return {}
        unit = {"unit": self.cost_unit} if self.cost_unit else {}
        return unit | {"low": self.data.min(axis=0).tolist(), "high": self.data.max(axis=0).tolist()}

    @property
    def lacks_roads(self) -> bool:
        return not self.has_coordinates and self.extremes[1] >= NO_ROAD

    def greatest_feasible_cost(self) -> float:
        """No route on real roads costs more than leaving each city by its longest road."""
        if not self.lacks_roads:
            return np.inf
        return float(self.data.max(axis=1, where=self.data < NO_ROAD, initial=0).sum()) * (1 + 1e-9)

    def rotated(self, degrees: float) -> Self:
        """Places on Earth are rotated about the Earth's axis."""
        if self.metric in (Metric.GEOM, Metric.GREAT_CIRCLE):
            latitude, longitude = self.data.T
            return type(self)(np.column_stack([latitude, (longitude + degrees + 180) % 360 - 180]), self.metric)
        if not self.metric.name.startswith(("EUC", "EXACT", "CEIL", "ATT")):
            return self
        centre = self.data.mean(axis=0)
        points = self.data - centre
        rotated = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * np.radians(degrees))
        return type(self)(np.column_stack([rotated.real, rotated.imag, points[:, 2:]]) + centre, self.metric)
