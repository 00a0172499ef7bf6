"""The outer loop: kick the tour with a double bridge, repair it, and keep the result unless it is worse."""

import sys
from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, int64, kernel
from tspsel.problems import Tsp
from tspsel.solvers.contract import Search
from tspsel.solvers.core.candidates import Candidates
from tspsel.solvers.core.clusters import find_clusters
from tspsel.solvers.core.context import SearchContext
from tspsel.solvers.core.distances import DIRECTED, Distances, distance
from tspsel.solvers.core.lin_kernighan import EFFORT, GAINED, REWRITES, Optimiser, apply_path, descend, new_optimiser
from tspsel.solvers.core.rng import random_below
from tspsel.solvers.core.segments import Tour, View, node_at, offset_of, write

_NEIGHBOURS = 10
_BREADTH = (5, 3, 2)
_WALK_STEPS = 30
_KICKS_BETWEEN_REPORTS = 1000


class KickState(NamedTuple):
    tour: Tour
    saved: np.ndarray
    """The tour's order before the last kick."""


def chained_lin_kernighan(problem: Tsp, search: Search, depth: int, kicks: int, compensated: bool) -> None:
    context = SearchContext(problem, search, _NEIGHBOURS)
    distances, candidates, size = context.distances, context.candidates, context.distances.size
    optimiser = new_optimiser(size, _BREADTH, depth, find_clusters(candidates) if compensated else None)
    state = KickState(Tour(np.empty(size, np.int32), np.empty(size, np.int32)), np.empty(size, np.int32))
    # A report takes time in proportion to the size, so large problems report several improvements at once.
    fewest_kicks = min(1 + size // 200, _KICKS_BETWEEN_REPORTS)

    def report(length: int) -> None:
        search.report_effort(optimiser.counters[EFFORT])
        context.report_if_better(state.tour.order, length)

    kicks_left = sys.maxsize if kicks < 0 else kicks
    while True:
        for length in context.new_tour(optimiser, state.tour, skip_percent=0):
            report(length)
        state.saved[:] = state.tour.order
        stalled = 0
        while stalled < 10 * size and kicks_left:
            most = min(kicks_left, _KICKS_BETWEEN_REPORTS)
            made, gain = _kick_and_repair(distances, candidates, optimiser, state, context.rng, fewest_kicks, most)
            length, kicks_left, stalled = length - gain, kicks_left - made, 0 if gain else stalled + made
            report(length)
        if not kicks_left:
            return


@kernel
def _kick_and_repair(
    distances: Distances,
    candidates: Candidates,
    optimiser: Optimiser,
    state: KickState,
    rng: np.ndarray,
    fewest: int,
    most: int,
) -> tuple[int, int]:
    """Makes `most` kicks, or stops at any gain once `fewest` are made. Returns the number of kicks and the gain."""
    counters = optimiser.counters
    made = gain = 0
    while made < most and (made < fewest or gain == 0):
        made += 1
        counters[GAINED] = counters[REWRITES] = 0
        _double_bridge(distances, candidates, optimiser, state.tour, rng)
        descend(distances, candidates, optimiser, state.tour, int64(2**62))
        accepted = counters[GAINED] >= 0
        gain += max(counters[GAINED], 0)
        for row in range(counters[REWRITES]):
            start, end = optimiser.rewrites[row, 0], optimiser.rewrites[row, 0] + optimiser.rewrites[row, 1]
            _keep_or_undo(state, start, min(end, distances.size), accepted)
            _keep_or_undo(state, 0, max(end - distances.size, 0), accepted)
    return made, gain


@inline
def _keep_or_undo(state: KickState, start: int, end: int, accepted: bool) -> None:
    if accepted:
        source, target = state.tour.order[start:end], state.saved[start:end]
        for index in range(len(source)):
            target[index] = source[index]
    else:
        write(state.tour, start, state.saved[start:end])


@inline
def _double_bridge(
    distances: Distances, candidates: Candidates, optimiser: Optimiser, tour: Tour, rng: np.ndarray
) -> None:
    """Cuts four edges that are near each other, and reorders the segments A B C D as A D C B."""
    anchor, last = random_below(rng, distances.size), distances.size - 1
    view = View(int64(tour.position[anchor]), 1, distances.size)
    directed = distances.metric == DIRECTED
    # Only edges between different cities may be cut. The view is turned so that they follow odd offsets.
    if directed and node_at(tour, view, 1) != anchor ^ 1:
        view = View(view.origin, -1, distances.size)
    first = offset_of(tour, view, _random_walk(candidates, rng, anchor)) | directed
    second = offset_of(tour, view, _random_walk(candidates, rng, anchor)) | directed
    third = offset_of(tour, view, _random_walk(candidates, rng, anchor)) | directed
    a, c = min(first, second, third), max(first, second, third)
    b = first + second + third - a - c
    if not a < b < c < last:
        return
    path = optimiser.paths[-1]
    path[0, 0] = 4
    path[1, 0], path[1, 1], path[2, 0], path[2, 1] = 0, a, c + 1, last
    path[3, 0], path[3, 1], path[4, 0], path[4, 1] = b + 1, c, a + 1, b
    gain = 0
    for segment in range(1, 5):
        end, old_next, new_next = path[segment, 1], (path[segment, 1] + 1) % distances.size, path[segment % 4 + 1, 0]
        node = node_at(tour, view, end)
        gain += distance(distances, node, node_at(tour, view, old_next))
        gain -= distance(distances, node, node_at(tour, view, new_next))
    apply_path(optimiser, tour, view, path, gain)


@inline
def _random_walk(candidates: Candidates, rng: np.ndarray, node: int) -> int:
    for _ in range(_WALK_STEPS):
        node = candidates.nodes[node, random_below(rng, candidates.nodes.shape[1])]
    return node
