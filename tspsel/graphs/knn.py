"""Nearest-neighbour graphs that do not depend on rotation, reflection, translation, scale or row order."""

import numpy as np

from tspsel.graphs.walks import return_probabilities
from tspsel.problems import Tsp
from tspsel.problems.duplicates import distinct_in_matrix, group_duplicates
from tspsel.problems.neighbours import nearest_in_order, nearest_points
from tspsel.problems.weights import with_outliers_lowered

# A neighbour's margin is how much nearer it is than the nearest city that is left out, as a share of that city's
# distance. Its weight rises from 0 to 1 between these two margins. Tied neighbours are thus treated alike, and
# rounding noise cannot add or remove an edge.
_TIED_MARGIN, _CLEAR_MARGIN = 1e-5, 1e-3
_SAME_PLACE = 1e-9
"""Points closer than this share of the RMS radius differ by floating-point noise only."""


def knn_graph(problem: Tsp, k: int, steps: int) -> dict[str, np.ndarray]:
    """The k-nearest-neighbour graph of the n distinct cities, as arrays with a row for each city.

    `positions` (n, 3) are centred, in units of the RMS radius over the square root of n, so that edges have
    similar lengths at any size. For a matrix they are zeros. `neighbours`, `weights` and `lengths` are (n, k),
    and `encoding` is (n, steps).
    """
    find = _neighbours_of_points if problem.has_coordinates else _neighbours_in_matrix
    positions, distances, neighbours = find(problem.points, k + 1)
    size = len(positions)
    real = neighbours[:, :k] < size  # With too few cities, rows are padded with self-loops of weight 0.
    lengths = np.where(real, distances[:, :k], 0)
    margin = 1 - lengths / np.maximum(distances[:, k:], 1e-300)
    ramp = np.clip((margin - _TIED_MARGIN) / (_CLEAR_MARGIN - _TIED_MARGIN), 0, 1)
    weights = (ramp * (real & (distances[:, k:] > 0))).astype(np.float32)
    neighbours = np.where(real, neighbours[:, :k], np.arange(size)[:, None]).astype(np.int32)
    return {
        "positions": np.pad(positions, ((0, 0), (0, 3 - positions.shape[1]))),
        "neighbours": neighbours,
        "weights": weights,
        "lengths": lengths.astype(np.float32),
        "encoding": return_probabilities(neighbours, weights, steps),
    }


def _neighbours_of_points(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    positions = _normalised(points)
    distances, neighbours = nearest_points(positions, count)
    if distances[:, 0].min() < _SAME_PLACE * np.sqrt(len(positions)):
        positions = _normalised(_without_near_duplicates(positions, distances, neighbours))
        distances, neighbours = nearest_points(positions, count)
    return positions, distances, neighbours


def _neighbours_in_matrix(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A city's neighbours are the cheapest to travel to. A Euclidean matrix gives the same graph as its points."""
    matrix = with_outliers_lowered(distinct_in_matrix(matrix))
    size, lowest = len(matrix), matrix.min()
    distances, neighbours = np.full((size, count), np.inf), np.full((size, count), size)
    if found := min(count, size - 1):
        distances[:, :found], neighbours[:, :found] = nearest_in_order(matrix, found)
    # The mean of all squared distances between points is twice their squared RMS radius.
    spread = np.sqrt(np.mean([np.square(row - lowest).mean() for row in matrix]) / 2)
    return np.zeros((size, 3)), (distances - lowest) * (np.sqrt(size) / (spread or 1.0)), neighbours


def _normalised(points: np.ndarray) -> np.ndarray:
    order, rank = group_duplicates(points)
    distinct = points[np.sort(order[rank == 0])]
    centred = distinct - distinct.mean(axis=0)
    centred /= np.abs(centred).max() or 1.0  # So that squaring tiny coordinates cannot underflow.
    return centred * (len(centred) / (np.sqrt(np.square(centred).sum()) or 1.0))


def _without_near_duplicates(positions: np.ndarray, distances: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    near = distances < _SAME_PLACE * np.sqrt(len(positions))
    return positions[~(near & (neighbours < np.arange(len(positions))[:, None])).any(axis=1)]
