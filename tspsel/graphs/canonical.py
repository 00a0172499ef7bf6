"""One spelling for all the ways to write an instance down, so that even a random search gives them one answer."""

import numpy as np

from tspsel.problems import Tsp
from tspsel.problems.twins import distinct_in_matrix

_UNIT = 1e7 / np.e
"""Whole steps to a typical distance. It is no round number, so that lattices do not land halfway between steps."""
_FARTHEST = 1000
"""A matrix entry counts as at most this many typical ones, which is as good as no road."""


def canonical(problem: Tsp, most: int) -> Tsp:
    """The distinct cities in a fixed frame, scale and order. Of more than `most`, those around a central one."""
    if not problem.has_coordinates:
        return Tsp(_matrix(problem.data, most), "EXPLICIT")
    points = _points(problem.points)
    if len(points) > most:
        middle = points[np.square(points).sum(axis=1).argmin()]
        points = _points(points[np.argsort(np.square(points - middle).sum(axis=1), kind="stable")[:most]])
    return Tsp(points, f"EUC_{points.shape[1]}D")


def _points(points: np.ndarray) -> np.ndarray:
    rest = _distinct(points)
    rest = rest - rest.mean(axis=0)
    rest /= np.abs(rest).max() or 1.0
    rest *= _UNIT / (np.sqrt(np.square(rest).sum(axis=1).mean()) or 1.0)
    axes = []
    for _ in range(points.shape[1]):  # Each axis points at the city farthest from those before.
        lengths = np.linalg.norm(rest, axis=1)
        direction = rest[lengths.argmax()] / (lengths.max() or 1.0)
        axes.append(rest @ direction)
        rest = rest - np.outer(axes[-1], direction)
    return _distinct(np.rint(np.column_stack(axes)))


def _distinct(points: np.ndarray) -> np.ndarray:
    """Sorted, so that not even sums depend on the order given."""
    ordered = points[np.lexsort(points.T)]
    return ordered[np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])]


def _matrix(matrix: np.ndarray, most: int) -> np.ndarray:
    matrix = distinct_in_matrix(matrix)
    lowest = matrix.min()
    typical = np.median([np.median(row) for row in matrix]) - lowest or np.ptp(matrix) or 1.0

    def scaled(entries: np.ndarray) -> np.ndarray:
        return np.rint(np.minimum((entries - lowest) / typical, _FARTHEST) * _UNIT)

    # Whole numbers add up exactly in any order.
    keys = [[np.rint(np.sqrt(row)).sum(), row.sum()] for row in map(scaled, matrix)]
    order = np.lexsort([[scaled(column).sum() for column in matrix.T], *np.transpose(keys)])
    if len(order) > most:
        order = order[np.sort(np.argsort(scaled(matrix[order[0], order]), kind="stable")[:most])]
    return scaled(matrix[np.ix_(order, order)])
