"""Huge weights that stand for missing roads. Left as they are, they erase the others once distances are scaled."""

from typing import TypeVar

import numpy as np

from tspsel.problems.cities import Cities
from tspsel.problems.large_matrices import row_blocks
from tspsel.problems.metrics import Metric
from tspsel.problems.tours import quick_tour

AnyCities = TypeVar("AnyCities", bound=Cities)
_FAR_ABOVE = 20


def tour_ceiling(problem: Cities) -> float:
    """More than the best tour or path of a matrix costs, once its weights are lifted to at least 0."""
    tour = quick_tour(problem)
    return 2 * float((problem.data[tour, np.roll(tour, -1)] - problem.extremes[0]).sum())


def weight_ceiling(problem: Cities) -> float:
    """How far the greatest weights of a matrix can be lowered, leaving the best tours and paths as they are."""
    lowest, highest = problem.extremes
    span, second = min(tour_ceiling(problem), highest - lowest), lowest
    for rows in row_blocks(problem.size):  # Any tour without the highest weight also sets a ceiling.
        second = float(problem.data[rows].max(where=problem.data[rows] < highest, initial=second))
        if 2 * problem.size * (second - lowest) >= span:
            break
    span = min(span, 2 * (problem.size * (second - lowest)))
    return lowest + span if 0 < span < highest - lowest else highest


def with_capped_weights(problem: AnyCities) -> AnyCities:
    """A matrix with no weight above that ceiling."""
    ceiling = weight_ceiling(problem)
    return (
        type(problem)(np.minimum(problem.data, ceiling), Metric.EXPLICIT) if ceiling < problem.extremes[1] else problem
    )


def with_detours(matrix: np.ndarray) -> np.ndarray:
    """For a model's eyes: a greatest weight far above all others becomes twice the next. Best tours may change."""
    lowest, highest = matrix.min(), matrix.max()
    span = matrix.max(where=matrix < highest, initial=lowest) - lowest
    return np.minimum(matrix, lowest + 2 * span) if 0 < _FAR_ABOVE * span < highest - lowest else matrix
