"""Gives each city candidates in every direction, since nearest neighbours never lead out of a cluster or off a line.

SciPy's k-d tree cannot search within a quadrant, so this module builds a binary tree of bounding boxes. Each box covers
consecutive cities, which must be numbered along a space-filling curve. Box b contains boxes 2b and 2b + 1.
"""

import numpy as np

from tspsel.jit import inline, kernel, step

_LEAF = 8
_PER_QUADRANT = 2


def spread_over_quadrants(points: np.ndarray, neighbours: np.ndarray) -> None:
    """Replaces the farthest neighbours in crowded quadrants by the nearest cities in sparse ones, in place."""
    points = points[:, np.argsort(-np.ptp(points, axis=0), kind="stable")]
    points = np.ascontiguousarray(np.pad(points, ((0, 0), (0, 3 - points.shape[1]))))
    starts = np.arange(0, len(points), _LEAF)
    leaves = 1 << (len(starts) - 1).bit_length()
    low, high = np.full((2 * leaves, 3), np.inf), np.full((2 * leaves, 3), -np.inf)
    for corners, extreme in ((low, np.minimum), (high, np.maximum)):
        corners[leaves : leaves + len(starts)] = extreme.reduceat(points, starts)
        level = leaves
        while level := level // 2:
            children = corners[2 * level : 4 * level]
            corners[level : 2 * level] = extreme(children[0::2], children[1::2])
    _spread(points, low, high, neighbours, np.empty(5, np.int64), np.empty(64, np.int64))


@kernel
def _spread(
    points: np.ndarray, low: np.ndarray, high: np.ndarray, neighbours: np.ndarray, counts: np.ndarray, stack: np.ndarray
) -> None:
    for city in range(len(points)):
        row = neighbours[city]
        counts[:] = 0
        for other in row:
            counts[_quadrant(points, city, other)] += 1
        spare = len(row) - 1
        for quadrant in range(4):
            for _ in range(counts[quadrant], _PER_QUADRANT):
                while spare > 0 and counts[_quadrant(points, city, row[spare])] <= _PER_QUADRANT:
                    spare -= 1
                found = _nearest_unlisted(points, low, high, city, quadrant, row, stack) if spare > 0 else -1
                if found < 0:
                    break
                counts[_quadrant(points, city, row[spare])] -= 1
                row[spare] = found
                spare -= 1


@inline
def _quadrant(points: np.ndarray, city: int, other: int) -> int:
    """Returns 0 to 3, anticlockwise, or 4 if the cities share x and y. Each quadrant includes one half-axis."""
    dx, dy = points[other, 0] - points[city, 0], points[other, 1] - points[city, 1]
    if dx > 0 and dy >= 0:
        return 0
    if dx <= 0 and dy > 0:
        return 1
    if dx < 0 and dy <= 0:
        return 2
    return 3 if dy < 0 else 4


@inline
def _squared_gap(points: np.ndarray, city: int, low: np.ndarray, high: np.ndarray, box: int) -> float:
    total = 0.0
    for axis in range(3):
        gap = max(low[box, axis] - points[city, axis], points[city, axis] - high[box, axis], 0.0)
        total += gap * gap
    return total


@inline
def _overlaps(points: np.ndarray, city: int, quadrant: int, low: np.ndarray, high: np.ndarray, box: int) -> bool:
    x, y = points[city, 0], points[city, 1]
    if quadrant == 0:
        return high[box, 0] > x and high[box, 1] >= y
    if quadrant == 1:
        return low[box, 0] <= x and high[box, 1] > y
    if quadrant == 2:
        return low[box, 0] < x and low[box, 1] <= y
    return high[box, 0] >= x and low[box, 1] < y


@step
def _nearest_unlisted(
    points: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    city: int,
    quadrant: int,
    listed: np.ndarray,
    stack: np.ndarray,
) -> int:
    leaves = len(low) // 2
    nearest, least = -1, np.inf
    # The city's own leaf is searched first, then the sibling of each box on the way up.
    leaf = leaves + city // _LEAF
    depth = 0
    while leaf >> depth > 1:
        depth += 1
    for level in range(depth):
        stack[depth - 1 - level] = (leaf >> level) ^ 1
    stack[depth] = leaf
    while depth >= 0:
        box = stack[depth]
        depth -= 1
        if not _overlaps(points, city, quadrant, low, high, box) or _squared_gap(points, city, low, high, box) >= least:
            continue
        if box < leaves:
            left_gap = _squared_gap(points, city, low, high, 2 * box)
            right_first = _squared_gap(points, city, low, high, 2 * box + 1) < left_gap
            stack[depth + 1], stack[depth + 2] = 2 * box + 1 - right_first, 2 * box + right_first
            depth += 2
            continue
        for other in range((box - leaves) * _LEAF, min((box - leaves + 1) * _LEAF, len(points))):
            gap = _squared_gap(points, city, points, points, other)
            if gap < least and _quadrant(points, city, other) == quadrant and not _holds(listed, other):
                nearest, least = other, gap
    return nearest


@inline
def _holds(items: np.ndarray, wanted: int) -> bool:
    found = False
    for item in items:
        found |= item == wanted
    return found
