"""The random-walk positional encoding (Dwivedi et al. 2022), without powers of a matrix.

The chance of being back after a + b steps sums, over all nodes, the chance of being there after a steps and
that of coming home from there in b. Both halves are short walks, which reach few nodes.
"""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, kernel


class _Edges(NamedTuple):
    """Each node's edges are those from `starts[node]` up to `starts[node + 1]`."""

    starts: np.ndarray
    ends: np.ndarray
    chances: np.ndarray


class _Walk(NamedTuple):
    """For each number of steps, the chance at every node and the list of nodes reached."""

    chance: np.ndarray
    reached: np.ndarray
    counts: np.ndarray


def return_probabilities(neighbours: np.ndarray, weights: np.ndarray, steps: int) -> np.ndarray:
    """(n, steps): the chance that a walk along weighted edges is back at its start after 1, 2, ... steps."""
    size = len(neighbours)
    encoding = np.zeros((size, steps), np.float32)
    forwards, backwards = (
        _Edges(np.zeros(size + 2, np.uint32), np.empty(neighbours.size, np.uint32), np.empty(neighbours.size))
        for _ in range(2)
    )
    outward, homeward = (
        _Walk(
            np.zeros((length + 1, size)),
            np.empty((length + 1, size + 1), np.uint32),
            np.zeros(length + 1, np.int64),
        )
        for length in (steps // 2, max(steps - 1, 0) // 2)
    )
    if steps:
        _encode(neighbours, weights, forwards, backwards, outward, homeward, encoding)
    return encoding


@kernel
def _encode(
    neighbours: np.ndarray,
    weights: np.ndarray,
    forwards: _Edges,
    backwards: _Edges,
    outward: _Walk,
    homeward: _Walk,
    encoding: np.ndarray,
) -> None:
    _list_edges(neighbours, weights, forwards)
    _reverse(forwards, backwards, len(neighbours))
    for node in range(len(neighbours)):
        _spread(forwards, outward, node)
        _spread(backwards, homeward, node)
        for before in range(encoding.shape[1]):
            encoding[node, before] = _meet(forwards, outward, (before + 1) // 2, homeward, before // 2)
        _clear(outward)
        _clear(homeward)


@inline
def _list_edges(neighbours: np.ndarray, weights: np.ndarray, edges: _Edges) -> None:
    count = 0
    for node in range(len(neighbours)):
        total = 0.0
        for weight in weights[node]:
            total += weight
        for column in range(neighbours.shape[1]):
            if weights[node, column] > 0:
                edges.ends[count], edges.chances[count] = (
                    neighbours[node, column],
                    weights[node, column] / total,
                )
                count += 1
        edges.starts[node + 1] = count


@inline
def _reverse(edges: _Edges, into: _Edges, size: int) -> None:
    """A counting sort by end. Starts are counted two places on, and arrive in their own while they are used."""
    for edge in range(edges.starts[size]):
        into.starts[edges.ends[edge] + 2] += 1
    for node in range(size):
        into.starts[node + 2] += into.starts[node + 1]
    for node in range(size):
        for edge in range(edges.starts[node], edges.starts[node + 1]):
            place = into.starts[edges.ends[edge] + 1]
            into.starts[edges.ends[edge] + 1] += 1
            into.ends[place], into.chances[place] = node, edges.chances[edge]


@inline
def _spread(edges: _Edges, walk: _Walk, start: int) -> None:
    walk.chance[0, start], walk.reached[0, 0], walk.counts[0] = 1.0, start, 1
    for steps in range(1, len(walk.counts)):
        chance, reached, count = walk.chance[steps], walk.reached[steps], 0
        for node in walk.reached[steps - 1, : walk.counts[steps - 1]]:
            here = walk.chance[steps - 1, node]
            for edge in range(edges.starts[node], edges.starts[node + 1]):
                end = edges.ends[edge]
                reached[count] = end
                count += chance[end] == 0
                chance[end] += here * edges.chances[edge]
        walk.counts[steps] = count


@inline
def _meet(edges: _Edges, outward: _Walk, out: int, homeward: _Walk, home: int) -> float:
    """The chance of `out` steps away, one more step, and `home` steps back."""
    total, coming_home = 0.0, homeward.chance[home]
    for node in outward.reached[out, : outward.counts[out]]:
        onward = 0.0
        for edge in range(edges.starts[node], edges.starts[node + 1]):
            onward += edges.chances[edge] * coming_home[edges.ends[edge]]
        total += outward.chance[out, node] * onward
    return total


@inline
def _clear(walk: _Walk) -> None:
    for steps in range(len(walk.counts)):
        for node in walk.reached[steps, : walk.counts[steps]]:
            walk.chance[steps, node] = 0.0
