"""Spanning trees under node penalties: Held and Karp's bound, and Helsgaun's alpha-nearness.

A tour is a spanning tree plus one edge in which every node has degree 2. Adding a penalty to all edges at a node
changes every tour alike, but not every tree, so penalties can push the cheapest tree up towards the best tour.
"""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, int64, kernel, uint32

_ROUNDS, _STEP_SIZE, _ASCENT_EDGES = 100, 8.0, 8
_MOMENTUM = 0.7
"""The share of a step's direction that comes from the earlier steps, which damps zigzags."""
_UNSEEN, _IN_TREE = -1, -2


class Tree(NamedTuple):
    order: np.ndarray
    """The nodes, each after its parent."""
    parent: np.ndarray
    """Each node's parent. The root is its own parent."""
    length: np.ndarray
    """The length of the edge to each node's parent, including penalties."""

    @classmethod
    def empty(cls, size: int) -> "Tree":
        return cls(np.empty(size, np.int32), np.zeros(size, np.int32), np.empty(size))

    @property
    def degrees(self) -> np.ndarray:
        below = self.order[1:]
        return np.bincount(np.concatenate([below, self.parent[below]]), minlength=len(self.order))


class Edges(NamedTuple):
    """A connected graph. A node's edges are those from `starts[node]` up to `starts[node + 1]`."""

    starts: np.ndarray
    ends: np.ndarray
    lengths: np.ndarray

    @classmethod
    def between(cls, one: np.ndarray, other: np.ndarray, matrix: np.ndarray) -> "Edges":
        size, one, other = len(matrix), one.astype(np.int64), other.astype(np.int64)
        codes = np.concatenate([one * size + other, other * size + one])[np.tile(one != other, 2)]
        origins, ends = np.divmod(np.unique(codes), size)
        starts = np.searchsorted(origins, np.arange(size + 1))
        return cls(starts.astype(np.uint32), ends.astype(np.uint32), matrix[origins, ends])


def spanning_tree(matrix: np.ndarray, penalties: np.ndarray) -> Tree:
    """The minimum spanning tree of a symmetric matrix, under these node penalties."""
    tree = Tree.empty(len(matrix))
    _dense_prim(matrix, penalties, tree)
    return tree


def lower_bound(matrix: np.ndarray, penalties: np.ndarray, tree: Tree) -> float:
    """No tour is shorter than the cheapest tree plus the second-shortest edge of any leaf, minus the penalties."""
    leaves = np.flatnonzero(tree.degrees == 1)
    rows = matrix[leaves] + penalties[leaves, None] + penalties
    rows[np.arange(len(leaves)), leaves] = np.inf
    return float(tree.length[tree.order[1:]].sum() + np.partition(rows, 1, axis=1)[:, 1].max() - 2 * penalties.sum())


def alpha_nearness(matrix: np.ndarray, penalties: np.ndarray, tree: Tree) -> np.ndarray:
    """For each edge, by how much the cheapest tree grows if it must hold that edge. Infinite on the diagonal."""
    alpha = np.empty(matrix.shape)
    _alpha(matrix, penalties, tree, alpha, np.empty(len(matrix)), np.full(len(matrix), -1))
    return alpha


def least_in_rows(table: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's `count` least entries, least first. Ties go to the earlier column."""
    columns = np.zeros((len(table), count), np.int32)
    _least(table, np.empty(count), columns)
    return columns


def ascend(matrix: np.ndarray, tree: Tree, alpha: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Finds penalties that raise the bound, by subgradient steps towards the length of a known tour.

    `after` holds each node's successor in that tour. The ascent uses only the edges of the tour, those of the tree
    without penalties, and each node's few alpha-nearest edges.
    """
    size, nodes, count = len(matrix), np.arange(len(matrix)), min(_ASCENT_EDGES, len(matrix) - 1)
    one = np.concatenate([nodes, nodes, nodes.repeat(count)])
    edges = Edges.between(one, np.concatenate([after, tree.parent, least_in_rows(alpha, count).ravel()]), matrix)
    best, heap = np.zeros(size), _Heap(np.empty(size, np.int32), np.empty(size, np.int32))
    _ascend(edges, matrix[nodes, after].sum(), Tree.empty(size), heap, np.zeros((3, size)), best)
    return best


@kernel
def _least(table: np.ndarray, values: np.ndarray, columns: np.ndarray) -> None:
    for row in range(len(table)):
        values[:] = np.inf
        for column in range(table.shape[1]):
            place, value = len(values) - 1, table[row, column]
            if value < values[place]:
                while place > 0 and values[place - 1] > value:
                    values[place], columns[row, place] = values[place - 1], columns[row, place - 1]
                    place -= 1
                values[place], columns[row, place] = value, column


@kernel
def _dense_prim(matrix: np.ndarray, penalties: np.ndarray, tree: Tree) -> None:
    order, parent, length = tree
    for node in range(len(order)):
        order[node], length[node] = node, np.inf
    for place in range(1, len(order)):
        newest, nearest, least = order[place - 1], place, np.inf
        row = matrix[newest]
        for later in range(place, len(order)):
            node = uint32(order[later])
            candidate = row[node] + penalties[newest] + penalties[node]
            if candidate < length[node]:
                length[node], parent[node] = candidate, newest
            if length[node] < least:
                nearest, least = later, length[node]
        order[place], order[nearest] = order[nearest], order[place]


@kernel
def _alpha(
    matrix: np.ndarray, penalties: np.ndarray, tree: Tree, alpha: np.ndarray, longest: np.ndarray, seen: np.ndarray
) -> None:
    """An edge that is forced into the tree replaces the longest edge on the tree's path between its ends."""
    for node in range(len(matrix)):
        above, longest[node], seen[node] = node, -np.inf, node
        while above != tree.order[0]:
            longest[tree.parent[above]] = max(longest[above], tree.length[above])
            above = tree.parent[above]
            seen[above] = node
        for place in range(1, len(matrix)):
            other = uint32(tree.order[place])
            if seen[other] != node:
                longest[other] = max(longest[uint32(tree.parent[other])], tree.length[other])
        for other in range(len(matrix)):
            alpha[node, other] = max(matrix[node, other] + penalties[node] + penalties[other] - longest[other], 0.0)


class _Heap(NamedTuple):
    """The nodes next to a growing tree, by their distance from it."""

    nodes: np.ndarray
    place: np.ndarray


@kernel
def _ascend(edges: Edges, upper_bound: float, tree: Tree, heap: _Heap, scratch: np.ndarray, best: np.ndarray) -> None:
    penalties, excess, direction = scratch[0], scratch[1], scratch[2]
    highest = -np.inf
    for done in range(_ROUNDS):
        bound, norm = _one_tree(edges, penalties, tree, heap, excess), 0.0
        for node in range(len(best)):
            if bound > highest:
                best[node] = penalties[node]
            direction[node] = (1 - _MOMENTUM) * excess[node] + _MOMENTUM * direction[node]
            norm += excess[node] * excess[node]
        highest = max(highest, bound)
        if norm == 0 or highest >= upper_bound:
            return
        step = _STEP_SIZE * (1 - done / _ROUNDS) ** 2 * (upper_bound - highest) / norm
        for node in range(len(best)):
            penalties[node] += step * direction[node]


@inline
def _one_tree(edges: Edges, penalties: np.ndarray, tree: Tree, heap: _Heap, excess: np.ndarray) -> float:
    """Returns the 1-tree bound under these penalties, and writes each node's degree minus 2 to `excess`."""
    _sparse_prim(edges, penalties, tree, heap)
    excess[:], bound = -2, -2 * penalties[0]
    for node in range(1, len(excess)):
        excess[node] += 1
        excess[tree.parent[node]] += 1
        bound += tree.length[node] - 2 * penalties[node]
    leaf, partner, longest = 0, 0, -np.inf
    for node in range(1, len(excess)):
        if excess[node] == -1:
            second, length = _second_edge(edges, penalties, node, tree.parent[node])
            if longest < length < np.inf:
                leaf, partner, longest = node, second, length
    excess[leaf] += 1
    excess[partner] += 1
    return bound + longest


@inline
def _second_edge(edges: Edges, penalties: np.ndarray, leaf: int, parent: int) -> tuple[int, float]:
    second, least = 0, np.inf
    for edge in range(edges.starts[leaf], edges.starts[leaf + 1]):
        end = edges.ends[edge]
        if end != parent and edges.lengths[edge] + penalties[end] < least:
            second, least = end, edges.lengths[edge] + penalties[end]
    return second, least + penalties[leaf]


@inline
def _sparse_prim(edges: Edges, penalties: np.ndarray, tree: Tree, heap: _Heap) -> None:
    """Prim's algorithm from node 0."""
    heap.place[:], tree.length[:] = _UNSEEN, np.inf
    node, count = uint32(0), 0
    for _ in range(1, len(penalties)):
        heap.place[node] = _IN_TREE
        for edge in range(edges.starts[node], edges.starts[node + 1]):
            end = edges.ends[edge]
            candidate = edges.lengths[edge] + penalties[node] + penalties[end]
            if (heap.place[end] != _IN_TREE) & (candidate < tree.length[end]):
                tree.length[end], tree.parent[end] = candidate, node
                fresh = heap.place[end] == _UNSEEN
                _sift_up(heap, tree.length, end, count if fresh else heap.place[end])
                count += int64(fresh)
        node, count = uint32(heap.nodes[0]), count - 1
        _sift_down(heap, tree.length, heap.nodes[count], count)


@inline
def _sift_up(heap: _Heap, keys: np.ndarray, node: int, place: int) -> None:
    while place > 0 and keys[uint32(heap.nodes[(place - 1) >> 1])] > keys[node]:
        above = heap.nodes[(place - 1) >> 1]
        heap.nodes[place], heap.place[above] = above, place
        place = (place - 1) >> 1
    heap.nodes[place], heap.place[node] = node, place


@inline
def _sift_down(heap: _Heap, keys: np.ndarray, node: int, count: int) -> None:
    """Replaces the root of the heap by `node`, and restores the heap order."""
    place = 0
    while 2 * place + 1 < count:
        left = 2 * place + 1
        child = left + int64(keys[uint32(heap.nodes[min(left + 1, count - 1)])] < keys[uint32(heap.nodes[left])])
        below = heap.nodes[child]
        if keys[below] >= keys[node]:
            break
        heap.nodes[place], heap.place[below] = below, place
        place = child
    heap.nodes[place], heap.place[node] = node, place
