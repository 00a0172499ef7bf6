"""Represents a changed tour as a short list of segments of the old one, so that moves are cheap to try at any size.

Nodes are addressed by their offset along the tour, from the anchor (0) round to the anchor's old neighbour (size - 1).
The segments form a path from the anchor to a loose end, and one more edge closes that path to a tour. A path is a
(segments + 1, 2) array. Row 0 holds the count, and each further row a segment's first and last offset.
"""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, step


class Tour(NamedTuple):
    order: np.ndarray
    position: np.ndarray


class View(NamedTuple):
    """How offsets map to positions in the tour."""

    origin: int
    direction: int
    size: int


@inline
def position_at(view: View, offset: int) -> int:
    position = view.origin + view.direction * offset
    return position + view.size * ((position < 0) - (position >= view.size))


@inline
def node_at(tour: Tour, view: View, offset: int) -> int:
    return tour.order[position_at(view, offset)]


@inline
def offset_of(tour: Tour, view: View, node: int) -> int:
    offset = (tour.position[node] - view.origin) * view.direction
    return offset + view.size * (offset < 0)


@inline
def loose_end(path: np.ndarray) -> int:
    return path[path[0, 0], 1]


@inline
def heading(path: np.ndarray, segment: int) -> int:
    """Returns +1 if offsets rise towards the loose end within this segment, and -1 if they fall."""
    return 1 if path[segment, 0] <= path[segment, 1] else -1


@inline
def segment_of(path: np.ndarray, offset: int) -> int:
    found = 0
    for segment in range(1, path[0, 0] + 1):
        found = segment if (offset - path[segment, 0]) * (offset - path[segment, 1]) <= 0 else found
    return found


@inline
def copy_path(source: np.ndarray, target: np.ndarray) -> None:
    for row in range(source[0, 0] + 1):
        target[row, 0], target[row, 1] = source[row, 0], source[row, 1]


@step
def flip_after(path: np.ndarray, offset: int) -> None:
    """Joins the loose end to the node at `offset`. That node's old successor becomes the loose end."""
    segment, count = segment_of(path, offset), path[0, 0]
    last, following = path[segment, 1], offset + heading(path, segment)
    for swap in range((count - segment + 1) // 2):
        low, high = segment + 1 + swap, count - swap
        reversed_low = path[low, 1], path[low, 0]
        path[low, 0], path[low, 1] = path[high, 1], path[high, 0]
        path[high, 0], path[high, 1] = reversed_low
    if offset != last:
        path[segment, 1] = offset
        path[count + 1, 0], path[count + 1, 1] = last, following
        path[0, 0] = count + 1


@step
def commit(tour: Tour, view: View, path: np.ndarray, buffer: np.ndarray) -> tuple[int, int]:
    """Writes the path into the tour, moving all but its longest segment. Returns the (start, count) of the rewrite."""
    count, longest = path[0, 0], 1
    for segment in range(2, count + 1):
        if abs(path[segment, 1] - path[segment, 0]) > abs(path[longest, 1] - path[longest, 0]):
            longest = segment
    # Go round the segments in the direction in which positions rise through the longest one.
    turn = heading(path, longest) * view.direction
    leaving = 1 if turn > 0 else 0
    moved = 0
    for step_count in range(1, count):
        segment = (longest - 1 + turn * step_count) % count + 1
        length = abs(path[segment, 1] - path[segment, 0]) + 1
        position = position_at(view, path[segment, 1 - leaving])
        _read(tour.order, position, heading(path, segment) * view.direction * turn, buffer[moved : moved + length])
        moved += length
    start = (position_at(view, path[longest, leaving]) + 1) % view.size
    unwrapped = min(moved, view.size - start)
    write(tour, start, buffer[:unwrapped])
    write(tour, 0, buffer[unwrapped:moved])
    return start, moved


@inline
def _read(order: np.ndarray, position: int, direction: int, into: np.ndarray) -> None:
    for index in range(len(into)):
        into[index] = order[position]
        position += direction
        if position == len(order):
            position = 0
        elif position < 0:
            position = len(order) - 1


@step
def write(tour: Tour, start: int, nodes: np.ndarray) -> None:
    for index in range(len(nodes)):
        tour.order[start + index] = nodes[index]
        tour.position[nodes[index]] = start + index
