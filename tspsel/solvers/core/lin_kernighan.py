"""Lin-Kernighan local search: a chain of edge exchanges grows while its running gain stays positive.

Each move of the chain is a 2-opt flip, or a splice, which is a three-edge exchange that generalises Or-opt. The names
follow Lin and Kernighan (1973). t1 is the anchor and t2 the loose end. The edges (t2, t3) and (t4, t5) are added, and
(t3, t4) and (t5, t6) are dropped. `at3` is the offset of t3, and so on.
"""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, int64, kernel, step
from tspsel.solvers.core.candidates import Candidates
from tspsel.solvers.core.clusters import Clusters, cluster_distance, new_clusters
from tspsel.solvers.core.distances import DIRECTED, Distances, distance
from tspsel.solvers.core.segments import (
    Tour,
    View,
    commit,
    copy_path,
    flip_after,
    heading,
    loose_end,
    node_at,
    offset_of,
    segment_of,
)

# Columns of a move. T5 is -1 for a flip. Moves are tried in order of RANK.
_RANK, _GAIN, _CLOSED_GAIN, _T3, _T5, _T6 = range(6)
# Entries of `Optimiser.counters`.
QUEUE_HEAD, QUEUED, EFFORT, GAINED, REWRITES = range(5)


class Optimiser(NamedTuple):
    breadth: np.ndarray
    """How many alternatives are tried at each depth. Its length is the greatest depth."""
    moves: np.ndarray
    untried: np.ndarray
    paths: np.ndarray
    """The path of segments at each depth. The last entry holds the best path found."""
    queue: np.ndarray
    """A circular queue of the active nodes. The other nodes have their don't-look bit set."""
    active: np.ndarray
    buffer: np.ndarray
    rewrites: np.ndarray
    """The (start, count) of each range of positions written, so that callers can undo the changes."""
    counters: np.ndarray
    clusters: Clusters
    """The clusters for cluster compensation. They are empty if it is not used."""


def new_optimiser(size: int, breadth: tuple[int, ...], depth: int, clusters: Clusters | None = None) -> Optimiser:
    widths = np.ones(depth, np.int64)
    widths[: len(breadth)] = breadth[:depth]
    return Optimiser(
        breadth=widths,
        moves=np.empty((depth, widths.max(), 6), np.int64),
        untried=np.empty(depth, np.int64),
        paths=np.empty((depth + 2, 2 * depth + 6, 2), np.int64),
        queue=np.empty(size, np.int32),
        active=np.zeros(size, np.bool_),
        buffer=np.empty(size, np.int32),
        rewrites=np.empty((64, 2), np.int64),
        counters=np.zeros(5, np.int64),
        clusters=clusters or new_clusters(0),
    )


@inline
def activate(optimiser: Optimiser, node: int) -> None:
    if not optimiser.active[node]:
        counters = optimiser.counters
        optimiser.active[node] = True
        optimiser.queue[(counters[QUEUE_HEAD] + counters[QUEUED]) % len(optimiser.queue)] = node
        counters[QUEUED] += 1


@kernel
def descend(distances: Distances, candidates: Candidates, optimiser: Optimiser, tour: Tour, most_nodes: int) -> bool:
    """Improves the tour from up to `most_nodes` active nodes. Returns whether no active node is left."""
    counters = optimiser.counters
    for _ in range(most_nodes):
        if counters[QUEUED] == 0:
            break
        t1 = optimiser.queue[counters[QUEUE_HEAD]]
        counters[QUEUE_HEAD] = (counters[QUEUE_HEAD] + 1) % distances.size
        counters[QUEUED] -= 1
        optimiser.active[t1] = False
        for direction in range(-1, 2, 2):
            view = View(int64(tour.position[t1]), direction, distances.size)
            gain = _best_chain(distances, candidates, optimiser, tour, view)
            if gain > 0:
                apply_path(optimiser, tour, view, optimiser.paths[-1], gain)
                break
    return counters[QUEUED] == 0


@step
def apply_path(optimiser: Optimiser, tour: Tour, view: View, path: np.ndarray, gain: int) -> None:
    """Writes a path of segments into the tour, and activates the nodes whose edges changed."""
    counters = optimiser.counters
    for segment in range(1, path[0, 0] + 1):
        activate(optimiser, node_at(tour, view, path[segment, 0]))
        activate(optimiser, node_at(tour, view, path[segment, 1]))
    start, count = commit(tour, view, path, optimiser.buffer)
    if counters[REWRITES] == len(optimiser.rewrites):
        counters[REWRITES], start, count = 0, 0, view.size
    optimiser.rewrites[counters[REWRITES], 0], optimiser.rewrites[counters[REWRITES], 1] = start, count
    counters[REWRITES] += 1
    counters[GAINED] += gain


@inline
def _best_chain(distances: Distances, candidates: Candidates, optimiser: Optimiser, tour: Tour, view: View) -> int:
    """Backtracks until a chain closes with a gain, follows that chain to its end, and returns its best gain."""
    paths, untried = optimiser.paths, optimiser.untried
    paths[0, 0, 0], paths[0, 1, 0], paths[0, 1, 1] = 1, 0, view.size - 1
    gain = distance(distances, node_at(tour, view, 0), node_at(tour, view, view.size - 1))
    best = depth = 0
    while True:
        if depth < len(untried):
            _list_moves(distances, candidates, optimiser, tour, view, depth, gain, best)
        while depth == len(untried) or untried[depth] == 0:
            if best > 0 or depth == 0:
                return best
            depth -= 1
        untried[depth] -= 1
        move = optimiser.moves[depth, untried[depth]]
        depth += 1
        copy_path(paths[depth - 1], paths[depth])
        optimiser.counters[EFFORT] += _apply_move(paths[depth], move)
        gain = move[_GAIN]
        if move[_CLOSED_GAIN] > best:
            best = move[_CLOSED_GAIN]
            copy_path(paths[depth], paths[-1])


@inline
def _list_moves(
    distances: Distances,
    candidates: Candidates,
    optimiser: Optimiser,
    tour: Tour,
    view: View,
    depth: int,
    gain: int,
    best: int,
) -> None:
    """Lists the most promising next moves, worst first. A chain never restores a dropped edge or drops an added one."""
    path = optimiser.paths[depth]
    optimiser.untried[depth] = 0
    at2 = loose_end(path)
    t1, t2 = node_at(tour, view, 0), node_at(tour, view, at2)
    for column in range(candidates.nodes.shape[1]):
        t3 = candidates.nodes[t2, column]
        open_gain = gain - candidates.lengths[t2, column]
        if open_gain <= best:
            break
        at3 = offset_of(tour, view, t3)
        if at3 == 0 or abs(at3 - at2) == 1:
            continue
        segment = segment_of(path, at3)
        if at3 != path[segment, 1] and distances.metric != DIRECTED:
            t4 = node_at(tour, view, at3 + heading(path, segment))
            flip_gain = open_gain + distance(distances, t3, t4)
            if flip_gain - cluster_distance(optimiser.clusters, t4, t1) > best:
                _keep_move(optimiser, depth, flip_gain, flip_gain - distance(distances, t4, t1), best, at3, -1, -1)
        if at3 != path[segment, 0] and (depth == 0 or distances.metric == DIRECTED):
            _list_splices(distances, candidates, optimiser, tour, view, depth, open_gain, best, at3, segment)


@inline
def _list_splices(
    distances: Distances,
    candidates: Candidates,
    optimiser: Optimiser,
    tour: Tour,
    view: View,
    depth: int,
    gain: int,
    best: int,
    at3: int,
    segment3: int,
) -> None:
    """Dropping t3's other edge detaches the loop from t3 to t2. This lists the ways to splice that loop back in."""
    path = optimiser.paths[depth]
    at4 = at3 - heading(path, segment3)
    t1, t4 = node_at(tour, view, 0), node_at(tour, view, at4)
    gain += distance(distances, node_at(tour, view, at3), t4)
    for column in range(candidates.nodes.shape[1]):
        t5 = candidates.nodes[t4, column]
        open_gain = gain - candidates.lengths[t4, column]
        if open_gain <= best:
            break
        at5 = offset_of(tour, view, t5)
        segment = segment_of(path, at5)
        in_loop = segment > segment3 or (segment == segment3 and (at5 - at3) * heading(path, segment) > 0)
        if not in_loop or abs(at5 - at4) == 1:
            continue
        for at6 in range(at5 - 1, at5 + 2, 2):
            if (at6 - path[segment, 0]) * (at6 - path[segment, 1]) <= 0:
                t6 = node_at(tour, view, at6)
                splice_gain = open_gain + distance(distances, t5, t6)
                if splice_gain - cluster_distance(optimiser.clusters, t6, t1) > best:
                    closed_gain = splice_gain - distance(distances, t6, t1)
                    _keep_move(optimiser, depth, splice_gain, closed_gain, best, at3, at5, at6)


@inline
def _keep_move(
    optimiser: Optimiser, depth: int, gain: int, closed_gain: int, best: int, at3: int, at5: int, at6: int
) -> None:
    """Keeps a move if it is among the best few. One that already closes with a new best gain ranks first."""
    moves, count = optimiser.moves[depth], optimiser.untried[depth]
    rank = closed_gain + 2**61 if closed_gain > best else gain
    if count < optimiser.breadth[depth]:
        optimiser.untried[depth] += 1
        place = count
        while place > 0 and moves[place - 1, _RANK] >= rank:
            for column in range(6):
                moves[place, column] = moves[place - 1, column]
            place -= 1
    elif rank > moves[0, _RANK]:
        place = 0
        while place + 1 < count and moves[place + 1, _RANK] < rank:
            for column in range(6):
                moves[place, column] = moves[place + 1, column]
            place += 1
    else:
        return
    moves[place, _RANK], moves[place, _GAIN], moves[place, _CLOSED_GAIN] = rank, gain, closed_gain
    moves[place, _T3], moves[place, _T5], moves[place, _T6] = at3, at5, at6


@inline
def _apply_move(path: np.ndarray, move: np.ndarray) -> int:
    """Applies a move as flips, and returns how many edges it exchanges."""
    at3, at5, at6 = move[_T3], move[_T5], move[_T6]
    if at5 < 0:
        flip_after(path, at3)
        return 1
    at4 = at3 - heading(path, segment_of(path, at3))
    if at6 - at5 == heading(path, segment_of(path, at5)):  # t4 t3..t5 t6..t2 becomes t4 t5..t3 t2..t6.
        flip_after(path, at4)
        flip_after(path, at6)
        flip_after(path, at4)
        flip_after(path, at3)
    else:  # t4 t3..t6 t5..t2 becomes t4 t5..t2 t3..t6.
        at2 = loose_end(path)
        flip_after(path, at6)
        flip_after(path, at4)
        flip_after(path, at2)
    return 2
