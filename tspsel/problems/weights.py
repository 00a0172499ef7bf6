"""Lowers the huge weights that stand for missing roads. If they stayed, scaling would round all others to zero."""

from typing import TypeVar

import numpy as np

from tspsel.problems.cities import Cities
from tspsel.problems.large_matrices import row_blocks
from tspsel.problems.metrics import Metric
from tspsel.problems.tours import quick_tour

AnyCities = TypeVar("AnyCities", bound=Cities)
_OUTLIER_FACTOR = 20


def tour_ceiling(problem: Cities) -> float:
    """An upper bound on the best tour or path of a matrix, after its weights are shifted so that the least is 0."""
    tour = quick_tour(problem)
    return 2 * float((problem.data[tour, np.roll(tour, -1)] - problem.extremes[0]).sum())


def weight_ceiling(problem: Cities) -> float:
    """A value to which the greatest weights of a matrix can be lowered without changing its best tours and paths."""
    lowest, highest = problem.extremes
    span, second = min(tour_ceiling(problem), highest - lowest), lowest
    for rows in row_blocks(problem.size):  # Any tour without the highest weight also sets a ceiling.
        second = float(problem.data[rows].max(where=problem.data[rows] < highest, initial=second))
        if 2 * problem.size * (second - lowest) >= span:
            break
    span = min(span, 2 * (problem.size * (second - lowest)))
    return lowest + span if 0 < span < highest - lowest else highest


def with_capped_weights(problem: AnyCities) -> AnyCities:
    """The same matrix with no weight above its `weight_ceiling`."""
    ceiling = weight_ceiling(problem)
    if ceiling >= problem.extremes[1]:
        return problem
    return type(problem)(np.minimum(problem.data, ceiling), Metric.EXPLICIT)


def with_outliers_lowered(matrix: np.ndarray) -> np.ndarray:
    """Lowers a weight far above all others to twice the next greatest. Only for model inputs: best tours may change."""
    lowest, highest = matrix.min(), matrix.max()
    span = matrix.max(where=matrix < highest, initial=lowest) - lowest
    return np.minimum(matrix, lowest + 2 * span) if 0 < _OUTLIER_FACTOR * span < highest - lowest else matrix
