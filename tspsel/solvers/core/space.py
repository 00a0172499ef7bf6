"""Any problem as a symmetric one with whole-number distances, computed on demand.

An asymmetric problem gets two nodes a city: 2c to arrive at and 2c + 1 to leave from. The edge between them is
too good to drop, and edges between two of a kind are too bad to take (Jonker and Volgenant 1983).
"""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, step
from tspsel.problems import Tsp
from tspsel.problems.metrics import Metric, measure
from tspsel.solvers.reductions import integer_scale, ready_to_scale

PLANE, MATRIX, DIRECTED = int(Metric.EUC_2D), int(Metric.EXPLICIT), -1
_measure = inline(measure)


class Space(NamedTuple):
    size: int
    """Nodes, which for a directed problem is twice the cities."""
    metric: int
    points: np.ndarray
    matrix: np.ndarray
    scale: float
    prohibitive: int
    """More than any move can gain."""


def new_space(problem: Tsp) -> Space:
    longest = 2**50 // problem.size  # Keeps a tour of prohibitive edges within 64 bits.
    problem = ready_to_scale(problem, longest)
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
    return Space(size, metric, np.ascontiguousarray(points), matrix, scale, 1024 * longest)


def cities_of(space: Space, tour: np.ndarray) -> np.ndarray:
    """A tour of nodes as a tour of cities, in the direction of travel."""
    if space.metric != DIRECTED:
        return tour
    first = int(np.argmin(tour))
    forwards = tour[(first + 1) % len(tour)] == 1
    return (tour if forwards else tour[::-1])[::2] // 2


@inline
def distance(space: Space, a: int, b: int) -> int:
    points = space.points
    if space.metric == PLANE:
        return int(_measure(PLANE, points[a, 0], points[a, 1], 0.0, points[b, 0], points[b, 1], 0.0))
    if space.metric == MATRIX:
        return space.matrix[a, b]
    if space.metric == DIRECTED:
        if a ^ b == 1:
            return -space.prohibitive
        if (a ^ b) & 1 == 0:
            return space.prohibitive
        return space.matrix[a >> 1, b >> 1] if a & 1 else space.matrix[b >> 1, a >> 1]
    return _scaled_measure(
        space.metric,
        space.scale,
        points[a, 0],
        points[a, 1],
        points[a, 2],
        points[b, 0],
        points[b, 1],
        points[b, 2],
    )


@step
def _scaled_measure(metric: int, scale: float, ax: float, ay: float, az: float, bx: float, by: float, bz: float) -> int:
    return int(_measure(metric, ax, ay, az, bx, by, bz) * scale + 0.5)


@step
def tour_length(space: Space, order: np.ndarray) -> int:
    length = 0
    previous = order[space.size - 1]
    for node in order:
        length += distance(space, previous, node)
        previous = node
    return length
