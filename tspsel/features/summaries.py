"""Turns an array of measurements into a few named summary statistics."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

NamedValues = Iterator[tuple[str, float]]

_STATISTICS: dict[str, Callable[[np.ndarray], float]] = {
    "mean": np.mean,
    "sd": np.std,
    "var": lambda values: values.std() ** 2,
    "median": np.median,
    "cv": lambda values: values.std() / mean if (mean := values.mean()) else 0.0,
    "min": np.min,
    "max": np.max,
    "span": np.ptp,
    "low": lambda values: np.sort(values)[len(values) // 10],
    "high": lambda values: np.sort(values)[-1 - len(values) // 10],
}


def summary_features(name: str, values: np.ndarray, statistics: Sequence[str]) -> NamedValues:
    """Yields a feature called `NAME_STATISTIC` for each statistic. They are all NaN if there are no values."""
    for statistic in statistics:
        yield f"{name}_{statistic}", float(_STATISTICS[statistic](values)) if values.size else np.nan


def skewness(values: np.ndarray, least_sd: float) -> float:
    """Returns 0 if the standard deviation is at most `least_sd`, since the skewness would then be rounding noise."""
    sd = values.std()
    return float(np.mean((values - values.mean()) ** 3) / sd**3) if sd > least_sd else 0.0
