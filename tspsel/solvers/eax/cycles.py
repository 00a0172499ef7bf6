"""Splits the edges on which parents A and B differ into AB-cycles, whose edges alternate between the two."""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, step
from tspsel.solvers.core.rng import random_below
from tspsel.solvers.eax.population import linked


class Cycles(NamedTuple):
    nodes: np.ndarray
    """The cycles end to end. Each begins with an edge of A, so A's edges start at even indices."""
    starts: np.ndarray
    differing: np.ndarray
    unused: np.ndarray
    """(nodes, parent, 2): the far ends of the edges not yet walked, or -1. A single such edge is in entry 0."""
    walk: np.ndarray
    visit: np.ndarray
    """(nodes, parent): the step of the walk that left this node by that parent's edge, or -1."""


def new_cycles(size: int) -> Cycles:
    return Cycles(
        nodes=np.empty(2 * size, np.int32),
        starts=np.zeros(size + 1, np.int32),
        differing=np.empty(size + 1, np.int32),
        unused=np.empty((size, 2, 2), np.int32),
        walk=np.empty(2 * size + 1, np.int32),
        visit=np.empty((size, 2), np.int32),
    )


@step
def find_cycles(cycles: Cycles, a: np.ndarray, b: np.ndarray, rng: np.ndarray, wanted: int) -> int:
    """Finds up to `wanted` cycles by random alternating walks over two parents' links, and returns how many."""
    remaining = _note_differences(cycles, a, b)
    found = 0
    while remaining > 0 and found < wanted:
        pick = random_below(rng, remaining)
        start = cycles.differing[pick]
        if cycles.unused[start, 0, 0] >= 0:
            found = _walk_from(cycles, start, rng, found, wanted)
        else:
            remaining -= 1
            cycles.differing[pick] = cycles.differing[remaining]
    return found


@inline
def _note_differences(cycles: Cycles, a: np.ndarray, b: np.ndarray) -> int:
    count = 0
    for node in range(len(a)):
        cycles.differing[count] = node
        count += (a[node, 0] != b[node, 0]) | (a[node, 1] != b[node, 1])
    for node in cycles.differing[:count]:
        _note_own_edges(cycles, node, 0, a, b)
        _note_own_edges(cycles, node, 1, b, a)
    return count


@inline
def _note_own_edges(cycles: Cycles, node: int, parent: int, own: np.ndarray, other: np.ndarray) -> None:
    low, high = own[node, 0], own[node, 1]
    low_shared, high_shared = linked(other, node, low), linked(other, node, high)
    cycles.unused[node, parent, 0] = high if low_shared else low
    cycles.unused[node, parent, 1] = -1 if low_shared | high_shared else high
    cycles.visit[node, parent] = -1


@inline
def _walk_from(cycles: Cycles, node: int, rng: np.ndarray, found: int, wanted: int) -> int:
    """Walks until it is back at the start. Reaching a node twice by edges of the same parent completes a cycle."""
    walk, visit, unused = cycles.walk, cycles.visit, cycles.unused
    steps = 0
    while True:
        parent = steps & 1
        walk[steps], visit[node, parent] = node, steps
        following = unused[node, parent, random_below(rng, 2) & (unused[node, parent, 1] >= 0)]
        _use(unused, node, parent, following)
        _use(unused, following, parent, node)
        node, steps = following, steps + 1
        earlier = visit[node, steps & 1]
        if earlier >= 0:
            _store_cycle(cycles, earlier, steps, found)
            found, steps = found + 1, earlier
            if steps == 0 or found == wanted:
                return found


@inline
def _use(unused: np.ndarray, node: int, parent: int, other: int) -> None:
    unused[node, parent, 0] += unused[node, parent, 1] - other
    unused[node, parent, 1] = -1


@inline
def _store_cycle(cycles: Cycles, first: int, end: int, cycle: int) -> None:
    start = cycles.starts[cycle]
    cycles.walk[end] = cycles.walk[first]
    shift = first & 1
    for index in range(first, end):
        cycles.nodes[start + index - first] = cycles.walk[index + shift]
        cycles.visit[cycles.walk[index], index & 1] = -1
    cycles.starts[cycle + 1] = start + end - first
