"""Finds the sub-tours that an E-set leaves, in time that depends on the E-set and not on the tour.

The dropped edges cut parent A's order into segments, and the added ones join segments' ends, here called ports.
Dropped edge e has the ports 2e (at the earlier position) and 2e + 1 (at the later).
"""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, int64, step

_EDGE_BITS = 24


class Subtours(NamedTuple):
    cuts: np.ndarray
    """Each dropped edge's position and number, packed into one integer and sorted. Segment s follows cut s."""
    rank: np.ndarray
    """Where each dropped edge stands among the cuts."""
    mate: np.ndarray
    """The port to which each port's added edge leads."""
    label: np.ndarray
    """The sub-tour of each segment."""
    sizes: np.ndarray


def new_subtours(size: int) -> Subtours:
    return Subtours(np.empty(size, np.int64), *(np.empty(2 * size, np.int32) for _ in range(4)))


@inline
def cut_edge(subtours: Subtours, position: np.ndarray, edge: int, a: int, b: int) -> int:
    """Records that A's edge (a, b) is dropped. Returns the port at a; the port at b is that one xor 1."""
    apart = position[b] - position[a]
    a_first = (apart == 1) | (apart < -1)
    subtours.cuts[edge] = (int64(position[a if a_first else b]) << _EDGE_BITS) | edge
    return 2 * edge + 1 - a_first


@inline
def join_ports(subtours: Subtours, port: int, other: int) -> None:
    subtours.mate[port], subtours.mate[other] = other, port


@inline
def segment_span(subtours: Subtours, count: int, size: int, segment: int) -> tuple[int, int]:
    """A segment's first position and the one after its last. The last segment runs past the order's end."""
    cuts = subtours.cuts
    end = cuts[segment + 1] >> _EDGE_BITS if segment + 1 < count else (cuts[0] >> _EDGE_BITS) + size
    return (cuts[segment] >> _EDGE_BITS) + 1, end + 1


@inline
def segment_at(subtours: Subtours, count: int, position: int) -> int:
    earlier_cuts = 0
    for segment in range(count):
        earlier_cuts += subtours.cuts[segment] >> _EDGE_BITS < position
    return earlier_cuts - 1 if earlier_cuts else count - 1


@step
def label_subtours(subtours: Subtours, count: int, size: int) -> int:
    """Labels the segments of `count` cuts by sub-tour, and returns the number of sub-tours."""
    cuts, label = subtours.cuts, subtours.label
    _shell_sort(cuts, count)
    for segment in range(count):
        subtours.rank[cuts[segment] & (2**_EDGE_BITS - 1)] = segment
        label[segment] = -1
    found = 0
    for first in range(count):
        if label[first] >= 0:
            continue
        subtours.sizes[found] = 0
        segment, forwards = first, 1
        while label[segment] < 0:
            label[segment] = found
            start, end = segment_span(subtours, count, size, segment)
            subtours.sizes[found] += end - start
            cut = segment + forwards if segment + forwards < count else 0
            port = subtours.mate[2 * (cuts[cut] & (2**_EDGE_BITS - 1)) + 1 - forwards]
            forwards = port & 1
            segment = subtours.rank[port >> 1] - 1 + forwards
            segment = count - 1 if segment < 0 else segment
        found += 1
    return found


@inline
def _shell_sort(items: np.ndarray, count: int) -> None:
    gap = 1
    while gap < count // 9:
        gap = 3 * gap + 1
    while gap:
        for index in range(gap, count):
            item, place = items[index], index
            while place >= gap and items[place - gap] > item:
                items[place] = items[place - gap]
                place -= gap
            items[place] = item
        gap //= 3
