"""Starting tours."""

import numpy as np

from tspsel.jit import inline, kernel
from tspsel.solvers.core.candidates import Candidates
from tspsel.solvers.core.chance import below
from tspsel.solvers.core.draft import Tour, write
from tspsel.solvers.core.lin_kernighan import GAINED, Optimiser, wake
from tspsel.solvers.core.space import DIRECTED, Space, distance, tour_length

_LOOK_AROUND = 24


@kernel
def begin_tour(
    space: Space,
    candidates: Candidates,
    optimiser: Optimiser,
    tour: Tour,
    rng: np.ndarray,
    stray_percent: int,
    ring: np.ndarray,
) -> int:
    """Makes a fresh tour with all of its nodes awake for `descend`, and returns its length."""
    _wander(space, candidates, rng, stray_percent, optimiser.buffer, ring)
    write(tour, 0, optimiser.buffer)
    for node in tour.order:
        wake(optimiser, node)
    optimiser.counters[GAINED] = 0
    return tour_length(space, tour.order)


@inline
def _wander(
    space: Space,
    candidates: Candidates,
    rng: np.ndarray,
    stray_percent: int,
    order: np.ndarray,
    ring: np.ndarray,
) -> None:
    """Fills `order` with a nearest-neighbour tour from a random node, passing over a share of neighbours.

    `ring` is (nodes, 2) scratch: the unvisited nodes before and after each one in number, or -1 once visited.
    """
    size = space.size
    for node in range(size):
        ring[node, 0], ring[node, 1] = (node - 1) % size, (node + 1) % size
    node = below(rng, size)
    for place in range(size):
        order[place] = node
        before, after = ring[node, 0], ring[node, 1]
        ring[before, 1], ring[after, 0] = after, before
        ring[node, 0] = -1
        if space.metric == DIRECTED and place % 2 == 0:
            node ^= 1
        elif place < size - 1:
            chosen = _open_candidate(candidates, ring, rng, stray_percent, node)
            node = chosen if chosen >= 0 else _nearest_in_ring(space, ring, node, before, after)


@inline
def _open_candidate(candidates: Candidates, ring: np.ndarray, rng: np.ndarray, stray_percent: int, node: int) -> int:
    chosen = -1
    for other in candidates.nodes[node]:
        if ring[other, 0] >= 0:
            chosen = other
            if below(rng, 100) >= stray_percent:
                break
    return chosen


@inline
def _nearest_in_ring(space: Space, ring: np.ndarray, node: int, before: int, after: int) -> int:
    """Nodes that are close in number are close in space, so a short look around finds a near one."""
    nearest, least = before, 2 * space.prohibitive
    for side in range(2):
        other = after if side else before
        for _ in range(_LOOK_AROUND):
            length = distance(space, node, other)
            if length < least:
                nearest, least = other, length
            other = ring[other, side]
    return nearest
