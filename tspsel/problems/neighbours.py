"""Finds nearest neighbours, using memory that is linear in the number of cities."""

import numpy as np
from scipy.spatial import KDTree

from tspsel.problems.cities import Cities
from tspsel.problems.metrics import Metric

_NORMS = {Metric.MAN_2D: 1, Metric.MAN_3D: 1, Metric.MAX_2D: np.inf, Metric.MAX_3D: np.inf}


def nearest_cities(problem: Cities, count: int) -> np.ndarray:
    """Each city's `count` nearest neighbours under the problem's metric, as an (n, count) array."""
    if problem.has_coordinates:
        return nearest_points(problem.points, count, _NORMS.get(problem.metric, 2))[1]
    return nearest_in_matrix(problem.data, count)


def nearest_points(points: np.ndarray, count: int, norm: float = 2) -> tuple[np.ndarray, np.ndarray]:
    """Distances to and indices of each point's `count` nearest neighbours, nearest first: two (n, count) arrays."""
    tree = KDTree(points, leafsize=16, balanced_tree=False)
    distances, indices = tree.query(points, k=range(1, count + 2), p=norm)
    # A point comes first in its own list unless a duplicate at distance 0 does.
    own = np.arange(len(points))[:, None]
    return distances[:, 1:], np.where(indices[:, 1:] == own, indices[:, :1], indices[:, 1:])


def nearest_in_matrix(matrix: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's `count` least entries off the diagonal, in no order.

    Ties go to the columns that follow the row, so that equal rows do not all choose the same few.
    """
    size = len(matrix)
    nearest = np.empty((size, count), np.int32)
    for city, row in enumerate(matrix):
        others = np.concatenate([row[city + 1 :], row[:city]])
        nearest[city] = (np.argpartition(others, count - 1)[:count] + city + 1) % size
    return nearest


def nearest_in_order(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Like `nearest_points`, but for the rows of a distance matrix."""
    nearest = nearest_in_matrix(matrix, count)
    distances = np.take_along_axis(matrix, nearest, axis=1)
    order = distances.argsort(axis=1, kind="stable")
    return np.take_along_axis(distances, order, axis=1), np.take_along_axis(nearest, order, axis=1)
