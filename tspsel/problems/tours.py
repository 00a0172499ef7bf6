"""Tours that need no solver."""

from itertools import permutations

import numpy as np

from tspsel.problems.tsp import Tsp

EXHAUSTIVE_SIZE = 8
"""Up to this size, trying every tour takes milliseconds."""


def exhaustive_tour(problem: Tsp) -> np.ndarray:
    tours = np.array([(0, *rest) for rest in permutations(range(1, problem.size))], dtype=np.int32)
    return tours[problem.distances(tours, np.roll(tours, -1, axis=1)).sum(axis=1).argmin()]


def successors(tour: np.ndarray) -> np.ndarray:
    """The city after each."""
    return np.roll(tour, -1)[np.argsort(tour)]


def quick_tour(problem: Tsp) -> np.ndarray:
    """A tour some 25 to 40% above the optimum, in next to no time."""
    return hilbert_order(problem.points) if problem.has_coordinates else _nearest_neighbour_tour(problem.data)


def hilbert_order(points: np.ndarray) -> np.ndarray:
    """The points along a Hilbert curve over their two widest axes."""
    spans = np.ptp(points, axis=0)
    plane = (points - points.min(axis=0))[:, np.argsort(-spans, kind="stable")[:2]]
    bits = 16
    x, y = (plane.T * ((2**bits - 1) / (spans.max() or 1.0))).astype(np.uint16, order="C")
    key = np.zeros(len(points), np.uint32)
    for bit in reversed(range(bits)):
        right, upper = (x >> bit) & 1, (y >> bit) & 1
        key = (key << 2) | ((3 * right) ^ upper)
        # Lower quadrants hold the curve transposed, the right one mirrored too. Each mask is all ones or zero.
        lower = upper - 1
        change = ((x ^ y) ^ -right) & lower
        x ^= change
        y ^= change
    return np.argsort(key, kind="stable").astype(np.int32)


def _nearest_neighbour_tour(matrix: np.ndarray) -> np.ndarray:
    tour = np.zeros(len(matrix), np.int32)
    closed = np.zeros(len(matrix))
    for stop in range(1, len(matrix)):
        closed[tour[stop - 1]] = np.inf
        tour[stop] = (matrix[tour[stop - 1]] + closed).argmin()
    return tour
