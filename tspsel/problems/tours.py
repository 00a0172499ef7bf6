"""Tours that need no solver."""

from itertools import permutations

import numpy as np

from tspsel.problems.cities import Cities

EXHAUSTIVE_SIZE = 8
"""Up to this size, trying every tour takes milliseconds."""
_MAX_POINTS_PER_CELL = 32


def exhaustive_tour(problem: Cities) -> np.ndarray:
    tours = np.array([(0, *rest) for rest in permutations(range(1, problem.size))], dtype=np.int32)
    return tours[problem.distances(tours, np.roll(tours, -1, axis=1)).sum(axis=1).argmin()]


def successors(tour: np.ndarray) -> np.ndarray:
    """For each city, the city that follows it in the tour."""
    return np.roll(tour, -1)[np.argsort(tour)]


def quick_tour(problem: Cities) -> np.ndarray:
    """A tour some 25 to 40% above the optimum, found in almost no time."""
    return hilbert_order(problem.points) if problem.has_coordinates else _nearest_neighbour_tour(problem.data)


def hilbert_order(points: np.ndarray) -> np.ndarray:
    """The order of the points along a Hilbert curve over their two widest axes.

    If many points fall into one cell, as happens when one point lies far from the rest, that cell gets a finer curve.
    """
    spans = np.ptp(points, axis=0)
    plane = points[:, np.argsort(-spans, kind="stable")[:2]]
    keys = _hilbert_keys(plane - plane.min(axis=0), spans.max())
    order = np.argsort(keys, kind="stable").astype(np.int32)
    places, cells = np.arange(len(order)), keys[order]
    while (crowded := _in_long_runs(cells)).any():
        places, cells = places[crowded], cells[crowded]
        inside, cell = plane[order[places]], _run_numbers(cells)
        starts = np.flatnonzero(np.diff(cell, prepend=-1))
        inside = inside - np.minimum.reduceat(inside, starts)[cell]
        sides = np.maximum.reduceat(inside.max(axis=1), starts)[cell]
        finer = cell << 32 | _hilbert_keys(inside, sides)
        within = np.argsort(finer, kind="stable")
        order[places] = order[places[within]]
        places, cells = places[sides > 1e-300], finer[within][sides > 1e-300]
    return order


def _run_numbers(keys: np.ndarray) -> np.ndarray:
    """Numbers each run of equal keys, from 0. The keys must be sorted."""
    return np.cumsum(np.diff(keys, prepend=keys[:1]) != 0)


def _in_long_runs(keys: np.ndarray) -> np.ndarray:
    runs = _run_numbers(keys)
    return np.bincount(runs)[runs] > _MAX_POINTS_PER_CELL


def _hilbert_keys(plane: np.ndarray, side: np.ndarray | float) -> np.ndarray:
    """Each point's position along the Hilbert curve through a square of this side, with a corner at the origin."""
    bits = 16
    x, y = (plane.T * ((2**bits - 1) / np.where(side > 1e-300, side, np.inf))).astype(np.uint16, order="C")
    key = np.zeros(len(plane), np.uint32)
    for bit in reversed(range(bits)):
        right, upper = (x >> bit) & 1, (y >> bit) & 1
        key = (key << 2) | ((3 * right) ^ upper)
        # Lower quadrants hold the curve transposed, the right one mirrored too. Each mask is all ones or zero.
        lower = upper - 1
        change = ((x ^ y) ^ -right) & lower
        x ^= change
        y ^= change
    return key


def _nearest_neighbour_tour(matrix: np.ndarray) -> np.ndarray:
    tour = np.zeros(len(matrix), np.int32)
    visited_penalty = np.zeros(len(matrix))
    for stop in range(1, len(matrix)):
        visited_penalty[tour[stop - 1]] = np.inf
        tour[stop] = (matrix[tour[stop - 1]] + visited_penalty).argmin()
    return tour
