"""Lower bounds on the length of a tour."""

import math

import numpy as np

from tspsel.problems import trees
from tspsel.problems.cities import Cities
from tspsel.problems.duplicates import group_duplicates
from tspsel.problems.metrics import Metric
from tspsel.problems.neighbours import nearest_cities
from tspsel.problems.problem import reaches
from tspsel.problems.tours import successors

_MAX_DENSE_SIZE = 3000
"""Up to this many cities, `tour_bound` looks at all pairs."""
_NOISE = 1e-10
"""The relative error that floating-point rounding may have added to a bound."""


def tour_bound(problem: Cities, solution: np.ndarray, cost: float) -> float:
    """The best of this module's bounds that is fast enough at the problem's size, given a tour and its cost."""
    bound = neighbour_bound(problem)
    if problem.size <= _MAX_DENSE_SIZE and problem.symmetric:
        bound = max(bound, held_karp_bound(problem.matrix(), solution))
    elif problem.size <= _MAX_DENSE_SIZE:
        bound = max(bound, math.fsum(problem.data[np.arange(problem.size), cheapest_assignment(problem.data)]))
    return without_rounding_noise(bound, cost, abs(cost), problem.integral)


def without_rounding_noise(bound: float, cost: float, scale: float, integral: bool) -> float:
    """Removes rounding noise from a bound. With real distances, a bound within noise of `cost` proves optimality."""
    noise = _NOISE * max(abs(bound), scale)
    if not integral and reaches(cost, bound):
        return cost
    return min(math.ceil(bound - noise) if integral else bound - noise, cost)


def neighbour_bound(problem: Cities) -> float:
    """Every city is entered and left once, at best by its two shortest edges. There must be at least three cities."""
    if not problem.symmetric:
        leaving, arriving = 0.0, np.full(problem.size, np.inf)
        for city, row in enumerate(problem.data):
            row = np.where(np.arange(problem.size) == city, np.inf, row)
            leaving, arriving = leaving + row.min(), np.minimum(arriving, row - row.min())
        return float(leaving + arriving.sum())
    if problem.metric in (Metric.XRAY1, Metric.XRAY2):  # These are not norms, so a k-d tree finds no neighbours.
        return 0.0
    if problem.has_coordinates:
        # Three cities at one place add nothing to the bound, and more would only slow the search for neighbours.
        order, rank = group_duplicates(problem.data)
        problem = problem.subset(order[rank < 3])
    return float(problem.distances(np.arange(problem.size)[:, None], nearest_cities(problem, 2)).sum() / 2)


def held_karp_bound(matrix: np.ndarray, tour: np.ndarray) -> float:
    """The matrix must be symmetric. A good tour steers the search for penalties, but any tour gives a true bound."""
    matrix = matrix + np.diag(np.full(len(matrix), np.inf))
    tree = trees.spanning_tree(matrix, zeros := np.zeros(len(matrix)))
    penalties = trees.ascend(matrix, tree, trees.alpha_nearness(matrix, zeros, tree), successors(tour))
    unpenalised = trees.lower_bound(matrix, zeros, tree)
    return max(unpenalised, trees.lower_bound(matrix, penalties, trees.spanning_tree(matrix, penalties)))


def cheapest_assignment(matrix: np.ndarray) -> np.ndarray:
    """Each city's successor in the cheapest cover by cycles. No tour costs less than that cover."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(matrix + np.diag(np.full(len(matrix), np.inf)))[1]
