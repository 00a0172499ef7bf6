"""Power laws in the size of an instance. Models learn only the corrections to such a trend."""

import numpy as np
from numpy.typing import ArrayLike


def fit_trend(sizes: ArrayLike, values: np.ndarray) -> np.ndarray:
    """Fits log(mean value) = intercept + slope * log(size) to each column. Returns (2, columns): intercepts, slopes."""
    log_sizes = np.log(sizes)
    centred = log_sizes - log_sizes.mean()
    # The slopes are shrunk towards 1, which is the result if all instances have the same size.
    slopes = (centred @ np.log(values) + 1) / (centred @ centred + 1)
    intercepts = np.log(np.mean(values / np.exp(np.outer(log_sizes, slopes)), axis=0))
    return np.stack([intercepts, slopes])


def trend_at(trend: np.ndarray, sizes: ArrayLike) -> np.ndarray:
    """The (instances, columns) values that the trend predicts for these sizes."""
    return np.exp(trend[0] + np.outer(np.log(sizes), trend[1]))
