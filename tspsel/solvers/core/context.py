"""The set-up that all built-in heuristics share."""

from collections.abc import Iterator

import numpy as np

from tspsel.problems import Tsp
from tspsel.problems.tours import quick_tour
from tspsel.solvers.contract import Search
from tspsel.solvers.core.candidates import candidates_in_place, new_candidates
from tspsel.solvers.core.construction import construct_tour
from tspsel.solvers.core.distances import cities_of, distances_in_place, new_distances
from tspsel.solvers.core.lin_kernighan import GAINED, Optimiser, descend
from tspsel.solvers.core.rng import new_rng
from tspsel.solvers.core.segments import Tour

_NODES_BETWEEN_REPORTS = 50_000


class SearchContext:
    """Holds a problem's distances and candidates for the kernels, and reports their tours to the runner."""

    def __init__(self, problem: Tsp, search: Search, neighbours: int) -> None:
        self._search = search
        self.report_effort = search.report_effort
        self._cities = quick_tour(problem)
        search.report(self._cities)
        # Numbering the cities along this first tour puts neighbours close together in memory.
        if problem.shared_file:
            self.distances = distances_in_place(problem, self._cities)
            self.candidates = candidates_in_place(self.distances, neighbours)
        else:
            problem = problem.subset(self._cities)
            self.distances = new_distances(problem)
            self.candidates = new_candidates(problem, self.distances, neighbours)
        self.rng = new_rng(search.seed)
        self._unvisited = np.empty((self.distances.size, 2), np.int32)
        self.best_length = np.iinfo(np.int64).max

    def new_tour(self, optimiser: Optimiser, tour: Tour, skip_percent: int) -> Iterator[int]:
        """Builds a tour and improves it to a local optimum. Yields its length at intervals, for reporting."""
        length = construct_tour(
            self.distances, self.candidates, optimiser, tour, self.rng, skip_percent, self._unvisited
        )
        yield length
        converged = False
        while not converged:
            converged = descend(self.distances, self.candidates, optimiser, tour, _NODES_BETWEEN_REPORTS)
            yield length - optimiser.counters[GAINED]

    def report_if_better(self, order: np.ndarray, length: int) -> None:
        if length < self.best_length:
            self.best_length = length
            self._search.report(self.cities(order))

    def cities(self, order: np.ndarray) -> np.ndarray:
        """Converts a tour of nodes to a tour of the original problem's cities."""
        return self._cities.take(cities_of(self.distances, order))
