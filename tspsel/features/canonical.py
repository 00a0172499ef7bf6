"""Puts an instance in a canonical form, which does not depend on its city order, position, rotation or scale.

Even a randomised search then gives the same features for all the ways of writing one instance.
"""

from collections.abc import Iterator

import numpy as np

from tspsel.problems import Tsp
from tspsel.problems.duplicates import distinct_in_matrix
from tspsel.problems.large_matrices import LARGE_MATRIX
from tspsel.problems.weights import with_outliers_lowered

_UNIT = 1e7 / np.e
"""A typical distance is scaled to this. It is not round, so that lattice points do not land on rounding boundaries."""
_FARTHEST = 1000
"""Matrix entries are capped at this many typical distances, which is as bad as a missing road."""
_MOST_TIES = 8
"""At most this many equally far cities are tried as an axis. More, as on a circle, are assumed to be equivalent."""
_MOST_ROUNDS = 12


def canonical(problem: Tsp, most: int) -> Tsp:
    """Returns the distinct cities in a fixed frame, scale and order, or a central patch if there are over `most`."""
    if not problem.has_coordinates:
        return Tsp(_matrix(problem.data, most), "EXPLICIT")
    points = _points(problem.points)
    if len(points) > most:
        middle = points[np.square(points).sum(axis=1).argmin()]
        points = _points(points[np.argsort(np.square(points - middle).sum(axis=1), kind="stable")[:most]])
    return Tsp(points, f"EUC_{points.shape[1]}D")


def _points(points: np.ndarray) -> np.ndarray:
    rest = _distinct(points)
    rest = rest - rest.mean(axis=0)
    rest /= np.abs(rest).max() or 1.0
    rest *= _UNIT / (np.sqrt(np.square(rest).sum(axis=1).mean()) or 1.0)
    return min((_distinct(np.rint(np.column_stack(axes)) + 0.0) for axes in _frames(rest, [])), key=np.ndarray.tobytes)


def _frames(rest: np.ndarray, axes: list[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """Yields coordinates in which each axis points at the city farthest from the earlier axes, once for each tie."""
    lengths = np.linalg.norm(rest, axis=1)
    if len(axes) == rest.shape[1] or lengths.max() < 0.1:
        yield axes + [np.zeros(len(rest))] * (rest.shape[1] - len(axes))
        return
    tied = rest[lengths >= lengths.max() * (1 - 1e-9)] / lengths.max()
    for direction in tied[np.unique(tied.round(6), axis=0, return_index=True)[1][:_MOST_TIES]]:
        yield from _frames(rest - np.outer(rest @ direction, direction), [*axes, rest @ direction])


def _distinct(points: np.ndarray) -> np.ndarray:
    """Returns the distinct points in sorted order, so that even floating-point sums do not depend on their order."""
    ordered = points[np.lexsort(points.T)]
    return ordered[np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])]


def _matrix(matrix: np.ndarray, most: int) -> np.ndarray:
    if len(matrix) > LARGE_MATRIX:  # The steps below make many passes, so they see only the central cities.
        near = np.argsort(matrix[matrix.sum(axis=1).argmin()], kind="stable")[: 2 * most]
        matrix = matrix[np.ix_(near, near)]
    matrix = with_outliers_lowered(distinct_in_matrix(matrix))
    lowest = matrix.min()
    typical = np.median([np.median(row) for row in matrix]) - lowest or np.ptp(matrix) or 1.0

    def scaled(entries: np.ndarray) -> np.ndarray:
        return np.rint(np.minimum((entries - lowest) / typical, _FARTHEST) * _UNIT)

    order = np.arange(len(matrix))
    if len(order) > most:  # Whole numbers add up exactly in any order.
        middle = np.argmin([scaled(row).sum() for row in matrix])
        order = np.argsort(scaled(matrix[middle]), kind="stable")[:most]
    patch = scaled(matrix[np.ix_(order, order)])
    order = np.argsort(_colours(patch.astype(np.uint64)), kind="stable")
    return patch[np.ix_(order, order)]


def _colours(matrix: np.ndarray) -> np.ndarray:
    """Colour refinement: repeatedly hashes each city's distances together with the colours of the other cities.

    Cities that keep the same colour are nearly always mirror images, so any one of them may be given a new colour.
    """
    colours = np.zeros(len(matrix), np.uint64)
    for _ in range(_MOST_ROUNDS):
        mixed = (matrix * np.uint64(0x9E3779B97F4A7C15) + matrix.T + colours) * np.uint64(0xBF58476D1CE4E5B9)
        before, colours = len(np.unique(colours)), (mixed * (mixed >> np.uint64(29))).sum(axis=1) + colours
        _, first, counts = np.unique(colours, return_index=True, return_counts=True)
        if len(counts) == len(matrix):
            break
        if len(counts) == before:
            colours[first[counts.argmax()]] ^= np.uint64(1)
    return colours
