"""Candidate lists: the few edges at each node that a search considers."""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, kernel
from tspsel.problems import Tsp
from tspsel.problems.neighbours import nearest_cities, nearest_in_matrix
from tspsel.solvers.core.distances import DIRECTED, Distances, distance
from tspsel.solvers.core.quadrants import spread_over_quadrants


class Candidates(NamedTuple):
    """Each node's candidate neighbours and the distances to them, as (nodes, count) tables, nearest first."""

    nodes: np.ndarray
    lengths: np.ndarray


def new_candidates(problem: Tsp, distances: Distances, count: int) -> Candidates:
    """Finds `count` candidates for each node. Cities with coordinates must be numbered along a space-filling curve."""
    count = min(count, problem.size - 1)
    if problem.symmetric:
        nodes = nearest_cities(problem, count).astype(np.int32, order="C")
        if problem.has_coordinates:
            spread_over_quadrants(problem.points, nodes)
    else:
        nodes = np.empty((distances.size, count), np.int32)
        nodes[0::2] = 2 * nearest_in_matrix(problem.data.T, count) + 1
        nodes[1::2] = 2 * nearest_in_matrix(problem.data, count)
    return _measured(distances, nodes)


def candidates_in_place(distances: Distances, count: int) -> Candidates:
    """Finds candidates for the result of `distances_in_place`, in a single pass over the rows of its matrix."""
    size, directed = len(distances.rows), distances.metric == DIRECTED
    nearest = np.zeros((1 + directed, size, count), np.int32)
    _scan(distances.weights, nearest, np.full(nearest.shape, np.inf), np.full((1 + directed, size), np.inf))
    cities = np.argsort(distances.rows).astype(np.int32)[nearest[:, distances.rows]]
    nodes = np.stack([2 * cities[1] + 1, 2 * cities[0]], axis=1) if directed else cities[0]
    return _measured(distances, np.ascontiguousarray(nodes).reshape(distances.size, count))


def _measured(distances: Distances, nodes: np.ndarray) -> Candidates:
    candidates = Candidates(nodes, np.empty(nodes.shape, np.int64))
    _measure_and_sort(distances, candidates)
    return candidates


@kernel
def _scan(weights: np.ndarray, nearest: np.ndarray, least: np.ndarray, farthest: np.ndarray) -> None:
    """Fills `nearest[0]` with the cities that are cheapest to go to, and any `nearest[1]` with those to come from.

    `least` holds their weights, and `farthest` the greatest weight in each list. Ties go to the cities that are
    numbered just after a city, so that equal rows do not all choose the same few.
    """
    size, count = len(weights), nearest.shape[2]
    for origin in range(size):
        for offset in range(1, size):
            other = origin + offset if origin + offset < size else origin + offset - size
            if weights[origin, other] < farthest[0, origin]:
                farthest[0, origin] = _insert(nearest[0, origin], least[0, origin], other, weights[origin, other])
        for other in range(size if len(nearest) == 2 else 0):
            weight, limit = weights[origin, other], farthest[1, other]
            if origin != other and (weight < limit or (weight == limit and 0 < origin - other <= count)):
                farthest[1, other] = _insert(nearest[1, other], least[1, other], origin, weight)


@inline
def _insert(cities: np.ndarray, weights: np.ndarray, city: int, weight: float) -> float:
    """Inserts a city into a sorted list, before any ties, and drops the last city. Returns the new last weight."""
    place = len(cities) - 1
    while place > 0 and weights[place - 1] >= weight:
        cities[place], weights[place] = cities[place - 1], weights[place - 1]
        place -= 1
    cities[place], weights[place] = city, weight
    return weights[len(cities) - 1]


@kernel
def _measure_and_sort(distances: Distances, candidates: Candidates) -> None:
    nodes, lengths = candidates
    for node in range(distances.size):
        for column in range(nodes.shape[1]):
            other = nodes[node, column]
            length = distance(distances, node, other)
            place = column
            while place > 0 and lengths[node, place - 1] > length:
                nodes[node, place], lengths[node, place] = nodes[node, place - 1], lengths[node, place - 1]
                place -= 1
            nodes[node, place], lengths[node, place] = other, length
