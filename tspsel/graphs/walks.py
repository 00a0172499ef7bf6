"""The random-walk positional encoding (Dwivedi et al. 2022), without powers of a matrix.

The probability of being back after a + b steps is a sum over all nodes: the probability of being at the node after
a steps, times that of returning from it in b steps. Both halves are short walks, which reach few nodes.
"""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, kernel


class _Edges(NamedTuple):
    """Each node's edges are those from `starts[node]` up to `starts[node + 1]`."""

    starts: np.ndarray
    ends: np.ndarray
    probabilities: np.ndarray


class _Walk(NamedTuple):
    """For each number of steps, the probability at every node and the list of nodes reached."""

    probability: np.ndarray
    reached: np.ndarray
    counts: np.ndarray


def return_probabilities(neighbours: np.ndarray, weights: np.ndarray, steps: int) -> np.ndarray:
    """(n, steps): the probability that a walk along weighted edges is back at its start after 1, 2, ... steps."""
    size = len(neighbours)
    encoding = np.zeros((size, steps), np.float32)
    forwards, backwards = (
        _Edges(np.zeros(size + 2, np.uint32), np.empty(neighbours.size, np.uint32), np.empty(neighbours.size))
        for _ in range(2)
    )
    outward, homeward = (
        _Walk(np.zeros((length + 1, size)), np.empty((length + 1, size + 1), np.uint32), np.zeros(length + 1, np.int64))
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
        _propagate(forwards, outward, node)
        _propagate(backwards, homeward, node)
        for column in range(encoding.shape[1]):
            encoding[node, column] = _return_probability(forwards, outward, (column + 1) // 2, homeward, column // 2)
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
                edges.ends[count] = neighbours[node, column]
                edges.probabilities[count] = weights[node, column] / total
                count += 1
        edges.starts[node + 1] = count


@inline
def _reverse(edges: _Edges, into: _Edges, size: int) -> None:
    """A counting sort by end node. Counts are stored two places ahead, so that filling leaves `starts` correct."""
    for edge in range(edges.starts[size]):
        into.starts[edges.ends[edge] + 2] += 1
    for node in range(size):
        into.starts[node + 2] += into.starts[node + 1]
    for node in range(size):
        for edge in range(edges.starts[node], edges.starts[node + 1]):
            place = into.starts[edges.ends[edge] + 1]
            into.starts[edges.ends[edge] + 1] += 1
            into.ends[place], into.probabilities[place] = node, edges.probabilities[edge]


@inline
def _propagate(edges: _Edges, walk: _Walk, start: int) -> None:
    walk.probability[0, start], walk.reached[0, 0], walk.counts[0] = 1.0, start, 1
    for steps in range(1, len(walk.counts)):
        probability, reached, count = walk.probability[steps], walk.reached[steps], 0
        for node in walk.reached[steps - 1, : walk.counts[steps - 1]]:
            here = walk.probability[steps - 1, node]
            for edge in range(edges.starts[node], edges.starts[node + 1]):
                end = edges.ends[edge]
                reached[count] = end
                count += probability[end] == 0
                probability[end] += here * edges.probabilities[edge]
        walk.counts[steps] = count


@inline
def _return_probability(edges: _Edges, outward: _Walk, out: int, homeward: _Walk, home: int) -> float:
    """The probability of returning by a walk of `out` steps, then one more step, then `home` steps."""
    total, coming_home = 0.0, homeward.probability[home]
    for node in outward.reached[out, : outward.counts[out]]:
        onward = 0.0
        for edge in range(edges.starts[node], edges.starts[node + 1]):
            onward += edges.probabilities[edge] * coming_home[edges.ends[edge]]
        total += outward.probability[out, node] * onward
    return total


@inline
def _clear(walk: _Walk) -> None:
    for steps in range(len(walk.counts)):
        for node in walk.reached[steps, : walk.counts[steps]]:
            walk.probability[steps, node] = 0.0
