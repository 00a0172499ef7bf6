"""Presents any TSP as a symmetric one with whole-number distances, which are computed on demand.

An asymmetric problem gets two nodes for each city c: 2c for arriving and 2c + 1 for leaving. The edge between them is
so cheap that no move drops it. An edge between two arrival nodes, or between two departure nodes, is so costly that no
move adds it (Jonker and Volgenant 1983).
"""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, step
from tspsel.problems import Tsp
from tspsel.problems.metrics import Metric, measure
from tspsel.problems.weights import weight_ceiling
from tspsel.solvers.reductions import capped_for_scaling, integer_scale

PLANE, MATRIX, DIRECTED = int(Metric.EUC_2D), int(Metric.EXPLICIT), -1
_measure = inline(measure)


class Distances(NamedTuple):
    size: int
    """The number of nodes. An asymmetric problem has twice as many nodes as cities."""
    metric: int
    points: np.ndarray
    matrix: np.ndarray
    scale: float
    prohibitive: int
    """A length greater than any move can gain."""
    weights: np.ndarray
    """The original matrix, if it is too large to copy to `matrix`. Entries are capped and scaled as they are read."""
    rows: np.ndarray
    """Each city's row and column in `weights`."""
    ceiling: float


_NO_WEIGHTS, _NO_ROWS = np.empty((0, 0)), np.empty(0, np.int32)
_NO_WEIGHTS.flags.writeable = False  # A problem's data is read-only too, so numba compiles each kernel only once.


def _longest(problem: Tsp) -> int:
    """The longest distance allowed after scaling. It keeps a tour of prohibitive edges within 64 bits."""
    return 2**50 // problem.size


def distances_in_place(problem: Tsp, cities: np.ndarray) -> Distances:
    """Distances that read a large matrix without copying it, with the cities renumbered in the given order."""
    longest, (lowest, ceiling), scale = _longest(problem), problem.extremes, 1.0
    if integer_scale(problem, longest) != 1.0:
        ceiling = weight_ceiling(problem)
        scale = longest / max(-lowest, ceiling)
    size, metric = (problem.size, MATRIX) if problem.symmetric else (2 * problem.size, DIRECTED)
    points, matrix = np.empty((0, 3)), np.empty((0, 0), np.int64)
    return Distances(size, metric, points, matrix, scale, 1024 * longest, problem.data, cities, ceiling)


def new_distances(problem: Tsp) -> Distances:
    longest = _longest(problem)
    problem = capped_for_scaling(problem, longest)
    scale = integer_scale(problem, longest)
    size, metric = problem.size, int(problem.metric)
    points, matrix = np.empty((0, 3)), np.empty((0, 0), np.int64)
    if not problem.has_coordinates:
        matrix = np.rint(problem.data * scale).astype(np.int64)
        if not problem.symmetric:
            size, metric = 2 * size, DIRECTED
    elif problem.metric is Metric.EXACT_2D:
        points, metric = (problem.measurable - problem.measurable.min(axis=0)) * scale, PLANE
    else:
        points = problem.measurable
        if metric == PLANE and scale != 1.0:
            metric = int(Metric.EXACT_2D)
    return Distances(
        size, metric, np.ascontiguousarray(points), matrix, scale, 1024 * longest, _NO_WEIGHTS, _NO_ROWS, 0.0
    )


def cities_of(distances: Distances, tour: np.ndarray) -> np.ndarray:
    """Converts a tour of nodes to a tour of cities, in the direction of travel."""
    if distances.metric != DIRECTED:
        return tour
    first = int(np.argmin(tour))
    forwards = tour[(first + 1) % len(tour)] == 1
    return (tour if forwards else tour[::-1])[::2] // 2


@inline
def distance(distances: Distances, a: int, b: int) -> int:
    points = distances.points
    if distances.metric == PLANE:
        return int(_measure(PLANE, points[a, 0], points[a, 1], 0.0, points[b, 0], points[b, 1], 0.0))
    if distances.metric == MATRIX:
        return _entry(distances, a, b)
    if distances.metric == DIRECTED:
        if a ^ b == 1:
            return -distances.prohibitive
        if (a ^ b) & 1 == 0:
            return distances.prohibitive
        return _entry(distances, a >> 1, b >> 1) if a & 1 else _entry(distances, b >> 1, a >> 1)
    return _scaled_measure(
        distances.metric,
        distances.scale,
        points[a, 0],
        points[a, 1],
        points[a, 2],
        points[b, 0],
        points[b, 1],
        points[b, 2],
    )


@inline
def _entry(distances: Distances, origin: int, destination: int) -> int:
    if len(distances.rows):
        weight = distances.weights[distances.rows[origin], distances.rows[destination]]
        return int(np.rint(min(weight, distances.ceiling) * distances.scale))
    return distances.matrix[origin, destination]


@step
def _scaled_measure(metric: int, scale: float, ax: float, ay: float, az: float, bx: float, by: float, bz: float) -> int:
    return int(_measure(metric, ax, ay, az, bx, by, bz) * scale + 0.5)


@step
def tour_length(distances: Distances, order: np.ndarray) -> int:
    length = 0
    previous = order[distances.size - 1]
    for node in order:
        length += distance(distances, previous, node)
        previous = node
    return length
