"""Builds starting tours by a randomised nearest-neighbour heuristic."""

import numpy as np

from tspsel.jit import inline, kernel
from tspsel.solvers.core.candidates import Candidates
from tspsel.solvers.core.distances import DIRECTED, Distances, distance, tour_length
from tspsel.solvers.core.lin_kernighan import GAINED, Optimiser, activate
from tspsel.solvers.core.rng import random_below
from tspsel.solvers.core.segments import Tour, write

_SCAN_LENGTH = 24


@kernel
def construct_tour(
    distances: Distances,
    candidates: Candidates,
    optimiser: Optimiser,
    tour: Tour,
    rng: np.ndarray,
    skip_percent: int,
    unvisited: np.ndarray,
) -> int:
    """Builds a new tour, makes all of its nodes active for `descend`, and returns its length."""
    _nearest_neighbour_tour(distances, candidates, rng, skip_percent, optimiser.buffer, unvisited)
    write(tour, 0, optimiser.buffer)
    for node in tour.order:
        activate(optimiser, node)
    optimiser.counters[GAINED] = 0
    return tour_length(distances, tour.order)


@inline
def _nearest_neighbour_tour(
    distances: Distances,
    candidates: Candidates,
    rng: np.ndarray,
    skip_percent: int,
    order: np.ndarray,
    unvisited: np.ndarray,
) -> None:
    """Fills `order` with a nearest-neighbour tour from a random node, skipping `skip_percent` of the neighbours.

    `unvisited` is a (nodes, 2) buffer for a circular linked list. Each row holds the previous and the next unvisited
    node by number, or starts with -1 once its node is visited.
    """
    size = distances.size
    for node in range(size):
        unvisited[node, 0], unvisited[node, 1] = (node - 1) % size, (node + 1) % size
    node = random_below(rng, size)
    for place in range(size):
        order[place] = node
        before, after = unvisited[node, 0], unvisited[node, 1]
        unvisited[before, 1], unvisited[after, 0] = after, before
        unvisited[node, 0] = -1
        if distances.metric == DIRECTED and place % 2 == 0:
            node ^= 1
        elif place < size - 1:
            chosen = _unvisited_candidate(candidates, unvisited, rng, skip_percent, node)
            node = chosen if chosen >= 0 else _nearest_unvisited(distances, unvisited, node, before, after)


@inline
def _unvisited_candidate(
    candidates: Candidates, unvisited: np.ndarray, rng: np.ndarray, skip_percent: int, node: int
) -> int:
    chosen = -1
    for other in candidates.nodes[node]:
        if unvisited[other, 0] >= 0:
            chosen = other
            if random_below(rng, 100) >= skip_percent:
                break
    return chosen


@inline
def _nearest_unvisited(distances: Distances, unvisited: np.ndarray, node: int, before: int, after: int) -> int:
    """Scans the unvisited nodes with the closest numbers. They are usually close in space as well."""
    nearest, least = before, 2 * distances.prohibitive
    for side in range(2):
        other = after if side else before
        for _ in range(_SCAN_LENGTH):
            length = distance(distances, node, other)
            if length < least:
                nearest, least = other, length
            other = unvisited[other, side]
    return nearest
