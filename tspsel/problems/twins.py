"""Cities that stand at the same place."""

import numpy as np


def group_twins(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cities sorted so that twins are adjacent, and each one's rank among its twins (0 for the first)."""
    order = np.lexsort(points.T)
    ordered = points[order]
    first = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])
    places = np.arange(len(points))
    return order, places - np.maximum.accumulate(np.where(first, places, 0))
