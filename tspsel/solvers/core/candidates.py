"""The few edges at each node that a search considers."""

from typing import NamedTuple

import numpy as np

from tspsel.jit import kernel
from tspsel.problems import Tsp
from tspsel.problems.neighbours import nearest_cities, nearest_in_matrix
from tspsel.solvers.core.quadrants import spread_over_quadrants
from tspsel.solvers.core.space import Space, distance


class Candidates(NamedTuple):
    """Two (nodes, count) tables, each row sorted by length."""

    nodes: np.ndarray
    lengths: np.ndarray


def new_candidates(problem: Tsp, space: Space, count: int) -> Candidates:
    """Cities with coordinates must be numbered along a space-filling curve."""
    count = min(count, problem.size - 1)
    if problem.symmetric:
        nodes = nearest_cities(problem, count).astype(np.int32, order="C")
        if problem.has_coordinates:
            spread_over_quadrants(problem.points, nodes)
    else:
        nodes = np.empty((space.size, count), np.int32)
        nodes[0::2] = 2 * nearest_in_matrix(problem.data.T, count) + 1
        nodes[1::2] = 2 * nearest_in_matrix(problem.data, count)
    candidates = Candidates(nodes, np.empty(nodes.shape, np.int64))
    _measure_and_sort(space, candidates)
    return candidates


@kernel
def _measure_and_sort(space: Space, candidates: Candidates) -> None:
    nodes, lengths = candidates
    for node in range(space.size):
        for column in range(nodes.shape[1]):
            other = nodes[node, column]
            length = distance(space, node, other)
            place = column
            while place > 0 and lengths[node, place - 1] > length:
                nodes[node, place], lengths[node, place] = nodes[node, place - 1], lengths[node, place - 1]
                place -= 1
            nodes[node, place], lengths[node, place] = other, length
