"""Cities that stand at the same place."""

from hashlib import sha256

import numpy as np


def group_duplicates(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order in which duplicate cities are adjacent, and each city's rank among its duplicates (0 for the first)."""
    order = np.lexsort(points.T)
    ordered = points[order]
    first = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])
    places = np.arange(len(points))
    return order, places - np.maximum.accumulate(np.where(first, places, 0))


def distinct_in_matrix(matrix: np.ndarray) -> np.ndarray:
    """The matrix without the cities whose row and column repeat those of an earlier one."""
    first: dict[bytes, int] = {}
    for city, row in enumerate(matrix):
        alone = np.count_nonzero(row == 0) == 1  # Duplicates are at distance 0, so most cities need no hash.
        key = city.to_bytes(4) if alone else sha256(row.tobytes() + matrix[:, city].tobytes()).digest()
        first.setdefault(key, city)
    kept = list(first.values())
    return matrix if len(kept) == len(matrix) else matrix[np.ix_(kept, kept)]
