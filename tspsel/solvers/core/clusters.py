"""Cluster distance (Neto 1999) is the longest edge on the spanning-tree path between two nodes.

Every path between the two nodes has an edge at least that long, so a chain with a smaller gain is given up early.
"""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, int64, kernel
from tspsel.solvers.core.candidates import Candidates

_NEVER = 2**62


class Clusters(NamedTuple):
    """The union-find forest of Kruskal's algorithm, without path compression. Its depth is logarithmic."""

    parent: np.ndarray
    joined_at: np.ndarray
    """The step of the algorithm at which a node was put under its parent. It increases towards the root."""
    length: np.ndarray
    """The length of the edge that was added at that step."""


def new_clusters(size: int) -> Clusters:
    return Clusters(np.arange(size, dtype=np.int32), np.full(size, _NEVER), np.zeros(size, np.int64))


def find_clusters(candidates: Candidates) -> Clusters:
    clusters = new_clusters(len(candidates.nodes))
    _kruskal(candidates, np.argsort(candidates.lengths, axis=None), clusters, np.ones(len(candidates.nodes), np.int32))
    return clusters


@kernel
def _kruskal(candidates: Candidates, edges: np.ndarray, clusters: Clusters, sizes: np.ndarray) -> None:
    for moment, edge in enumerate(edges):
        node, column = divmod(edge, candidates.nodes.shape[1])
        small, large = _root(clusters, node), _root(clusters, int64(candidates.nodes[node, column]))
        if small != large:
            if sizes[small] > sizes[large]:
                small, large = large, small
            clusters.parent[small], clusters.joined_at[small] = large, moment
            clusters.length[small] = candidates.lengths[node, column]
            sizes[large] += sizes[small]


@inline
def _root(clusters: Clusters, node: int) -> int:
    while clusters.parent[node] != node:
        node = clusters.parent[node]
    return node


@inline
def cluster_distance(clusters: Clusters, a: int, b: int) -> int:
    """Returns 0 if `clusters` is empty, or if the candidate edges do not connect the two nodes."""
    longest = 0
    while len(clusters.parent) and a != b:
        if clusters.joined_at[a] > clusters.joined_at[b]:
            a, b = b, a
        if clusters.joined_at[a] == _NEVER:
            return 0
        a, longest = clusters.parent[a], clusters.length[a]
    return longest
