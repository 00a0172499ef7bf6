"""Nearest-neighbour graphs that do not depend on rotation, reflection, translation, scale or row order."""

import numpy as np

from tspsel.graphs.walks import return_probabilities
from tspsel.problems import Tsp
from tspsel.problems.duplicates import distinct_in_matrix, group_duplicates
from tspsel.problems.neighbours import nearest_in_order, nearest_points
from tspsel.problems.weights import with_detours

# A neighbour's weight rises from 0 to 1 as its lead over the first one left out grows between these shares of
# that one's distance. So tied neighbours are treated alike, and rounding noise cannot flip an edge.
_TIED, _CLEAR = 1e-5, 1e-3
_SAME_PLACE = 1e-9
"""Points closer than this share of the RMS radius differ by floating-point noise only."""


def knn_graph(problem: Tsp, k: int, steps: int) -> dict[str, np.ndarray]:
    """The graph of the n distinct cities, as a rectangular table.

    `positions` (n, 3) are centred, in units of the RMS radius over the root of n, so that edges have similar
    lengths at any size. For a matrix they are zeros. `neighbours`, `weights` and `lengths` are (n, k), and
    `encoding` is (n, steps).
    """
    find = _around_points if problem.has_coordinates else _along_rows
    positions, distances, neighbours = find(problem.points, k + 1)
    size = len(positions)
    real = neighbours[:, :k] < size  # With k or fewer others, the table is padded with weightless loops.
    lengths = np.where(real, distances[:, :k], 0)
    lead = 1 - lengths / np.maximum(distances[:, k:], 1e-300)
    weights = (np.clip((lead - _TIED) / (_CLEAR - _TIED), 0, 1) * (real & (distances[:, k:] > 0))).astype(np.float32)
    neighbours = np.where(real, neighbours[:, :k], np.arange(size)[:, None]).astype(np.int32)
    return {
        "positions": np.pad(positions, ((0, 0), (0, 3 - positions.shape[1]))),
        "neighbours": neighbours,
        "weights": weights,
        "lengths": lengths.astype(np.float32),
        "encoding": return_probabilities(neighbours, weights, steps),
    }


def _around_points(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    positions = _normalised(points)
    distances, neighbours = nearest_points(positions, count)
    if distances[:, 0].min() < _SAME_PLACE * np.sqrt(len(positions)):
        positions = _normalised(_without_near_twins(positions, distances, neighbours))
        distances, neighbours = nearest_points(positions, count)
    return positions, distances, neighbours


def _along_rows(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A city's neighbours are those cheapest to go to. A matrix of distances in the plane gives its points' graph."""
    matrix = with_detours(distinct_in_matrix(matrix))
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


def _without_near_twins(positions: np.ndarray, distances: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    near = distances < _SAME_PLACE * np.sqrt(len(positions))
    return positions[~(near & (neighbours < np.arange(len(positions))[:, None])).any(axis=1)]
