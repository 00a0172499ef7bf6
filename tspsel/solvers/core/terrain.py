"""The set-up that all built-in heuristics share."""

import numpy as np

from tspsel.problems import Tsp
from tspsel.problems.tours import quick_tour
from tspsel.solvers.contract import Search
from tspsel.solvers.core.candidates import new_candidates
from tspsel.solvers.core.chance import new_rng
from tspsel.solvers.core.space import cities_of, new_space


class Terrain:
    """A problem in compiled form, and the way back from a tour of its nodes to a report."""

    def __init__(self, problem: Tsp, search: Search, neighbours: int) -> None:
        self._search = search
        self._cities = quick_tour(problem)
        search.report(self._cities)
        # Numbering cities along that tour puts neighbours close together in memory.
        problem = problem.subset(self._cities)
        self.space = new_space(problem)
        self.candidates = new_candidates(problem, self.space, neighbours)
        self.rng = new_rng(search.seed)
        self.best_length = np.iinfo(np.int64).max

    def offer(self, order: np.ndarray, length: int) -> None:
        """Reports a tour if it is the best so far."""
        if length < self.best_length:
            self.best_length = length
            self._search.report(self._cities.take(cities_of(self.space, order)))
