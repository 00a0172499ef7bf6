"""Power laws in the size of an instance, which models correct rather than learn."""

import numpy as np
from numpy.typing import ArrayLike


def fit_trend(sizes: ArrayLike, values: np.ndarray) -> np.ndarray:
    """(2, columns): the intercept and slope over the log size of the log of each column's mean."""
    log_sizes = np.log(sizes)
    centred = log_sizes - log_sizes.mean()
    # Drawn towards a slope of 1, which is what remains where all sizes are alike.
    slopes = (centred @ np.log(values) + 1) / (centred @ centred + 1)
    intercepts = np.log(np.mean(values / np.exp(np.outer(log_sizes, slopes)), axis=0))
    return np.stack([intercepts, slopes])


def trend_at(trend: np.ndarray, sizes: ArrayLike) -> np.ndarray:
    """(instances, columns)"""
    return np.exp(trend[0] + np.outer(np.log(sizes), trend[1]))
